"""Times two long jobs on binarized MNIST against PyTorch in float32, on all cores.

  ais   log Z at 500 hidden units, with 10,000 temperatures and 100 particles
  fit   training at 100 hidden units to a test log-likelihood of -100: sgbl's default fit, against
        centered SGD with the same batches, chains, weight decay and falling step, and with the
        sweeps and learning rate that get it there soonest

For `fit` each side runs for the number of updates that it needs, and sgbl's AIS scores both.
The exit status is 1 if the two log Z disagree, or if a model falls short.
"""

import statistics
import sys

from sides import HERE, argument_parser, spread, started

MOST_STANDARD_ERRORS, TARGET = 4, -100


def report(name, seconds):
    ours, theirs = seconds["sgbl"], seconds["PyTorch"]
    ratio = statistics.median(theirs) / statistics.median(ours)
    print(f"{name}: sgbl {spread(ours)} s, PyTorch {spread(theirs)} s, ratio {ratio:.1f}")


def ais(sides, folder, rounds):
    path, seconds, agree = folder / "model.npz", {name: [] for name in sides}, True
    sides["sgbl"].ask("write_model", path)
    for seed in range(1, rounds + 1):
        answers = {name: side.numbers("anneal", path, seed) for name, side in sides.items()}
        for name, (taken, log_z, stderr) in answers.items():
            seconds[name].append(taken)
            print(f"  {name}: log Z = {log_z:.2f} +- {stderr:.2f}", flush=True)
        (_, first, first_error), (_, second, second_error) = answers.values()
        agree &= (first - second) ** 2 <= MOST_STANDARD_ERRORS**2 * (first_error**2 + second_error**2)
    report("AIS", seconds)
    return agree


def fit(sides, folder, rounds):
    rows, path = folder / "rows.npz", folder / "model.npz"
    seconds, scores = {name: [] for name in sides}, {name: [] for name in sides}
    sides["sgbl"].ask("write_rows", rows)
    for seed in range(1, rounds + 1):
        for name, side in sides.items():
            taken, updates = side.numbers("fit", rows, path, seed)
            score, stderr = sides["sgbl"].numbers("score", path)
            seconds[name].append(taken)
            scores[name].append(score + 2 * stderr)
            print(f"  {name}: {score:.2f} +- {stderr:.2f} after {updates:.0f} updates", flush=True)
    report(f"Training to {TARGET}", seconds)
    return all(statistics.median(values) >= TARGET for values in scores.values())


def main():
    jobs = {"ais": ais, "fit": fit}
    parser = argument_parser(__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    commands = {
        "sgbl": [arguments.sgbl, HERE / "rbm_long.lua", arguments.data / "mnist"],
        "PyTorch": [sys.executable, HERE / "rbm_long_peer.py"],
    }
    with started(commands) as (sides, folder):
        if not jobs[arguments.job](sides, folder, arguments.rounds):
            sys.exit("the two sides did not compute the same thing")


if __name__ == "__main__":
    main()
