"""Times one PCD-25 update on binarized MNIST, with batch 2J and 2J chains, on all cores.

sgbl runs with its SSD step and with SGD; the peers do plain SGD in float32. Every side is a process
of its own, suspended while another has its turn. Each turn starts from the same model, chains and
batches: those of a fresh model, or of one trained by SSD, where fewer units flip.

The exit status is 1 if a peer's mean gradient differs from sgbl's by more than chance allows.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from rbm_update_peers import PARAMETERS, PEERS, SGD_RATE

HERE = Path(__file__).parent
SSD, SGD = "sgbl SSD", "sgbl SGD"
LARGE = 300  # hidden units from which an update is slow enough to be timed alone
MOST_STANDARD_ERRORS = 3


class Side:
    def __init__(self, name, command):
        self.name = name
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)

    def ask(self, *words):
        self.process.send_signal(signal.SIGCONT)
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            sys.exit(f"{self.name} failed at {words[0]}")
        self.process.send_signal(signal.SIGSTOP)
        return answer.strip()

    def close(self):
        self.process.kill()
        self.process.wait()


def read_parameters(path):
    with np.load(path) as file:
        return {name: file[name].astype(float) for name in PARAMETERS}


def take_turns(sides, case, rounds, folder):
    """Each side's median milliseconds in each turn, and the SGD gradient of its first update."""
    start, after = read_parameters(case), folder / "after.npz"
    times, gradients = {name: [] for name in sides}, {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            seconds = [float(word) for word in side.ask("turn", after).split()]
            times[name].append(1000 * np.median(seconds[1:] or seconds))
            moved = read_parameters(after)
            gradients[name].append({key: (start[key] - moved[key]) / SGD_RATE for key in start})
    return times, gradients


def standard_errors_apart(ours, theirs):
    """The distance of two mean gradients over what their spread predicts, in the worst block."""
    worst = 0
    for name in PARAMETERS:
        a, b = (np.array([gradient[name] for gradient in side]) for side in (ours, theirs))
        variance = sum(side.var(axis=0, ddof=1).sum() / len(side) for side in (a, b))
        worst = np.maximum(worst, np.linalg.norm(a.mean(0) - b.mean(0)) / np.sqrt(variance))
    return worst


def report(times, gradients, notes):
    """Prints a line for each side, and returns whether the gradients agree."""
    medians = {name: np.median(values) for name, values in times.items()}
    apart = {name: standard_errors_apart(gradients[SGD], gradients[name]) for name in PEERS}
    print("                median ms  (lowest, highest)   / SSD   / SGD  gradient")
    for name, values in times.items():
        spread = f"({min(values):.2f}, {max(values):.2f})"
        gap = f"{apart[name]:.1f} s.e." if name in apart else ""
        print(
            f"  {name:13} {medians[name]:9.2f} {spread:>18} {medians[name] / medians[SSD]:7.1f}"
            f" {medians[name] / medians[SGD]:7.1f} {gap:>9}  {notes[name]}"
        )
    fastest = min(PEERS, key=medians.get)
    ratios = [medians[fastest] / medians[name] for name in (SSD, SGD)]
    print(f"  {fastest} takes {ratios[0]:.1f} times sgbl's time with SSD, {ratios[1]:.1f} with SGD")
    return all(gap <= MOST_STANDARD_ERRORS for gap in apart.values())


def measure(sides, hidden, rounds, folder):
    is_large, case, agree = hidden >= LARGE, folder / "case.npz", True
    batches = 1 if is_large else 1 + min(max(300 // hidden, 2), 12)
    for updates in (0, 100 if is_large else 1000):
        flips = float(sides[SSD].ask("prepare", case, hidden, updates, batches))
        notes = {name: side.ask("load", case) for name, side in sides.items()}
        if updates == 0:
            take_turns(sides, case, 1, folder)  # compiles and warms up
        regime = f"after {updates} SSD updates" if updates else "freshly initialized"
        print(f"\nJ = {hidden}, {regime}: {flips:.1f} hidden units flip in a sweep", flush=True)
        agree &= report(*take_turns(sides, case, rounds or (3 if is_large else 5), folder), notes)
    return agree


def sizes(text):
    return [int(word) for word in text.split(",")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sgbl", default="build/sgbl")
    parser.add_argument("--data", help="the folder that holds mnist/ (default: where sgbl looks)")
    parser.add_argument("--hidden", type=sizes, default=[25, 100, 500], help="such as 25,100")
    parser.add_argument("--rounds", type=int, help=f"turns (default 5, or 3 from J = {LARGE})")
    args = parser.parse_args()
    if min(args.hidden) < 1 or args.rounds is not None and args.rounds < 3:
        parser.error("--hidden takes positive sizes, and --rounds at least 3")

    lua = [args.sgbl, HERE / "rbm_update.lua"]
    mnist = [Path(args.data) / "mnist"] if args.data else []
    commands = {SSD: [*lua, "ssd", *mnist], SGD: [*lua, "sgd"]}
    commands |= {name: [sys.executable, HERE / "rbm_update_peers.py", name] for name in PEERS}

    # A suspended side cannot notice that this process has gone, so every exit must end them.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    print(f"One PCD-25 update on {len(os.sched_getaffinity(0))} cores")
    with contextlib.ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        sides = {
            name: cleanup.enter_context(contextlib.closing(Side(name, command)))
            for name, command in commands.items()
        }
        agreements = [measure(sides, hidden, args.rounds, folder) for hidden in args.hidden]
    if not all(agreements):
        sys.exit(f"a gradient is over {MOST_STANDARD_ERRORS} standard errors from sgbl's")


if __name__ == "__main__":
    main()
