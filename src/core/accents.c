#include "core/accents.h"

#include <stdint.h>
#include <stdlib.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

/* Unicode bounds the first, and UTF-8 the second. */
enum { MOST_GROWTH = 3, MOST_BYTES_IN_UNIT = 3, LONGEST = 1 << 24 };

sgbl_status sgbl_respell_accents(const char *text, size_t size, sgbl_accents form, char **out,
                                 size_t *out_size) {
    *out = NULL;
    size_t ascii = 0;
    while (ascii < size && !(text[ascii] & 0x80))
        ascii++;
    if (ascii == size || size > LONGEST)
        return SGBL_OK;
    int32_t room = MOST_GROWTH * (int32_t)size + 1, count = 0;
    UChar *units = malloc((size_t)room * 2 * sizeof *units);
    char *bytes = malloc((size_t)room * MOST_BYTES_IN_UNIT);

    UErrorCode error = units && bytes ? U_ZERO_ERROR : U_MEMORY_ALLOCATION_ERROR;
    const UNormalizer2 *normalizer =
        form == SGBL_COMPOSED ? unorm2_getNFCInstance(&error) : unorm2_getNFDInstance(&error);
    if (U_SUCCESS(error)) {
        u_strFromUTF8(units, room, &count, text, (int32_t)size, &error);
        count = unorm2_normalize(normalizer, units, count, units + room, room, &error);
        u_strToUTF8(bytes, MOST_BYTES_IN_UNIT * room, &count, units + room, count, &error);
    }
    free(units);
    if (U_SUCCESS(error)) {
        *out = bytes;
        if (out_size)
            *out_size = (size_t)count;
        return SGBL_OK;
    }
    free(bytes);
    if (error == U_INVALID_CHAR_FOUND)
        return SGBL_OK;
    return sgbl_fail(SGBL_ENOMEM, "ICU cannot respell accents: %s", u_errorName(error));
}
