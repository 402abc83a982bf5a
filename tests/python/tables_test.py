import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import sgbl

CSV = "town,size,age,owns,id\nÉvry,low,31,TRUE,9007199254740993\n,high,,FALSE,2\nAix,low,4.5,,3\n"


@pytest.fixture
def loaded(tmp_path):
    (tmp_path / "homes.csv").write_text(CSV)
    return sgbl.load("homes.csv", text=["id"])


@pytest.mark.parametrize(
    "read",
    [pd.read_csv, lambda path: pd.read_csv(path).convert_dtypes(), pl.read_csv, pl.scan_csv],
)
def test_a_frame_is_the_table_that_its_file_gives(loaded, read):
    table = sgbl.Array(read("homes.csv"))
    assert table.labels() == loaded.labels()
    assert_array_equal(table, loaded)


def test_tables_go_back_with_levels_and_missing_values(loaded):
    for frame in loaded.to_pandas(), loaded.to_polars():
        assert sgbl.Array(frame).labels() == loaded.labels()
        assert_array_equal(sgbl.Array(frame), loaded)
    assert loaded.to_polars().row(1) == (None, "high", None, False, "2")
    assert loaded.to_pandas().isna().sum().tolist() == [1, 0, 1, 1, 0]


def test_declared_levels_keep_their_order():
    order = ["low", "unused", "high"]
    sizes = ["high", None, "low"]
    for column in pd.Categorical(sizes, order), pl.Series(sizes, dtype=pl.Enum(order)):
        vector = sgbl.Array(column)
        assert (vector.levels(), list(vector)) == (order, sizes)


def test_names_of_rows_are_kept():
    frame = pd.DataFrame({"x": [1.0, 2.0]}, index=["a", "b"])
    assert sgbl.Array(frame)["b", "x"] == 2
    pd.testing.assert_frame_equal(sgbl.Array(frame).to_pandas(), frame)


def test_a_column_of_floats_is_not_copied():
    series = pd.Series([1.0, 2.0])
    assert np.shares_memory(np.asarray(sgbl.Array(series)), series.to_numpy())


def test_selection_by_name_and_by_text(loaded):
    assert loaded[loaded["size"] == "low"]["town"].to_pandas().tolist() == ["Évry", "Aix"]
    assert loaded[["age", "town"]].names == ["age", "town"]
    with pytest.raises(sgbl.InvalidError, match="holds text"):
        loaded["town"] + 1
    with pytest.raises(sgbl.InvalidError, match="holds text"):
        np.median(loaded)


def test_ambiguous_tables_are_refused():
    with pytest.raises(ValueError, match="two columns"):
        sgbl.Array(pd.DataFrame([[1, 2]], columns=["a", "a"]))
    with pytest.raises(TypeError, match="'a'"):
        sgbl.Array(pl.DataFrame({"a": [[1], [2]]}))


def test_a_summary_is_a_table():
    values = np.random.default_rng(1).normal(size=(1000, 2))
    summary = sgbl.draws([values], names=["b", "a"]).summary()
    frame = summary.to_pandas()
    assert list(frame.index) == list(summary) == summary.to_polars()["name"].to_list() == ["b", "a"]
    np.testing.assert_allclose(frame["mean"], values.mean(axis=0))
    assert summary["mean"]["a"] == frame["mean"]["a"]
    assert summary["a"].sd == pytest.approx(values[:, 1].std(ddof=1))
