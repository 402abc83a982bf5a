/* Codes of countries and regions, among which NA is Namibia or North America. */
#pragma once
#include "io/csv/csv.h"

/* How many of the texts are such codes, other than NA; 0 if all of them more likely mean something
 * else. */
size_t sgbl_count_places(sgbl_texts texts);

bool sgbl_are_places(sgbl_texts texts);
