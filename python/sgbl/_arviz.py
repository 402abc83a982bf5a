"""Draws as ArviZ's tree of groups."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._runtime import ask

_DTYPES = {"double": np.float64, "int": np.int64, "bool": np.bool_}


def _coordinate(values: Any) -> Any:
    array = np.array(values)
    is_whole = array.dtype.kind == "f" and bool(np.all(array == np.round(array)))
    return array.astype(np.int64) if is_whole else array


def converter(draws: Any) -> Callable[[], Any]:
    def to_arviz() -> Any:
        """The groups of a `.nc` file, as the xarray.DataTree that ArviZ 1.x takes."""
        import xarray

        datasets = {}
        for group in ask("arviz_groups", draws):
            variables = {}
            for variable in group["variables"]:
                values = np.array(variable["values"], _DTYPES[variable["type"]])
                variables[variable["name"]] = variable["dimensions"], values.reshape(variable["shape"])
            coordinates = {c["name"]: _coordinate(c["values"]) for c in group["coordinates"]}
            attributes = dict(group.get("attributes", ()))
            datasets[group["name"]] = xarray.Dataset(variables, coordinates, attributes)
        return xarray.DataTree.from_dict(datasets)

    return to_arviz
