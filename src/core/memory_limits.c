#include "core/memory_limits.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static double resource_limit(int resource) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur;
}

double sgbl_address_limit(void) {
    return fmin(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA));
}

/* The file holds a number, or "max". */
static double read_limit(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    char text[32];
    unsigned long long bytes = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    (void)fclose(file);
    return bytes > 0 ? (double)bytes : INFINITY;
}

/* Shortens `group` as it climbs. */
static double lowest_limit(const char *root, const char *tree, char *group, const char *name) {
    double lowest = INFINITY;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s%s%s/%s", root, tree, group, name) < PATH_MAX)
            lowest = fmin(lowest, read_limit(path));
    }
    return lowest;
}

double sgbl_cgroup_limit(const char *membership, const char *root) {
    static const char first_version[] = ":memory:", second_version[] = "0::";
    FILE *file = fopen(membership, "re");
    if (!file)
        return INFINITY;
    double lowest = INFINITY;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        char *controller = strstr(line, first_version);
        if (strncmp(line, second_version, strlen(second_version)) == 0) {
            char *group = line + strlen(second_version);
            lowest = fmin(lowest, lowest_limit(root, "", group, "memory.max"));
        } else if (controller) {
            char *group = controller + strlen(first_version);
            lowest = fmin(lowest, lowest_limit(root, "/memory", group, "memory.limit_in_bytes"));
        }
    }
    (void)fclose(file);
    return lowest;
}
