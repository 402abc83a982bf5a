"""The two ends of a benchmark whose sides are processes that take turns.

A side reads commands, a line each with tabs between the words, and answers each with a line.
sides.lua is the same end for sgbl.
"""

import argparse
import contextlib
import signal
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent


class Side:
    """Suspended between its turns, so that its idle threads take nothing from the others."""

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

    def numbers(self, *words):
        return [float(word) for word in self.ask(*words).split()]

    def close(self):
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def started(commands):
    """Yields the sides by name, and a folder for the files that they exchange."""
    # A suspended side cannot notice that this process has gone, so every exit must end them.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with contextlib.ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        sides = {
            name: cleanup.enter_context(contextlib.closing(Side(name, command)))
            for name, command in commands.items()
        }
        yield sides, folder


def serve(commands):
    for line in sys.stdin:
        name, *arguments = line.rstrip("\n").split("\t")
        print(getattr(commands, name)(*arguments), flush=True)


def argument_parser(description):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sgbl", default="build/sgbl")
    parser.add_argument("--data", type=Path, required=True, help="the folder of the data sets")
    return parser


def spread(values):
    """The median, then the lowest and the highest."""
    return f"{statistics.median(values):.5g} ({min(values):.5g} to {max(values):.5g})"
