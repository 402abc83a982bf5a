"""An exception for each kind of error."""

from collections.abc import Mapping
from typing import Any


class Error(Exception):
    """An error of sgbl.

    Attributes:
        kind: "invalid", "format", "io", "numeric", "limit" or "memory".
        cause: the message without its place and its caller.
        caller: the function that failed, such as "sgbl.load" or "Rbm:fit".
        iteration: the update at which training diverged.
        lua_traceback: the calls that were open in Lua.
    """

    kind = "invalid"
    cause = ""
    caller: str | None = None
    iteration: int | None = None
    lua_traceback = ""


class InvalidError(Error, ValueError):
    """A bad argument, option, shape or model."""


class FormatError(Error, ValueError):
    """A file is not what it claims to be."""

    kind = "format"


class FileError(Error, OSError):
    """The system refused a read or a write, or gnuplot or curl failed."""

    kind = "io"


class NumericError(Error, ArithmeticError):
    """The arithmetic broke down: diverged, singular, not finite."""

    kind = "numeric"


class LimitError(Error):
    """Past a stated limit."""

    kind = "limit"


class OutOfMemoryError(Error, MemoryError):
    """Memory ran out, or would."""

    kind = "memory"


class SgblWarning(UserWarning):
    """A reason to doubt a result, which its `warnings` also lists."""


_BY_KIND = {error.kind: error for error in Error.__subclasses__()}

# Python's protocols, such as hasattr and iteration, wait for these.
_BUILT_IN = {error.__name__: error for error in (AttributeError, IndexError, KeyError, TypeError)}


def exception_for(message: str, record: Mapping[str, Any], traceback: str) -> BaseException:
    if record["kind"] == "interrupted":
        return KeyboardInterrupt()
    if "python" in record:
        return _BUILT_IN[record["python"]](record["cause"])
    error = _BY_KIND[record["kind"]](message)
    error.cause = record["cause"]
    error.caller = record.get("caller")
    error.iteration = record.get("iteration")
    error.lua_traceback = traceback
    return error
