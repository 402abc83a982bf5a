/* The words of a text, by ICU. A run is what stands between spaces and punctuation. Most runs are
 * one word, but those of scripts such as Chinese and Thai are cut by ICU's dictionaries. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "sgbl/status.h"

enum { SGBL_MAX_WORD_BYTES = 200 };

typedef struct {
    const char *start;
    size_t size;
    bool is_ascii;
} sgbl_run;

/* In lower case, with its accents composed, and without invisible marks such as soft hyphens. */
typedef struct {
    char bytes[SGBL_MAX_WORD_BYTES + 1];
    size_t length; /* past the limit, it has no bytes */
} sgbl_token;

/* Takes the next run off *text; false at the end. */
bool sgbl_next_run(const char **text, sgbl_run *out);

sgbl_status sgbl_token_of(sgbl_run run, sgbl_token *out);

/* Starts zeroed. */
typedef struct {
    struct UBreakIterator *breaks;
    sgbl_run run;
    size_t done; /* of its bytes */
} sgbl_word_cutter;

sgbl_status sgbl_cutter_start(sgbl_word_cutter *cutter, sgbl_run run);

/* The run's next word; false at its end. */
bool sgbl_cutter_next(sgbl_word_cutter *cutter, sgbl_run *out);
void sgbl_cutter_release(sgbl_word_cutter *cutter);
