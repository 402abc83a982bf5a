"""The data of the sampling benchmarks, for NumPyro and CmdStan alike."""

import functools
import json

import numpy

POSTERIORDB = {
    "eight_schools": "eight_schools-eight_schools_noncentered",
    "kidiq": "kidiq-kidscore_momiq",
    "arK": "arK-arK",
    "mixture": "low_dim_gauss_mix-low_dim_gauss_mix",
}


def run_sizes(name):
    """Chains, warm-up steps and draws."""
    return (2, 60, 400) if name == "a9a" else (4, 1000, 1000)


def read_posteriordb(folder, name):
    with open(f"{folder}/posteriordb/{POSTERIORDB[name]}.data.json") as file:
        return {key: numpy.array(value, numpy.float32) for key, value in json.load(file).items()}


def lagged_arK(data):
    y = data["y"]
    return numpy.stack([y[5 - lag : -lag] for lag in range(1, 6)], axis=1), y[5:]


@functools.cache
def read_a9a(folder):
    with open(f"{folder}/a9a/a9a") as file:
        lines = [line.split() for line in file]
    X = numpy.zeros((len(lines), 123), numpy.float32)
    for row, cells in enumerate(lines):
        X[row, [int(cell.split(":")[0]) - 1 for cell in cells[1:]]] = 1
    return X, numpy.array([float(cells[0]) > 0 for cells in lines], numpy.float32)


@functools.cache
def a9a_laplace(folder):
    """The mode by Newton's method, and the inverse curvature there."""
    X, y = read_a9a(folder)
    mode = numpy.zeros(123)
    for _ in range(12):
        p = 1 / (1 + numpy.exp(-X @ mode))
        covariance = numpy.linalg.inv((X.T * (p * (1 - p))) @ X + numpy.eye(123))
        mode += covariance @ (X.T @ (y - p) - mode)
    return mode, (covariance + covariance.T) / 2
