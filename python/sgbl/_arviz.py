"""Draws as ArviZ's tree of groups."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._runtime import ask

_DTYPES = {"double": np.float64, "int": np.int64, "bool": np.bool_, "text": np.str_}


def _attributes(owner: Any) -> dict[str, Any]:
    listed = owner.get("attributes", ())
    return {name: texts[0] if len(texts) == 1 else texts for name, *texts in listed}


def converter(draws: Any) -> Callable[..., Any]:
    def to_arviz(**options: Any) -> Any:
        """The groups of a `.nc` file, as the xarray.DataTree that ArviZ 1.x takes.

        The options are those of `sgbl.save`: `pointwise`, `model` and `seed`.
        """
        import xarray

        datasets = {}
        for group in ask("arviz_groups", draws, options):
            variables = {}
            for variable in group["variables"]:
                values: Any = np.asarray(variable["values"]).astype(
                    _DTYPES[variable["type"]], copy=False
                )
                shaped = values.reshape(variable["shape"])
                variables[variable["name"]] = variable["dimensions"], shaped, _attributes(variable)
            datasets[group["name"]] = xarray.Dataset(variables, attrs=_attributes(group))
        return xarray.DataTree.from_dict(datasets)

    return to_arviz
