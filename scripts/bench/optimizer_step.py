"""Times one optimizer step on 784 x J doubles, in sgbl and in PyTorch, turn by turn.

PyTorch has no SSD, so it takes sharp from the eigenvectors of the Gram matrix, which is faster
there than an SVD. The gradients are random, with singular values spread over three decades.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

VISIBLE, ROUNDS, SECONDS = 784, 5, 0.15
CASES = [  # optimizer, J, rank
    ("ssd", 25, 25),
    ("ssd", 100, 100),
    ("ssd", 500, 500),
    ("ssd", 500, 200),
    ("ssd", 500, 20),
    ("sgd", 500, 500),
    ("rmsprop", 500, 500),
    ("adam", 25, 25),
    ("adam", 500, 500),
]


def make_gradient(hidden, rank):
    rng = np.random.default_rng(1)
    left, _ = np.linalg.qr(rng.normal(size=(VISIBLE, rank)))
    right, _ = np.linalg.qr(rng.normal(size=(hidden, rank)))
    return (left * np.logspace(0, -3, rank)) @ right.T


def torch_step(name, gradient):
    weights = torch.zeros_like(gradient)

    def ssd():
        values, vectors = torch.linalg.eigh(gradient.T @ gradient)
        kept = values > 1e-12 * values[-1]
        singular, vectors = values[kept].sqrt(), vectors[:, kept]
        rate = singular.sum().item() / gradient.numel() ** 0.5
        if 3 * len(singular) < 2 * len(values):
            weights.addmm_(gradient @ (vectors / singular), vectors.T, alpha=-rate)
        else:
            weights.addmm_(gradient, (vectors / singular) @ vectors.T, alpha=-rate)

    if name == "ssd":
        return ssd
    weights.grad = gradient
    if name == "rmsprop":
        return torch.optim.RMSprop([weights]).step
    return {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}[name]([weights], fused=True).step


def time_torch(step):
    step()
    times, deadline = [], time.perf_counter() + SECONDS
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_sgbl(program, threads, name, path):
    script = Path(__file__).with_suffix(".lua")
    command = [program, "--threads", str(threads), script, name, path, str(SECONDS)]
    return float(subprocess.check_output(command))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sgbl", default="build/sgbl")
    parser.add_argument("--data", help="not needed: the gradients are generated")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    args = parser.parse_args()

    print("optimizer     J  rank  threads   sgbl ms  PyTorch ms  ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "gradient.npy"
        for name, hidden, rank in CASES:
            gradient = make_gradient(hidden, rank)
            np.save(path, gradient)
            for threads in args.threads:
                torch.set_num_threads(threads)
                step = torch_step(name, torch.from_numpy(gradient))
                rounds = [
                    (time_sgbl(args.sgbl, threads, name, path), time_torch(step))
                    for _ in range(ROUNDS)
                ]
                ours, theirs = (1000 * statistics.median(times) for times in zip(*rounds))
                print(
                    f"{name:9} {hidden:5} {rank:5} {threads:8} {ours:9.3f} {theirs:11.3f}"
                    f" {theirs / ours:6.1f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
