/* How a process that a launcher started joins its job, and how it leaves it. */
#pragma once
#include <stdbool.h>

/* Does nothing without a launcher, or when called again. It may end the process. After it, exit(0)
 * waits for the other ranks, and any other status ends them all. */
void bind_join_job(void);

/* Makes bind_join_job do nothing, for a host that may have its own use for the launcher. */
void bind_stay_alone(void);

/* Prints an error that is about to end the process, with the rank if there are several. */
void bind_report_error(const char *message);

/* While `activity` is not NULL the other ranks count on this one, so that even exit(0) is a
 * failure. The text is copied. */
void bind_set_duty(const char *activity);

/* Dies by the pending signal: at once on rank 0, and after a pause on the others. */
_Noreturn void bind_leave_by_signal(void);

/* Whether the user sees this stream on a terminal. In a job, only rank 0's may be one. */
bool bind_is_terminal(int descriptor);
