"""Lets `import sgbl.rbm` and `from sgbl.dist import normal` find the modules of the Lua table."""

import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ._objects import Object


def _module_named(name: str) -> Any:
    package, _, last = name.rpartition(".")
    found = getattr(sys.modules[package], last, None) if package == "sgbl" else None
    return found if isinstance(found, Object) else None


class Importer(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self) if _module_named(name) else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = _module_named(module.__name__)
