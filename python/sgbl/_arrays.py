"""The proxy for what NumPy cannot stand for: tables, sparse and bit matrices, and symbols."""

import pickle
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _numpy, _pickling, _tables
from ._numbers import Number
from ._objects import Function, Value, operator
from ._runtime import ask, request
from ._values import builders

# Their positions count from 1, and beside brackets that would invite mistakes.
_HIDDEN = frozenset(["find", "find_column", "get", "select", "set", "slice"])

_ALONG_AN_AXIS = frozenset("all any cumprod cumsum max mean min prod sum".split())
_NUMPY_KEYWORDS = frozenset("decimals dtype initial keepdims order where".split())


class _Method(Function):
    """A method of an array. It also takes what NumPy's method of that name does."""

    __slots__ = ()

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        array, name = self._owner, self._name
        keywords = {key: value for key, value in keywords.items() if value is not None}
        if name in _ALONG_AN_AXIS and arguments and not isinstance(arguments[0], dict):
            keywords["axis"], arguments = arguments[0], arguments[1:]
        has_axes = isinstance(keywords.get("axis"), tuple)
        if has_axes or _NUMPY_KEYWORDS & keywords.keys() or (name == "round" and arguments):
            return getattr(_plain(array), name)(*arguments, **keywords)
        if (axis := keywords.pop("axis", None)) is not None:
            keywords["over"] = axis + 1 if axis >= 0 else axis
        elif name in ("cumprod", "cumsum") and not (arguments or keywords) and array.ndim > 1:
            return getattr(Array(array.flatten()), name)()
        return super().__call__(*arguments, **keywords)


def _plain(value: Any) -> Any:
    """The value with NumPy's arrays in place of ours, to compute with. Text is refused."""
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return np.asarray(ask("numbers", value, True)) if isinstance(value, Array) else value


def _in_place(name: str) -> Callable[..., Any]:
    """In a model, `mu += x` only gives the name a new value: the old one may be the data."""

    def operate(self: "Array", other: Any) -> Any:
        result = ask("operate", name, self, other)
        if self._is_copied_part or getattr(result, "_is_in_model", False):
            return result
        if not ask("is_dense", self):
            return result
        self.assign(result)
        return self

    return operate


def _as_part(value: Any, is_copied: bool) -> Any:
    if isinstance(value, Array) and not value._is_in_model:
        value._is_copied_part = is_copied
    return value


class Array(Value):
    """An array with names or text, a sparse or bit matrix, or a value inside a model's function.

    It follows NumPy: brackets count from 0, `*` goes element by element, and `@` is the product.
    `sgbl.Array(x)` makes one of any array or table, and `numpy.asarray` gives its numbers.
    """

    __slots__ = ("_is_copied_part", "_is_in_model", "_is_symbol")
    _is_copied_part: bool  # where NumPy would give a view, so that a write would be lost
    _is_in_model: bool
    _is_symbol: bool

    def __new__(cls, value: Any) -> "Array":
        array: Array = ask("proxy", value if (table := _tables.lower(value)) is None else table)
        return array

    def __reduce__(self) -> tuple[Any, ...]:
        if self._is_symbol:
            raise pickle.PicklingError("cannot pickle a symbolic value")
        return Array, (_pickling.as_file(self),)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        numbers = ask("numbers", self)
        if self._is_copied_part:
            numbers.flags.writeable = False
        if (dtype is None or np.dtype(dtype).kind in "OU") and ask("has_text", self):
            numbers = _tables.to_objects(numbers, self.labels())
        return np.array(numbers, dtype) if copy else np.asarray(numbers, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, way: str, *inputs: Any, **keywords: Any) -> Any:
        is_simple = way == "__call__" and not keywords
        if is_simple and (result := _numpy.apply_ufunc(ufunc.__name__, self, inputs)) is not None:
            return result
        if any(isinstance(target, Array) for target in keywords.get("out", ())):
            return NotImplemented
        return getattr(ufunc, way)(*_plain(inputs), **keywords)

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: Any) -> Any:
        name = function.__name__
        is_in_model = any(getattr(a, "_is_in_model", False) for a in (self, *arguments))
        if (is_in_model or name in ("ndim", "shape")) and name in _numpy.FUNCTIONS:
            return _numpy.FUNCTIONS[name](*arguments, **keywords)
        return function(*_plain(arguments), **{key: _plain(v) for key, v in keywords.items()})

    @property
    def __pandas_priority__(self) -> int:
        """In a model, pandas is to leave an operator to us."""
        return 10_000 * self._is_in_model

    __add__, __radd__ = operator("add"), operator("add", is_reflected=True)
    __sub__, __rsub__ = operator("sub"), operator("sub", is_reflected=True)
    __mul__, __rmul__ = operator("mul"), operator("mul", is_reflected=True)
    __truediv__, __rtruediv__ = operator("div"), operator("div", is_reflected=True)
    __floordiv__, __rfloordiv__ = operator("idiv"), operator("idiv", is_reflected=True)
    __mod__, __rmod__ = operator("mod"), operator("mod", is_reflected=True)
    __pow__, __rpow__ = operator("pow"), operator("pow", is_reflected=True)
    __matmul__, __rmatmul__ = operator("matmul"), operator("matmul", is_reflected=True)
    __and__, __rand__ = operator("band"), operator("band", is_reflected=True)
    __or__, __ror__ = operator("bor"), operator("bor", is_reflected=True)
    __iadd__, __isub__, __imul__ = _in_place("add"), _in_place("sub"), _in_place("mul")
    __itruediv__, __ifloordiv__ = _in_place("div"), _in_place("idiv")
    __imod__, __ipow__ = _in_place("mod"), _in_place("pow")
    __iand__, __ior__ = _in_place("band"), _in_place("bor")
    __neg__, __invert__, __abs__ = operator("unm"), operator("bnot"), operator("abs")
    __lt__, __le__ = operator("lt"), operator("le")
    __gt__, __ge__ = operator("gt"), operator("ge")

    def __eq__(self, other: object) -> Any:
        return NotImplemented if other is None else ask("operate", "eq", self, other)

    def __ne__(self, other: object) -> Any:
        return NotImplemented if other is None else ask("operate", "ne", self, other)

    def __pos__(self) -> "Array":
        return self

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __float__(self) -> float:
        return float(np.asarray(self).item())

    def __len__(self) -> int:
        return int(ask("size", self, 1))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def _keys(self, index: Any, may_slice: bool) -> list[Any]:
        """The index as lua/sgbl/guest/indexing.lua takes it."""
        given = list(index) if isinstance(index, tuple) else [index]
        if given and given[0] is Ellipsis:
            given[:1] = [slice(None)] * (self.ndim - len(given) + 1)
        if sum(not isinstance(key, slice) and _rank(key) > 0 for key in given) > 1:
            raise IndexError("give an array of positions for one axis at a time, as A[i][:, j]")
        return [self._key(axis, key, may_slice) for axis, key in enumerate(given, 1)]

    def _key(self, axis: int, key: Any, may_slice: bool) -> Any:
        if isinstance(key, slice):
            if key == slice(None):
                return True
            chosen = range(ask("size", self, axis))[key]
            if may_slice and axis == 1 and chosen and chosen.step == 1:
                return {"first": chosen[0], "last": chosen[-1]}
            return list(chosen)
        if isinstance(key, (Array, Number, str)) or _tables.is_text_column(key):
            return key
        if isinstance(key, list) and all(isinstance(item, str) for item in key):
            return key
        positions = np.asarray(key)
        if positions.dtype.kind == "b" and positions.ndim > 0:
            return positions
        if positions.dtype.kind in "OUT" and positions.ndim == 1:
            return positions.tolist()
        if positions.dtype.kind not in "iu":
            raise IndexError(
                "an index is an integer, a name, a slice, or an array of such or a mask"
            )
        if positions.ndim == 0:
            return int(positions)
        return np.where(positions < 0, positions + ask("size", self, axis), positions)

    def __getitem__(self, index: Any) -> Any:
        if index is None or (isinstance(index, tuple) and any(key is None for key in index)):
            return self._with_new_axis(index)
        keys = self._keys(index, may_slice=True)
        part = ask("select", self, keys)
        given = index if isinstance(index, tuple) else (index,)
        if not isinstance(part, Array) or part._is_in_model:
            return part
        if any(not isinstance(key, slice) and _rank(key) > 0 for key in given):
            return part
        return _as_part(part, self._is_copied_part or not ask("shares_memory", self, part))

    def _with_new_axis(self, index: Any) -> Any:
        pattern = [key is None for key in index] if isinstance(index, tuple) else [True]
        if self.ndim == 1 and pattern == [False, True]:
            return Array(self[index[0]]).as_column()
        if self.ndim == 1 and pattern in ([True], [True, False]):
            return Array(self if index is None else self[index[-1] or slice(None)]).t()
        return np.asarray(self)[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        if self._is_copied_part:
            raise ValueError(
                "this part of an array is a copy, so the write would be lost: "
                "write to A[i, j] or A[:, j], or take a copy() of your own"
            )
        request("assign", self, self._keys(index, may_slice=False), value)

    def __getattr__(self, name: str) -> Any:
        if name in _HIDDEN:
            raise AttributeError(f"in Python, use brackets in place of the method {name}")
        try:
            value = super().__getattr__(name)
        except AttributeError:
            if name.startswith("_") or self._is_symbol or not hasattr(np.ndarray, name):
                raise
            is_data = name in ("astype", "dtype", "nbytes", "size", "tolist")
            return getattr(np.asarray(self) if is_data else _plain(self), name)
        if isinstance(value, Function):
            object.__setattr__(value, "__class__", _Method)
        return value

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in _HIDDEN]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._field("shape"))

    @property
    def ndim(self) -> int:
        return int(ask("rank", self))

    @property
    def T(self) -> Any:
        return _as_part(self.t(), is_copied=True) if self.ndim > 1 else self

    def flatten(self) -> Any:
        return self._field("flatten")().copy()

    def take(self, positions: Any, axis: int = 0, **_: Any) -> Any:
        return self[(slice(None),) * (axis % self.ndim) + (positions,)]

    def column(self, key: Any) -> Any:
        return self[:, key]

    columns = column

    def set_column(self, key: Any, values: Any) -> "Array":
        self[:, key] = values
        return self

    def _positions(self, name: str, axis: int | None) -> Any:
        source = Array(self.flatten()) if axis is None else self
        found = source.__getattr__(name)(axis=axis)
        positions = (found[0] if isinstance(found, tuple) else found) - 1
        return positions.astype(np.intp) if isinstance(positions, np.ndarray) else positions

    def argmax(self, axis: int | None = None, **_: Any) -> Any:
        return self._positions("argmax", axis)

    def argmin(self, axis: int | None = None, **_: Any) -> Any:
        return self._positions("argmin", axis)

    def argsort(self, axis: int = -1, **_: Any) -> Any:
        return self._positions("argsort", None if self.ndim == 1 else axis)

    def to_pandas(self) -> Any:
        """A DataFrame, or a Series for a vector, with the names, levels and missing values."""
        return _tables.to_pandas(ask("numbers", self), self.labels() or {})

    def to_polars(self) -> Any:
        """The same for Polars. Names of rows become a first column, `name`."""
        return _tables.to_polars(ask("numbers", self), self.labels() or {})

    def to_scipy(self) -> Any:
        """A copy as a sparse matrix of SciPy."""
        from scipy.sparse import csr_array

        data, indices, starts = request("split_sparse", self)
        return csr_array((data, indices.astype(np.int64), starts.astype(np.int64)), self.shape)

    def _repr_html_(self) -> Any:
        return ask("html", self)


def _rank(key: Any) -> int:
    return key.ndim if isinstance(key, Array) else np.ndim(key)


builders["array"] = lambda id, is_symbol, is_in_model: Array._of(
    id, _is_copied_part=False, _is_symbol=is_symbol, _is_in_model=is_in_model
)
