import inspect
import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import sgbl
from sgbl import dist

rng = np.random.default_rng(1)
X, y, group = rng.normal(size=(12, 2)), rng.normal(size=12), np.arange(12) % 3
unit = dist.normal(0, 1)


def log_normal(x):
    return np.sum(-0.5 * x**2 - 0.5 * math.log(2 * math.pi))


def over_vector(function):
    return sgbl.model(parameters={"v": sgbl.real(3)}, log_prior=lambda p: function(p.v))


FUNCTIONS = [
    lambda v: v[0] - 2 * v[-1] ** 2 + v[1:].sum() / v[1],
    lambda v: np.sum(v * v / (1 + np.exp(v))) + v @ v,
    lambda v: np.square(X[:3].T @ v - X[0]).mean() + (v @ X[:3])[1],
    lambda v: (v[:, None] * np.arange(3)[None, :] - v[None, :]).sum(axis=0)[2],
    lambda v: sum(item * k for k, item in enumerate(v)) + v[[2, 0]][0] + len(v),
    lambda v: v[v.argmax()] + v[v.argsort()][1] + v[np.array([True, False, True])].sum(),
    lambda v: ((v > 0) * v).sum() + (~(v[0] > 0) & (v[1] > 0)) * abs(v[2]),
    lambda v: np.maximum(v, 0.1).sum() + np.logaddexp(v[0], 1) + np.sqrt(np.abs(v[1])),
    lambda v: np.where(v > 0, v, 2 * v)[0] + np.dot(X[:3].T, v)[1] + np.concatenate([v, v])[4],
    lambda v: np.cumsum(np.outer(v, v))[4] + np.stack([v, 2 * v], axis=1)[2, 1] + np.sort(v)[0],
    lambda v: np.clip(v, -0.3, 0.3).sum(0) + np.diag(v).T[1, 1] + (pd.Series(y) * v[0]).sum(),
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_traced_function_gives_what_numpy_does(function):
    model = over_vector(function)
    for x in np.random.default_rng(2).normal(size=(3, 3)):
        value, gradient = model.log_density(x)
        slopes = [(function(x + h) - function(x - h)) / 2e-6 for h in np.eye(3) * 1e-6]
        assert_allclose(value, function(x))
        assert_allclose(gradient, slopes, rtol=1e-5, atol=1e-7)


def test_scalars_have_methods_and_arrays_take_symbols():
    def function(v):
        steps = sgbl.zeros(3)
        for t in range(1, 3):
            steps[t] = steps[t - 1] + (v[t] + 1).exp()
        return steps[2] + sgbl.where(v[0] > 0, v[0], 0)

    assert_allclose(over_vector(function).log_density([2, 0, 1])[0], np.e + np.e**2 + 2)


def test_an_array_that_changes_while_tracing_is_read_as_it_was():
    def function(v):
        weights = np.ones(3)
        first = v @ weights
        weights[0] = 5
        return first + v @ weights

    assert over_vector(function).log_density([1, 0, 0])[0] == 6


@pytest.mark.parametrize(
    "function",
    [lambda v: 1 if v[0] > 0 else 2, lambda v: max(v[0], 0), lambda v: math.exp(v[0])],
)
def test_python_cannot_ask_for_a_symbols_value(function):
    with pytest.raises(TypeError, match="symbolic"):
        over_vector(function)


def test_a_term_that_is_lost_is_an_error_at_its_line():
    def function(v):
        unit.log_pdf(v[1])
        return unit.log_pdf(v[0])

    with pytest.raises(sgbl.InvalidError, match=f"py:{inspect.getsourcelines(function)[1] + 1}:"):
        over_vector(function)


def test_a_list_of_terms_is_summed_and_a_tuple_refused():
    with pytest.raises(sgbl.InvalidError, match="several values"):
        over_vector(lambda v: (unit.log_pdf(v), v[0]))
    model = over_vector(lambda v: [unit.log_pdf(v), v[0]])
    assert_allclose(model.log_density([1, 2, 3])[0], log_normal(np.array([1, 2, 3])) + 1)


def grouped(data):
    return sgbl.model(
        parameters={"a": sgbl.real(3)},
        data=data,
        log_prior=lambda p: unit.log_pdf(p.a),
        log_likelihood=lambda p, d: dist.normal(p.a[d.g], 1).log_pdf(d.y),
    )


def test_groups_count_from_0_or_go_by_text():
    a, texts = np.array([0.5, -1, 2]), np.array(["x", "y", "z"])[group]
    for data in {"g": group, "y": y}, {"g": texts, "y": y}, pd.DataFrame({"g": texts, "y": y}):
        model = grouped(data)
        assert "3 groups of a" in repr(model)
        assert_allclose(model.log_density(a)[0], log_normal(a) + log_normal(y - a[group]))
    with pytest.raises(IndexError, match="count from 0"):
        grouped({"g": group + 1, "y": y})


def test_predictions_match_new_rows_by_text():
    model = grouped(pd.DataFrame({"g": np.array(["x", "y", "z"])[group], "y": y + 10 * group}))
    draws = sgbl.sample(model, chains=2, seed=1)
    new = pd.DataFrame({"g": ["z", "y"]})
    means = np.mean(draws.predict(lambda p: (2 * p.a)[new["g"]]), axis=0)
    assert_allclose(means / 2, np.asarray(draws.mean("a"))[[2, 1]])
    assert_allclose(draws.mean("a")["z"], (y[group == 2] + 20).sum() / 5, atol=0.1)
    assert np.shape(draws.log_likelihood(draws=5)) == (5, 12)


def test_control_flow_takes_python_functions():
    def function(v):
        last = sgbl.scan(lambda state, item: state / 2 + item, 0, v)
        return last + sgbl.branch(v[0] > 0, lambda: v[1], lambda: v[2])

    assert over_vector(function).log_density([4, 2, 1])[0] == 3 + 2


def test_a_model_keeps_its_own_data():
    mine = y.copy()
    model = grouped({"g": group, "y": mine})
    mine[:] = 0
    assert_allclose(model.log_likelihood(np.zeros(3))[0], log_normal(y))
