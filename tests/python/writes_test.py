"""A write takes effect, or is an error."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import sgbl


@pytest.fixture
def table():
    return sgbl.Array(pd.DataFrame({"x": [1.0, 2, 3], "y": [4.0, 5, 6]}))


@pytest.mark.parametrize(
    "part",
    [
        lambda A: A["x"],
        lambda A: A[:, 1],
        lambda A: A[:2, 1],
        lambda A: A[::2],
        lambda A: A.T,
        lambda A: A.T[:1],
        lambda A: A["x"][:2],
        lambda A: np.asarray(A["x"]),
    ],
)
def test_a_part_that_numpy_would_share_refuses_writes(table, part):
    with pytest.raises(ValueError, match=r"lost|read-only"):
        part(table)[0] = 9
    own = part(table).copy()
    own[0] = 9
    assert np.all(np.asarray(own)[0] == 9)
    assert 9 not in np.asarray(table)


def test_rows_are_written_through(table):
    table[0][1] = 7
    table[1:][1, 0] = 8
    table["y"] += 1
    assert_array_equal(table, [[1, 8], [2, 6], [8, 7]])


def test_an_operator_with_assignment_writes_in_place(table):
    numbers = np.ones(2)
    shared, same = sgbl.Array(numbers), table
    shared *= 3
    same -= 1
    assert_array_equal(numbers, [3, 3])
    assert table.to_pandas().to_dict("list") == {"x": [0, 1, 2], "y": [3, 4, 5]}


def test_in_a_model_it_leaves_the_data_alone():
    def likelihood(p, d):
        mean = d.x
        mean += 1
        mean += p.a
        return -((mean - d.x) ** 2)

    model = sgbl.model(
        parameters={"a": sgbl.real()}, data={"x": np.ones(3)}, log_likelihood=likelihood
    )
    assert model.log_density(np.array([1.0]))[0] == pytest.approx(-12)


@pytest.mark.parametrize("copied", [pd.Series([1, 2]), pd.DataFrame({"x": [1.0, 2]})])
def test_an_optimizer_refuses_a_table(copied):
    with pytest.raises(sgbl.InvalidError, match="in place"):
        sgbl.optim.sgd({"a": copied}).step({"a": np.ones(copied.shape)})


def test_fields_that_would_not_be_read_are_refused():
    rbm = sgbl.rbm.new(visible=2, hidden=2, weight_sd=0, seed=1)
    with pytest.raises(AttributeError, match="learning_rate"):
        sgbl.optim.sgd(rbm.parameters).learning_rate = 0.5
    with pytest.raises(TypeError, match="lost"):
        rbm.parameters["weights"] = np.ones((2, 2))
    rbm.parameters["weights"] += 2
    assert_array_equal(pickle.loads(pickle.dumps(rbm.parameters)).weights, np.full((2, 2), 2))
