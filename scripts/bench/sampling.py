"""Times sgbl's samplers against NumPyro, CmdStan and a jitted JAX scan, turn by turn.

  startup         seconds from the text of eight schools to its summary, in a new process
  eight_schools, kidiq, arK, mixture, a9a
                  NUTS: the smallest bulk ESS over the seconds of warm-up and sampling
  sgld            steps a second on a9a with batches of 100
  rows            SGLD steps a second at 10 million rows against 100,000, both in sgbl

Only `startup` counts the peers' compilation. JAX works in float32, sgbl and Stan in float64.
The exit status is 1 if two sides' posterior means, or their fits after SGLD, differ beyond chance.
"""

import statistics
import subprocess
import sys
import time

import numpy
import sampling_stan
from sides import HERE, argument_parser, spread

NUTS_ROWS = ["eight_schools", "kidiq", "arK", "mixture", "a9a"]
ROWS = ["startup", *NUTS_ROWS, "sgld", "rows"]
MOST_STANDARD_ERRORS = 5


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout


def seconds_of(*command):
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def scored(sample):
    """Turns a peer's draws into what sampling.lua prints."""
    import arviz

    def measure(seed):
        draws, seconds = sample(seed)
        sizes = [arviz.ess(draws[:, :, k]) for k in range(draws.shape[2])]
        return min(sizes) / seconds, min(sizes), draws.mean((0, 1)).sum(), draws.sum(2).std()

    return measure


def contenders(row, sgbl, data):
    """By name, functions from a seed to a figure and the evidence of what was computed."""
    lua = [sgbl, HERE / "sampling.lua", data]

    def ours(name):
        return lambda seed: [float(word) for word in output_of(*lua, name, seed).split()]

    if row == "startup":
        return {
            "sgbl": lambda seed: [seconds_of(*lua, row, seed)],
            "NumPyro": lambda seed: [seconds_of(sys.executable, HERE / "sampling_peers.py", data)],
            "CmdStan": lambda seed: [sampling_stan.seconds_to_summary(data, seed)],
        }
    if row == "rows":
        return {"sgbl": ours(10_000_000), "at 100,000": ours(100_000)}
    import sampling_peers

    if row == "sgld":
        return {"sgbl": ours(row), "JAX": sampling_peers.sgld(data)}
    return {
        "sgbl": ours(row),
        "NumPyro": scored(sampling_peers.nuts(data, row)),
        "CmdStan": scored(sampling_stan.nuts(data, row)),
    }


def estimate(row, results):
    """A number that all sides estimate, and its variance: for NUTS, the sum of all the means."""
    if row == "sgld":
        return results[:, 1].mean(), results[:, 1].var(ddof=1) / len(results)
    _, sizes, totals, sds = results.T
    return totals.mean(), (sds**2 / sizes).mean() / len(results)


def agree(row, results):
    if row in ("startup", "rows"):
        return True
    (ours, our_variance), *others = [estimate(row, values) for values in results.values()]
    return all(
        (ours - theirs) ** 2 <= MOST_STANDARD_ERRORS**2 * (our_variance + variance)
        for theirs, variance in others
    )


def measure(row, arguments):
    sides = contenders(row, arguments.sgbl, arguments.data)
    rounds = arguments.rounds or {"startup": 3, "a9a": 1, "rows": 3}.get(row, 5)
    rounds = max(rounds, 2 if row == "sgld" else 1)  # its check needs a spread
    turns = [[side(seed) for side in sides.values()] for seed in range(1, rounds + 1)]
    results = {name: numpy.array(values) for name, values in zip(sides, zip(*turns))}
    ours, *peers = [statistics.median(values[:, 0]) for values in results.values()]
    ratio = min(peers) / ours if row == "startup" else ours / max(peers)
    figures = ", ".join(f"{name} {spread(values[:, 0])}" for name, values in results.items())
    print(f"{row}: {figures}; ratio {ratio:.2f}", flush=True)
    return ratio, agree(row, results)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("rows", nargs="*", choices=ROWS, help="(default all)")
    parser.add_argument("--rounds", type=int)
    arguments = parser.parse_args()
    outcomes = {row: measure(row, arguments) for row in arguments.rows or ROWS}
    if set(NUTS_ROWS) <= set(outcomes):
        mean = statistics.geometric_mean(outcomes[row][0] for row in NUTS_ROWS)
        print(f"NUTS: the geometric mean of the ratios is {mean:.2f}")
    if differing := [row for row, (_, agrees) in outcomes.items() if not agrees]:
        sys.exit(f"the sides disagree on {', '.join(differing)}")


if __name__ == "__main__":
    main()
