#include "core/printable.h"

#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

static bool is_printable(UChar32 letter, bool keeps_lines) {
    if (letter == '\n' || letter == '\t')
        return keeps_lines;
    uint32_t steering = U_GC_CC_MASK | U_GC_ZL_MASK | U_GC_ZP_MASK;
    return letter >= 0 && !(U_GET_GC_MASK(letter) & steering) &&
           !u_hasBinaryProperty(letter, UCHAR_BIDI_CONTROL);
}

size_t sgbl_make_printable(char *text, size_t size, bool keeps_lines) {
    size_t written = 0;
    for (size_t next = 0; next < size;) {
        size_t start = next;
        UChar32 letter;
        U8_NEXT((const uint8_t *)text, next, size, letter);
        if (is_printable(letter, keeps_lines)) {
            memmove(text + written, text + start, next - start);
            written += next - start;
        } else {
            text[written++] = '?';
        }
    }
    return written;
}
