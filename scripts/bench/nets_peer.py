"""PyTorch's side of nets.py: fused Adam, channels last, and SGLD by in-place list operations."""

import gzip
import time

import numpy as np
import torch
import torch.nn.functional as F

BATCH, SCORED_ROWS, STEP_SIZE = 100, 500, 1e-3


def read_bytes(path, header):
    with gzip.open(path) as file:
        return torch.from_numpy(np.frombuffer(file.read(), np.uint8, offset=header).copy())


def read_mnist(folder, part):
    X = read_bytes(folder / f"mnist/{part}-images-idx3-ubyte.gz", 16).reshape(-1, 784) / 255
    return X, read_bytes(folder / f"mnist/{part}-labels-idx1-ubyte.gz", 8).long()


def as_images(X, y):
    return X.reshape(-1, 1, 28, 28).contiguous(memory_format=torch.channels_last), y


def read_start(path, convolutions):
    """sgbl's weights, in PyTorch's layouts: weights and bias for each layer in turn."""
    stored, start = np.load(path), []
    for layer in range(1, sum(name.startswith("bias") for name in stored.files) + 1):
        weights = torch.from_numpy(stored[f"weights_{layer}"]).t().contiguous()
        if layer <= convolutions:
            weights = weights.reshape(len(weights), 5, 5, -1).permute(0, 3, 1, 2)
        start += [weights, torch.from_numpy(stored[f"bias_{layer}"])]
    return start


class Peer:
    def __init__(self, row, folder, start_path, threads):
        torch.set_num_threads(threads)
        torch.set_flush_denormal(True)
        self.row = row
        self.train, self.test = read_mnist(folder, "train"), read_mnist(folder, "t10k")
        if row == "convnet":
            self.train, self.test = as_images(*self.train), as_images(*self.test)
        self.parameters = self.start = read_start(start_path, 3 if row == "convnet" else 0)

    def loss(self, X, y):
        for weights, bias in zip(self.parameters[:-2:2], self.parameters[1:-2:2]):
            if weights.dim() == 4:
                X = F.max_pool2d(F.conv2d(X, weights, bias, padding=2).relu_(), 3, 2)
            else:
                X = X.permute(0, 2, 3, 1).flatten(1) if X.dim() == 4 else X
                X = F.linear(X, weights, bias).relu_()
        return F.cross_entropy(F.linear(X, *self.parameters[-2:]), y)

    def log_loss(self):
        with torch.no_grad():
            return self.loss(*(part[:SCORED_ROWS] for part in self.test)).item()

    def run_adam(self, steps):
        X, y = self.train
        adam = torch.optim.Adam(self.parameters, lr=1e-3, weight_decay=1 / len(y), fused=True)
        for rows in torch.randperm(len(y)).split(BATCH)[:steps]:
            adam.zero_grad()
            self.loss(X[rows], y[rows]).backward()
            adam.step()

    def run_sgld(self, steps):
        X, y = self.train
        squares = [torch.ones_like(part) for part in self.parameters]
        noises = [torch.empty_like(part) for part in self.parameters]
        for step, rows in enumerate(torch.randint(len(y), (steps, BATCH))):
            slopes = torch.autograd.grad(-len(y) * self.loss(X[rows], y[rows]), self.parameters)
            share = max(1 / (step + 2), 0.01)
            with torch.no_grad():
                torch._foreach_sub_(slopes, self.parameters)
                torch._foreach_mul_(squares, 1 - share)
                torch._foreach_addcmul_(squares, slopes, slopes, share)
                masses = torch._foreach_sqrt(squares)
                torch._foreach_add_(masses, 1e-8)
                torch._foreach_addcdiv_(self.parameters, slopes, masses, STEP_SIZE / 2)
                torch._foreach_sqrt_(masses)
                for noise in noises:
                    noise.normal_()
                torch._foreach_addcdiv_(self.parameters, noises, masses, STEP_SIZE**0.5)

    def run(self, steps, seed):
        """Seconds for a run from the start."""
        torch.manual_seed(seed)
        self.parameters = [part.clone().requires_grad_() for part in self.start]
        began = time.perf_counter()
        (self.run_sgld if self.row == "sgld" else self.run_adam)(steps)
        return time.perf_counter() - began
