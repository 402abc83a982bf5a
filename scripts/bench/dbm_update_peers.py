"""The peers' side of dbm_update.py. Usage: python dbm_update_peers.py PEER

The machine is an RBM of (v, h2) against h1, so each peer is that of rbm_update_peers.py, with mean
field before its update. The commands are those of dbm_update.lua.
"""

import itertools
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import rbm_update_peers
from rbm_update_peers import PARAMETERS, RNG, random_uint16
from sides import serve

VISIBLE, BATCHES = 784, 3


class Torch(rbm_update_peers.Torch):
    WAYS = ("NumPy uniforms", "NumPy 16-bit noise")

    def __init__(self, way: str, sweeps: int, rounds: int) -> None:
        super().__init__(way, sweeps)
        self.rounds = rounds

    def start(self, case: list[np.ndarray]) -> None:
        super().start(case)
        self.fields, self.completed = self.torch.empty_like(self.h), self.torch.empty_like(self.v)
        self.top = self.v.new_empty(len(self.v), len(self.c) - VISIBLE)
        self.top_noise = self.torch.empty_like(self.top)

    def update(self, batch: Any) -> None:
        addmm, upper, top = self.torch.addmm, self.w[VISIBLE:], self.top
        addmm(self.b, batch, self.w[:VISIBLE], out=self.fields)
        self.torch.sigmoid(self.fields, out=self.h)
        for done in range(self.rounds):
            if done:
                addmm(self.fields, top, upper, out=self.h).sigmoid_()
            addmm(self.c[VISIBLE:], self.h, upper.T, out=top).sigmoid_()
        self.draw(top, self.top_noise)
        super().update(self.torch.cat((batch, top), 1, out=self.completed))


class Jax(rbm_update_peers.Jax):
    WAYS = ("rbg", "NumPy 16-bit noise")

    def __init__(self, way: str, sweeps: int, rounds: int) -> None:
        super().__init__(way, sweeps)
        self.rounds, self.completed = rounds, self.jax.jit(self.complete)

    def complete(self, state: tuple[Any, ...], batch: Any, noise: Any) -> Any:
        sigmoid, (w, c, b, _) = self.jax.nn.sigmoid, state
        fields, upper = batch @ w[:VISIBLE] + b, w[VISIBLE:]
        top = sigmoid(sigmoid(fields) @ upper.T + c[VISIBLE:])
        for _ in range(self.rounds - 1):
            top = sigmoid(sigmoid(fields + top @ upper) @ upper.T + c[VISIBLE:])
        drawn = (noise.astype("float32") + 0.5) * 2**-16 < top
        return self.jax.numpy.concatenate((batch, drawn.astype("float32")), 1)

    def update(self, batch: Any) -> None:
        noise = random_uint16(len(batch), len(self.state[1]) - VISIBLE)
        super().update(self.completed(self.state, batch, noise))


PEERS = {"PyTorch": Torch, "JAX": Jax}


def means_by_round(parameters: list[np.ndarray], rows: np.ndarray) -> Iterator[np.ndarray]:
    w, c, b = parameters
    fields, upper = rows @ w[:VISIBLE] + b, w[VISIBLE:]
    top = np.zeros((len(rows), len(upper)), np.float32)
    while True:
        middle = 0.5 + 0.5 * np.tanh((fields + top @ upper) / 2)
        top = 0.5 + 0.5 * np.tanh((middle @ upper.T + c[VISIBLE:]) / 2)
        yield top


class Commands(rbm_update_peers.Commands):
    def load(self, path: str, sweeps: str) -> str:
        with np.load(path) as file:
            parameters = [file[name].astype(np.float32) for name in PARAMETERS]
            rows, theirs = file["rows"], file["means"]
        means = list(itertools.islice(means_by_round(parameters, rows), 40))
        errors = [np.abs(found - means[-1]).mean() for found in (theirs, *means)]
        rounds = next(count for count in range(1, len(errors)) if errors[count] <= errors[0])
        self.names, self.means, self.batches = PARAMETERS, theirs, [rows] * BATCHES
        self.case = [*parameters, self.new_chains()]
        peers = [self.binary_class(way, int(sweeps), rounds) for way in self.binary_class.WAYS]
        self.peer = min(peers, key=partial(self.best_time, rows))
        return f"{self.peer.version}, {self.peer.way}, {rounds} rounds"

    def new_chains(self) -> np.ndarray:
        """As sgbl's do, they start at the data."""
        return np.hstack((self.batches[0], RNG.random(self.means.shape) < self.means))

    def best_time(self, rows: np.ndarray, peer: Any) -> float:
        peer.start(self.case)
        return min(rbm_update_peers.time_update(peer, peer.convert(rows)) for _ in range(BATCHES))

    def turn(self, path: str) -> str:
        self.case[-1] = self.new_chains()
        return super().turn(path)


if __name__ == "__main__":
    serve(Commands(PEERS[sys.argv[1]]))
