"""The messages between Python and Lua. lua/sgbl/guest/wire.lua describes them."""

import math
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

_INTEGER = struct.Struct("=cq")
_DOUBLE = struct.Struct("=cd")
_CONSTANTS = {b"n": None, b"t": True, b"f": False}


class Order(NamedTuple):
    """A value that the other side builds."""

    builder: str
    arguments: Sequence[Any]


class Record(dict[Any, Any]):
    """A copy of a plain Lua table: a dict whose items are also attributes."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no field {name!r}, only {sorted(self, key=str)}")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __dir__(self) -> list[str]:
        return [key for key in self if isinstance(key, str)]


class _Writer:
    def __init__(self, kind: bytes, lower: Callable[[Any], Any]) -> None:
        self.parts = [kind]
        self.lower = lower

    def value(self, value: Any) -> None:
        if value is None or isinstance(value, bool):
            self.parts.append(b"n" if value is None else b"t" if value else b"f")
        elif isinstance(value, int):
            if not -(2**63) <= value < 2**63:
                raise OverflowError(f"{value} does not fit in an integer of 64 bits")
            self.parts.append(_INTEGER.pack(b"i", value))
        elif isinstance(value, float):
            self.parts.append(_DOUBLE.pack(b"d", value))
        elif isinstance(value, (str, bytes)):
            text = value.encode("utf-8", "surrogateescape") if isinstance(value, str) else value
            self.parts += _INTEGER.pack(b"s", len(text)), text
        elif isinstance(value, Order):
            self.parts.append(b"o")
            self.value(value.builder)
            self.items(value.arguments)
        elif isinstance(value, (list, tuple)):
            # A nil would end a Lua list early.
            self.items([math.nan if item is None else item for item in value])
        elif isinstance(value, Mapping):
            self.parts.append(_INTEGER.pack(b"m", len(value)))
            for key, item in self.lower(value).items():
                self.value(key)
                self.value(item)
        else:
            self.value(self.lower(value))

    def items(self, items: Sequence[Any]) -> None:
        self.parts.append(_INTEGER.pack(b"l", len(items)))
        for item in items:
            self.value(item)


def write(kind: bytes, values: Sequence[Any], lower: Callable[[Any], Any]) -> bytes:
    """`lower` checks a mapping, and turns any other value into a scalar, a list or an Order."""
    writer = _Writer(kind, lower)
    writer.items(values)
    return b"".join(writer.parts)


class _Reader:
    def __init__(self, message: bytes, builders: Mapping[str, Callable[..., Any]]) -> None:
        self.message = message
        self.builders = builders
        self.at = 1

    def value(self) -> Any:
        tag = self.message[self.at : self.at + 1]
        if tag in _CONSTANTS:
            self.at += 1
            return _CONSTANTS[tag]
        if tag == b"o":
            self.at += 1
            return self.builders[self.value()](*self.value())
        _, number = (_DOUBLE if tag == b"d" else _INTEGER).unpack_from(self.message, self.at)
        self.at += _INTEGER.size
        if tag == b"s":
            self.at += number
            return self.message[self.at - number : self.at].decode("utf-8", "surrogateescape")
        if tag == b"l":
            return [self.value() for _ in range(number)]
        if tag == b"m":
            items = [(self.value(), self.value()) for _ in range(number)]
            # Lua's order changes from run to run.
            return Record(sorted(items, key=lambda item: (isinstance(item[0], str), item[0])))
        return number


def read(message: bytes, builders: Mapping[str, Callable[..., Any]]) -> list[Any]:
    values: list[Any] = _Reader(message, builders).value()
    return values
