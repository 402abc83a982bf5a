"""Checks sgbl's Stan CSV against CmdStan's real output and CmdStanPy's reading of it, both ways.

Needs conda-forge's cmdstan and cmdstanpy. It also times loading against a plain table.
"""

import argparse
import json
import logging
import pathlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import cmdstanpy
import numpy

MODEL = """
parameters { real mu; matrix[2, 3] W; real<lower=0> sigma; }
model { mu ~ normal(3, 1); to_vector(W) ~ normal([1, 2, 3, 4, 5, 6]', 1); sigma ~ lognormal(0, 1); }
generated quantities { real y = normal_rng(mu, sigma); real odd = mu > 3 ? 1 / 0.0 : 0 / 0.0; }
"""

LOAD = """
local draws = sgbl.load(arg[1], { format = "stan_csv" })
sgbl.save("loaded.npz", { values = draws:matrix():set_labels({}) })
io.write(table.concat(draws.names, " "))
"""

SAVE = """
local rng = sgbl.rng(1)
local model = sgbl.models.linear_regression({ X = rng:normal(50, 2), y = rng:normal(50) })
local runs = {
  nuts = { target_acceptance = 0.05 },
  hmc = { method = "hmc" },
  metropolis = { method = "metropolis" },
  sgld = { method = "sgld", step_size = 0.01, decay = 0.5 },
  single = { chains = 1 },
}
for name, options in pairs(runs) do
  options.seed, options.warmup, options.draws = 1, 200, 100
  runs[name] = sgbl.sample(model, options)
end
runs.matrices = sgbl.draws({ rng:normal(30, 2), rng:normal(30, 2) })
for name, draws in pairs(runs) do
  sgbl.save(name .. ".stan.csv", draws)
  local values = draws:matrix():totable()
  runs[name] = { names = draws.names, values = values, divergences = draws.divergences }
end
sgbl.save("saved.json", runs)
"""

TIME = """
local draws = sgbl.draws({ sgbl.rng(1):normal(4000, 500) })
sgbl.save("big.stan.csv", draws)
sgbl.save("big.csv", draws:matrix())
for _, path in ipairs({ "big.stan.csv", "big.csv" }) do
  local best = math.huge
  for _ = 1, 5 do
    local start = os.clock()
    sgbl.load(path)
    best = math.min(best, os.clock() - start)
  end
  print(("loading 4,000 x 500 from %s: %.3f s"):format(path, best))
end
"""

Outcome = tuple[str, bool]


def run_lua(sgbl: pathlib.Path, folder: pathlib.Path, code: str, *words: str) -> tuple[int, str]:
    (folder / "program.lua").write_text(code)
    done = subprocess.run([sgbl, "program.lua", *words], cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stderr if done.returncode else done.stdout


def stan_runs(model: cmdstanpy.CmdStanModel) -> Iterator[tuple[str, str, tuple, numpy.ndarray]]:
    """What ran, its first file, and the names and draws that CmdStanPy finds."""
    for options in [
        {},
        {"save_warmup": True},
        {"save_warmup": True, "thin": 7},
        {"thin": 7},
        {"save_warmup": True, "metric": "dense_e"},
        {"save_warmup": True, "adapt_engaged": False},
        {"fixed_param": True},
    ]:
        fit = model.sample(chains=2, iter_sampling=50, seed=1, show_progress=False, **options)
        path = fit.runset.csv_files[0].replace("_1.csv", ".csv")
        draws = fit.draws(inc_warmup=False, concat_chains=True)
        yield f"sample {options}", path, fit.column_names, draws
        if options in ({}, {"save_warmup": True}):
            made = model.generate_quantities(previous_fit=fit, seed=1)
            path = made.runset.csv_files[0].replace("_1.csv", ".csv")
            draws = made.draws(inc_warmup=False, concat_chains=True)
            yield f"generate_quantities {options}", path, made.column_names, draws
    for keeps in (False, True):
        mode = model.optimize(seed=1, save_iterations=keeps, jacobian=True)
        what = f"optimize, save_iterations={keeps}"
        yield what, mode.runset.csv_files[0], mode.column_names, mode.optimized_params_np[None]
    q = model.variational(seed=1, require_converged=False)
    yield "variational", q.runset.csv_files[0], q.column_names, q.variational_sample
    for name, method in [("laplace", model.laplace_sample), ("pathfinder", model.pathfinder)]:
        q = method(seed=1)
        yield name, q._runset.csv_files[0], q.column_names, q.draws()


def check_loading(sgbl: pathlib.Path, folder: pathlib.Path) -> Iterator[Outcome]:
    (folder / "normal.stan").write_text(MODEL)
    model = cmdstanpy.CmdStanModel(stan_file=folder / "normal.stan", cpp_options={"O": 0})
    for what, path, columns, draws in stan_runs(model):
        status, text = run_lua(sgbl, folder, LOAD, path)
        names = [name for name in columns if not name.endswith("__")]
        is_right = status == 0 and sorted(text.split()) == sorted(names)
        if is_right:
            theirs = draws[:, [columns.index(name) for name in text.split()]]
            ours = numpy.load(folder / "loaded.npz")["values"]
            is_right = ours.shape == theirs.shape and numpy.allclose(ours, theirs, 1e-12, 0, True)
        yield f"sgbl loads {what}", is_right

    (folder / "point.json").write_text('{"mu": 0, "W": [[0, 0, 0], [0, 0, 0]], "sigma": 1}')
    for cause, words in {
        "log_prob": "log_prob constrained_params=point.json output file=refused.csv",
        "diagnose": "diagnose output file=refused.csv",
        "diagnostic_file": "sample output diagnostic_file=refused.csv",
    }.items():
        command = [model.exe_file, *words.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        status, text = run_lua(sgbl, folder, LOAD, "refused.csv")
        yield f"sgbl refuses {cause} by name", status != 0 and cause in text


def check_saving(sgbl: pathlib.Path, folder: pathlib.Path) -> Iterator[Outcome]:
    status, text = run_lua(sgbl, folder, SAVE)
    if status != 0:
        sys.exit(text)
    for name, ours in json.loads((folder / "saved.json").read_text()).items():
        fit = cmdstanpy.from_csv(sorted(map(str, folder.glob(f"{name}.stan*.csv"))))
        columns = [fit.column_names.index(column) for column in ours["names"]]
        is_right = numpy.array_equal(fit.draws(concat_chains=True)[:, columns], ours["values"])
        yield f"CmdStanPy opens {name}", is_right
        if name == "nuts":
            # CmdStanPy 1.3 leaves each chain's first draw out of its count.
            missed = ours["divergences"] - fit.divergences.sum()
            yield "CmdStanPy counts divergences", 0 <= missed <= fit.chains < ours["divergences"]
            means = fit.summary(sig_figs=10).loc[ours["names"], "Mean"]
            yield "stansummary has our means", numpy.allclose(means, numpy.mean(ours["values"], 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sgbl", default="build/sgbl", type=pathlib.Path)
    sgbl = parser.parse_args().sgbl.resolve()
    logging.disable(logging.WARNING)
    print(f"CmdStan {cmdstanpy.cmdstan_version()}, CmdStanPy {cmdstanpy.__version__}")

    failures = 0
    with tempfile.TemporaryDirectory() as name:
        for check in (check_loading, check_saving):
            for what, is_right in check(sgbl, pathlib.Path(name)):
                print("right" if is_right else "WRONG", what)
                failures += not is_right
        print(run_lua(sgbl, pathlib.Path(name), TIME)[1], end="")
    sys.exit("FAILED" if failures else 0)


if __name__ == "__main__":
    main()
