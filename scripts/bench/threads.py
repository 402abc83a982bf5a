"""Shows what two threads gain, and how they bear a crowded machine, on two of its cores.

The jobs are RBM updates at 100 hidden units and four chains of NUTS. Each figure is work a second,
relative to one thread alone. The exit status is 1 if a result depends on the number of threads.
"""

import os
import statistics
import subprocess
import sys

from sides import HERE, argument_parser, spread

ROUNDS = 5
# Threads of each copy of the job, and whether another process keeps a core busy.
SETTINGS = {
    "one thread": ([1], False),
    "two processes": ([1, 1], False),
    "two threads": ([2], False),
    "eight threads": ([8], False),
    "two threads beside a busy process": ([2], True),
}


def run(command, copies, is_crowded):
    """The copies' total speed, and their results. They start together, once all are ready."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    jobs = [subprocess.Popen([command[0], f"--threads={n}", *command[1:]], **pipes) for n in copies]
    for job in jobs:
        job.stdout.readline()
    rival = subprocess.Popen([sys.executable, "-c", "while True: pass"]) if is_crowded else None
    try:
        for job in jobs:
            print(file=job.stdin, flush=True)
        answers = [job.communicate()[0].split() for job in jobs]
    finally:
        if rival:
            rival.kill()
            rival.wait()
    return sum(1 / float(seconds) for seconds, _ in answers), {result for _, result in answers}


def measure(name, arguments):
    command = [arguments.sgbl, HERE / "threads.lua", arguments.data, name]
    speeds, results = {setting: [] for setting in SETTINGS}, set()
    for _ in range(ROUNDS):
        for setting, (copies, is_crowded) in SETTINGS.items():
            speed, found = run(command, copies, is_crowded)
            speeds[setting].append(speed)
            results |= found
    medians = {setting: statistics.median(values) for setting, values in speeds.items()}
    for setting, values in speeds.items():
        print(f"{name}, {setting}: {spread([value / medians['one thread'] for value in values])}")
    share = medians["two threads"] / medians["two processes"]
    print(f"{name}: two threads get {share:.0%} of the speed-up of two processes", flush=True)
    return len(results) == 1


def main():
    arguments = argument_parser(__doc__).parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    if not all([measure(name, arguments) for name in ("rbm", "nuts")]):
        sys.exit("the threads changed a result")


if __name__ == "__main__":
    main()
