"""The corpora of the LDA benchmarks, and the one evaluator that scores every side."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import numpy.typing as npt
import scipy.sparse
import scipy.special

Floats = npt.NDArray[np.float64]
Counts = scipy.sparse.csr_matrix


def load(data: Path, corpus: str) -> tuple[Counts, Counts]:
    """The training documents, and every tenth one to test on."""
    if corpus == "kos":
        rows, cols, counts = np.loadtxt(data / "kos/docword.kos.txt", skiprows=3, dtype=int).T
        rows, cols = rows - 1, cols - 1
    else:
        lines = (data / "ap/ap.dat").read_text().splitlines()
        entries = [
            (row, *map(int, pair.split(":")))
            for row, line in enumerate(lines)
            for pair in line.split()[1:]
        ]
        rows, cols, counts = np.array(entries).T
    documents = Counts((counts, (rows, cols)))
    is_test = np.arange(1, documents.shape[0] + 1) % 10 == 0
    return documents[~is_test], documents[is_test]


def write_uci(path: Path, counts: Counts) -> None:
    entries = counts.tocoo()
    header = f"{counts.shape[0]}\n{counts.shape[1]}\n{counts.nnz}"
    table = np.column_stack([entries.row + 1, entries.col + 1, entries.data])
    np.savetxt(path, table, fmt="%d", header=header, comments="")


def variational_counts(columns: Floats, alpha: Floats | float, seen: Floats) -> Floats:
    """A document's expected tokens in each topic, by the local step of variational Bayes."""
    counts = np.full(len(columns), seen.sum() / len(columns))
    for _ in range(100):
        logs = scipy.special.digamma(alpha + counts)
        factors = np.exp(logs - logs.max())
        before, counts = counts, factors * (columns @ (seen / (factors @ columns)))
        if np.abs(counts - before).mean() < 1e-3:
            break
    return counts


def collapsed_counts(columns: Floats, alpha: Floats | float, seen: Floats) -> Floats:
    """The same by CVB0, in which each token sees the others' expected counts, as in Gibbs sampling.
    Under a small alpha it predicts better."""
    by_word, seen = columns.T[seen > 0], seen[seen > 0]
    shares = np.zeros_like(by_word)
    for _ in range(30):
        shares = by_word * (alpha + seen @ shares - shares)
        shares /= shares.sum(axis=1, keepdims=True)
    return seen @ shares


def perplexity(
    topics: Floats,
    alpha: Floats | float,
    test: Counts,
    infer: Callable[[Floats, Floats | float, Floats], Floats] = variational_counts,
) -> float:
    """Half of each document's tokens give its proportions, which predict the other half."""
    topics = topics / topics.sum(axis=1, keepdims=True, dtype=np.float64)
    rng = np.random.default_rng(0)
    log_probability = tokens = 0
    for document in test:
        seen = rng.binomial(document.data, 0.5)
        held_out, columns = document.data - seen, topics[:, document.indices]
        weights = alpha + infer(columns, alpha, seen)
        log_probability += held_out @ np.log(weights / weights.sum() @ columns)
        tokens += held_out.sum()
    return float(np.exp(-log_probability / tokens))
