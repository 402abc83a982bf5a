/* For whatever takes a list of rows from a caller. */
#pragma once
#include "sgbl/model.h"

/* EINVAL unless the model has each of the rows. NULL passes. */
sgbl_status sgbl_check_rows(const sgbl_model *model, const sgbl_rows *rows);
