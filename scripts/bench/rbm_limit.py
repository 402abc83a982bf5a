"""Sets one core's Gibbs sweep beside the least time that its operations need on this machine.

It also gives the SSD step's share of an update, and the time of exact log Z at 784 x 25.
"""

import math
import subprocess
from pathlib import Path

from sides import HERE, argument_parser

VISIBLE, LANES = 784, 16
# For 16 units: 9 to make their 256 random bits, 2 for the field, 12 for exp, 14 to decide and pack.
OPERATIONS_PER_DRAW = 37


def numbers_from(*command):
    return [float(word) for word in subprocess.check_output(list(map(str, command))).split()]


def least_sum_time(sources, targets, listed, first_level, second_level):
    """By adding listed rows, or by a table entry for every four sources, whichever is less."""
    vectors = math.ceil(targets / LANES)
    return vectors * min(listed * second_level, math.ceil(sources / 4) * first_level)


def main():
    arguments = argument_parser(__doc__).parse_args()
    build = Path(arguments.sgbl).parent
    subprocess.check_output(["cmake", "--build", build, "--target", "rbm_limit"])
    operation, *loads = numbers_from(build / "rbm_limit")
    print(f"ns for a vector: operation {operation:.3f}, L1 {loads[0]:.3f}, L2 {loads[1]:.3f}")

    lua = [arguments.sgbl, HERE / "rbm_limit.lua", arguments.data]
    for hidden, updates in ((25, 1000), (100, 1000), (500, 100)):
        sweep, visible_flips, hidden_flips, ssd_share, log_z = numbers_from(*lua, hidden, updates)
        vectors = math.ceil(VISIBLE / LANES) + math.ceil(hidden / LANES)
        draws = vectors * OPERATIONS_PER_DRAW * operation
        sums = least_sum_time(VISIBLE, hidden, visible_flips, *loads)
        sums += least_sum_time(hidden, VISIBLE, hidden_flips, *loads)
        print(
            f"J = {hidden}: {visible_flips:.0f} visible and {hidden_flips:.1f} hidden units flip;"
            f" draws need {draws:.0f} ns and sums {sums:.0f}; a sweep takes {sweep:.0f},"
            f" so {(draws + sums) / sweep:.0%} of the limit; SSD is {ssd_share:.0%} of an update"
        )
        if log_z > 0:
            print(f"J = {hidden}: exact log Z takes {log_z:.2f} s", flush=True)


if __name__ == "__main__":
    main()
