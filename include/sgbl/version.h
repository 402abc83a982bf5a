#pragma once

const char *sgbl_version(void); /* static text, such as "0.1.0" */
