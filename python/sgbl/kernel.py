"""A Jupyter kernel for sgbl's Lua. `python -m sgbl.kernel install` registers it."""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel
from jupyter_client.kernelspec import KernelSpecManager

import sgbl

from . import _notebook

_cells = sgbl.lua('(require("sgbl.prompt.cells"))')

Reply = dict[str, Any]


class LuaKernel(Kernel):  # type: ignore[misc]
    """Runs each cell as the prompt would."""

    implementation = "sgbl"
    implementation_version = sgbl.__version__
    banner = f"sgbl {sgbl.__version__}. help() lists what there is, and ?name explains it."

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.language_info = {
            "name": "lua",
            "version": "5.4",
            "mimetype": "text/x-lua",
            "file_extension": ".lua",
        }
        _notebook.attach(self._publish)
        _cells.prepare()

    def set_parent(self, ident: Any, parent: Any, channel: str = "shell") -> None:
        super().set_parent(ident, parent, channel)
        if channel == "shell":
            streams: list[Any] = [sys.stdout, sys.stderr]
            for stream in streams:
                stream.set_parent(parent)

    def _publish(self, kind: str, content: Reply) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        self.send_response(self.iopub_socket, kind, content)

    def _show_value(self, text: str, html: str | None = None) -> None:
        data = {"text/plain": text} | ({"text/html": html} if html else {})
        result = {"data": data, "metadata": {}, "execution_count": self.execution_count}
        self._publish("execute_result", result)

    async def do_execute(self, code: str, silent: bool, *_: Any, **__: Any) -> Reply:
        try:
            name, problem = "error", _cells.run(code, None if silent else self._show_value)
        except KeyboardInterrupt:
            name, problem = "KeyboardInterrupt", "interrupted"
        reply = {"execution_count": self.execution_count}
        if problem is None:
            return reply | {"status": "ok", "payload": [], "user_expressions": {}}
        failure = {"ename": name, "evalue": problem, "traceback": problem.splitlines()}
        self._publish("error", failure)
        return reply | failure | {"status": "error"}

    async def do_complete(self, code: str, cursor_pos: int) -> Reply:
        before = code[:cursor_pos]
        word = re.split(r"\W", before, flags=re.ASCII)[-1]
        return {
            "status": "ok",
            "matches": list(_cells.complete(before)),
            "cursor_start": cursor_pos - len(word),
            "cursor_end": cursor_pos,
            "metadata": {},
        }

    async def do_inspect(self, code: str, cursor_pos: int, *_: Any, **__: Any) -> Reply:
        page = _cells.help(code[:cursor_pos], code[cursor_pos:])
        data = {"text/plain": page} if page else {}
        return {"status": "ok", "found": bool(page), "data": data, "metadata": {}}

    async def do_is_complete(self, code: str) -> Reply:
        return {"status": _cells.status(code), "indent": ""}


def install(prefix: str | None, is_for_user: bool) -> str:
    """Registers the kernel with Jupyter, and gives the folder of its description."""
    description = {
        "argv": [sys.executable, "-m", "sgbl.kernel", "run", "-f", "{connection_file}"],
        "display_name": "sgbl (Lua)",
        "language": "lua",
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "sgbl")
        folder.mkdir()
        (folder / "kernel.json").write_text(json.dumps(description, indent=1))
        manager = KernelSpecManager()
        return str(manager.install_kernel_spec(str(folder), user=is_for_user, prefix=prefix))


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        IPKernelApp.launch_instance(sys.argv[2:], kernel_class=LuaKernel)
        return
    parser = argparse.ArgumentParser("python -m sgbl.kernel", description=__doc__)
    parser.add_argument("command", choices=["install"])
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--user", action="store_true", help="For every Jupyter of yours (default).")
    place.add_argument("--sys-prefix", action="store_true", help="For this environment only.")
    place.add_argument("--prefix", help="Under PREFIX/share/jupyter.")
    options = parser.parse_args()
    prefix = sys.prefix if options.sys_prefix else options.prefix
    print("Installed the kernel in", install(prefix, is_for_user=prefix is None))


if __name__ == "__main__":
    main()
