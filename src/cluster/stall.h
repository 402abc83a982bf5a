/* Finds waits that can never end: for a rank that has ended, or of all ranks for one another. */
#pragma once
#include "cluster/wire.h"

sgbl_status sgbl_stall_open(int rank, int size);

/* Every message between two ranks must be counted at both ends. */
void sgbl_stall_count_sent(void);
void sgbl_stall_count_arrived(void);

/* Reads the message and returns true if it is one of this module's own. */
bool sgbl_stall_absorb(const sgbl_arrival *arrival);

/* Call again and again while this rank waits without a limit and nothing that has come will do.
 * `activity` is such as "waits in sgbl.cluster.barrier". Fails on rank 0, with what each rank is
 * doing, if all of them are stuck. */
sgbl_status sgbl_stall_check(const char *activity, double seconds_waited);

/* Rank 0 tells every rank, and the others tell rank 0. */
sgbl_status sgbl_stall_announce_end(void);
bool sgbl_stall_has_ended(int rank);
bool sgbl_stall_have_others_ended(void);
