/* Files that last only while a process holds them: locks, and outputs that are not complete yet.
 * The system lets go of them when that process dies. Folders and paths are PATH_MAX bytes. */
#pragma once
#include <stdbool.h>

/* The path that a write to `path` reaches, even through links to a file that does not exist yet.
 * Sets errno on failure. */
bool sgbl_follow_links(const char *path, char *target);

/* Opens a file, creating it if need be, and locks it. Returns the descriptor, or -1 with errno
 * set: EWOULDBLOCK if another holds it. A file system without locks counts as success. */
int sgbl_hold_file(const char *path, int permissions);

/* Removes the file, unless it has been renamed meanwhile, and closes it. */
void sgbl_drop_file(int descriptor, const char *path);

/* Holds a new file `.sgbl-*.part` in the folder, and writes its name to `path`. The first call for
 * a folder also removes such files that killed processes have left there. */
int sgbl_hold_part_file(const char *folder, int permissions, char *path);
