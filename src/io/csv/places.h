/* Codes of countries and regions, among which NA is Namibia or North America. */
#pragma once
#include "io/csv/csv.h"

/* How many of the texts are such codes, other than NA; 0 if all of them more likely mean something
 * else. */
size_t sgbl_count_places(sgbl_texts texts);

/* Whether a column with this name and these texts is one of such codes. DETECT where it may as
 * well be one of American states. */
sgbl_choice sgbl_judge_places(const char *name, sgbl_texts texts);
