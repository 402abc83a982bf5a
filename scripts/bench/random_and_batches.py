"""Random draws against NumPy, minibatches against PyTorch's DataLoader, and the cost of a loop."""

import argparse
import statistics
import subprocess
import time

import numpy as np
import torch

DRAWS, BATCHES = 2_000_000, 500
rng = np.random.default_rng(1)
SHARES = np.arange(1, 21) / 210

# Name, sgbl's expression, NumPy's.
LAWS = [
    ("uniform", "rng:uniform(n)", lambda: rng.random(DRAWS)),
    ("normal", "rng:normal(n)", lambda: rng.standard_normal(DRAWS)),
    ("gamma(2.5)", "rng:gamma(2.5, 1, n)", lambda: rng.gamma(2.5, 1, DRAWS)),
    ("beta(2, 3)", "rng:beta(2, 3, n)", lambda: rng.beta(2, 3, DRAWS)),
    ("poisson(50)", "rng:poisson(50, n)", lambda: rng.poisson(50, DRAWS)),
    ("binomial(100, 0.3)", "rng:binomial(100, 0.3, n)", lambda: rng.binomial(100, 0.3, DRAWS)),
    ("categorical(20)", "rng:categorical(sgbl.range(20), n)", lambda: rng.choice(20, DRAWS, p=SHARES)),
]


def sgbl_seconds(program, setup, work):
    code = f"{setup} local start = sgbl.clock() {work} print(sgbl.clock() - start)"
    return float(subprocess.check_output([program, "-e", code]))


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(name, unit, ours, theirs, repeats):
    pairs = [(ours(), seconds(theirs)) for _ in range(repeats)]
    mine, peer = (statistics.median(times) * unit for times in zip(*pairs))
    print(f"{name:38} {mine:9.2f} {peer:9.2f} {peer / mine:7.1f} x")


def load_batches(data):
    """DataLoader's fast form, which indexes a whole batch at once."""
    rows = torch.utils.data.RandomSampler(data, num_samples=100 * BATCHES)
    batches = torch.utils.data.BatchSampler(rows, 100, drop_last=False)
    for _ in torch.utils.data.DataLoader(data, sampler=batches, batch_size=None):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sgbl", default="build/sgbl")
    parser.add_argument("--data", help="not used")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    def ours(setup, work):
        return lambda: sgbl_seconds(options.sgbl, setup, work)

    print(f"{'ns a draw':38} {'sgbl':>9} {'NumPy':>9}")
    for name, expression, theirs in LAWS:
        timed = ours(f"local rng, n = sgbl.rng(1), {DRAWS}", f"local _ = {expression}")
        compare(name, 1e9 / DRAWS, timed, theirs, options.repeats)

    print(f"{'us a batch of 100':38} {'sgbl':>9} {'PyTorch':>9}")
    data = torch.utils.data.TensorDataset(torch.ones(60_000, 20, dtype=torch.float64))
    settings = f"iterations = {BATCHES}, seed = 1"
    timed = ours(f"local b = sgbl.batches(sgbl.ones(60000, 20), {{ {settings} }})", "for _ in b do end")
    compare("60,000 x 20", 1e6 / BATCHES, timed, lambda: load_batches(data), options.repeats)

    print("us a step, sgbl alone")
    steps = {"empty loop with on_step": ("local f = function() end",
                                         "sgbl.loop({ iterations = 1e5, step = f, on_step = f })")}
    for rows in (100_000, 10_000_000):
        for kind, extra in (("shuffled", ""), ("weighted", f"row_weights = sgbl.range({rows})")):
            setup = f"local b = sgbl.batches({rows}, {{ iterations = 1e5, seed = 1, {extra} }})"
            steps[f"100 {kind} indices of {rows:,}"] = (setup, "for _ in b do end")
    for name, (setup, work) in steps.items():
        median = statistics.median(ours(setup, work)() for _ in range(options.repeats))
        print(f"{name:38} {median * 10:9.2f}")


if __name__ == "__main__":
    main()
