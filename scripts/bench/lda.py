"""Times sgbl's collapsed Gibbs sampler to the perplexity that MALLET has after 500 sweeps.

Both sides learn their priors. MALLET runs on one thread and on all cores, and its shorter time and
its lower perplexity count. Its time leaves out Java's start and its files; sgbl's has the start of
the chain. Every tenth document is held out. One evaluator scores each side's topics under its own
alpha in two ways, and sgbl has arrived when it is as good in both.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import lda_case
import numpy as np
from lda_case import Counts, Floats
from lda_mallet import Mallet
from sides import HERE, argument_parser, spread

MALLET_SWEEPS, TARGET = 500, 10
OUR_SWEEPS = [20, 40, 60, 80, 100, 140, 200, 300, 500]


def scores_of(topics: Floats, alpha: Floats, test: Counts) -> Floats:
    ways = [lda_case.collapsed_counts, lda_case.variational_counts]
    return np.array([lda_case.perplexity(topics, alpha, test, way) for way in ways])


def show(label: str, seconds: float, scores: Floats) -> None:
    format = "  {:28}{:6.2f} s   perplexity {:.0f} collapsed, {:.0f} variational"
    print(format.format(label, seconds, *scores), flush=True)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--corpus", choices=["ap", "kos"], default="ap")
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--turns", type=int, default=3, help="seeds of sgbl")
    parser.add_argument("--mallet", type=Path, default=Path(sys.prefix).parent / "mallet")
    arguments = parser.parse_args()
    train, test = lda_case.load(arguments.data, arguments.corpus)
    print(f"{arguments.corpus.upper()}, {arguments.topics} topics")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lda_case.write_uci(folder / "train", train)
        mallet, peer_seconds, goal = Mallet(arguments.mallet, folder, train), np.inf, np.inf
        for threads in sorted({1, len(os.sched_getaffinity(0))}):
            try:
                seconds, topics, alpha = mallet.fit(arguments.topics, MALLET_SWEEPS, threads, 1)
            except subprocess.TimeoutExpired:
                print(f"  MALLET, {threads} threads: ended after {mallet.timeout:.0f} s")
                continue
            # On a busy machine, MALLET on several threads can fail in a merge and then never exit.
            mallet.timeout = 1.5 * seconds + 5
            scores = scores_of(topics, alpha, test)
            show(f"MALLET, {threads} thread(s)", seconds, scores)
            peer_seconds, goal = min(peer_seconds, seconds), np.minimum(goal, scores)

        def run_ours(*seed_and_sweeps: int) -> tuple[float, Floats]:
            files = [HERE / "lda.lua", folder / "train", folder / "out.npz"]
            command = [arguments.sgbl, *files, arguments.topics, *seed_and_sweeps]
            printed = subprocess.check_output(list(map(str, command)))
            model = np.load(folder / "out.npz")
            return float(printed), scores_of(model["topics"], model["alpha"], test)

        def time_to_goal(seed: int) -> float:
            for sweeps in OUR_SWEEPS:
                seconds, scores = run_ours(seed, sweeps)
                if all(scores <= goal):
                    show(f"sgbl, seed {seed}, {sweeps} sweeps", seconds, scores)
                    return seconds
            sys.exit(f"sgbl did not reach MALLET's perplexity with seed {seed}")

        times = [time_to_goal(seed) for seed in range(1, arguments.turns + 1)]
        default_seconds, default_scores = run_ours(1)

    show("sgbl, the default fit", default_seconds, default_scores)
    speed_up = peer_seconds / statistics.median(times)
    print(f"  sgbl arrives in {spread(times)} s: speed-up {speed_up:.1f}, target {TARGET}")
    if any(default_scores > goal):
        sys.exit("the default fit is worse than MALLET's")


if __name__ == "__main__":
    main()
