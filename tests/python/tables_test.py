import datetime
import decimal
import pickle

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
    assert_array_equal(np.asarray(table, float), np.asarray(loaded, float))


def test_tables_go_back_with_levels_and_missing_values(loaded):
    for frame in loaded.to_pandas(), loaded.to_polars():
        assert sgbl.Array(frame).labels() == loaded.labels()
        assert_array_equal(np.asarray(sgbl.Array(frame), float), np.asarray(loaded, float))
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


MOMENTS = [datetime.datetime(2024, 3, 1), None, datetime.datetime(2024, 3, 1, 12, 30)]
CONTAINERS = [
    pd.Series,
    pd.Categorical,
    pd.Index,
    pd.array,
    pl.Series,
    lambda values: pd.Series(values, dtype=object),
    lambda values: pd.Series(values).to_numpy(),
    lambda values: np.array(pd.Series(values).tolist(), object),
]


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_date_reads_the_same_in_any_container_and_company(container):
    assert list(sgbl.Array(container(MOMENTS))) == ["2024-03-01", None, "2024-03-01 12:30:00"]
    assert list(sgbl.Array(container(MOMENTS[:1]))) == ["2024-03-01"]
    assert list(sgbl.Array(container([datetime.date(2024, 3, 1)]))) == ["2024-03-01"]


def test_single_values_read_as_they_do_in_a_column():
    paris = pd.Timestamp("2024-03-01 13:00+01:00")
    cells = [paris, np.datetime64("2024-03-01", "ns"), decimal.Decimal("1.5"), pd.Timedelta("36h")]
    assert sgbl.lua("...", cells) == ["2024-03-01 12:00:00+00:00", "2024-03-01", 1.5, 1.5]
    assert np.isnan(sgbl.lua("...", [pd.NA, pd.NaT, np.datetime64("NaT", "s")])).all()
    assert list(sgbl.Array(pd.array(["a", None], "string"))) == ["a", None]


@pytest.mark.parametrize("container", [pd.Series, pl.Series, lambda v: pd.Series(v).to_numpy()])
def test_durations_are_days(container):
    spans = [datetime.timedelta(days=10), None, datetime.timedelta(hours=36)]
    assert_array_equal(sgbl.Array(container(spans)), [10, np.nan, 1.5])


def test_polars_text_keeps_its_rows():
    texts = np.random.default_rng(1).choice(["b", "a", "é", "B", "", None], 50).tolist()
    for kind in pl.String, pl.Categorical:
        assert list(sgbl.Array(pl.Series(texts, dtype=kind))) == texts


def test_an_array_of_records_is_a_table():
    frame = pd.DataFrame({"x": [1.5, 2], "town": ["b", "a"], "owns": [True, False]})
    table = sgbl.Array(frame.to_records(index=False))
    assert table.labels() == sgbl.Array(frame).labels()
    assert table.tolist() == [[1.5, "b", 1], [2, "a", 0]]


def test_a_declared_rank_holds_though_it_is_alphabetical():
    grades, x = list("ABCABC"), [1.0, 2, 3, 2, 1, 4]
    ranked = pd.DataFrame({"y": pd.Categorical(grades, ordered=True), "x": x})
    enum = pl.Series(grades, dtype=pl.Enum(list("ABC")))
    for data in ranked, {"y": enum, "x": x}:
        assert sgbl.models.regression("y ~ x", data=data, family="ordinal").family == "ordinal"
    assert pickle.loads(pickle.dumps(sgbl.Array(ranked)))["y"].tolist() == grades
    unranked = ranked.assign(y=pd.Categorical(grades))
    with pytest.raises(sgbl.InvalidError, match="alphabetical"):
        sgbl.models.regression("y ~ x", data=unranked, family="ordinal")


def test_text_reaches_pandas_and_numpy_as_text(loaded):
    frame = pd.DataFrame({"x": [1, 2, 3]}).assign(size=loaded["size"])
    assert frame["size"].tolist() == loaded["size"].tolist() == ["low", "high", "low"]
    assert loaded[0].tolist()[:3] == loaded[0].to_pandas().tolist()[:3] == ["Évry", "low", 31]
    assert_array_equal(np.asarray(loaded["size"], float), [2, 1, 2])


def test_a_series_keeps_the_names_of_its_rows():
    assert sgbl.Array(pd.Series([1.0, 2.0], ["a", "b"]))["b"] == 2
    assert sgbl.Array(pd.Series(["u", "v"], ["a", "b"]))["b"] == "v"
    frame = pd.DataFrame([[1.0, 0, 0], [0, 1, 1]], columns=list("abc"))
    rbm = sgbl.rbm.new(visible=3, hidden=2, weight_sd=1, seed=1)
    rbm.fit(frame, iterations=2, seed=1)
    assert_array_equal(rbm.transform(frame.iloc[0][::-1]), rbm.transform(frame[:1]))


def test_columns_that_would_not_line_up_are_refused():
    frame = pd.DataFrame({"x": [3.0, 1, 2], "y": [1.0, 2, 4]})
    with pytest.raises(ValueError, match="different orders"):
        sgbl.models.regression("y ~ x", data={"y": frame.y, "x": frame.x.sort_values()})
    with pytest.raises(ValueError, match="key 0"):
        sgbl.models.regression("y ~ x", data=frame.to_dict())
    lagged = sgbl.models.regression("y ~ x", data={"y": frame.y[1:], "x": frame.y[:-1]})
    assert_array_equal(lagged.design()["x"], [1, 2])
