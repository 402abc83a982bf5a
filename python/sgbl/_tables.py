"""pandas, Polars and SciPy. A library is imported only if the user has it, or asks for its kind."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._columns import Column, is_of, of_objects, of_pandas, of_polars
from ._wire import Order


def _lower_vector(name: Any, column: Column, row_names: list[str] | None = None) -> Any:
    labels: dict[str, Any] = {"row_names": row_names} if row_names else {}
    if column.levels is None:
        vector = Order("labeled", [column.numbers, labels]) if labels else column.numbers
        return Order("mask", [vector]) if column.is_mask else vector
    name = "text" if name in (None, "") else str(name)
    labels |= {"names": [name], "levels": {name: column.levels}}
    return Order("labeled", [column.numbers, labels, [name] * column.is_ordered])


def _lower_table(names: Sequence[Any], columns: list[Column], **labels: Any) -> Order:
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
    ordered = [name for name, column in named.items() if column.is_ordered]
    return Order("labeled", [matrix, {"names": texts, **labels}, ordered])


def _row_names(index: Any) -> list[str] | None:
    has_names = sys.modules["pandas"].api.types.is_string_dtype(index) and len(index) > 0
    return [str(name) for name in index] if has_names else None


def _lower_sparse(matrix: Any) -> Order:
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    return Order("sparse", [rows.data + 0.0, rows.indices, rows.indptr, rows.shape[1]])


def lower(value: Any) -> Any:
    """What stands for a table, a column or a sparse matrix on its way to Lua; else None."""
    if is_of(value, "pandas", "DataFrame"):
        columns = [of_pandas(series) for _, series in value.items()]
        return _lower_table(value.columns, columns, row_names=_row_names(value.index))
    if is_of(value, "pandas", "Series"):
        return _lower_vector(value.name, of_pandas(value), _row_names(value.index))
    if is_of(value, "pandas", "Index") or is_of(value, "pandas.api.extensions", "ExtensionArray"):
        return lower(sys.modules["pandas"].Series(value))
    if is_of(value, "polars", "LazyFrame"):
        return lower(value.collect())
    if is_of(value, "polars", "DataFrame"):
        return _lower_table(value.columns, [of_polars(s) for s in value.get_columns()])
    if is_of(value, "polars", "Series"):
        return _lower_vector(value.name, of_polars(value))
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value):
        return _lower_sparse(value)
    return None


def lower_objects(array: NDArray[Any]) -> Any:
    """A NumPy vector of strings or dates is a column, and one of records is a table."""
    if array.ndim != 1:
        return [list(row) for row in array]
    if names := array.dtype.names:
        return _lower_table(names, [of_objects(list(array[name])) for name in names])
    return _lower_vector(None, of_objects(list(array)))


def read_only(lowered: Any) -> Any:
    """What is written to a table's copy would be lost, so it must be an error."""
    if isinstance(lowered, Order):
        return Order(lowered.builder, [*map(read_only, lowered.arguments)])
    if isinstance(lowered, np.ndarray):
        lowered = lowered.view()
        lowered.flags.writeable = False
    return lowered


def check_alignment(columns: Mapping[Any, Any]) -> None:
    """pandas pairs rows by their labels, and sgbl by their positions. The two must agree."""
    first_of_length: dict[int, Any] = {}
    for name, column in columns.items():
        if not (is_of(column, "pandas", "Series") or is_of(column, "pandas", "DataFrame")):
            continue
        first = first_of_length.setdefault(len(column), name)
        index, other = column.index, columns[first].index
        if not index.equals(other) and set(index) == set(other):
            raise ValueError(
                f"{first!r} and {name!r} have the same index in different orders, and rows are "
                "paired by position: use reindex, or to_numpy() if the positions are right"
            )


def is_text_column(value: Any) -> bool:
    if is_of(value, "pandas", "Series"):
        return of_pandas(value).levels is not None
    return is_of(value, "polars", "Series") and of_polars(value).levels is not None


def _columns_of(numbers: NDArray[Any], labels: Mapping[str, Any]) -> list[tuple[Any, Column]]:
    if numbers.ndim > 2:
        raise ValueError(f"an array of {numbers.ndim} axes is no table")
    matrix = numbers[:, None] if numbers.ndim == 1 else numbers
    levels, masks = labels.get("levels") or {}, labels.get("masks") or {}
    names = labels.get("names") or range(matrix.shape[1])
    return [
        (name, Column(matrix[:, j], levels.get(name), name in masks))
        for j, name in enumerate(names)
    ]


def _codes_from_0(column: Column) -> NDArray[Any]:
    return np.asarray(np.nan_to_num(column.numbers) - 1, np.int64)


def to_objects(numbers: NDArray[Any], labels: Mapping[str, Any]) -> NDArray[Any]:
    """The array with its texts in place of their codes, and None where one is missing."""
    is_one_row = numbers.ndim == 1 and "names" not in labels
    if is_one_row:
        return to_objects(numbers[None], {**labels, "names": labels["row_names"]}).ravel()
    columns = [
        c.numbers if c.levels is None else np.array([*c.levels, None], object)[_codes_from_0(c)]
        for _, c in _columns_of(numbers, labels)
    ]
    return np.stack(columns, axis=1).reshape(numbers.shape)


def to_pandas(numbers: NDArray[Any], labels: Mapping[str, Any]) -> Any:
    import pandas as pd

    if numbers.ndim == 1 and "levels" in labels and "names" not in labels:
        return pd.Series(to_objects(numbers, labels), labels["row_names"])

    def values_of(column: Column) -> Any:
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

    def series_of(name: Any, column: Column) -> Any:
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
