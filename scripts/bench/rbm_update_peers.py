"""The peers' side of rbm_update.py. Usage: python rbm_update_peers.py PEER

Each peer does PCD with plain SGD in float32. It has several ways to draw Bernoullis, and keeps
the fastest for each size of model. The commands are those of rbm_update.lua.
"""

import sys
import time

import numpy as np
from rbm_drelu_peers import SGD_RATE, SHAPES, JaxDrelu, TorchDrelu
from sides import serve

PARAMETERS = ("weights", "visible_bias", "hidden_bias")
RNG = np.random.Generator(np.random.SFC64([1, *map(ord, sys.argv[-1])]))


def random_uint16(*shape):
    """Four draws from each 64-bit word: the cheapest noise that Python has."""
    count = int(np.prod(shape))
    return RNG.bit_generator.random_raw(count // 4 + 1).view(np.uint16)[:count].reshape(shape)


class Torch:
    WAYS = ("torch.bernoulli", "torch uniforms", "NumPy uniforms", "NumPy 16-bit noise")

    def __init__(self, way, sweeps):
        import torch

        torch.set_grad_enabled(False)
        self.torch, self.way, self.sweeps = torch, way, sweeps
        self.version, self.convert = torch.__version__, torch.tensor

    def start(self, case):
        self.w, self.c, self.b, self.v = map(self.convert, case)
        self.h = self.v.new_empty(len(self.v), len(self.b))
        self.v_noise, self.h_noise = self.torch.empty_like(self.v), self.torch.empty_like(self.h)

    def draw(self, chances, noise):
        if self.way == "torch.bernoulli":
            self.torch.bernoulli(chances, out=chances)
        elif self.way == "torch uniforms":
            chances.gt_(noise.uniform_())
        elif self.way == "NumPy uniforms":
            RNG.random(dtype=np.float32, out=noise.numpy())
            chances.gt_(noise)
        else:
            noise.copy_(self.torch.from_numpy(random_uint16(*noise.shape)))
            chances.gt_(noise.add_(0.5).mul_(2**-16))

    def draw_visible(self, fields):
        self.draw(fields.sigmoid_(), self.v_noise)

    def chances(self, batch):
        """Moves the chains, and returns the hidden units' chances for the batch and for them."""
        addmm, w, c, b, v, h = self.torch.addmm, self.w, self.c, self.b, self.v, self.h
        for _ in range(self.sweeps):
            self.draw(addmm(b, v, w, out=h).sigmoid_(), self.h_noise)
            self.draw_visible(addmm(c, h, w.T, out=v))
        return addmm(b, batch, w).sigmoid_(), addmm(b, v, w, out=h).sigmoid_()

    def update(self, batch):
        positive, negative = self.chances(batch)
        w, c, b, v = self.w, self.c, self.b, self.v
        rate = SGD_RATE / len(batch)
        w.addmm_(batch.T, positive, alpha=rate).addmm_(v.T, negative, alpha=-rate)
        c.add_(batch.sum(0) - v.sum(0), alpha=rate)
        b.add_(positive.sum(0) - negative.sum(0), alpha=rate)

    def parameters(self):
        return self.w.numpy(), self.c.numpy(), self.b.numpy()


class TorchPotts(Torch):
    """One-hot inputs, laid out symbol by symbol so that every operation runs along the sites."""

    WAYS = ("cumulative sums", "Gumbel noise")

    def __init__(self, way, sweeps):
        super().__init__("NumPy 16-bit noise", sweeps)
        self.potts_way, self.convert = way, self.one_hot

    def one_hot(self, codes):
        hot = self.torch.nn.functional.one_hot(self.torch.tensor(codes).long() - 1, self.symbols)
        return hot.transpose(1, 2).flatten(1).float()

    def start(self, case):
        weights, visible_bias, hidden_bias, chains = case
        self.symbols = len(weights) // chains.shape[1]
        self.order = np.arange(len(weights)).reshape(-1, self.symbols).T.ravel()
        arrays = (weights[self.order], visible_bias[self.order], hidden_bias)
        self.w, self.c, self.b = map(self.torch.tensor, arrays)
        self.v = self.one_hot(chains)
        self.h = self.v.new_empty(len(self.v), len(self.b))
        self.v_noise, self.h_noise = self.torch.empty_like(self.v), self.torch.empty_like(self.h)

    def draw_visible(self, fields):
        fields = fields.view(len(fields), self.symbols, -1)
        if self.potts_way == "Gumbel noise":
            RNG.random(dtype=np.float32, out=self.v_noise.numpy())
            fields.sub_(self.v_noise.log_().neg_().log_().view_as(fields))
            fields.eq_(fields.amax(1, keepdim=True))
            return
        totals = self.v_noise.view_as(fields)
        self.torch.cumsum(fields.exp_(), 1, out=totals)
        totals.ge_(totals[:, -1:] * self.torch.rand(totals[:, -1:].shape))
        fields[:, 0] = totals[:, 0]
        self.torch.sub(totals[:, 1:], totals[:, :-1], out=fields[:, 1:])

    def parameters(self):
        back = np.argsort(self.order)
        return self.w.numpy()[back], self.c.numpy()[back], self.b.numpy()


class Jax:
    WAYS = ("threefry", "rbg", "NumPy 16-bit noise")

    def __init__(self, way, sweeps):
        import jax

        self.jax, self.way, self.sweeps = jax, way, sweeps
        self.version, self.convert = jax.__version__, jax.numpy.array
        self.key = jax.random.key(1, impl="rbg" if way == "rbg" else "threefry2x32")
        self.compiled = jax.jit(self.step, donate_argnums=0)

    def start(self, case):
        self.state = self.jax.block_until_ready(tuple(map(self.convert, case)))

    def draw(self, noise, chances):
        if self.way == "NumPy 16-bit noise":
            return ((noise.astype("float32") + 0.5) * 2**-16 < chances).astype("float32")
        return self.jax.random.bernoulli(noise, chances).astype("float32")

    def step(self, state, batch, key, noise):
        jax, (w, c, b, v) = self.jax, state
        if noise is None:
            key, *noise = jax.random.split(key, 3)
            noise = tuple(jax.random.split(part, self.sweeps) for part in noise)

        def sweep(v, noise):
            h = self.draw(noise[0], jax.nn.sigmoid(v @ w + b))
            return self.draw(noise[1], jax.nn.sigmoid(h @ w.T + c)), None

        v, _ = jax.lax.scan(sweep, v, noise)
        positive, negative = jax.nn.sigmoid(batch @ w + b), jax.nn.sigmoid(v @ w + b)
        rate = SGD_RATE / len(batch)
        w += rate * (batch.T @ positive - v.T @ negative)
        c += rate * (batch - v).sum(0)
        b += rate * (positive - negative).sum(0)
        return (w, c, b, v), key

    def update(self, batch):
        noise = None
        if self.way == "NumPy 16-bit noise":
            visible, hidden = self.state[0].shape
            noise = tuple(random_uint16(self.sweeps, len(batch), n) for n in (hidden, visible))
        self.state, self.key = self.compiled(self.state, batch, self.key, noise)
        self.jax.block_until_ready(self.state)

    def parameters(self):
        return self.state[:3]


class ScikitLearn:
    """BernoulliRBM.fit does one sweep an update, so this calls its sampling methods directly."""

    WAYS = ("RandomState", "SFC64")

    def __init__(self, way, sweeps):
        import sklearn.neural_network

        self.rbm, self.sweeps = sklearn.neural_network.BernoulliRBM(), sweeps
        self.version, self.convert = sklearn.__version__, np.array
        self.rng = np.random.RandomState(1) if way == "RandomState" else RNG

    def start(self, case):
        weights, *rest = map(self.convert, case)
        self.rbm.components_ = np.asfortranarray(weights.T)
        self.rbm.intercept_visible_, self.rbm.intercept_hidden_, self.v = rest

    def update(self, batch):
        rbm, v = self.rbm, self.v
        for _ in range(self.sweeps):
            h = rbm._sample_hiddens(v, self.rng).astype(np.float32)
            v = rbm._sample_visibles(h, self.rng).astype(np.float32)
        positive, negative = rbm._mean_hiddens(batch), rbm._mean_hiddens(v)
        rate = SGD_RATE / len(batch)
        rbm.components_ += rate * (batch.T @ positive - v.T @ negative).T
        rbm.intercept_visible_ += rate * (batch.sum(0) - v.sum(0))
        rbm.intercept_hidden_ += rate * (positive.sum(0) - negative.sum(0))
        self.v = v

    def parameters(self):
        return self.rbm.components_.T, self.rbm.intercept_visible_, self.rbm.intercept_hidden_


PEERS = {"PyTorch": Torch, "JAX": Jax, "scikit-learn": ScikitLearn}
DRELU_PEERS = {Torch: TorchDrelu, Jax: JaxDrelu}


def time_update(peer, batch):
    start = time.perf_counter()
    peer.update(batch)
    return time.perf_counter() - start


class Commands:
    def __init__(self, binary_class):
        self.binary_class = binary_class

    def load(self, path, sweeps):
        with np.load(path) as file:
            self.names = [name for name in (*PARAMETERS, *SHAPES) if name in file]
            self.case = [file[name].astype(np.float32) for name in (*self.names, "chains")]
            self.batches = file["rows"].reshape(-1, *file["chains"].shape)
        is_potts = len(self.case[0]) > self.batches.shape[2]
        self.peer_class = TorchPotts if is_potts else self.binary_class
        if SHAPES[0] in self.names:
            self.peer_class = DRELU_PEERS[self.binary_class]
        way = self.fastest_way(min(int(sweeps), max(2, 2000 // self.batches.shape[1])))
        self.peer = self.peer_class(way, int(sweeps))
        return f"{self.peer.version}, {way}"

    def fastest_way(self, sweeps):
        """The ways take turns, and each keeps its best time, so compiling does not count."""
        peers = {way: self.peer_class(way, sweeps) for way in self.peer_class.WAYS}
        times = {way: [] for way in peers}
        for _ in range(15):
            for way, peer in peers.items():
                peer.start(self.case)
                times[way].append(time_update(peer, peer.convert(self.batches[0])))
        return min(times, key=lambda way: min(times[way]))

    def turn(self, path):
        self.peer.start(self.case)
        batches = [self.peer.convert(batch) for batch in self.batches]
        seconds = [time_update(self.peer, batches[0])]
        after_first = [np.array(values) for values in self.peer.parameters()]
        seconds += [time_update(self.peer, batch) for batch in batches[1:]]
        np.savez(path, **dict(zip(self.names, after_first, strict=True)))
        return " ".join(map(str, seconds))


if __name__ == "__main__":
    serve(Commands(PEERS[sys.argv[1]]))
