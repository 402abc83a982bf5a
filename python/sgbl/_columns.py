"""One column of pandas, Polars or NumPy as numbers and levels.

A value reads the same in each of them, or new rows would not find the levels of a fit.
"""

import datetime
import decimal
import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Column(NamedTuple):
    """Text is the codes 1, 2, ... of its levels, and a missing value is NaN."""

    numbers: NDArray[Any]
    levels: list[str] | None = None
    is_mask: bool = False
    is_ordered: bool = False


def is_of(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def fits_doubles(integers: Any) -> bool:
    if integers.dtype.itemsize < 8 or integers.size == 0:
        return True
    return bool(int(integers.min()) >= -(2**53) and int(integers.max()) <= 2**53)


def _text_of_moment(moment: datetime.datetime) -> str:
    if moment.tzinfo:
        moment = moment.astimezone(datetime.UTC)
    return datetime.datetime.isoformat(moment, " ").removesuffix(" 00:00:00")


def cell(value: Any) -> Any:
    """A date as text, a duration in days, and any missing value as NaN. Others stay themselves."""
    if isinstance(value, (np.datetime64, np.timedelta64)):
        value = value.astype(f"{value.dtype.char}8[us]").item()
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return math.nan
    if isinstance(value, datetime.datetime):
        return _text_of_moment(value) if value == value else math.nan
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value / datetime.timedelta(days=1)
    if isinstance(value, decimal.Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return value


def _text_of(value: Any) -> str:
    """A whole number reads the same whether or not a missing value made its column floats."""
    if type(value) is str:
        return value
    value = cell(value)
    if isinstance(value, (float, np.floating)) and float(value).is_integer():
        return str(int(value))
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)


def _coded(codes: NDArray[Any], values: Sequence[Any], keeps_order: bool) -> Column:
    """The codes count from 0, and -1 is missing. Texts without an order are sorted."""
    texts = [_text_of(value) for value in values]
    levels = list(dict.fromkeys(texts)) if keeps_order else sorted(set(texts))
    code_of = {text: code for code, text in enumerate(levels, 1)}
    return Column(np.array([*map(code_of.get, texts), np.nan], float)[codes], levels)


def _is_number(item: Any) -> bool:
    if isinstance(item, (int, np.integer)):
        return abs(int(item)) <= 2**53
    return hasattr(item, "__float__") and not isinstance(item, (str, bytes))


def of_objects(objects: Sequence[Any]) -> Column:
    cells = [item if isinstance(item, str) else cell(item) for item in objects]
    present = [item for item in cells if item == item]
    is_mask = bool(present) and all(isinstance(item, (bool, np.bool_)) for item in present)
    if is_mask or all(_is_number(item) for item in present):
        return Column(np.array(cells, float), is_mask=is_mask)
    position_of = {item: position for position, item in enumerate(dict.fromkeys(present))}
    codes = np.array([position_of.get(item, -1) for item in cells], np.intp)
    return _coded(codes, list(position_of), keeps_order=False)


def _of_distinct(codes: NDArray[Any], distinct: Sequence[Any]) -> Column:
    column = of_objects(distinct)
    return column._replace(numbers=np.append(column.numbers, np.nan)[codes])


def of_pandas(series: Any) -> Column:
    import pandas as pd

    kind = series.dtype.kind
    if isinstance(series.dtype, pd.CategoricalDtype):
        column = _coded(series.cat.codes.to_numpy(), series.cat.categories, keeps_order=True)
        return column._replace(is_ordered=bool(series.cat.ordered))
    if kind == "c":
        raise TypeError(f"column {series.name!r} holds complex numbers")
    if kind == "f" and isinstance(series.dtype, np.dtype):
        return Column(series.to_numpy())
    if kind in "bf" or (kind in "iu" and fits_doubles(series.dropna())):
        return Column(series.to_numpy(float, na_value=np.nan), is_mask=kind == "b")
    try:
        codes, distinct = series.factorize()
    except TypeError as problem:
        raise TypeError(f"column {series.name!r} holds nested values: {problem}") from None
    if isinstance(distinct, pd.DatetimeIndex):  # its Timestamps are slow
        return _of_distinct(codes, distinct.to_pydatetime().tolist())
    return _of_distinct(codes, distinct.tolist())


def of_polars(series: Any) -> Column:
    import polars as pl

    if series.dtype == pl.Enum:
        codes = series.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        column = _coded(codes, series.dtype.categories.to_list(), keeps_order=True)
        return column._replace(is_ordered=True)
    if series.dtype.is_nested():
        raise TypeError(f"column {series.name!r} holds values of type {series.dtype}")
    if series.dtype.is_float():
        return Column(series.to_numpy())
    is_large = series.dtype.is_integer() and max(-(series.min() or 0), series.max() or 0) > 2**53
    if (series.dtype.is_numeric() and not is_large) or series.dtype in (pl.Boolean, pl.Null):
        return Column(series.cast(pl.Float64).to_numpy(), is_mask=series.dtype == pl.Boolean)
    if series.dtype == pl.Object:
        return of_objects(series.to_list())
    values = series.cast(pl.String) if series.dtype == pl.Categorical else series
    codes = values.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
    return _of_distinct(codes, values.drop_nulls().unique().sort().to_list())
