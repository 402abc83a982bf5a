"""Times sgbl's SVI for LDA against scikit-learn and gensim, turn by turn, and scores them all alike.

  same     SVI with scikit-learn's settings on every side: 10 epochs, batches of 128, steps of
           (10 + t)^-0.7, both priors 1 / topics, at most 100 local iterations to 0.001
  default  each library as it comes, given only the number of topics and, for sgbl, the method

Each side starts its topics in its own way. The peers work in float32. In `same`, the first turn
runs each on one process and on all cores, and later turns repeat only the fastest of those four.
Reading files is left out on every side. Every tenth document is held out, and one NumPy evaluator
scores the topics' means on those by document completion.

Without flags this runs AP at 100 topics with the same settings; --all takes some minutes.
"""

import itertools
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np
from lda_case import load, perplexity, write_uci
from sides import argument_parser

HERE = pathlib.Path(__file__).resolve().parent
EPOCHS, BATCH_SIZE, DELAY, FORGETTING = 10, 128, 10, 0.7
CORES = len(os.sched_getaffinity(0))
WORST_PERPLEXITY_RATIO = 1.02
PEERS = ["scikit-learn", "gensim"]


def timed(fit):
    start = time.perf_counter()
    model = fit()
    return time.perf_counter() - start, model


def sgbl_side(program, folder, topics, is_same):
    def run(seed):
        command = [program, HERE / "lda_svi.lua", folder / "train", topics, seed]
        command += [folder / "out.npy"]
        command += [EPOCHS, BATCH_SIZE, DELAY, FORGETTING] if is_same else []
        seconds = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout
        return float(seconds), np.load(folder / "out.npy")

    return run


def sklearn_side(train, topics, is_same, processes):
    from sklearn.decomposition import LatentDirichletAllocation

    class WithoutScore(LatentDirichletAllocation):
        """`fit` ends with a pass that scores the training data, which the others do not make."""

        def _e_step(self, X, cal_sstats, *arguments, **options):
            return super()._e_step(X, cal_sstats, *arguments, **options) if cal_sstats else (0, 0)

        def _perplexity_precomp_distr(self, *arguments, **options):
            return 0

    counts, settings = train.astype(np.float32), {}
    if is_same:
        settings = dict(learning_method="online", max_iter=EPOCHS, batch_size=BATCH_SIZE)
        settings.update(learning_offset=DELAY, learning_decay=FORGETTING, n_jobs=processes)
    if processes > 1:  # Starting the worker processes is warm-up.
        WithoutScore(2, max_iter=1, n_jobs=processes).fit(counts[:10])

    def run(seed):
        model = WithoutScore(topics, random_state=seed, **settings)
        seconds, _ = timed(lambda: model.fit(counts))
        return seconds, model.components_

    return run


def gensim_side(train, topics, is_same, processes):
    from gensim.models import LdaModel, LdaMulticore

    corpus = [list(zip(row.indices.tolist(), row.data.tolist())) for row in train]
    settings = dict(num_topics=topics, id2word={word: str(word) for word in range(train.shape[1])})
    if is_same:
        settings.update(passes=EPOCHS, chunksize=BATCH_SIZE, offset=DELAY, decay=FORGETTING)
        settings.update(iterations=100, gamma_threshold=1e-3, eval_every=None)
    if processes > 1:  # As its manual advises, one core is left to the process that updates.
        settings.update(workers=processes - 1)
    kind = LdaMulticore if processes > 1 else LdaModel

    def run(seed):
        seconds, model = timed(lambda: kind(corpus, random_state=seed, **settings))
        return seconds, model.get_topics()

    return run


def run_case(arguments, corpus, topics, settings):
    """Prints a line for each side, and returns whether sgbl's perplexity is within its bound."""
    (train, test), is_same = load(arguments.data, corpus), settings == "same"
    ways = sorted({1, arguments.processes}) if is_same else [1]
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        write_uci(folder / "train", train)
        sides = {
            "sgbl": {CORES: sgbl_side(arguments.sgbl, folder, topics, is_same)},
            "scikit-learn": {way: sklearn_side(train, topics, is_same, way) for way in ways},
            "gensim": {way: gensim_side(train, topics, is_same, way) for way in ways},
        }
        figures = {side: [] for side in sides}
        for seed, side in itertools.product(range(1, arguments.turns + 1), sides):
            if seed > 1 and is_same and side == max(PEERS, key=lambda peer: figures[peer][0]):
                continue
            results = {way: run(seed) for way, run in sides[side].items()}
            fastest = min(results, key=lambda way: results[way][0])
            sides[side] = {fastest: sides[side][fastest]}
            seconds, found = results[fastest]
            figures[side].append((seconds, perplexity(found, 1 / topics, test)))

    print(f"{corpus.upper()}, {topics} topics, {settings} settings")
    medians = {}
    for side, turns in figures.items():
        seconds, scores = zip(*turns)
        medians[side] = statistics.median(seconds), statistics.median(scores)
        print(
            f"  {side:13}{next(iter(sides[side]))} core(s) {medians[side][0]:7.3f} s"
            f" ({min(seconds):.3f} to {max(seconds):.3f})"
            f"   perplexity {medians[side][1]:.0f} ({min(scores):.0f} to {max(scores):.0f})"
        )
    our_seconds, our_score = medians.pop("sgbl")
    least_seconds, best_score = map(min, zip(*medians.values()))
    print(
        f"  speed-up {least_seconds / our_seconds:.2f} over the faster peer,"
        f" perplexity {our_score / best_score:.3f} times the better one's",
        flush=True,
    )
    return our_score <= WORST_PERPLEXITY_RATIO * best_score


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--corpus", nargs="+", choices=["ap", "kos"], default=["ap"])
    parser.add_argument("--topics", nargs="+", type=int, default=[100])
    parser.add_argument("--settings", nargs="+", choices=["same", "default"], default=["same"])
    parser.add_argument("--all", action="store_true", help="both corpora, sizes and settings")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--processes", type=int, default=CORES, help="the most that a peer tries")
    arguments = parser.parse_args()
    cases = arguments.corpus, arguments.topics, arguments.settings
    if arguments.all:
        cases = ["ap", "kos"], [20, 100], ["same", "default"]
    if not all([run_case(arguments, *case) for case in itertools.product(*cases)]):
        sys.exit("sgbl's perplexity is over 2% above a peer's")


if __name__ == "__main__":
    main()
