/* Codes of countries and regions, among which NA is Namibia or North America. */
#pragma once
#include "io/csv/csv.h"

/* How many of the texts are such codes, other than NA. */
size_t sgbl_count_places(sgbl_texts texts);

bool sgbl_are_places(sgbl_texts texts);
