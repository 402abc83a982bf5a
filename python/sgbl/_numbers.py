"""The numbers that a model's function gets while it runs on plain values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._runtime import ask
from ._values import Proxy, builders


class Number(np.float64):
    """A plain number inside a model's function, which has the methods of a symbolic one."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        method = getattr(ask("proxy", [self]), name)

        def on_number(*arguments: Any, **keywords: Any) -> Any:
            result = method(*arguments, **keywords)
            is_one = isinstance(result, Proxy) and getattr(result, "shape", None) == (1,)
            return result[0] if is_one else result

        return on_number


def _keeping_number(name: str) -> Callable[..., Any]:
    def operate(*operands: Any) -> Any:
        with np.errstate(all="ignore"):
            result = getattr(np.float64, name)(*operands)
        return Number(result) if isinstance(result, np.float64) else result

    return operate


for _name in "add radd sub rsub mul rmul truediv rtruediv pow rpow neg abs".split():
    setattr(Number, f"__{_name}__", _keeping_number(f"__{_name}__"))

builders["number"] = Number
