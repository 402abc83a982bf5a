"""pandas, Polars and SciPy. A library is imported only if the user has it, or asks for its kind."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._wire import Order


class _Column(NamedTuple):
    """Text is the codes 1, 2, ... of its levels, and a missing value is NaN."""

    numbers: NDArray[Any]
    levels: list[str] | None = None
    is_mask: bool = False


def _is(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def fits_doubles(integers: Any) -> bool:
    if integers.dtype.itemsize < 8 or integers.size == 0:
        return True
    return bool(int(integers.min()) >= -(2**53) and int(integers.max()) <= 2**53)


def _text_of(value: Any) -> str:
    """A whole number reads the same whether or not a missing value made its column floats."""
    if isinstance(value, (float, np.floating)) and float(value).is_integer():
        return str(int(value))
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)


def _coded(codes: NDArray[Any], values: Sequence[Any], keeps_order: bool) -> _Column:
    """The codes count from 0, and -1 is missing. Texts without an order are sorted."""
    texts = [_text_of(value) for value in values]
    levels = list(dict.fromkeys(texts)) if keeps_order else sorted(set(texts))
    code_of = {text: code for code, text in enumerate(levels, 1)}
    return _Column(np.array([*map(code_of.get, texts), np.nan], float)[codes], levels)


def _column_of_objects(objects: Sequence[Any]) -> _Column:
    """None and NaN are missing."""
    present = [item for item in objects if item is not None and item == item]
    is_mask = bool(present) and all(isinstance(item, (bool, np.bool_)) for item in present)
    if is_mask or all(_is_number(item) for item in present):
        return _Column(np.array(objects, float), is_mask=is_mask)
    position_of = {item: position for position, item in enumerate(dict.fromkeys(present))}
    codes = np.array([position_of.get(item, -1) for item in objects], np.intp)
    return _coded(codes, list(position_of), keeps_order=False)


def _is_number(item: Any) -> bool:
    if isinstance(item, (int, np.integer)):
        return abs(int(item)) <= 2**53
    return hasattr(item, "__float__") and not isinstance(item, (str, bytes, np.datetime64))


def _column_of_pandas(series: Any) -> _Column:
    import pandas as pd

    kind = series.dtype.kind
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _coded(series.cat.codes.to_numpy(), series.cat.categories, keeps_order=True)
    if kind == "c":
        raise TypeError(f"column {series.name!r} holds complex numbers")
    if kind == "f" and isinstance(series.dtype, np.dtype):
        return _Column(series.to_numpy())
    if kind in "bf" or (kind in "iu" and fits_doubles(series.dropna())):
        return _Column(series.to_numpy(float, na_value=np.nan), is_mask=kind == "b")
    codes, distinct = series.factorize()
    if series.dtype == object:
        column = _column_of_objects(list(distinct))
        return column._replace(numbers=np.append(column.numbers, np.nan)[codes])
    return _coded(codes, distinct.astype(str), keeps_order=False)


def _column_of_polars(series: Any) -> _Column:
    import polars as pl

    if series.dtype == pl.Enum:
        codes = series.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        return _coded(codes, series.dtype.categories.to_list(), keeps_order=True)
    if series.dtype.is_nested():
        raise TypeError(f"column {series.name!r} holds values of type {series.dtype}")
    if series.dtype.is_float():
        return _Column(series.to_numpy())
    is_large = series.dtype.is_integer() and max(-(series.min() or 0), series.max() or 0) > 2**53
    if (series.dtype.is_numeric() and not is_large) or series.dtype in (pl.Boolean, pl.Null):
        return _Column(series.cast(pl.Float64).to_numpy(), is_mask=series.dtype == pl.Boolean)
    texts = series.cast(pl.String)
    levels = texts.drop_nulls().unique().sort()
    return _column_of_polars(texts.cast(pl.Enum(levels)))


def _lower_vector(name: Any, column: _Column) -> Any:
    if column.levels is None:
        return Order("mask", [column.numbers]) if column.is_mask else column.numbers
    name = "text" if name in (None, "") else str(name)
    return Order("labeled", [column.numbers, {"names": [name], "levels": {name: column.levels}}])


def _lower_table(names: Sequence[Any], columns: list[_Column], **labels: Any) -> Order:
    if not columns:
        raise ValueError("the table has no columns")
    texts = [str(name) for name in names]
    if len(set(texts)) < len(texts):
        twice = next(text for text in texts if texts.count(text) > 1)
        raise ValueError(f"two columns are named {twice!r}")
    named = dict(zip(texts, columns, strict=True))
    labels["levels"] = {name: c.levels for name, c in named.items() if c.levels is not None}
    labels["masks"] = {name: True for name, c in named.items() if c.is_mask}
    matrix = np.stack([column.numbers for column in columns], axis=1)
    return Order("labeled", [matrix, {"names": texts, **labels}])


def _lower_pandas_frame(frame: Any) -> Any:
    import pandas as pd

    columns = [_column_of_pandas(series) for _, series in frame.items()]
    has_row_names = pd.api.types.is_string_dtype(frame.index) and len(frame) > 0
    row_names = [str(name) for name in frame.index] if has_row_names else None
    return _lower_table(frame.columns, columns, row_names=row_names)


def _lower_sparse(matrix: Any) -> Order:
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    return Order("sparse", [rows.data + 0.0, rows.indices, rows.indptr, rows.shape[1]])


def lower(value: Any) -> Any:
    """What stands for a table, a column or a sparse matrix on its way to Lua; else None."""
    if _is(value, "pandas", "DataFrame"):
        return _lower_pandas_frame(value)
    if _is(value, "pandas", "Series"):
        return _lower_vector(value.name, _column_of_pandas(value))
    if _is(value, "pandas", "Categorical"):
        return _lower_vector(None, _coded(value.codes, value.categories, keeps_order=True))
    if _is(value, "polars", "LazyFrame"):
        return value.collect()
    if _is(value, "polars", "DataFrame"):
        return _lower_table(value.columns, [_column_of_polars(s) for s in value.get_columns()])
    if _is(value, "polars", "Series"):
        return _lower_vector(value.name, _column_of_polars(value))
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value):
        return _lower_sparse(value)
    return None


def lower_objects(array: NDArray[Any]) -> Any:
    """A NumPy vector of strings is a column of text."""
    if array.ndim != 1:
        return array.tolist()
    return _lower_vector(None, _column_of_objects(array.tolist()))


def is_text_column(value: Any) -> bool:
    is_column = _is(value, "pandas", "Series") or _is(value, "polars", "Series")
    return is_column and getattr(lower(value), "builder", None) == "labeled"


def _columns_of(numbers: NDArray[Any], labels: Mapping[str, Any]) -> list[tuple[Any, _Column]]:
    if numbers.ndim > 2:
        raise ValueError(f"an array of {numbers.ndim} axes is no table")
    matrix = numbers[:, None] if numbers.ndim == 1 else numbers
    levels, masks = labels.get("levels") or {}, labels.get("masks") or {}
    names = labels.get("names") or range(matrix.shape[1])
    return [
        (name, _Column(matrix[:, j], levels.get(name), name in masks))
        for j, name in enumerate(names)
    ]


def _codes_from_0(column: _Column) -> NDArray[Any]:
    return np.asarray(np.nan_to_num(column.numbers) - 1, np.int64)


def to_pandas(numbers: NDArray[Any], labels: Mapping[str, Any]) -> Any:
    import pandas as pd

    def values_of(column: _Column) -> Any:
        if column.levels is not None:
            return pd.Categorical.from_codes(_codes_from_0(column), column.levels)
        if column.is_mask and np.isnan(column.numbers).any():
            return pd.arrays.BooleanArray(column.numbers == 1, np.isnan(column.numbers))
        return column.numbers == 1 if column.is_mask else column.numbers

    columns = _columns_of(numbers, labels)
    frame = pd.DataFrame({j: values_of(column) for j, (_, column) in enumerate(columns)})
    frame.columns = [name for name, _ in columns]
    if "row_names" in labels:
        frame.index = labels["row_names"]
    return frame.iloc[:, 0].rename(labels.get("names", [None])[0]) if numbers.ndim == 1 else frame


def to_polars(numbers: NDArray[Any], labels: Mapping[str, Any]) -> Any:
    import polars as pl

    def series_of(name: Any, column: _Column) -> Any:
        title = name if isinstance(name, str) else f"column_{name}"
        if column.levels is not None:
            choices = pl.Series(title, [*column.levels, None], pl.Enum(column.levels))
            return choices.gather(_codes_from_0(column))
        series = pl.Series(title, column.numbers.copy(), nan_to_null=True)
        return series.cast(pl.Boolean) if column.is_mask else series

    columns = [series_of(name, column) for name, column in _columns_of(numbers, labels)]
    if "row_names" in labels:
        return pl.DataFrame([pl.Series("name", labels["row_names"]), *columns])
    return columns[0] if numbers.ndim == 1 else pl.DataFrame(columns)
