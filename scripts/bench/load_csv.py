"""Loads 200 MB CSV files with sgbl and with pandas.read_csv, turn by turn: time and peak memory.

Each load runs in a new process and is timed inside it, so pandas is not charged for its import.
pandas runs with its defaults, whose doubles may be off in the last digit; sgbl's are exact.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

COLUMNS, BLOCK_ROWS = 20, 10_000

SGBL = """
local start = sgbl.clock()
local X = sgbl.load(arg[1])
local seconds = sgbl.clock() - start
print(seconds, io.open("/proc/self/status"):read("a"):match("VmHWM:%s*(%d+)"), X.rows * X.cols)
"""
PANDAS = r"""
import re, sys, time, pandas
start = time.perf_counter()
X = pandas.read_csv(sys.argv[1])
seconds = time.perf_counter() - start
print(seconds, re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1], X.size)
"""


def blocks():
    rng = np.random.default_rng(1)
    names = [f"x{i}" for i in range(COLUMNS)]
    doubles = pd.DataFrame(rng.normal(size=(BLOCK_ROWS, COLUMNS)), columns=names)
    yield "17-digit doubles", doubles
    mixed = doubles.round(3).mask(doubles > 2)
    for name in names[:8]:
        mixed[name] = rng.integers(0, 1000, BLOCK_ROWS)
    for name in names[8:11]:
        mixed[name] = rng.choice([f"county {i}" for i in range(50)] + ["a, b"], BLOCK_ROWS)
    yield "short numbers, text", mixed
    pixels = rng.integers(0, 256, size=doubles.shape) * (doubles > 0.8)
    yield "pixels, mostly 0", pixels


def write(path, block, megabytes):
    header, rows = block.to_csv(index=False).split("\n", 1)
    with open(path, "w") as file:
        file.write(header + "\n")
        for _ in range(max(1, round(megabytes * 1e6 / len(rows)))):
            file.write(rows)


def measure(command, script):
    result = subprocess.run(command, input=script, capture_output=True, text=True, check=True)
    seconds, kibibytes, cells = result.stdout.split()
    return float(seconds), int(kibibytes) * 1024 / 1e6, int(cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sgbl", default="build/sgbl")
    parser.add_argument("--data", help="not used: the files are generated")
    parser.add_argument("--megabytes", type=float, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    print("file                 sgbl s  pandas s  ratio  matrix MB  sgbl peak MB  pandas peak MB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, block in blocks():
            write(path, block, arguments.megabytes)
            ours, theirs = [], []
            for _ in range(arguments.rounds):
                ours.append(measure([arguments.sgbl, "-", path], SGBL))
                theirs.append(measure([sys.executable, "-", path], PANDAS))
            seconds, peak, cells = map(statistics.median, zip(*ours))
            peer_seconds, peer_peak, peer_cells = map(statistics.median, zip(*theirs))
            if cells != peer_cells:
                sys.exit(f"{name}: sgbl read {cells} cells and pandas {peer_cells}")
            print(
                f"{name:20} {seconds:6.2f} {peer_seconds:9.2f} {peer_seconds / seconds:6.1f}"
                f" {cells * 8 / 1e6:10.0f} {peak:13.0f} {peer_peak:15.0f}"
            )


if __name__ == "__main__":
    main()
