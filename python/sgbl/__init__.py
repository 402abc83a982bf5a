"""Stochastic-gradient and Bayesian learning on a CPU.

Every name of the Lua table `sgbl` is here: `sgbl.help()` gives an overview, `sgbl.apropos("word")`
searches, and `help(sgbl.sample)` describes one. The help's examples are in Lua, from which:

    sgbl.sample(model, { seed = 1 })   is   sgbl.sample(model, seed=1)
    draws:summary()                    is   draws.summary()
    A * x,  x:emul(y),  x[1]           are  A @ x,  x * y,  x[0]

Brackets count from 0. Codes and positions that functions take or give count from 1.
"""

import importlib as _importlib
import sys as _sys
import typing as _typing

from . import _importing, _pickling, _runtime
from . import _notebook as _notebook
from ._arrays import Array as Array
from ._errors import Error as Error
from ._errors import FileError as FileError
from ._errors import FormatError as FormatError
from ._errors import InvalidError as InvalidError
from ._errors import LimitError as LimitError
from ._errors import NumericError as NumericError
from ._errors import OutOfMemoryError as OutOfMemoryError
from ._errors import SgblWarning as SgblWarning
from ._objects import Function as Function
from ._objects import Object as Object
from ._wire import Record as Record

_root = _pickling.root()
__version__: str = _root.version
_sys.meta_path.append(_importing.Importer())


def lua(code: str, *arguments: _typing.Any) -> _typing.Any:
    """Runs a Lua expression or block, in which `...` are the arguments, and gives its results."""
    return _runtime.ask("run", code, *arguments)


def __getattr__(name: str) -> _typing.Any:
    if name == "sklearn":
        return _importlib.import_module(".sklearn", __name__)
    value = globals()[name] = getattr(_root, name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *dir(_root)})
