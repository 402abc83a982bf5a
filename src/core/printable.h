/* Keeps text from a file from steering the terminal. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Puts "?" for each control character, mark of writing direction and byte that is not UTF-8, and
 * returns the new size, which is no larger. With `keeps_lines`, line ends and tabs stay. */
size_t sgbl_make_printable(char *text, size_t size, bool keeps_lines);
