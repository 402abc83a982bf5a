#pragma once
#include <string.h>

#include "sgbl/status.h"

/* Include cmocka.h first. The message must hold `words`. */
static inline void assert_refused(sgbl_status status, sgbl_status expected, const char *words) {
    if (status != expected || !strstr(sgbl_last_error(), words))
        fail_msg("expected \"%s\", got status %d and \"%s\"", words, (int)status,
                 sgbl_last_error());
}
