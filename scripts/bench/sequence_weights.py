"""Reweighting an alignment at 80% identity: sgbl against PyTorch and SciPy, which must agree."""

import argparse
import pathlib
import statistics
import subprocess
import tempfile
import time

import numpy as np
import torch
from scipy.spatial.distance import pdist, squareform

LENGTH, LETTERS = 200, 21

SGBL_CODE = """
local codes = sgbl.load("codes.npy")
local start = sgbl.clock()
local weights = sgbl.sequences.weights(codes)
print(sgbl.clock() - start)
sgbl.save("weights.npy", weights)
"""


def family(count):
    """Branches about 40% identical to each other, whose members lie on both sides of 80%."""
    rng = np.random.default_rng(1)

    def mutate(rows, rate):
        return np.where(rng.random(rows.shape) < rate, rng.integers(1, LETTERS + 1, rows.shape), rows)

    branches = mutate(np.tile(rng.integers(1, LETTERS + 1, LENGTH), (count // 20, 1)), 0.4)
    members = branches[rng.integers(0, len(branches), count)]
    return mutate(members, rng.uniform(0, 0.25, (count, 1))).astype(np.uint8)


def with_sgbl(program, codes):
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/codes.npy", codes)
        seconds = float(subprocess.check_output([program, "-e", SGBL_CODE], cwd=folder))
        return seconds, np.load(f"{folder}/weights.npy")


def with_torch(codes):
    rows = torch.from_numpy(codes)
    close = [((rows == row).sum(1, dtype=torch.int16) >= 0.8 * LENGTH).sum().item() for row in rows]
    return 1 / np.array(close)


def with_scipy(codes):
    return 1 / (1 + squareform(pdist(codes, "hamming") < 0.2 + 1e-9).sum(1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sgbl", default="build/sgbl")
    parser.add_argument("--data", help="not used")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    program = pathlib.Path(options.sgbl).resolve()

    codes, peers = family(5000), {"PyTorch": with_torch, "SciPy": with_scipy}
    times = {name: [] for name in ["sgbl", *peers]}
    for _ in range(options.repeats):
        seconds, weights = with_sgbl(program, codes)
        times["sgbl"].append(seconds)
        for name, peer in peers.items():
            start = time.perf_counter()
            expected = peer(codes)
            times[name].append(time.perf_counter() - start)
            np.testing.assert_array_equal(weights, expected)
    ours = statistics.median(times["sgbl"])
    for name, samples in times.items():
        median = statistics.median(samples)
        print(f" 5,000 x {LENGTH}  {name:8} {median:8.3f} s  {median / ours:7.1f} x sgbl")

    codes = family(50_000)
    median = statistics.median(with_sgbl(program, codes)[0] for _ in range(options.repeats))
    print(f"50,000 x {LENGTH}  {'sgbl':8} {median:8.3f} s")


if __name__ == "__main__":
    main()
