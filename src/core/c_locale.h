/* The locale in which sgbl reads, writes and sorts, whatever its host has chosen. */
#pragma once
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>

/* glibc returns its built-in object, so this neither fails nor needs freeing. */
static inline locale_t sgbl_c_locale(void) {
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* vsnprintf with a decimal point, for hosts in C. */
__attribute__((format(printf, 3, 0))) static inline void
sgbl_format_plainly(char *text, size_t size, const char *format, va_list arguments) {
    locale_t previous = uselocale(sgbl_c_locale());
    (void)vsnprintf(text, size, format, arguments);
    uselocale(previous);
}
