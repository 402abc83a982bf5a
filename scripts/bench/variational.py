"""Times sgbl's variational fits against scikit-learn and NumPyro, turn by turn.

  mixture_2, mixture_30, mixture_diagonal
              the start and 30 iterations of batch VB with 8 components, against
              BayesianGaussianMixture; the result is the mean log density of the rows
  arK_diagonal, arK_full
              sgbl.variational.fit with its defaults on a posterior of posteriordb, against 10,000
              jitted steps of NumPyro's SVI with a decaying Adam; the result is the ELBO

NumPyro's compilation is not counted. It works in float32, sgbl and scikit-learn in float64.
"""

import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
import warnings

import numpy
from sides import argument_parser

HERE = pathlib.Path(__file__).resolve().parent
COMPONENTS, ITERATIONS, PEER_STEPS, TURNS = 8, 30, 10_000, 3
MIXTURES = {
    "mixture_2": (50_000, 2, "full"),
    "mixture_30": (10_000, 30, "full"),
    "mixture_diagonal": (20_000, 30, "diagonal"),
}
POSTERIORS = {"arK_diagonal": ("arK", "diagonal"), "arK_full": ("arK", "full")}
ROWS = [*MIXTURES, *POSTERIORS]


def run_ours(sgbl, *arguments):
    command = list(map(str, [sgbl, HERE / "variational.lua", *arguments]))
    return tuple(map(float, subprocess.run(command, check=True, capture_output=True).stdout.split()))


def mixture_contenders(row, arguments, scratch):
    from sklearn.mixture import BayesianGaussianMixture

    rows, columns, covariance = MIXTURES[row]
    rng = numpy.random.default_rng(1)
    centers = rng.normal(size=(COMPONENTS, columns)) * 6 / columns**0.5
    X = centers[rng.integers(COMPONENTS, size=rows)] + rng.normal(size=(rows, columns))
    path = f"{scratch}/{row}.npy"
    numpy.save(path, X)

    def theirs(seed):
        model = BayesianGaussianMixture(
            n_components=COMPONENTS,
            covariance_type="full" if covariance == "full" else "diag",
            weight_concentration_prior_type="dirichlet_distribution",
            max_iter=ITERATIONS,
            tol=0,
            random_state=seed,
        )
        start = time.perf_counter()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that 30 iterations did not meet a tolerance of 0
            model.fit(X)
        return time.perf_counter() - start, model.score(X)

    def ours(_):
        return run_ours(arguments.sgbl, "mixture", path, COMPONENTS, covariance, ITERATIONS)

    # Its score is a mean log density under the posterior, a little below the log of the mean.
    return ours, theirs, 0.01 * columns


def posterior_contenders(row, arguments):
    import jax
    import numpyro
    import sampling_peers
    from numpyro.infer import SVI, Trace_ELBO, autoguide

    name, covariance = POSTERIORS[row]
    model, _ = getattr(sampling_peers, name)(arguments.data)
    kind = autoguide.AutoMultivariateNormal if covariance == "full" else autoguide.AutoDiagonalNormal
    guide = kind(model)
    optimizer = numpyro.optim.Adam(lambda step: 0.03 * 0.01 ** (step / PEER_STEPS))
    svi = SVI(model, guide, optimizer, Trace_ELBO())
    first = svi.init(jax.random.PRNGKey(0))
    run = jax.jit(lambda state: jax.lax.scan(lambda s, _: svi.update(s), state, None, PEER_STEPS))
    score = jax.jit(lambda values: -Trace_ELBO(1000).loss(first.rng_key, values, model, guide))
    jax.block_until_ready(run(first))

    def theirs(seed):
        start = time.perf_counter()
        state, _ = jax.block_until_ready(run(first._replace(rng_key=jax.random.PRNGKey(seed))))
        return time.perf_counter() - start, float(score(svi.get_params(state)))

    def ours(seed):
        return run_ours(arguments.sgbl, "gaussian", arguments.data, name, covariance, seed)

    return ours, theirs, 1.0


def summary(seconds):
    return f"{statistics.median(seconds):.4f} ({min(seconds):.4f} to {max(seconds):.4f})"


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="which to run (default all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"unknown rows {sorted(unknown)}; there are {ROWS}")

    print(f"{'row':17} {'sgbl, seconds':26} {'peer, seconds':26} speed-up  results")
    all_agree = True
    with tempfile.TemporaryDirectory() as scratch:
        for row in arguments.rows or ROWS:
            if row in MIXTURES:
                ours, theirs, slack = mixture_contenders(row, arguments, scratch)
            else:
                ours, theirs, slack = posterior_contenders(row, arguments)
            turns = [(*ours(seed), *theirs(seed)) for seed in range(1, TURNS + 1)]
            our_seconds, our_results, their_seconds, their_results = zip(*turns)
            ratio = statistics.median(their_seconds) / statistics.median(our_seconds)
            results = statistics.median(our_results), statistics.median(their_results)
            agree = abs(results[0] - results[1]) < slack
            all_agree &= agree
            print(
                f"{row:17} {summary(our_seconds):26} {summary(their_seconds):26} {ratio:8.1f}  "
                f"{results[0]:.3f}, {results[1]:.3f}{'' if agree else ' DIFFER'}",
                flush=True,
            )
    sys.exit(0 if all_agree else 1)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    main()
