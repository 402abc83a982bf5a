"""The peers of rbm_update.py for dReLU hidden units on Potts data: PCD with SGD, in float32.

Inputs are one-hot and laid out symbol by symbol, so that every operation runs along the sites.
A truncated normal is drawn by inverting its distribution function. That is the quickest way here,
though unlike sgbl's it fails where the cut lies over about 13 sds out.
"""

import math
from typing import Any

import numpy as np

SGD_RATE = 0.01
SHAPES = ("hidden_precision", "hidden_negative_precision", "hidden_threshold")
RNG = np.random.Generator(np.random.SFC64(2))

Tensor = Any


class DreluPeer:
    """The formulas, on the array library `xp` and its special functions."""

    xp: Any
    erfc: Any
    ndtri: Any
    sigmoid: Any

    def lay_out(self, case: list[np.ndarray]) -> list[np.ndarray]:
        """The parameters in the peer's order of inputs."""
        weights, visible_bias, *hidden, chains = case
        self.symbols = len(weights) // chains.shape[1]
        self.order = np.arange(len(weights)).reshape(-1, self.symbols).T.ravel()
        return [weights[self.order], visible_bias[self.order], *hidden]

    def in_sgbl_order(self, parameters: list[Tensor]) -> list[np.ndarray]:
        weights, visible_bias, *hidden = map(np.asarray, parameters)
        back = np.argsort(self.order)
        return [weights[back], visible_bias[back], *hidden]

    def law(self, fields: Tensor, shapes: list[Tensor]) -> tuple[Tensor, ...]:
        """The chance of h > 0; then each side's width, mean in widths and share of its normal."""
        above, below, threshold = shapes
        widths = above**-0.5, below**-0.5
        means = (fields - threshold) * widths[0], (-threshold - fields) * widths[1]
        shares = [self.erfc(mean * -math.sqrt(0.5)) * 0.5 for mean in means]
        ratio = shares[0] * (widths[0] / widths[1]) / shares[1]
        log_odds = (means[0] * means[0] - means[1] * means[1]) * 0.5 + self.xp.log(ratio)
        return self.sigmoid(log_odds), widths, means, shares

    def draw_hidden(self, fields: Tensor, shapes: list[Tensor], uniforms: Tensor) -> Tensor:
        chance, widths, means, shares = self.law(fields, shapes)
        is_above, where = uniforms[0] < chance, self.xp.where
        excess = where(is_above, *means) - self.ndtri((1 - uniforms[1]) * where(is_above, *shares))
        return excess.clip(min=0) * where(is_above, widths[0], -widths[1])

    def moments(self, fields: Tensor, shapes: list[Tensor]) -> list[Tensor]:
        """E h, and the mean slopes of -E in the units' own parameters."""
        chance, widths, means, shares = self.law(fields, shapes)
        firsts, seconds = [], []
        for weight, width, mean, share in zip(
            (chance, 1 - chance), widths, means, shares, strict=True
        ):
            first = mean + self.xp.exp(mean * mean * -0.5) / (share * math.sqrt(2 * math.pi))
            firsts.append(weight * width * first)
            seconds.append(weight * (-0.5 * width * width) * (1 + mean * first))
        return [firsts[0] - firsts[1], *seconds, -firsts[0] - firsts[1]]


class TorchDrelu(DreluPeer):
    WAYS = ("product up", "embedding bag up")

    def __init__(self, way: str, sweeps: int) -> None:
        import torch

        torch.set_grad_enabled(False)
        self.xp, self.way, self.sweeps, self.version = torch, way, sweeps, torch.__version__
        self.erfc, self.ndtri, self.sigmoid = torch.erfc, torch.special.ndtri, torch.sigmoid

    def convert(self, codes: np.ndarray) -> Tensor:
        return self.xp.tensor(codes).long() - 1

    def start(self, case: list[np.ndarray]) -> None:
        self.state = [self.xp.tensor(values) for values in self.lay_out(case)]
        self.codes = self.convert(case[-1])
        self.sites = self.xp.arange(self.codes.shape[1])
        self.odds = self.xp.empty(len(self.codes), len(case[0]))

    def one_hot(self, codes: Tensor) -> Tensor:
        return self.xp.zeros_like(self.odds).scatter_(1, codes * len(self.sites) + self.sites, 1)

    def fields(self, codes: Tensor) -> Tensor:
        weights, _, bias = self.state[:3]
        if self.way == "product up":
            return self.xp.addmm(bias, self.one_hot(codes), weights)
        inputs = codes * len(self.sites) + self.sites
        return self.xp.nn.functional.embedding_bag(inputs, weights, mode="sum").add_(bias)

    def uniforms(self, *shape: int) -> Tensor:
        return self.xp.from_numpy(RNG.random(shape, dtype=np.float32))

    def draw_visible(self, hidden: Tensor) -> Tensor:
        weights, bias = self.state[:2]
        odds = self.xp.addmm(bias, hidden, weights.T, out=self.odds).exp_()
        totals = odds.view(len(odds), self.symbols, -1)
        for symbol in range(1, self.symbols):
            totals[:, symbol].add_(totals[:, symbol - 1])
        points = totals[:, -1:] * self.uniforms(len(odds), 1, len(self.sites))
        return totals.lt_(points).sum(1).long()

    def update(self, batch: Tensor) -> None:
        weights, visible_bias, *hidden = self.state
        for _ in range(self.sweeps):
            fields = self.fields(self.codes)
            states = self.draw_hidden(fields, hidden[1:], self.uniforms(2, *fields.shape))
            self.codes = self.draw_visible(states)
        rate = SGD_RATE / len(batch)
        phases = [
            (sign, self.one_hot(codes), self.moments(self.fields(codes), hidden[1:]))
            for sign, codes in ((rate, batch), (-rate, self.codes))
        ]
        for sign, inputs, moments in phases:
            weights.addmm_(inputs.T, moments[0], alpha=sign)
            for values, terms in zip((visible_bias, *hidden), (inputs, *moments), strict=True):
                values.add_(terms.sum(0), alpha=sign)

    def parameters(self) -> list[np.ndarray]:
        return self.in_sgbl_order(self.state)


class JaxDrelu(DreluPeer):
    WAYS = ("product up", "gather up")

    def __init__(self, way: str, sweeps: int) -> None:
        import jax

        self.jax, self.xp, self.way, self.sweeps = jax, jax.numpy, way, sweeps
        self.erfc, self.ndtri = jax.lax.erfc, jax.scipy.special.ndtri
        self.version, self.sigmoid = jax.__version__, jax.nn.sigmoid
        self.compiled = jax.jit(self.step, donate_argnums=0)

    def convert(self, codes: np.ndarray) -> Tensor:
        return self.xp.array(codes.astype(np.int32) - 1)

    def start(self, case: list[np.ndarray]) -> None:
        self.state = [self.xp.array(values) for values in self.lay_out(case)]
        self.codes = self.jax.block_until_ready(self.convert(case[-1]))

    def one_hot(self, codes: Tensor) -> Tensor:
        return self.jax.nn.one_hot(codes, self.symbols, axis=1).reshape(len(codes), -1)

    def step(
        self, state: list[Tensor], codes: Tensor, batch: Tensor, noise: tuple[Tensor, Tensor]
    ) -> tuple[list[Tensor], Tensor]:
        weights, visible_bias, hidden_bias, *shapes = state
        sites = self.xp.arange(codes.shape[1])

        def fields(codes: Tensor) -> Tensor:
            if self.way == "product up":
                return self.one_hot(codes) @ weights + hidden_bias
            return weights[codes * len(sites) + sites].sum(1) + hidden_bias

        def sweep(codes: Tensor, uniforms: tuple[Tensor, Tensor]) -> tuple[Tensor, None]:
            hidden = self.draw_hidden(fields(codes), shapes, uniforms[0])
            odds = self.xp.exp(hidden @ weights.T + visible_bias)
            odds = odds.reshape(len(codes), self.symbols, -1)
            left, drawn = odds.sum(1) * uniforms[1], self.xp.zeros_like(codes)
            for symbol in range(self.symbols - 1):
                left -= odds[:, symbol]
                drawn += left > 0
            return drawn, None

        codes, _ = self.jax.lax.scan(sweep, codes, noise)
        rate = SGD_RATE / len(batch)
        for sign, rows in ((rate, batch), (-rate, codes)):
            inputs, moments = self.one_hot(rows), self.moments(fields(rows), shapes)
            steps = [inputs.T @ moments[0], *(terms.sum(0) for terms in (inputs, *moments))]
            state = [values + sign * change for values, change in zip(state, steps, strict=True)]
        return state, codes

    def update(self, batch: Tensor) -> None:
        shapes = (2, len(batch), len(self.state[2])), batch.shape
        noise = tuple(RNG.random((self.sweeps, *shape), dtype=np.float32) for shape in shapes)
        self.state, self.codes = self.compiled(self.state, self.codes, batch, noise)
        self.jax.block_until_ready(self.state)

    def parameters(self) -> list[np.ndarray]:
        return self.in_sgbl_order(self.state)
