"""Compares Draws:loo with R's loo and with ArviZ 1.x, on the same draws.

Usage: loo_agreement.py SGBL
"""

import pathlib
import subprocess
import sys
import tempfile

import arviz
import numpy
from numpy.typing import NDArray

CHAINS = 4

# With the same r_eff, R's sums are ours. Its own r_eff does not split the chains, and ArviZ takes
# one for all rows and rounds the tail's length down. Those change elpd by less than its MCSE.
EXACT = 1e-8

PROGRAM = """
local dist, rng = sgbl.dist, sgbl.rng(1)
local function record(name, model)
  local draws = sgbl.sample(model, { seed = 1 })
  local loo = draws:loo({ refits = 0 })
  sgbl.save(name .. ".npz", {
    terms = draws:log_likelihood(),
    pointwise = loo.pointwise,
    pareto_k = loo.pareto_k,
    totals = sgbl.vector({ loo.elpd, loo.stderr, loo.p, loo.mcse }),
  })
end
local X = rng:normal(60, 4)
local eta = X * rng:normal(4)
local binary = dist.bernoulli_logit(eta):sample(rng)
record("logistic", sgbl.models.logistic_regression({ X = X, y = binary }))
local heavy = eta + dist.cauchy(0, 1):sample(rng, 60)
record("outliers", sgbl.models.linear_regression({ X = X, y = heavy }))
record("schools", sgbl.model({
  parameters = { mu = sgbl.real(), tau = sgbl.positive(), z = sgbl.real(8) },
  data = {
    y = { 28, 8, -3, 7, -1, 1, 18, 12 },
    sd = { 15, 10, 16, 11, 9, 11, 10, 18 },
    school = sgbl.range(8),
  },
  log_prior = function(p)
    return { dist.normal(0, 5):log_pdf(p.mu), dist.half_cauchy(5):log_pdf(p.tau), -p.z ^ 2 / 2 }
  end,
  log_likelihood = function(p, d)
    return dist.normal(p.mu + p.tau * p.z[d.school], d.sd):log_pdf(d.y)
  end,
}))
"""

R_CODE = f"""
terms <- as.matrix(read.table("terms.txt"))
chain <- rep(1:{CHAINS}, each = nrow(terms) / {CHAINS})
for (r_eff in list(scan("r_eff.txt", quiet = TRUE), loo::relative_eff(exp(terms), chain))) {{
  fit <- suppressWarnings(loo::loo(terms, r_eff = r_eff))
  totals <- c(fit$estimates["elpd_loo", ], fit$estimates["p_loo", 1])
  cat(sprintf("%.17g", c(totals, fit$pointwise[, "elpd_loo"], fit$diagnostics$pareto_k)), "\\n")
}}
"""


def by_r(terms: NDArray[numpy.float64], folder: pathlib.Path) -> NDArray[numpy.float64]:
    """A row with the split chains' r_eff, and one with R's own."""
    likelihoods = numpy.exp(terms - terms.max(axis=0)).reshape(CHAINS, -1, terms.shape[1])
    sizes = arviz.ess(arviz.from_dict({"posterior": {"y": likelihoods}}), method="mean")["y"]
    numpy.savetxt(folder / "r_eff.txt", sizes.values / len(terms))
    numpy.savetxt(folder / "terms.txt", terms)
    (folder / "loo.R").write_text(R_CODE)
    printed = subprocess.check_output(["Rscript", "loo.R"], cwd=folder, text=True)
    return numpy.loadtxt(printed.splitlines())


def agrees(path: pathlib.Path) -> bool:
    ours = numpy.load(path)
    terms, (elpd, stderr, p, mcse) = ours["terms"], ours["totals"]
    same_r_eff, own_r_eff = by_r(terms, path.parent)
    wanted = numpy.concatenate([[elpd, stderr, p], ours["pointwise"], ours["pareto_k"]])
    gap = numpy.abs(same_r_eff - wanted).max()
    by_chain = terms.reshape(CHAINS, -1, terms.shape[1])
    tree = arviz.from_dict({"posterior": {"all": by_chain}, "log_likelihood": {"y": by_chain}})
    of_arviz = arviz.loo(tree).elpd
    print(
        f"{path.stem:9} elpd {elpd:.4f} (mcse {mcse:.3f}, largest k {ours['pareto_k'].max():.2f}); "
        f"R {own_r_eff[0]:.4f}, and within {gap:.0e} everywhere with our r_eff; "
        f"ArviZ {of_arviz:.4f}"
    )
    return bool(gap < EXACT and abs(own_r_eff[0] - elpd) < mcse and abs(of_arviz - elpd) < mcse)


def main() -> int:
    program = pathlib.Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, "-e", PROGRAM], cwd=folder, check=True)
        results = [agrees(path) for path in sorted(pathlib.Path(folder).glob("*.npz"))]
    has_passed = len(results) == PROGRAM.count('record("') and all(results)
    print("passed" if has_passed else "FAILED")
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
