#include "cli/options.h"

#include <cblas.h>
#include <getopt.h>
#include <lua.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sgbl/rbm.h"
#include "sgbl/threads.h"
#include "sgbl/version.h"

void cli_print_usage(void) {
    (void)fputs("usage: sgbl [options] [FILE [arguments]]\n"
                "\n"
                "Runs the Lua script FILE, or opens the prompt.\n"
                "\n"
                "  -e CODE        run CODE first; may be repeated\n"
                "  -i             open the prompt afterwards\n"
                "  -              read the script from standard input\n"
                "  --threads N    use N threads (default: $SGBL_THREADS, or every core)\n"
                "  -v, --version  show the versions of sgbl, Lua and OpenBLAS\n"
                "  -h, --help     show this text\n"
                "\n"
                "At the prompt, help() lists what there is and ?name explains it.\n",
                stdout);
}

void cli_print_version(void) {
    printf("sgbl %s\n%s\n%s\nBLAS core: %s\nthreads: %zu\n", sgbl_version(), LUA_RELEASE,
           openblas_get_config(), openblas_get_corename(), sgbl_threads());
}

void cli_warn_of_slow_blas(void) {
    bool has_avx2 = strcmp(sgbl_rbm_kernel(), "avx2") == 0;
    if (has_avx2 && strcmp(openblas_get_corename(), "Prescott") == 0)
        (void)fputs("sgbl: warning: OpenBLAS is using its Prescott code on a processor with AVX2, "
                    "which makes matrix products several times slower; "
                    "set OPENBLAS_CORETYPE=Haswell before starting sgbl\n",
                    stderr);
}

static bool set_threads(const char *origin, const char *text) {
    char *end = NULL;
    long count = strtol(text, &end, 10);
    if (*end == '\0' && count > 0 && sgbl_set_threads((size_t)count) == SGBL_OK)
        return true;
    (void)fprintf(stderr, "sgbl: %s must be an integer from 1 to %d, got \"%s\"\n", origin,
                  SGBL_MAX_THREADS, text);
    return false;
}

bool cli_parse_options(int argc, char **argv, cli_options *options) {
    static const struct option long_options[] = {{"threads", required_argument, NULL, 't'},
                                                 {"version", no_argument, NULL, 'v'},
                                                 {"help", no_argument, NULL, 'h'},
                                                 {NULL, 0, NULL, 0}};
    *options = (cli_options){.argc = argc, .argv = argv};
    options->codes = calloc((size_t)argc + 1, sizeof *options->codes);
    if (!options->codes) {
        perror("sgbl");
        return false;
    }

    const char *threads = NULL;
    size_t codes = 0;
    int letter = 0;
    /* "+" stops at the script, whose options are its own. */
    while ((letter = getopt_long(argc, argv, "+e:ivh", long_options, NULL)) != -1) {
        switch (letter) {
        case 'e':
            options->codes[codes++] = optarg;
            break;
        case 'i':
            options->interactive = true;
            break;
        case 't':
            threads = optarg;
            break;
        case 'v':
            options->version = true;
            break;
        case 'h':
            options->help = true;
            break;
        default:
            (void)fputs("Try 'sgbl --help'.\n", stderr);
            return false;
        }
    }
    options->script = optind;

    if (threads)
        return set_threads("--threads", threads);
    threads = getenv("SGBL_THREADS");
    return !threads || !*threads || set_threads("SGBL_THREADS", threads);
}
