/* Stands in for libFuzzer: runs a target once on each file that is named. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzzer.h"

enum { LONGEST_INPUT = 1 << 16 };

int main(int argc, char **argv) {
    static uint8_t bytes[LONGEST_INPUT];
    LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (!file) {
            perror(argv[i]);
            return EXIT_FAILURE;
        }
        size_t size = fread(bytes, 1, sizeof bytes, file);
        (void)fclose(file);
        (void)fprintf(stderr, "%s\n", argv[i]);
        LLVMFuzzerTestOneInput(bytes, size);
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
