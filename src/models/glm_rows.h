/* The rows of a built-in regression, one by one. */
#pragma once
#include "prob/pointwise.h"

typedef enum { SGBL_GLM_TERMS, SGBL_GLM_REPLICATES, SGBL_GLM_RESPONSES } sgbl_glm_row_value;

/* NULL for any other model. */
sgbl_status sgbl_glm_pointwise(const sgbl_model *model, sgbl_glm_row_value wanted,
                               sgbl_pointwise **out);
