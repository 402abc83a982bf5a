"""Times one PCD update on all cores, with as many chains as a batch has rows.

  25, 100, 500  PCD-25 on binarized MNIST, with that many hidden units J and batches of 2J
  dense, potts  PCD-25 at J = 100 on 784 random bits, and on 100 sites of 21 random symbols
  drelu         as potts, with dReLU hidden units, whose own parameters are learned too;
                its SSD is centered
  pcd1          PCD-1 on MNIST at J = 500, with batches of 100

sgbl runs with SGD and with the SSD step of its default fit; the peers do SGD in float32. Each turn
starts from the same model, chains and batches. On MNIST that model has had some updates by SSD,
unless --fresh.

The exit status is 1 if a peer's mean gradient differs from sgbl's by more than chance allows.
"""

import sys
from typing import NamedTuple

import numpy as np
from rbm_drelu_peers import SHAPES
from rbm_update_peers import PARAMETERS, PEERS, SGD_RATE
from sides import HERE, argument_parser, spread, started

SSD, SGD = "sgbl SSD", "sgbl SGD"
MOST_STANDARD_ERRORS = 3


class Case(NamedTuple):
    data: str
    hidden: int
    batch_size: int
    sweeps: int
    updates_before: int
    batches: int  # of a turn; the first is not timed
    peers: tuple = ("PyTorch", "JAX")


CASES = {
    "25": Case("mnist", 25, 50, 25, 1000, 150),
    "100": Case("mnist", 100, 200, 25, 1000, 25),
    "500": Case("mnist", 500, 1000, 25, 100, 4),
    "dense": Case("dense", 100, 200, 25, 0, 15, ("PyTorch",)),
    "potts": Case("potts", 100, 200, 25, 0, 8, ("PyTorch",)),
    "drelu": Case("drelu", 100, 200, 25, 0, 4, ("PyTorch", "JAX")),
    "pcd1": Case("mnist", 500, 100, 1, 200, 40, tuple(PEERS)),
}


def read_parameters(path):
    with np.load(path) as file:
        return {name: file[name].astype(float) for name in (*PARAMETERS, *SHAPES) if name in file}


def take_turns(sides, case, rounds, folder):
    """Each side's median milliseconds in each turn, and the SGD gradient of its first update."""
    start, after = read_parameters(case), folder / "after.npz"
    times, gradients = {name: [] for name in sides}, {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            times[name].append(1000 * np.median(side.numbers("turn", after)[1:]))
            moved = read_parameters(after)
            gradients[name].append({key: (start[key] - moved[key]) / SGD_RATE for key in start})
    return times, gradients


def standard_errors_apart(ours, theirs):
    """The distance of two mean gradients over what their spread predicts, in the worst block."""
    worst = 0
    for name in ours[0]:
        a, b = (np.array([gradient[name] for gradient in side]) for side in (ours, theirs))
        variance = sum(side.var(axis=0, ddof=1).sum() / len(side) for side in (a, b))
        worst = np.maximum(worst, np.linalg.norm(a.mean(0) - b.mean(0)) / np.sqrt(variance))
    return worst


def report(times, gradients, notes, peers):
    """Prints a line for each side, and returns whether the gradients agree."""
    medians = {name: np.median(values) for name, values in times.items()}
    apart = {name: standard_errors_apart(gradients[SGD], gradients[name]) for name in peers}
    print(f"  {'':13} {'ms':>28}   / SGD   / SSD  gradient")
    for name, values in times.items():
        gap = f"{apart[name]:.1f} s.e." if name in apart else ""
        print(
            f"  {name:13} {spread(values):>28} {medians[name] / medians[SGD]:7.1f}"
            f" {medians[name] / medians[SSD]:7.1f} {gap:>9}  {notes[name]}"
        )
    fastest = min(peers, key=medians.get)
    ratios = [medians[fastest] / medians[name] for name in (SGD, SSD)]
    print(f"  {fastest} takes {ratios[0]:.1f} times sgbl's time with SGD, {ratios[1]:.1f} with SSD")
    return all(gap <= MOST_STANDARD_ERRORS for gap in apart.values())


def measure(everyone, name, arguments, folder):
    case, path = CASES[name], folder / "case.npz"
    if arguments.fresh:
        case = case._replace(updates_before=0, batches=2)
    sides = {name: everyone[name] for name in (SGD, SSD, *case.peers)}
    flips = float(sides[SSD].ask("prepare", path, *case[:-1]))
    notes = {name: side.ask("load", path, case.sweeps) for name, side in sides.items()}
    print(f"Update {name}, after {case.updates_before}: {flips:.1f} hidden units flip in a sweep")
    return report(*take_turns(sides, path, arguments.rounds, folder), notes, case.peers)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("cases", nargs="*", choices=list(CASES), help="(default all)")
    parser.add_argument("--rounds", type=int, choices=range(3, 100), default=5, metavar="N")
    parser.add_argument("--fresh", action="store_true", help="time an untrained model")
    arguments = parser.parse_args()

    lua, mnist = [arguments.sgbl, HERE / "rbm_update.lua"], arguments.data / "mnist"
    commands = {SSD: [*lua, "ssd", mnist], SGD: [*lua, "sgd", mnist]}
    cases = arguments.cases or CASES
    peers = {peer for name in cases for peer in CASES[name].peers}
    commands |= {name: [sys.executable, HERE / "rbm_update_peers.py", name] for name in peers}
    with started(commands) as (sides, folder):
        agreements = [measure(sides, name, arguments, folder) for name in cases]
    if not all(agreements):
        sys.exit(f"a gradient is over {MOST_STANDARD_ERRORS} standard errors from sgbl's")


if __name__ == "__main__":
    main()
