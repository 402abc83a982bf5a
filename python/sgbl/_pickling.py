"""Pickles. What `sgbl.save` can store is pickled as that file. Any other object, such as a model,
is pickled as the call that made it, with its `state()` if it has one."""

import os
import pickle
import tempfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import _tables
from ._runtime import ask, request
from ._values import Memory, Proxy


class Origin(NamedTuple):
    """How to get a value again. It is unpickled as that value."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments

    def value(self) -> Any:
        return self.function(*(a.value() if isinstance(a, Origin) else a for a in self.arguments))


class _Part:
    """An argument that was read from a field. While it is still that field, it is pickled so."""

    def __init__(self, value: Any, origin: Origin) -> None:
        self.value = value
        self.origin = origin

    def __reduce__(self) -> tuple[Any, ...]:
        now = self.origin.value()
        if isinstance(self.value, np.ndarray):
            is_same = isinstance(now, np.ndarray) and np.shares_memory(now, self.value)
        else:
            is_same = ask("is_same", now, self.value)
        return _item, ([self.origin if is_same else self.value], 0)


def root() -> Any:
    module = ask("root")
    module._origin = Origin(root, ())
    return module


def note_origin(value: Any, origin: Origin) -> None:
    """Arrays are noted too, so that an optimizer of `rbm.parameters` stays tied to its RBM."""
    if isinstance(value, Proxy):
        value._origin = origin
    elif isinstance(value, np.ndarray) and isinstance(value.base, Memory):
        value.base.origin = origin
    elif isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(item, (str, float, int)):
                note_origin(item, Origin(_item, (origin, key)))


def _item(container: Any, key: Any) -> Any:
    return container[key]


def _load(contents: bytes, *its_class: str | None) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "value.npz")
        path.write_bytes(contents)
        return ask("load", path, *its_class)


def as_file(value: Any) -> Origin:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "value.npz")
        its_class = request("save", path, value)
        return Origin(_load, (path.read_bytes(), *its_class))


def _checksum_of_file(path: str) -> int | None:
    if not os.path.isfile(path):
        return None
    checksum = 0
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


class Call:
    """A call that can be made again, to the same effect or not at all.

    It keeps the arguments. Large ones are not copied, so checksums tell whether they have changed.
    """

    def __init__(self, callee: Any, arguments: Any, keywords: Any, position: int) -> None:
        self.arrays: list[Any] = []
        self.files: dict[str, int | None] = {}
        self.parts = callee, [*map(self._frozen, arguments)], self._frozen(keywords), position
        self.checksums = self._checksums()

    def _frozen(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._frozen(item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return [
                item if isinstance(item, (str, float, int)) else self._frozen(item)
                for item in value
            ]
        if isinstance(value, (str, os.PathLike)):
            path = os.fspath(value)
            if "." in path and (checksum := _checksum_of_file(path)) is not None:
                self.files[path] = checksum
        elif isinstance(value, np.ndarray):
            self.arrays.append(value)
            if isinstance(value.base, Memory) and value.base.origin:
                return _Part(value, value.base.origin)
        elif isinstance(value, Proxy):
            if hasattr(value, "__array__"):
                self.arrays.append(value)
            if isinstance(value._origin, Origin) and not hasattr(value, "_owner"):
                return _Part(value, value._origin)
        elif (table := _tables.lower(value)) is not None:
            return self._frozen(table)
        return value

    def _checksums(self) -> list[Any]:
        return [ask("checksum", array) for array in self.arrays]

    def reduce(self, state: Any) -> tuple[Any, ...]:
        # An object with a state works on its arrays as they are now, as an optimizer does.
        if state is None and self._checksums() != self.checksums:
            raise pickle.PicklingError(
                "this object is pickled as the call that made it, and an array that was given to "
                "that call has changed since: give it a copy"
            )
        return _call_again, (*self.parts, self.files, state)


def _call_again(
    callee: Any, arguments: Any, keywords: Any, position: int, files: dict[str, int], state: Any
) -> Any:
    for path, checksum in files.items():
        if _checksum_of_file(path) != checksum:
            raise pickle.UnpicklingError(
                f"the object was made from {path}, which is changed or gone"
            )
    results = callee(*arguments, **keywords)
    result = results[position] if isinstance(results, tuple) else results
    if state is not None:
        result.restore(state)
    return result
