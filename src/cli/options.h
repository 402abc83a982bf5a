/* The command line of the sgbl program. */
#pragma once
#include <stdbool.h>

typedef struct {
    int argc;
    char **argv;
    int script;         /* index in argv of the file or "-"; argc when there is none */
    const char **codes; /* the argument of each -e, then NULL */
    bool interactive, help, version;
} cli_options;

/* Also sets the number of threads. On false the cause has been printed. Either way the caller frees
 * `codes`. */
bool cli_parse_options(int argc, char **argv, cli_options *options);

void cli_print_usage(void);
void cli_print_version(void);

/* Warns on stderr if OpenBLAS did not recognize this processor and fell back to its slowest code.
 */
void cli_warn_of_slow_blas(void);
