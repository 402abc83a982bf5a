"""NumPy's functions, spelled in sgbl's. They let a model's function be written as if for NumPy."""

from collections.abc import Callable, Iterable
from typing import Any

from ._runtime import ask

_OPERATORS = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "div",
    "floor_divide": "idiv",
    "remainder": "mod",
    "power": "pow",
    "negative": "unm",
    "matmul": "matmul",
    "bitwise_and": "band",
    "logical_and": "band",
    "bitwise_or": "bor",
    "logical_or": "bor",
    "invert": "bnot",
    "logical_not": "bnot",
}

# Each with its mirror image, since the method wants our array first.
_COMPARISONS = {
    "equal": ("eq", "eq"),
    "not_equal": ("ne", "ne"),
    "less": ("lt", "gt"),
    "less_equal": ("le", "ge"),
    "greater": ("gt", "lt"),
    "greater_equal": ("ge", "le"),
}
_SPELLINGS = {"absolute": "abs", "expit": "sigmoid", "gammaln": "lgamma"}


def apply_ufunc(name: str, array: Any, inputs: tuple[Any, ...]) -> Any:
    """None if sgbl has no such function. `array` is the one of the inputs that is ours."""
    if name in _OPERATORS:
        return ask("operate", _OPERATORS[name], *inputs)
    if name in _COMPARISONS:
        side = int(inputs[0] is not array)
        return ask("operate", _COMPARISONS[name][side], array, inputs[1 - side])
    if name == "square":
        return array**2
    function = ask("elementwise", _SPELLINGS.get(name, name))
    return function(*inputs) if function else None


def _function(name: str) -> Any:
    return ask("root")._field(name)


def _joining(name: str) -> Callable[..., Any]:
    def join(arrays: Iterable[Any], axis: int = 0) -> Any:
        return _function(name)(list(arrays), over=axis + 1 if axis >= 0 else axis)

    return join


def _method(name: str) -> Callable[..., Any]:
    return lambda a, *arguments, **keywords: getattr(a, name)(*arguments, **keywords)


_METHODS = "all any argmax argmin argsort cumprod cumsum max mean min prod reshape sum take trace"

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _method(name) for name in _METHODS.split()},
    "amax": _method("max"),
    "amin": _method("min"),
    "ravel": _method("flatten"),
    "clip": _method("clamp"),
    "concatenate": _joining("concat"),
    "stack": _joining("stack"),
    "where": lambda test, a, b: _function("where")(test, a, b),
    "diag": lambda a: _function("diag")(a) if a.ndim == 1 else a.diag(),
    "dot": lambda a, b: ask("operate", "matmul", a, b),
    "outer": lambda a, b: ask("proxy", a).outer(b),
    "sort": lambda a, axis=-1: a.sort() if a.ndim == 1 else a.sort(axis=axis),
    "transpose": lambda a: a.T,
    "shape": lambda a: a.shape,
    "ndim": lambda a: a.ndim,
}
