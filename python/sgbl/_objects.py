"""Proxies for Lua's functions and objects."""

import keyword
import pickle
from collections.abc import Callable, Iterator
from typing import Any, Literal, Self

from . import _arviz, _pickling
from ._runtime import ask, request
from ._values import Handle, Proxy, builders
from ._wire import Record

# Positions count from 1, so they must come as floats, which Python's brackets refuse.
_GIVES_INTEGER_POSITIONS = {("sgbl.Lda", "top_words")}


class _Help:
    """A `__doc__` that is sgbl's help for an instance, and the given text for its class."""

    def __init__(self, text: str | None) -> None:
        self.text = text

    def __get__(self, instance: Any, owner: type) -> str | None:
        return self.text if instance is None else str(ask("help", Unbound(instance)))


class _FieldTable(Record):
    """The copy of a table that an object holds. `x.table["a"] -= 1` puts back what it took."""

    __slots__ = ()

    def __setitem__(self, key: Any, value: Any) -> None:
        if key not in self or self[key] is not value:
            raise TypeError(
                "this is a copy of a field, so the write would be lost: write into its array, "
                "as in table[name][:] = x, or take a dict() of your own"
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return Record, (dict(self),)


class Unbound(Proxy):
    """The Lua value behind a proxy, which for a method is its function."""

    def __init__(self, proxy: Proxy) -> None:
        self._handle = proxy._handle


def operator(name: str, is_reflected: bool = False) -> Callable[..., Any]:
    def operate(self: Any, other: Any = None) -> Any:
        return (
            ask("operate", name, other, self) if is_reflected else ask("operate", name, self, other)
        )

    return operate


class Value(Proxy):
    """What all proxies share: fields, help, and text."""

    __slots__ = ("__weakref__",)

    def __init_subclass__(cls) -> None:
        type.__setattr__(cls, "__doc__", _Help(cls.__doc__))

    @classmethod
    def _of(cls, id: int, **slots: Any) -> Self:
        self = object.__new__(cls)
        for name, value in {"_handle": Handle(id), "_origin": None, **slots}.items():
            object.__setattr__(self, name, value)
        return self

    def _field(self, name: str) -> Any:
        value, is_method = request("field", self, name)
        if isinstance(value, Record):
            value = _FieldTable(value)
        if is_method and isinstance(value, Function):
            value._owner = self
        if isinstance(value, Function):
            value._name = name
        _pickling.note_origin(value, _pickling.Origin(getattr, (self, name)))
        return value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._field(_lua_name(name))

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            object.__setattr__(self, name, value)
        else:
            request("set_field", self, _lua_name(name), value)

    def __dir__(self) -> list[str]:
        names = [name + "_" * keyword.iskeyword(name) for name in ask("names", self)]
        return names + [name for name in dir(type(self)) if not name.startswith("_")]

    def __repr__(self) -> str:
        return str(ask("text", self))

    def __reduce__(self) -> tuple[Any, ...]:
        if self._origin is None:
            raise pickle.PicklingError(f"cannot pickle {self!r}")
        return self._origin.function, self._origin.arguments


def _lua_name(name: str) -> str:
    """Python's own words are written with an underscore, as `lambda_`."""
    return name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name


def call(callee: Value, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    options = {_lua_name(name): value for name, value in keywords.items() if value is not None}
    owner = [callee._owner] if hasattr(callee, "_owner") else []
    results = request("call", Unbound(callee), options or None, *owner, *arguments)
    for position, result in enumerate(results):
        if owner and isinstance(result, Object) and result == owner[0]:
            results[position] = owner[0]
        elif isinstance(result, Object) and result._pickled_as == "call":
            result._origin = _pickling.Call(callee, arguments, keywords, position)
    if owner and (getattr(owner[0], "_class", None), callee._name) in _GIVES_INTEGER_POSITIONS:
        results[0] = _as_floats(results[0])
    return tuple(results) if len(results) > 1 else results[0] if results else None


def _as_floats(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_as_floats, value)]
    return float(value) if isinstance(value, int) else value


def _until_none(step: Value) -> Iterator[Any]:
    # Lua's `for` passes two values.
    while (results := request("call", step, None, None, None)) and results[0] is not None:
        yield tuple(results) if len(results) > 1 else results[0]


class Function(Value):
    """A function of sgbl. Keyword arguments are its options, and several results are a tuple."""

    __slots__ = ("_name", "_owner")
    _name: str
    _owner: Value  # only a method has one

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return call(self, arguments, keywords)

    def __iter__(self) -> Iterator[Any]:
        return _until_none(self)

    def __getattr__(self, name: str) -> Any:
        if name in ("__name__", "__qualname__"):
            return self._name
        raise AttributeError(f"a function has no attribute {name!r}")

    # With this, `help` and `inspect` take it for a routine.
    def __get__(self, instance: Any, owner: type | None = None) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<sgbl {'method' if hasattr(self, '_owner') else 'function'} {self._name}>"


class Object(Value):
    """An object or a module of sgbl. Its methods are called with a dot."""

    __slots__ = ("_address", "_class", "_pickled_as")
    _address: str
    _class: str | None
    _pickled_as: Literal["file", "call"] | None

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return call(self, arguments, keywords)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Object) and self._address == other._address

    def __hash__(self) -> int:
        return hash(self._address)

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return int(ask("length", self))

    def __getitem__(self, key: Any) -> Any:
        return ask("item", self, key)

    def __iter__(self) -> Iterator[Any]:
        if ask("has_metafield", self, "__call"):
            return _until_none(self)
        keys = ask("keys", self)
        return map(self.__getitem__, range(len(self))) if keys is None else iter(keys)

    def __enter__(self) -> Self:
        if not ask("has_metafield", self, "__close"):
            raise TypeError(f"{self._class or 'a table'} has nothing to close")
        return self

    def __exit__(self, *_: object) -> None:
        request("close", self)

    def _repr_html_(self) -> Any:
        return ask("html", self)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._pickled_as == "file":
            return _pickling.as_file(self).__reduce__()
        if isinstance(self._origin, _pickling.Call):
            return self._origin.reduce(ask("state", self))
        return super().__reduce__()

    __mul__, __rmul__ = operator("mul"), operator("mul", is_reflected=True)
    __truediv__, __pow__ = operator("div"), operator("pow")

    def __getattr__(self, name: str) -> Any:
        if name in ("to_pandas", "to_polars"):
            if (table := ask("as_table", self)) is not None:
                return getattr(table, name)
        elif name == "to_arviz" and self._class == "sgbl.Draws":
            return _arviz.converter(self)
        return super().__getattr__(name)

    def __dir__(self) -> list[str]:
        names: list[str] = super().__dir__()
        if ask("has_metafield", self, "__as_table"):
            names += "to_pandas", "to_polars"
        return names + ["to_arviz"] * (self._class == "sgbl.Draws")


def _build_object(id: int, address: str, class_name: str | None, pickled_as: str | None) -> Object:
    return Object._of(id, _address=address, _class=class_name, _pickled_as=pickled_as)


def _build_record(fields: Record, optional: list[str]) -> Record:
    return Record({**dict.fromkeys(optional), **dict(fields)})


builders["object"] = _build_object
builders["record"] = _build_record
builders["function"] = lambda id: Function._of(id, _name="(anonymous)")
