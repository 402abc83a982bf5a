"""Checks that ArviZ reads sgbl's Stan CSV files, and computes the same summary from them.

Needs an ArviZ that has from_cmdstan, which is any before 1.0.
"""

import argparse
import json
import pathlib
import subprocess
import sys
import tempfile

import arviz
import numpy

TOLERANCE = 1e-6

# Chains of odd and even lengths that mix well, mix badly, alternate, have ties and have no mean.
PROGRAM = """
local rng, summaries = sgbl.rng(1), {}
local names = { "a[1,1]", "a[1,2]", "a[1,3]", "a[2,1]", "a[2,2]", "a[2,3]" }
local function record(name, draws)
  sgbl.save(name .. ".stan.csv", draws)
  summaries[name] = setmetatable(draws:summary(), nil)
end
for _, length in ipairs({ 12, 101, 1000 }) do
  local chains = {}
  for chain = 1, 3 do
    local x = rng:normal(length, 6)
    for t = 2, length do
      x[t] = x[t] + x[t - 1]:emul(sgbl.vector({ 0, 0.98, -0.7, 0.5, 0.5, 0 }))
    end
    x:set_column(4, sgbl.round(x:column(4)))
    x:set_column(5, x:column(5) * chain)
    x:set_column(6, x:column(6):ediv(rng:normal(length)))
    chains[chain] = x
  end
  record("length" .. length, sgbl.draws(chains, { names = names }))
end
local X = rng:normal(50, 2)
record("nuts", sgbl.sample(sgbl.models.linear_regression({ X = X, y = rng:normal(50) }), { seed = 1 }))
sgbl.save("summaries.json", summaries)
"""


def summarize(values):
    """`values` is chains x draws."""
    q05, q50, q95 = numpy.quantile(values, [0.05, 0.5, 0.95])
    return {
        "mean": values.mean(),
        "sd": values.std(ddof=1),
        "q05": q05,
        "q50": q50,
        "q95": q95,
        "mcse": arviz.mcse(values),
        "ess_bulk": arviz.ess(values, method="bulk"),
        "ess_tail": arviz.ess(values, method="tail"),
        "rhat": arviz.rhat(values),
    }


def values_of(posterior, name):
    base, _, indices = name.rstrip("]").partition("[")
    position = [int(index) - 1 for index in indices.split(",") if index]
    return posterior[base].values[(slice(None), slice(None), *position)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sgbl", default="build/sgbl", type=pathlib.Path)
    program = parser.parse_args().sgbl.resolve()

    worst = {}
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        (folder / "write.lua").write_text(PROGRAM)
        subprocess.run([program, "write.lua"], cwd=folder, check=True)
        for run, summary in json.loads((folder / "summaries.json").read_text()).items():
            data = arviz.from_cmdstan(sorted(map(str, folder.glob(f"{run}.stan_*.csv"))))
            if run == "nuts":
                print("ArviZ read the statistics", ", ".join(data.sample_stats))
            for quantity, ours in summary.items():
                for key, theirs in summarize(values_of(data.posterior, quantity)).items():
                    gap = abs(ours[key] - theirs) / max(abs(theirs), 1e-3)
                    worst[key] = numpy.maximum(worst.get(key, 0), gap)

    for key, gap in worst.items():
        print(f"{key:9} largest relative gap to ArviZ {arviz.__version__}: {gap:.1e}")
    sys.exit(0 if all(gap < TOLERANCE for gap in worst.values()) else "FAILED")


if __name__ == "__main__":
    main()
