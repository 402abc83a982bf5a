import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import sgbl

BITS = np.random.default_rng(1).uniform(size=(20, 4)) < 0.3
PROGRAM = "data { real y; } parameters { real mu; } model { y ~ normal(mu, 1); }"


def again(value):
    return pickle.loads(pickle.dumps(value))


def likelihood(p, d):
    return sgbl.dist.normal(p.a[d.g], 1).log_pdf(d.y)


def model_of(data):
    return sgbl.model(parameters={"a": sgbl.real(2)}, data=data, log_likelihood=likelihood)


@pytest.mark.parametrize("duplicate", [again, copy.deepcopy])
def test_a_copy_is_equal_and_separate(duplicate):
    rbm = sgbl.rbm.new(visible=4, hidden=2, seed=1)
    report = rbm.fit(BITS, iterations=3, seed=1)
    other, other_report, transform = duplicate((rbm, report, rbm.transform))
    assert_array_equal(other.weights, rbm.weights)
    assert repr(other_report) == repr(report)
    other.weights[:] = 0
    assert rbm.weights.any()
    assert_array_equal(transform(BITS), other.transform(BITS))


def test_tables_draws_functions_and_errors():
    table = sgbl.Array(pd.DataFrame({"g": ["b", None], "x": [1, 2]}))
    assert repr(again(table)) == repr(table)
    draws = sgbl.draws([np.random.default_rng(1).normal(size=(500, 1))], names=["a"])
    assert repr(again(draws).summary()) == repr(again(draws.summary())) == repr(draws.summary())
    assert again(sgbl.dist.normal)(1, 2).cdf(1) == again(sgbl.dist.normal(1, 2)).cdf(1) == 0.5
    with pytest.raises(sgbl.FileError) as caught:
        sgbl.load("missing.csv")
    assert again(caught.value).caller == "sgbl.load"


def test_a_model_is_made_again_from_the_data_that_it_had():
    frame = pd.DataFrame({"g": ["u", "v"], "y": [1.0, 2.0]})
    model = model_of(frame)
    frame.loc[0, "y"] = 9
    assert again(model).log_density([0, 1])[0] == model.log_density([0, 1])[0]

    y = np.array([1.0, 2.0])
    model = model_of({"g": [0, 1], "y": y})
    assert copy.deepcopy(model).log_density([0, 1])[0] == model.log_density([0, 1])[0]
    y[0] = 9
    with pytest.raises(pickle.PicklingError, match="changed"):
        pickle.dumps(model)


def test_a_stan_model_needs_its_file_unchanged():
    Path("mean.stan").write_text(PROGRAM)
    stored = pickle.dumps(sgbl.stan("mean.stan", data={"y": 2}))
    assert pickle.loads(stored).log_density([0])[1][0] == 2
    Path("mean.stan").write_text(PROGRAM.replace("1", "3"))
    with pytest.raises(pickle.UnpicklingError, match=r"mean\.stan"):
        pickle.loads(stored)


def test_a_run_goes_on_from_its_pickle():
    def train(rbm, chains, adam):
        adam.step(chains.gradient(BITS))
        return rbm.weights

    rbm = sgbl.rbm.new(visible=4, hidden=2, seed=1)
    parts = rbm, sgbl.rbm.pcd(rbm, seed=2), sgbl.optim.adam(rbm.parameters)
    train(*parts)
    assert_array_equal(train(*again(parts)), train(*parts))

    sampler = sgbl.mcmc.nuts(model_of({"g": [0, 1], "y": [1, 2]}), seed=1).run(5)
    assert_array_equal(again(sampler).run(5).position, sampler.run(5).position)


def test_what_holds_a_resource_is_refused():
    with sgbl.progress(3) as bar, pytest.raises(pickle.PicklingError):
        pickle.dumps(bar)
