"""MALLET's collapsed Gibbs sampler with learned priors, as a side of lda.py."""

import gzip
import subprocess
import time
from pathlib import Path

import numpy as np
from lda_case import Counts, Floats

# By default MALLET leaves its priors alone for 200 sweeps. An earlier start suits a run of 500.
PRIOR_OPTIONS = ["--optimize-interval", 10, "--optimize-burn-in", 50]


class Mallet:
    def __init__(self, home: Path, folder: Path, train: Counts) -> None:
        self.home, self.folder, self.words = home, folder, train.shape[1]
        self.timeout: float | None = None
        with open(folder / "train.txt", "w") as file:
            for row, document in enumerate(train):
                print(row, "none", *np.repeat(document.indices, document.data), file=file)
        self.run(
            "classify.tui.Csv2Vectors",
            *["--input", folder / "train.txt", "--output", folder / "train.mallet"],
            *["--keep-sequence", "--token-regex", r"\d+"],
        )

    def run(self, program: str, *arguments: object) -> float:
        java = [self.home / "bin/java", "-cp", f"{self.home}/class:{self.home}/lib/mallet-deps.jar"]
        command = [*java, f"cc.mallet.{program}", *arguments]
        start = time.perf_counter()
        subprocess.run(
            list(map(str, command)), check=True, capture_output=True, timeout=self.timeout
        )
        return time.perf_counter() - start

    def train(self, topics: int, sweeps: int, threads: int, seed: int) -> float:
        return self.run(
            "topics.tui.TopicTrainer",
            *["--input", self.folder / "train.mallet", "--output-state", self.folder / "state.gz"],
            *["--num-topics", topics, "--num-iterations", sweeps, "--num-threads", threads],
            *["--random-seed", seed, "--show-topics-interval", 0, *PRIOR_OPTIONS],
        )

    def read_state(self) -> tuple[Floats, Floats]:
        with gzip.open(self.folder / "state.gz", "rt") as file:
            file.readline()
            alpha = np.array(file.readline().split()[2:], dtype=float)
            beta = float(file.readline().split()[2])
            words, assigned = np.loadtxt(file, usecols=(4, 5), dtype=int).T
        weights = np.full((len(alpha), self.words), beta)
        np.add.at(weights, (assigned, words), 1)
        return weights, alpha

    def fit(
        self, topics: int, sweeps: int, threads: int, seed: int
    ) -> tuple[float, Floats, Floats]:
        """The seconds of the sweeps alone, the topics' weights, and alpha."""
        overhead = self.train(topics, 0, threads, seed)
        return self.train(topics, sweeps, threads, seed) - overhead, *self.read_state()
