import re
from pathlib import Path

import numpy as np
import pandas as pd

PAGE = (Path(__file__).parents[2] / "docs/python.md").read_text()


def write_radon():
    rng = np.random.default_rng(1)
    county, floor = rng.integers(8, size=80), rng.integers(2, size=80)
    radon = np.exp(np.linspace(0, 2, 8)[county] - 0.6 * floor + 0.4 * rng.normal(size=80))
    radon[5] = np.nan
    names = [f"county {number}" for number in county]
    pd.DataFrame({"county": names, "floor": floor, "radon": radon}).to_csv("radon.csv", index=False)


def test_the_examples_run():
    write_radon()
    variables = {}
    for code in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
        exec(code, variables)
    assert abs(variables["draws"].mean("slope") + 2) < 4 * variables["draws"].sd("slope")
    assert abs(variables["mean"][0] - 1) < 0.5 * variables["sd"][0]
    assert Path("check.svg").exists()
