"""Pickles. What `sgbl.save` can store is pickled as that file. Any other object, such as a model, is
pickled as the call that made it, with its `state()` if it has one."""

import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ._runtime import ask, request


class Origin(NamedTuple):
    """How to get a value again."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]


def root() -> Any:
    module = ask("root")
    module._origin = Origin(root, ())
    return module


def load(contents: bytes) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "value.npz")
        path.write_bytes(contents)
        return ask("unpickle", path)


def _stored(value: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "value.npz")
        request("pickle", path, value)
        return path.read_bytes()


def origin_of_call(result: Any, callee: Any, arguments: Any, keywords: Any, position: int) -> Any:
    return None


def reduce(value: Any, origin: Origin | None) -> tuple[Any, ...]:
    if origin is None:
        raise pickle.PicklingError(f"cannot pickle {value!r}")
    return origin.function, origin.arguments
