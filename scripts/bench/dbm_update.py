"""Times one update of a 784-500-1000 deep Boltzmann machine on binarized MNIST, on all cores.

An update is mean field for 1,000 rows, a draw of the second layer from it, and PCD-5 with as many
chains. sgbl runs `fit`, with plain SGD and with its default centered SSD. The peers do plain SGD
in float32, with the fewest rounds of mean field that come as near to the fixed point as sgbl does.

The exit status is 1 if a peer's mean gradient differs from sgbl's by more than chance allows.
"""

import sys

from dbm_update_peers import PEERS
from rbm_update import MOST_STANDARD_ERRORS, SGD, SSD, report, take_turns
from sides import HERE, argument_parser, started

SWEEPS = 5


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, choices=range(3, 100), default=5, metavar="N")
    parser.add_argument("--updates", type=int, default=200, help="of each stage, beforehand")
    arguments = parser.parse_args()

    lua, mnist = [arguments.sgbl, HERE / "dbm_update.lua"], arguments.data / "mnist"
    commands = {SSD: [*lua, "ssd", mnist], SGD: [*lua, "sgd", mnist]}
    commands |= {name: [sys.executable, HERE / "dbm_update_peers.py", name] for name in PEERS}
    with started(commands) as (sides, folder):
        path = folder / "case.npz"
        share = float(sides[SSD].ask("prepare", path, arguments.updates))
        notes = {name: side.ask("load", path, SWEEPS) for name, side in sides.items()}
        print(f"DBM update, after {arguments.updates}: {share:.1%} of the second layer is on")
        agrees = report(*take_turns(sides, path, arguments.rounds, folder), notes, tuple(PEERS))
    if not agrees:
        sys.exit(f"a gradient is over {MOST_STANDARD_ERRORS} standard errors from sgbl's")


if __name__ == "__main__":
    main()
