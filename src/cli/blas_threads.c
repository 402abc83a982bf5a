/* While it is loaded, OpenBLAS starts a thread for each core that the process may use, and those
 * spin for a tenth of a second. sgbl never uses them. An environment variable cannot be set early
 * enough, so the process keeps to one core until the libraries have been initialized. */
#include <sched.h>
#include <stdbool.h>

static cpu_set_t allowed_cores;
static bool is_confined;

static void keep_to_one_core(void) {
    int core = sched_getcpu();
    if (core < 0 || sched_getaffinity(0, sizeof allowed_cores, &allowed_cores) != 0)
        return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    is_confined = sched_setaffinity(0, sizeof one, &one) == 0;
}

/* The loader calls this list before any library's initializer. */
__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(void) = keep_to_one_core;

/* The priority puts it before the constructor in which the thread pool counts the cores. */
__attribute__((constructor(101))) static void use_all_cores(void) {
    if (is_confined)
        sched_setaffinity(0, sizeof allowed_cores, &allowed_cores);
}
