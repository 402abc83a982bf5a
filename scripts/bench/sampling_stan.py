"""CmdStan's side of sampling.py. Its chains are processes that run at once."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy
from sampling_data import a9a_laplace, lagged_arK, read_a9a, read_posteriordb, run_sizes

# scripts/bench/setup puts CmdStan and its compiler beside the peers' Python.
PREFIX = Path(sys.prefix).with_name("cmdstan")
CMDSTAN, PROGRAMS = PREFIX / "bin/cmdstan", PREFIX / "sgbl-programs"
FLAGS = ["STANCFLAGS=--O1", "STAN_NO_RANGE_CHECKS=true", "STAN_CPP_OPTIMS=true"]
A9A_STEP = 0.45


def compile_model(name, folder):
    """Does nothing if the folder holds the program already."""
    folder.mkdir(exist_ok=True)
    shutil.copy2(Path(__file__).parent / f"stan/{name}.stan", folder)
    command = ["micromamba", "run", "--prefix", PREFIX, "make", "-C", CMDSTAN, *FLAGS]
    subprocess.run([*command, folder / name], check=True, stdout=subprocess.DEVNULL)
    return folder / name


def write_json(path, values):
    path.write_text(json.dumps(values, default=numpy.ndarray.tolist))
    return path


def problem(data_folder, name):
    """The Stan program, and its data."""
    if name == "a9a":
        X, y = read_a9a(data_folder)
        return "logistic", {"N": len(y), "K": X.shape[1], "X": X.astype(int), "y": y.astype(int)}
    data = read_posteriordb(data_folder, name)
    if name == "eight_schools":
        return name, {"J": 8, "y": data["y"], "sigma": data["sigma"]}
    if name == "mixture":
        return name, {"N": len(data["y"]), "y": data["y"]}
    X, y = lagged_arK(data) if name == "arK" else (data["mom_iq"][:, None], data["kid_score"])
    has_prior = int(name == "arK")
    return "regression", {"N": len(y), "K": X.shape[1], "has_prior": has_prior, "X": X, "y": y}


def run_chains(program, arguments, chains, seed, folder):
    paths = [folder / f"chain{chain}.csv" for chain in range(1, chains + 1)]
    processes = [
        subprocess.Popen(
            [program, *arguments, f"id={chain}", "random", f"seed={seed}", "output", f"file={path}"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for chain, path in enumerate(paths, 1)
    ]
    if any([process.wait() for process in processes]):
        sys.exit(f"{program} failed")
    return paths


def read_chain(path):
    """The parameters' draws, and the seconds of warm-up and sampling that Stan reports."""
    lines = path.read_text().splitlines()
    header, *rows = [line.split(",") for line in lines if line and not line.startswith("#")]
    columns = [k for k, name in enumerate(header) if not name.endswith("__")]
    total = next(line for line in lines if line.endswith("(Total)"))
    return numpy.array(rows, float)[:, columns], float(total.split()[1])


def nuts(data_folder, name):
    """Compiles, and returns a function from a seed to the draws and the seconds they took."""
    source, data = problem(data_folder, name)
    program = compile_model(source, PROGRAMS)
    chains, warmup, length = run_sizes(name)

    def measure(seed):
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            arguments = ["sample", f"num_warmup={warmup}", f"num_samples={length}"]
            if name == "a9a":
                # Like NumPyro it gets the mode and its curvature free, and here a step as well.
                mode, covariance = a9a_laplace(data_folder)
                metric = write_json(folder / "metric.json", {"inv_metric": covariance})
                arguments += ["adapt", "engaged=0", "algorithm=hmc", f"stepsize={A9A_STEP}"]
                arguments += ["metric=dense_e", f"metric_file={metric}"]
                arguments += [f"init={write_json(folder / 'init.json', {'beta': mode})}"]
            elif name != "eight_schools":
                arguments += ["algorithm=hmc", "metric=dense_e"]
            arguments += ["data", f"file={write_json(folder / 'data.json', data)}"]
            # As many chains at once as there are cores, so that their own clocks add up.
            cores, draws, seconds = len(os.sched_getaffinity(0)), [], 0
            for first in range(0, chains, cores):
                count = min(cores, chains - first)
                paths = run_chains(program, arguments, count, seed * chains + first, folder)
                results = [read_chain(path) for path in paths]
                draws += [values for values, _ in results]
                seconds += max(taken for _, taken in results)
        return numpy.array(draws), seconds

    return measure


def seconds_to_summary(data_folder, seed):
    compile_model("eight_schools", PROGRAMS)  # builds what all programs share
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        data = write_json(folder / "data.json", problem(data_folder, "eight_schools")[1])
        start = time.perf_counter()
        program = compile_model("eight_schools", folder)
        paths = run_chains(program, ["sample", "data", f"file={data}"], 4, seed, folder)
        subprocess.run([CMDSTAN / "bin/stansummary", *paths], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start
