/* How calls fail. The library never prints, exits or jumps: it returns a status and leaves a
 * message that names the cause. */
#pragma once
#include "sgbl/linkage.h"

SGBL_BEGIN_DECLS

typedef enum {
    SGBL_OK,
    SGBL_EINVAL,   /* a bad argument, shape or value */
    SGBL_ENOMEM,   /* an allocation failed */
    SGBL_ETOOBIG,  /* past a stated limit */
    SGBL_ESTOPPED, /* the stop flag was set */
    SGBL_ENUMERIC, /* the arithmetic broke down: not finite, singular, not converged */
    SGBL_EIO,      /* the system refused a read or a write */
    SGBL_EFORMAT   /* a file is not what it claims to be */
} sgbl_status;

enum { SGBL_MESSAGE_SIZE = 1024 };

const char *sgbl_strerror(sgbl_status status); /* static text */

/* The cause of this thread's latest failure, valid until its next one. */
const char *sgbl_last_error(void);

/* Records the cause of a failure. The arguments may include sgbl_last_error(). */
void sgbl_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* `return sgbl_fail(SGBL_EINVAL, "row %zu is empty", row);` These are macros so that static
 * analysis sees the status. */
#define sgbl_fail(status, ...) (sgbl_set_error(__VA_ARGS__), (status))
#define sgbl_out_of_memory() sgbl_fail(SGBL_ENOMEM, "out of memory")

SGBL_END_DECLS
