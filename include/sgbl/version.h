#pragma once
#include "sgbl/linkage.h"

SGBL_BEGIN_DECLS

const char *sgbl_version(void); /* static text, such as "0.1.0" */

SGBL_END_DECLS
