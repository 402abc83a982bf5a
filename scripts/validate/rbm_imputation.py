"""Hides some values of real tables, and compares `rbm:impute` with scikit-learn's imputers.

The RBM gets its defaults. The peers get help that no user could give them: each keeps the best of
its settings on the hidden values themselves, and for bits its output is first calibrated on them.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.linear_model import BayesianRidge, LogisticRegression, Ridge

Values = NDArray[np.float64]
Mask = NDArray[np.bool_]

# BayesianRidge is too slow for a wide table, which gets a plain ridge, still on every column.
WIDE_COLUMNS = 200
WIDE_RIDGE = 3000.0  # the best for the genomes, of six from 300 to 10,000


class Case(NamedTuple):
    file: str
    hidden: int
    share: float
    in_blocks: bool = False
    # Rows that differ from some other row in at most so many bits are also scored apart.
    near_copy: int | None = None


CASES = {
    "genomes": Case("genomes/snp805.csv.gz", 100, 0.1),
    "dna": Case("density/dna.train.csv.gz", 50, 0.3, in_blocks=True, near_copy=25),
    "nltcs": Case("density/nltcs.test.csv.gz", 16, 0.3),
    "cancer": Case("tables/breast_cancer.csv", 16, 0.2),
}


def hide(case: Case, shape: tuple[int, ...], seed: int) -> Mask:
    rng = np.random.default_rng(seed)
    if not case.in_blocks:
        return rng.random(shape) < case.share
    starts = rng.integers(shape[1], size=(shape[0], 1))
    return (np.arange(shape[1]) - starts) % shape[1] < case.share * shape[1]


def peers(holes: Values) -> Iterator[tuple[str, Values]]:
    is_wide = holes.shape[1] > WIDE_COLUMNS
    for neighbors in (30, 100) if is_wide else (3, 10, 30, 100):
        imputer = KNNImputer(n_neighbors=neighbors, weights="distance")
        yield f"KNNImputer({neighbors})", imputer.fit_transform(holes.astype(np.float32))
    estimator = Ridge(WIDE_RIDGE) if is_wide else BayesianRidge()
    iterative = IterativeImputer(estimator, max_iter=1 if is_wide else 5, random_state=1)
    yield (
        f"IterativeImputer({estimator})",
        iterative.fit_transform(holes.astype(np.float32) if is_wide else holes),
    )


def log_loss(truth: Values, chances: Values) -> float:
    return float(-np.log(np.where(truth == 1, chances, 1 - chances)).mean())


def calibrate(truth: Values, guesses: Values, column_means: Values) -> Values:
    """The best logistic curve in a guess, its log odds and those of its column."""
    clipped = np.clip(np.stack([guesses, column_means], axis=1), 0.005, 0.995)
    terms = np.column_stack([guesses, np.log(clipped / (1 - clipped))]).astype(np.float64)
    return LogisticRegression(C=1e4).fit(terms, truth).predict_proba(terms)[:, 1]


def impute(sgbl: str, holes: Values, hidden: int, seed: int, name: str) -> Values:
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/holes.npy", holes)
        script = Path(__file__).with_suffix(".lua")
        arguments = [f"{folder}/holes.npy", str(hidden), str(seed), f"{folder}/out.npz"]
        subprocess.run([sgbl, "--threads", "1", script, *arguments], check=True)
        return np.load(f"{folder}/out.npz")[name]


def find_near_copies(bits: Values, most_apart: int) -> Mask:
    one_sided = bits @ (1 - bits).T
    distances = one_sided + one_sided.T
    np.fill_diagonal(distances, np.inf)
    return distances.min(axis=1) <= most_apart


def rmse(truth: Values, guesses: Values) -> float:
    return float(np.sqrt(np.mean((guesses - truth) ** 2)))


def compare(sgbl: str, folder: Path, case: Case, seed: int) -> bool:
    table = np.loadtxt(folder / case.file, delimiter=",", skiprows=int("tables" in case.file))
    is_bit = np.isin(table, (0, 1)).all(axis=0)
    are_bits = is_bit.all()
    table = table if are_bits else (table - table.mean(axis=0)) / table.std(axis=0)
    is_hidden = hide(case, table.shape, seed)
    holes = np.where(is_hidden, np.nan, table)
    # A bit is filled with its likeliest state, which a squared error cannot set against a mean.
    is_scored = is_hidden if are_bits else is_hidden & ~is_bit
    truth = table[is_scored]
    means = np.broadcast_to(np.nanmean(holes, axis=0), table.shape)[is_scored]
    score = log_loss if are_bits else rmse
    groups = {}
    if case.near_copy is not None:
        has_copy = find_near_copies(table, case.near_copy)[is_scored.nonzero()[0]]
        groups = {f"with a near copy ({has_copy.mean():.0%})": has_copy, "without": ~has_copy}

    def report(name: str, guesses: Values) -> float:
        whole = score(truth, guesses)
        parts = [f", {group} {score(truth[at], guesses[at]):.4f}" for group, at in groups.items()]
        print(f"  {name} {whole:.4f}{''.join(parts)}", flush=True)
        return whole

    best = report(f"{'log loss' if are_bits else 'RMSE in sds'}: column means", means)
    imputed = impute(sgbl, holes, case.hidden, seed, "probabilities" if are_bits else "filled")
    ours = report("rbm:impute", imputed[is_scored])
    for name, filled in peers(holes):
        guesses = filled[is_scored]
        best = min(best, report(name, calibrate(truth, guesses, means) if are_bits else guesses))
    return ours < best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sgbl", help="the program")
    parser.add_argument("data", type=Path, help="the folder with genomes/, density/ and tables/")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    lost = []
    for name in options.cases:
        print(name, flush=True)
        if not compare(options.sgbl, options.data, CASES[name], options.seed):
            lost.append(name)
    print(f"FAILED on {', '.join(lost)}" if lost else "passed")
    sys.exit(bool(lost))


if __name__ == "__main__":
    main()
