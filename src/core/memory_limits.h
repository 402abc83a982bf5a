/* What bounds this process's memory, in bytes. Infinity stands for no limit. */
#pragma once

/* The lower of ulimit -v and ulimit -d. Past it, allocations fail. */
double sgbl_address_limit(void);

/* The lowest limit of the process's cgroups and their parents. Past it, Linux kills the process.
 * `membership` is /proc/self/cgroup, and `root` is /sys/fs/cgroup. */
double sgbl_cgroup_limit(const char *membership, const char *root);
