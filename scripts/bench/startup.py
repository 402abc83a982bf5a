"""Time from launch to the first prompt on a pseudo-terminal: sgbl, lua5.4, and Python with NumPy."""

import argparse
import os
import pty
import statistics
import subprocess
import sys
import tempfile
import time


def seconds_to_prompt(command, prompt, home):
    terminal, child_side = pty.openpty()
    streams = dict(stdin=child_side, stdout=child_side, stderr=child_side)
    start = time.perf_counter()
    with subprocess.Popen(command, env={**os.environ, "HOME": home}, **streams) as child:
        os.close(child_side)
        screen = b""
        while prompt not in screen:
            screen += os.read(terminal, 4096)
        elapsed = time.perf_counter() - start
        child.kill()
    os.close(terminal)
    if b"Error" in screen:
        sys.exit(screen.decode())
    return elapsed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sgbl", default="build/sgbl")
    parser.add_argument("--data", help="not used")
    parser.add_argument("--repeats", type=int, default=31)
    options = parser.parse_args()
    programs = {
        "sgbl": ([options.sgbl], b"sgbl> "),
        "lua5.4": (["lua5.4"], b"> "),
        "python + numpy": ([sys.executable, "-i", "-c", "import numpy"], b">>> "),
    }
    times = {name: [] for name in programs}
    with tempfile.TemporaryDirectory() as home:
        for _ in range(options.repeats):
            for name, (command, prompt) in programs.items():
                times[name].append(seconds_to_prompt(command, prompt, home))
    ours = statistics.median(times["sgbl"])
    for name, samples in times.items():
        median = statistics.median(samples)
        print(f"{name:15} {1000 * median:7.1f} ms  {median / ours:6.2f} x sgbl")


if __name__ == "__main__":
    main()
