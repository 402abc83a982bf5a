"""Compares two workers, on threads and over MPI, with two independent processes, turn by turn.

  consensus  NUTS on a logistic regression with 14,000 rows and 20 coefficients
  ep         5 iterations on one with 5,000 rows
  snep       1,000 steps a worker on a 784-500-300-10 net, with an exchange every 10

Every job has two shards of generated data. `serial` runs it on one thread. `apart` runs two such
processes at once, which shows what this machine's second core is worth. The last two columns are the
speed-ups of threads and of MPI as shares of that one. Times leave out making the data and starting
the processes, which is shown below the table.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.dont_write_bytecode = True
from sides import spread

JOB = Path(__file__).resolve().parent / "workers.lua"
METHODS = ["consensus", "ep", "snep"]
MPIRUN = "mpirun -n 2 --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader".split()
MPIRUN += "--mca oob_tcp_if_include lo --mca plm isolated".split()

# The order of SNEP's exchanges varies, so its mean log likelihoods, in nats, only come close.
TOLERANCE = {"consensus": 0, "ep": 0, "snep": 0.1}


def run_at_once(commands):
    """The seconds of the slowest, and every figure."""
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    lines = [process.communicate()[0].split() for process in processes]
    if any(process.returncode for process in processes):
        sys.exit(f"failed: {' '.join(map(str, commands[0]))}")
    return max(float(line[0]) for line in lines), [float(line[1]) for line in lines]


def compare(sgbl, method, turns, snep_steps):
    job = [JOB, method, str(snep_steps)]
    one_thread = [sgbl, "--threads", "1", *job]
    sides = {
        "serial": [one_thread],
        "apart": [one_thread, one_thread],
        "threads": [[sgbl, "--threads", "2", *job]],
        "mpi": [MPIRUN + one_thread],
    }
    seconds, figures = {name: [] for name in sides}, []
    for _ in range(turns):
        for name, commands in sides.items():
            taken, results = run_at_once(commands)
            seconds[name].append(taken)
            figures += results
    if not max(figures) - min(figures) <= TOLERANCE[method]:
        sys.exit(f"{method}: the sides disagree: {figures}")

    median = {name: statistics.median(values) for name, values in seconds.items()}
    gains = [2 / median["apart"], 1 / median["threads"], 1 / median["mpi"]]
    cells = [f"{median['serial'] * gain:8.2f}" for gain in gains]
    cells += [f"{gain / gains[0]:8.0%}" for gain in gains[1:]]
    print(f"{method:10} {median['serial']:8.2f}", *cells)
    print("  seconds:", "; ".join(f"{name} {spread(seconds[name])}" for name in sides), flush=True)


def seconds_to_start(command):
    start = time.perf_counter()
    subprocess.run([*command, "-e", ""], check=True)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sgbl", default="build/sgbl")
    parser.add_argument("--data", help="not used: the data is generated")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--snep-steps", type=int, default=1000, help="more hide its set-up")
    parser.add_argument("methods", nargs="*", metavar="METHOD", help="which to run (default all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.methods) - set(METHODS):
        parser.error(f"unknown methods {sorted(unknown)}; there are {METHODS}")
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")

    print(f"{'':10} {'seconds':>8} {'speed-up':^26} {'share':^17}")
    columns = ["serial", "apart", "threads", "mpi", "threads", "mpi"]
    print(f"{'method':10}", *(f"{name:>8}" for name in columns))
    for method in arguments.methods or METHODS:
        compare(arguments.sgbl, method, arguments.turns, arguments.snep_steps)
    for name, launcher in [("alone", []), ("under mpirun", MPIRUN)]:
        times = [seconds_to_start([*launcher, arguments.sgbl]) for _ in range(5)]
        print(f"seconds to start and end {name}: {spread(times)}")


if __name__ == "__main__":
    main()
