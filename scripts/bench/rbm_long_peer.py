"""PyTorch's side of rbm_long.py. The commands are those of rbm_long.lua."""

import math
import time

import numpy as np
import torch
from rbm_update_peers import PARAMETERS, Torch
from sides import serve
from torch.nn.functional import softplus

FASTEST_WAY = "NumPy 16-bit noise"
TEMPERATURES, PARTICLES = 10000, 100
HIDDEN, BATCH_SIZE, WEIGHT_DECAY, OFFSET_RATE = 100, 200, 1e-4, 0.01
# The cheapest run that sufficed. Its sweeps rise late, as sgbl's do. A constant one needs over 8,000
# updates, three need 4,250, and 25 still 3,500.
FIRST_SWEEPS, LAST_SWEEPS, RATE, UPDATES = 1, 4, 1.0, 4100


class Commands:
    def anneal(self, path, seed):
        torch.manual_seed(int(seed))
        with np.load(path) as file:
            base = torch.tensor(file["means"]).float().logit(1e-4)
            case = [file[name].astype(np.float32) for name in PARAMETERS]
        peer = Torch(FASTEST_WAY, 1)
        peer.start([*case, np.zeros((PARTICLES, len(base)), np.float32)])
        w, b, v, h = peer.w, peer.b, peer.v, peer.h

        start = time.perf_counter()
        gap, step = peer.c - base, 1 / (TEMPERATURES - 1)
        base_log_z = softplus(base).sum().item() + len(b) * math.log(2)
        estimates = torch.full([PARTICLES], base_log_z, dtype=torch.float64)
        peer.draw_visible(v.copy_(base))
        for rung in range(1, TEMPERATURES):
            beta = rung * step
            before = softplus(torch.addmm(b, v, w, out=h) * (beta - step))
            estimates += softplus(h.mul_(beta)).sub_(before).sum(1) + step * (v @ gap)
            peer.draw(h.sigmoid_(), peer.h_noise)
            peer.draw_visible(torch.addmm(base + beta * gap, h, w.T, alpha=beta, out=v))
        seconds = time.perf_counter() - start
        weights = (estimates - estimates.max()).exp()
        stderr = weights.std() / weights.mean() / math.sqrt(PARTICLES)
        return f"{seconds} {estimates.max() + weights.mean().log()} {stderr}"

    def fit(self, rows_path, path, seed):
        torch.manual_seed(int(seed))
        with np.load(rows_path) as file:
            rows = torch.tensor(file["rows"].astype(np.float32))

        start = time.perf_counter()
        offsets = rows.mean(0)
        weights = 0.01 * torch.randn(rows.shape[1], HIDDEN)
        peer = Torch(FASTEST_WAY, FIRST_SWEEPS)
        first = [weights, offsets.logit(1e-4), torch.zeros(HIDDEN), rows[:BATCH_SIZE]]
        peer.start([values.numpy() for values in first])
        w, c, b, v = peer.w, peer.c, peer.b, peer.v
        hidden_offsets = torch.zeros(HIDDEN)
        batches = []
        for update in range(UPDATES):
            peer.sweeps = FIRST_SWEEPS + round((LAST_SWEEPS - FIRST_SWEEPS) * (update / UPDATES) ** 3)
            batches = batches or list(torch.randperm(len(rows)).split(BATCH_SIZE))
            batch = rows[batches.pop()]
            positive, negative = peer.chances(batch)
            hidden_offsets.lerp_(positive.mean(0), max(OFFSET_RATE, 1 / (update + 1)))
            rate = RATE * (1 - update / UPDATES)
            move = (batch - offsets).T @ (positive - hidden_offsets)
            move.addmm_((v - offsets).T, negative - hidden_offsets, alpha=-1)
            move.mul_(rate / BATCH_SIZE).sub_(w, alpha=rate * WEIGHT_DECAY)
            w += move
            c += rate * (batch - v).mean(0) - move @ hidden_offsets
            b += rate * (positive - negative).mean(0) - offsets @ move
        seconds = time.perf_counter() - start
        np.savez(path, **dict(zip(PARAMETERS, peer.parameters())))
        return f"{seconds} {UPDATES}"


if __name__ == "__main__":
    serve(Commands())
