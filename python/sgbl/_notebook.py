"""Plots and progress in a notebook, whether its language is Python or Lua."""

import base64
import sys
import uuid
from collections.abc import Callable
from typing import Any

from ._runtime import request


def attach(send: Callable[[str, dict[str, Any]], None]) -> None:
    """`send` publishes a message of Jupyter's, given its type and content."""
    display_ids: dict[int, str] = {}

    def show(item: Any, place: int | None = None) -> None:
        item = item or {}
        content: dict[str, Any] = {"data": {"text/plain": item.get("text", "")}, "metadata": {}}
        if "png" in item:
            picture = base64.b64encode(item["png"].encode("utf-8", "surrogateescape")).decode()
            content["data"] = {"image/png": picture, "text/plain": "<plot>"}
            content["metadata"] = {"image/png": {"width": item["width"]}}
        kind = "update_display_data" if place in display_ids else "display_data"
        if place is not None:
            content["transient"] = {"display_id": display_ids.setdefault(place, uuid.uuid4().hex)}
        send(kind, content)

    request("attach_notebook", show)


def _send_by_ipython(kind: str, content: dict[str, Any]) -> None:
    display = sys.modules["IPython"].get_ipython().display_pub
    display.publish(**content, update=kind == "update_display_data")


# IPython on a terminal has no kernel, and shows no pictures.
if "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel"):
    attach(_send_by_ipython)
