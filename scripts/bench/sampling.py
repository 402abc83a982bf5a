"""Times sgbl's samplers against NumPyro and a jitted JAX scan, turn by turn.

  startup         seconds from the start of a process to the summary of eight schools
  eight_schools, kidiq, arK, mixture, a9a
                  NUTS: the smallest bulk ESS over the seconds of warm-up and sampling
  sgld            steps a second on a9a with batches of 100
  rows            SGLD steps a second at 10 million rows against 100,000, both in sgbl

Only `startup` counts the peer's compilation. The peer works in float32, sgbl in float64.
"""

import argparse
import pathlib
import statistics
import subprocess
import sys
import time

HERE = pathlib.Path(__file__).resolve().parent
NUTS_ROWS = ["eight_schools", "kidiq", "arK", "mixture", "a9a"]
ROWS = ["startup", *NUTS_ROWS, "sgld", "rows"]


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout


def seconds_of(*command):
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def contenders(row, sgbl, data):
    """Two functions from a seed to a figure, and how many turns each takes."""

    def ours(name):
        return lambda seed: float(output_of(sgbl, HERE / "sampling.lua", data, name, seed))

    if row == "startup":
        return (
            lambda seed: seconds_of(sgbl, HERE.parents[1] / "examples/eight_schools.lua"),
            lambda seed: seconds_of(sys.executable, HERE / "sampling_peers.py", data),
            3,
        )
    if row == "rows":
        return ours(10_000_000), ours(100_000), 3
    import sampling_peers

    if row == "sgld":
        return ours(row), sampling_peers.sgld(data), 5
    return ours(row), sampling_peers.nuts(data, row), 1 if row == "a9a" else 5


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sgbl", default="build/sgbl")
    parser.add_argument("--data", required=True, help="the folder with a9a/ and posteriordb/")
    parser.add_argument("rows", nargs="*", metavar="ROW", help="which to run (default all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"unknown rows {sorted(unknown)}; there are {ROWS}")

    print(f"{'row':14} {'sgbl':>10} {'peer':>10} {'speed-up':>9}")
    for row in arguments.rows or ROWS:
        ours, theirs, turns = contenders(row, arguments.sgbl, arguments.data)
        figures = [(ours(seed), theirs(seed)) for seed in range(1, turns + 1)]
        our_median, their_median = map(statistics.median, zip(*figures))
        ratio = their_median / our_median if row == "startup" else our_median / their_median
        print(f"{row:14} {our_median:10.6g} {their_median:10.6g} {ratio:9.2f}", flush=True)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    main()
