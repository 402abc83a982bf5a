/* Unicode's two ways to store a letter with an accent. */
#pragma once
#include <stddef.h>

#include "sgbl/status.h"

typedef enum { SGBL_COMPOSED /* NFC */, SGBL_DECOMPOSED /* NFD */, SGBL_ACCENT_FORMS } sgbl_accents;

/* The caller frees *out, which ends in a zero byte. It is NULL on failure, and where the text stays
 * as it is for being ASCII, not UTF-8, or over 16 MiB. `out_size` may be NULL. */
sgbl_status sgbl_respell_accents(const char *text, size_t size, sgbl_accents form, char **out,
                                 size_t *out_size);
