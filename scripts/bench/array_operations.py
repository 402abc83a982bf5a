"""Times everyday array operations in sgbl and in NumPy, turn by turn, on one thread."""

import argparse
import statistics
import subprocess
import time

import numpy as np

ROUNDS = 9
OPERATIONS = [
    ("x:sort()", "np.sort(x)"),
    ("x:argsort()", "np.argsort(x, kind='stable')"),
    ("x:gt(0)", "x > 0"),
    ("x:lt(y)", "x < y"),
    ("x[x:gt(0)]", "x[x > 0]"),
    ("x:max()", "x.max()"),
    ("x:argmax()", "x.argmax()"),
    ("A:max({ over = 'rows' })", "A.max(axis=0)"),
    ("f:max()", "f.max()"),
    ("sgbl.maximum(x, y)", "np.maximum(x, y)"),
    ("A:t()", "A.T.copy()"),
    ("x + y", "x + y"),
    ("f + g", "f + g"),
    ("f * 2", "f * 2"),
    ("x:sum()", "x.sum()"),
    ("x:sd()", "x.std(ddof=1)"),
]
SERVER = """
x, y = sgbl.rng(1):normal(1000000), sgbl.rng(2):normal(1000000)
A, f, g = x:reshape(1000, 1000), x:to("float"), y:to("float")
for line in io.lines() do
  local operation = assert(load("return " .. line))
  operation()
  local start = os.clock()
  operation()
  print(os.clock() - start)
  io.stdout:flush()
end
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sgbl", default="build/sgbl")
    parser.add_argument("--data", help="not used")
    arguments = parser.parse_args()

    x, y = np.random.default_rng(1).normal(size=(2, 1000000))
    names = dict(np=np, x=x, y=y, A=x.reshape(1000, 1000), f=x.astype("f4"), g=y.astype("f4"))
    command = [arguments.sgbl, "--threads", "1", "-e", SERVER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as sgbl:
        for lua, python in OPERATIONS:
            code, ours, theirs = compile(python, python, "eval"), [], []
            for _ in range(ROUNDS):
                print(lua, file=sgbl.stdin, flush=True)
                ours.append(float(sgbl.stdout.readline()))
                eval(code, names)
                start = time.thread_time()
                eval(code, names)
                theirs.append(time.thread_time() - start)
            ours, theirs = statistics.median(ours), statistics.median(theirs)
            print(f"{lua:26} {1e3 * ours:7.2f} ms  NumPy {1e3 * theirs:7.2f} ms  {ours / theirs:5.2f} x")


if __name__ == "__main__":
    main()
