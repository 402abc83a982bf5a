"""Checks an installed Python package. scripts/validate/python_install runs it."""

import importlib.util
import math
import multiprocessing
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np

import sgbl

PROGRAM = """
data { int N; vector[N] y; }
parameters { real mu; }
model { mu ~ normal(0, 1); y ~ normal(mu, 1); }
"""


def two_patterns() -> np.ndarray:
    rng = np.random.default_rng(1)
    return (np.arange(12) % 2 == rng.integers(2, size=(500, 1))) ^ (rng.random((500, 12)) < 0.05)


def fitted_rbm(seed: int) -> sgbl.Object:
    rbm = sgbl.rbm.new(visible=12, hidden=4, seed=seed)
    rbm.fit(two_patterns(), iterations=300, seed=seed)
    return rbm


def check_rbm() -> None:
    entropy = math.log(2) - 12 * (0.05 * math.log(0.05) + 0.95 * math.log(0.95))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        theirs = pool.apply(fitted_rbm, [1])
    ours = fitted_rbm(1)
    assert np.array_equal(ours.weights, theirs.weights)
    assert abs(ours.log_likelihood(two_patterns()).mean() + entropy) < 0.3


def check_stan(folder: Path) -> None:
    (folder / "mean.stan").write_text(PROGRAM)
    y = np.array([1.2, 0.4, 2.1])
    model = sgbl.stan(folder / "mean.stan", data={"N": 3, "y": y})
    draws = sgbl.sample(pickle.loads(pickle.dumps(model)), seed=1)
    mu = draws.summary()["mu"]
    assert abs(mu.mean - y.sum() / 4) < 4 * mu.mcse
    # These reach the libraries of which an environment may have its own copy.
    for name in "fit.npz", "fit.nc":
        sgbl.save(folder / name, draws)
    (folder / "names.csv").write_text("e\u0301,b\n1,2\n")
    assert sgbl.load(folder / "names.csv")["\u00e9"][0] == 1
    assert np.allclose(np.linalg.inv(np.eye(3) * 2), sgbl.Array(np.eye(3) * 2).inverse())


def check_search_in_processes() -> None:
    from sklearn.model_selection import GridSearchCV

    from sgbl.sklearn import RBM

    search = GridSearchCV(RBM(4, random_state=1), {"n_iter": [0, 10]}, cv=2, n_jobs=2)
    assert search.fit(two_patterns()).best_params_ == {"n_iter": 10}


if __name__ == "__main__":
    assert sgbl.__file__.startswith(sys.prefix)
    assert Path(sys.prefix, "share/jupyter/kernels/sgbl/kernel.json").exists()
    check_rbm()
    with tempfile.TemporaryDirectory() as scratch:
        check_stan(Path(scratch))
    if importlib.util.find_spec("sklearn"):
        check_search_in_processes()
    print(f"passed: Python {sys.version.split()[0]}, NumPy {np.__version__}, in {sys.prefix}")
