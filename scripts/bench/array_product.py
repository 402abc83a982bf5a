"""Times the product of two 1000 x 1000 matrices in sgbl and as a bare BLAS call, turn by turn.

The bare call is cblas_dgemm of the OpenBLAS that sgbl links, on that library's own threads, into
an output that exists already. `A * B` also allocates its result; `out` does not.
"""

import argparse
import ctypes
import random
import statistics
import subprocess
import time

SIZE, ROUNDS = 1000, 31
ROW_MAJOR, NO_TRANSPOSE = 101, 111
SERVER = f"""
local A = sgbl.range({SIZE} ^ 2):sin():reshape({SIZE}, {SIZE})
local B, C = A:cos(), A:copy()
for line in io.lines() do
  local threads, form = line:match("(%d+) (.*)")
  sgbl.threads(tonumber(threads))
  local start = sgbl.clock()
  local _ = form == "out" and sgbl.product(A, B, {{ out = C }}) or A * B
  print(sgbl.clock() - start)
  io.stdout:flush()
end
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sgbl", default="build/sgbl")
    parser.add_argument("--data", help="not used")
    arguments = parser.parse_args()

    blas = ctypes.CDLL("libopenblas.so.0")
    matrix = ctypes.c_double * SIZE**2
    a, b = (matrix(*(random.random() for _ in range(SIZE**2))) for _ in range(2))
    c, one, zero = matrix(), ctypes.c_double(1), ctypes.c_double(0)
    sgbl = subprocess.Popen(
        [arguments.sgbl, "-e", SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )

    def measure(threads, form):
        if form != "bare":
            print(threads, form, file=sgbl.stdin, flush=True)
            return float(sgbl.stdout.readline())
        blas.openblas_set_num_threads(threads)
        start = time.perf_counter()
        blas.cblas_dgemm(
            ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, SIZE, SIZE, SIZE,
            one, a, SIZE, b, SIZE, zero, c, SIZE,
        )
        return time.perf_counter() - start

    for threads in (1, 2):
        seconds = {"bare": [], "A * B": [], "out": []}
        for _ in range(ROUNDS):
            for form, times in seconds.items():
                time.sleep(0.15)  # OpenBLAS's idle threads spin for a while
                times.append(measure(threads, form))
        for form, times in seconds.items():
            ratio = statistics.median(t / bare for t, bare in zip(times, seconds["bare"]))
            print(
                f"{threads} thread(s)  {form:6} median {1e3 * statistics.median(times):6.2f} ms"
                f"  best {1e3 * min(times):6.2f} ms  {ratio:.3f} x bare"
            )
    sgbl.stdin.close()
    sgbl.wait()


if __name__ == "__main__":
    main()
