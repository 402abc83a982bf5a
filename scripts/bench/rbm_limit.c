/* Prints the nanoseconds that one core needs, at best, for one AVX2 operation, and for adding a
 * vector from the first-level and from the second-level cache. See rbm_limit.py. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

typedef uint16_t vector __attribute__((vector_size(32)));

enum { ROW = 8, TURNS = 10000000, TRIES = 25, FIRST_LEVEL_ROWS = 64, SECOND_LEVEL_ROWS = 1024 };

static vector rows[SECOND_LEVEL_ROWS][ROW];
static volatile uint16_t sink;

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* With no rows, each sum adds its neighbor, in registers. */
static inline __attribute__((always_inline)) double time_adds(size_t row_count) {
    double best = 1e9;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        vector sums[ROW];
        for (size_t v = 0; v < ROW; v++)
            sums[v] = rows[0][v];
        double start = nanoseconds();
        for (size_t turn = 0; turn < TURNS; turn++)
#pragma GCC unroll 8
            for (size_t v = 0; v < ROW; v++)
                sums[v] += row_count > 0 ? rows[turn * 37 % row_count][v] : sums[(v + 4) % ROW];
        double taken = (nanoseconds() - start) / TURNS / ROW;
        best = taken < best ? taken : best;
        for (size_t v = 0; v < ROW; v++)
            sink = sums[v][0];
    }
    return best;
}

int main(void) {
    for (size_t row = 0; row < SECOND_LEVEL_ROWS; row++)
        for (size_t v = 0; v < ROW; v++)
            rows[row][v][0] = sink;
    printf("%g %g %g\n", time_adds(0), time_adds(FIRST_LEVEL_ROWS), time_adds(SECOND_LEVEL_ROWS));
    return 0;
}
