"""Times sgbl's neural nets against PyTorch, turn by turn, in float32 with batches of 100.

  adam      seconds for an MNIST epoch of a 784-500-300-10 net, by Adam
  sgld      the same by SGLD with an RMSprop mass
  convnet   seconds for 30 Adam steps of a small AlexNet-style net on MNIST

Both sides start from the same weights. Their log losses on test rows must agree closely there,
and roughly after a run, whose batches and noise differ.
"""

import os
import pathlib
import statistics
import subprocess
import sys
import tempfile

from sides import argument_parser

HERE = pathlib.Path(__file__).resolve().parent
STEPS = {"adam": 600, "sgld": 600, "convnet": 30}
TURNS = 3


def require_close(what, ours, theirs, tolerance):
    if not abs(ours - theirs) <= tolerance:
        sys.exit(f"the log loss {what} is {ours} in sgbl and {theirs} in PyTorch")


def measure(row, arguments, start_path):
    """For each side, a (seconds, log loss) from every turn."""
    import nets_peer

    steps = max(round(STEPS[row] * arguments.share), 1)
    command = [arguments.sgbl, "--threads", arguments.threads, HERE / "nets.lua"]
    command += [arguments.data, row, steps, start_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(list(map(str, command)), **pipes) as sgbl:
        our_start = float(sgbl.stdout.readline())
        peer = nets_peer.Peer(row, pathlib.Path(arguments.data), start_path, arguments.threads)
        require_close("at the start", our_start, peer.log_loss(), 1e-4)
        peer.run(3, seed=0)
        ours, theirs = [], []
        for seed in range(1, TURNS + 1):
            print(seed, file=sgbl.stdin)
            ours.append(tuple(map(float, sgbl.stdout.readline().split())))
            theirs.append((peer.run(steps, seed), peer.log_loss()))
    return ours, theirs


def summarize(turns):
    seconds, losses = zip(*turns)
    return statistics.median(seconds), max(seconds) - min(seconds), statistics.median(losses)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--share", type=float, default=1, help="of the steps to run (default 1)")
    parser.add_argument("rows", nargs="*", metavar="ROW", help="which to run (default all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(STEPS):
        parser.error(f"unknown rows {sorted(unknown)}; there are {list(STEPS)}")

    print(f"{'row':8} {'sgbl (range)':>16} {'PyTorch (range)':>16} {'speed-up':>9}  log losses")
    for row in arguments.rows or STEPS:
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = map(summarize, measure(row, arguments, f"{folder}/start.npz"))
        require_close("after a run", ours[2], theirs[2], 0.05 + 0.2 * theirs[2])
        times = " ".join(f"{side[0]:8.3f} ({side[1]:.3f})" for side in (ours, theirs))
        ratio = theirs[0] / ours[0]
        print(f"{row:8} {times} {ratio:9.2f}  {ours[2]:.3f} {theirs[2]:.3f}", flush=True)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    main()
