/* Readers go through a file more than once, which a pipe does not allow. */
#pragma once
#include "sgbl/status.h"
#include "sgbl/stop.h"

/* Copies all that comes from `pipe`, which does not block, to a file without a name in $TMPDIR.
 * The caller closes *copy, which stands at its start, and is -1 on failure. */
sgbl_status sgbl_spool(int pipe, const char *name, const sgbl_stop *stop, int *copy);
