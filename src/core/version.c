#include "sgbl/version.h"

const char *sgbl_version(void) {
    return SGBL_VERSION;
}
