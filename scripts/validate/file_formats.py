"""Checks sgbl's files against NumPy, pandas, SciPy and scikit-learn, in both directions.

Every file that a peer writes is loaded by sgbl and saved as NPY for NumPy to compare. Then sgbl
writes each format for a peer to read. With --data, real files are compared as well.
"""

import argparse
import gzip
import itertools
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

RNG = np.random.default_rng(1)
DOUBLES = RNG.normal(size=(2000, 5)) * 10.0 ** RNG.integers(-30, 30, size=(2000, 5))
SPARSE = scipy.sparse.random(30, 30, density=0.2, random_state=1, format="csr")
SPARSE.data = SPARSE.data.round(6)


def numpy_files(folder):
    kinds = ["b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
    types = [end + kind for kind in kinds for end in "<>"] + ["longdouble"]
    shapes = [(5,), (3, 4), (2, 3, 4), (0, 3)]
    for number, (dtype, shape, order) in enumerate(itertools.product(types, shapes, "CF")):
        values = RNG.uniform(0 if "u" in dtype[:2] else -120, 120, size=shape)
        array = np.asarray(values > 0 if "b1" in dtype else values, dtype=dtype, order=order)
        expected = array.reshape(shape[0], np.prod(shape[1:])) if len(shape) > 1 else array
        np.save(folder / f"{number}.npy", array)
        yield folder / f"{number}.npy", "", expected.astype(float)
        (np.savez if number % 2 else np.savez_compressed)(folder / f"{number}.npz", a=array, b=1)
        yield folder / f"{number}.npz", ".a", expected.astype(float)


def text_files(folder):
    frame = pd.DataFrame(DOUBLES).mask(DOUBLES > 1e25)
    named = frame.add_prefix("x")
    for name, table, options in [
        ("index.csv", frame, {}),
        ("plain.csv.gz", named, dict(index=False)),
        ("german.csv", named, dict(sep=";", decimal=",", encoding="utf-8-sig")),
        ("tabs.tsv", named, dict(sep="\t", na_rep="NA")),
        ("quoted.csv", named, dict(quoting=1, lineterminator="\r\n")),
    ]:
        table.to_csv(folder / name, **options)
        yield folder / name, "", frame.to_numpy()
    np.savetxt(folder / "a.txt", DOUBLES, header="a comment")
    yield folder / "a.txt", "", DOUBLES
    (folder / "a.json").write_text(json.dumps({"X": frame.to_numpy().tolist()}))
    yield folder / "a.json", ".X", frame.to_numpy()
    for number, matrix in enumerate([SPARSE, SPARSE + SPARSE.T, SPARSE - SPARSE.T]):
        for form, stored in [("coordinate", matrix), ("array", matrix.toarray())]:
            scipy.io.mmwrite(folder / f"{form}{number}.mtx", stored, precision=17)
            yield folder / f"{form}{number}.mtx", "", matrix.toarray()
    for zero_based in (True, False):
        path = folder / f"{zero_based}.libsvm"
        dump_svmlight_file(SPARSE, np.arange(30), str(path), zero_based=zero_based, comment="a")
        yield path, ".X", SPARSE.toarray()


def real_files(data):
    path = data / "movielens/ratings.csv"
    yield path, "", pd.read_csv(path).to_numpy()
    path = data / "movielens/movies.csv"
    movies = pd.read_csv(path)
    for name in ("title", "genres"):
        movies[name] = pd.Categorical(movies[name], sorted(set(movies[name]))).codes + 1
    yield path, "", movies.to_numpy()
    path = data / "mnist/t10k-images-idx3-ubyte.gz"
    yield path, "", np.frombuffer(gzip.open(path).read()[16:], np.uint8).reshape(-1, 784)
    path = data / "cifar10/test_subset.bin.gz"
    yield path, ".X", np.frombuffer(gzip.open(path).read(), np.uint8).reshape(-1, 3073)[:, 1:]


def run(sgbl, folder, script):
    subprocess.run([sgbl, "-"], input=script, text=True, check=True, cwd=folder)


def check_reading(sgbl, folder, cases):
    script = [
        f'sgbl.save("out{number}.npy", sgbl.load([[{path}]]){field})'
        for number, (path, field, _) in enumerate(cases)
    ]
    run(sgbl, folder, "\n".join(script))
    for number, (path, _, expected) in enumerate(cases):
        actual = np.load(folder / f"out{number}.npy")
        assert np.array_equal(actual, expected, equal_nan=True), path
    print(f"sgbl read {len(cases)} files as the peers do")


WRITE = """
local X, S = sgbl.load("X.npy"), sgbl.load("coordinate0.mtx")
for _, name in ipairs({ "w.csv", "w.tsv.gz", "w.txt", "w.json", "w.mtx" }) do
  sgbl.save(name, X)
end
sgbl.save("s.mtx", S)
sgbl.save("s.libsvm", { X = S, y = sgbl.range(S.rows) })
local state = { X = X, deep = { single = X:to("float"), bits = X:gt(0):to("bits"), S = S } }
sgbl.save("w.npz", state)
sgbl.save("packed.npz", state, { compress = true })
"""


def check_writing(sgbl, folder):
    np.save(folder / "X.npy", DOUBLES)
    run(sgbl, folder, WRITE)
    exact = dict(header=None, float_precision="round_trip")
    pairs = [
        (pd.read_csv(folder / "w.csv", **exact), DOUBLES),
        (pd.read_csv(folder / "w.tsv.gz", sep="\t", **exact), DOUBLES),
        (np.loadtxt(folder / "w.txt"), DOUBLES),
        (json.loads((folder / "w.json").read_text()), DOUBLES),
        (scipy.io.mmread(folder / "w.mtx"), DOUBLES),
        (scipy.io.mmread(folder / "s.mtx", spmatrix=False).toarray(), SPARSE.toarray()),
        (load_svmlight_file(folder / "s.libsvm")[0].toarray(), SPARSE.toarray()),
    ]
    for name in ("w.npz", "packed.npz"):
        archive = np.load(folder / name)
        parts = tuple(archive[f"deep/S/{part}"] for part in ("data", "indices", "indptr"))
        pairs += [
            (archive["X"], DOUBLES),
            (archive["deep/single"], DOUBLES.astype("f4")),
            (archive["deep/bits"], DOUBLES > 0),
            (scipy.sparse.csr_matrix(parts, SPARSE.shape).toarray(), SPARSE.toarray()),
        ]
    for number, (actual, expected) in enumerate(pairs):
        assert np.array_equal(actual, expected), number
    print(f"the peers read {len(pairs)} arrays as sgbl wrote them")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sgbl", type=Path, default="build/sgbl")
    parser.add_argument("--data", type=Path, help="the folder of mnist/, movielens/, cifar10/")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = [*numpy_files(folder), *text_files(folder)]
        if arguments.data:
            cases += real_files(arguments.data.resolve())
        check_reading(arguments.sgbl.resolve(), folder, cases)
        check_writing(arguments.sgbl.resolve(), folder)


if __name__ == "__main__":
    main()
