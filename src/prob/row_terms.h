/* What can be made of the vector of a traced model's terms, one for each row. Both functions give
 * NULL for a model that has no such vector. */
#pragma once
#include "prob/pointwise.h"

sgbl_status sgbl_row_terms(const sgbl_model *model, sgbl_pointwise **out);

/* A traced model with the same rows and groups, in which the listed rows count for nothing. Its
 * outputs are x itself. The rows have been checked. */
sgbl_status sgbl_model_without_rows(const sgbl_model *model, sgbl_rows rows, sgbl_model **out);
