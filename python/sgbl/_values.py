"""The values that one side holds for the other: Lua's objects, and our arrays and functions."""

import inspect
import itertools
import os
import sys
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _columns, _tables
from ._wire import Order, Record

# What Lua has borrowed, and the ids of its values that we have let go of.
lent: dict[int, Any] = {}
released: deque[int] = deque()

# Those of the proxies are added by their modules.
builders: dict[str, Callable[..., Any]] = {}

_ids = itertools.count(1)


class Handle:
    """Keeps a Lua value alive."""

    __slots__ = ("id",)

    def __init__(self, id: int) -> None:
        self.id = id

    # A collection may come in the middle of a call, so this only leaves a note for the next one.
    def __del__(self, note: Callable[[int], None] = released.append) -> None:
        note(self.id)


class Proxy:
    __slots__ = ("_handle", "_origin")
    _handle: Handle
    _origin: Any  # how to get it again: see _pickling.py


class Memory:
    """The base of a NumPy array whose memory is Lua's."""

    __slots__ = ("__array_interface__", "handle", "origin")

    def __init__(self, handle: Handle, interface: dict[str, Any]) -> None:
        self.handle = handle
        self.origin: Any = None
        self.__array_interface__ = interface


def _build_memory(
    id: int,
    address: int,
    shape: list[int],
    stride: int,
    is_float: bool,
    is_writable: bool,
    is_mask: bool,
) -> NDArray[Any]:
    dtype = np.dtype(np.float32 if is_float else np.float64)
    interface = {
        "version": 3,
        "shape": tuple(shape),
        "typestr": dtype.str,
        "data": (address, not is_writable),
        "strides": (stride * dtype.itemsize, dtype.itemsize) if len(shape) == 2 else None,
    }
    array = np.asarray(Memory(Handle(id), interface))
    return array.astype(bool) if is_mask and not np.isnan(array).any() else array


class Callback:
    """Calls a function as Lua would: without the arguments that it has no parameters for."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.least = 0
        self.most = sys.maxsize
        try:
            parameters = inspect.signature(function).parameters.values()
        except ValueError:  # some built-in functions have none
            return
        positional = [p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        self.least = sum(p.default is p.empty for p in positional)
        if not any(p.kind == p.VAR_POSITIONAL for p in parameters):
            self.most = len(positional)

    def __call__(self, arguments: list[Any]) -> Any:
        while arguments and arguments[-1] is None:
            arguments.pop()
        return self.function(*arguments[: self.most], *[None] * (self.least - len(arguments)))


builders["memory"] = _build_memory
builders["own"] = lambda id: lent[id].function


class Loans:
    """What one message lends to Lua. Nothing is lent unless all of it can be sent."""

    def __init__(self) -> None:
        self.items: dict[int, Any] = {}

    def _lend(self, value: Any) -> int:
        id = next(_ids)
        self.items[id] = value
        return id

    def lower(self, value: Any) -> Any:
        if isinstance(value, Proxy) and not hasattr(value, "_owner"):
            return Order("own", [value._handle.id])
        if isinstance(value, np.ndarray):
            return self._lower_array(value)
        if isinstance(value, np.generic) and value.dtype.kind in "biuf":
            return float(value) if value.dtype.kind == "f" else value.item()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, range):
            return list(value)
        if isinstance(value, Mapping):
            return _checked(value)
        if (table := _tables.lower(value)) is not None:
            return _tables.read_only(table)
        if (cell := _columns.cell(value)) is not value:
            return cell
        if hasattr(value, "__array__") and not isinstance(value, np.generic):
            return np.asarray(value)
        if callable(value):
            callback = Callback(value)
            return Order("callback", [self._lend(callback), callback.most > 1])
        raise TypeError(f"sgbl cannot take a value of type {type(value).__name__}")

    def _lower_array(self, given: NDArray[Any]) -> Any:
        if given.ndim == 0 and not np.ma.is_masked(given):
            return given[()] if given.dtype.kind in "mM" else given.item()
        if given.dtype.kind in "OSUTmM" or given.dtype.names:
            return _tables.read_only(_tables.lower_objects(given))
        array = _as_floats(given)
        if array.ndim == 0:
            return array.item()
        is_shared = array is given or np.may_share_memory(array, given) or array.size == 0
        is_writable = bool(is_shared and array.flags.writeable)
        address, is_float = array.__array_interface__["data"][0], array.dtype == np.float32
        shape = list(array.shape)
        id = self._lend(array)
        order = Order("memory", [id, address, shape, bool(is_float), is_writable, array.nbytes])
        return Order("mask", [order]) if given.dtype.kind == "b" else order


def _checked(mapping: Mapping[Any, Any]) -> dict[Any, Any]:
    items = dict(mapping)
    if 0 in items and not isinstance(mapping, Record):
        raise ValueError(
            "a dict with the key 0 would lose that item, as sgbl's lists count from 1: "
            'give a list, as from to_dict("list")'
        )
    _tables.check_alignment(items)
    return items


def _as_floats(array: NDArray[Any]) -> NDArray[Any]:
    """The array itself if sgbl can read it as it lies, or else a copy."""
    kind = array.dtype.kind
    if kind not in "biuf":
        raise TypeError(f"sgbl's arrays hold real numbers, not {array.dtype}")
    if kind in "iu" and not _columns.fits_doubles(array):
        raise OverflowError(
            "an integer beyond 2 ** 53 would be rounded; convert it or make it text"
        )
    dtype = np.float32 if kind == "f" and array.dtype.itemsize <= 4 else np.float64
    if isinstance(array, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(array), np.nan, array.data)
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])
