import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from sgbl.sklearn import RBM

rng = np.random.default_rng(1)
kind = rng.integers(2, size=120)
X = np.abs((np.arange(8) % 2 == kind[:, None]) - 1.0 * (rng.uniform(size=(120, 8)) < 0.05))
COIN_TOSSES = -8 * np.log(2)


def test_the_estimator_checks_pass():
    check_estimator(RBM(), on_skip=None)


def test_it_has_the_parameters_and_attributes_of_bernoulli_rbm():
    assert RBM().get_params() == BernoulliRBM().get_params()
    ours, theirs = RBM(3, n_iter=1).fit(X), BernoulliRBM(3, n_iter=1).fit(X)
    for name in (name for name in vars(theirs) if name.endswith("_")):
        assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name))
        setattr(theirs, name, getattr(ours, name))
    assert_allclose(ours.transform(X), theirs.transform(X))
    assert ours.gibbs(X[0]).shape == theirs.gibbs(X[0]).shape


def test_scores_are_the_exact_pseudo_likelihood():
    rbm = RBM(3, random_state=1).fit(X)

    def log_weight(v):
        fields = v @ rbm.components_.T + rbm.intercept_hidden_
        return v @ rbm.intercept_visible_ + np.logaddexp(0, fields).sum(axis=1)

    flips = [np.log(expit(log_weight(X) - log_weight(np.abs(X - one)))) for one in np.eye(8)]
    assert_allclose(rbm.score_samples(sparse.csr_array(X)), np.sum(flips, axis=0), rtol=1e-5)


def test_every_way_to_fit_learns_the_two_patterns():
    stepped = RBM(4, learning_rate=0.5, random_state=1)
    for batch in np.split(np.tile(X, (10, 1)), 120):
        stepped.partial_fit(batch)
    chosen = RBM(4, learning_rate="auto", batch_size="auto", n_iter=80, random_state=1)
    for rbm in stepped, chosen.fit(X), RBM(4, n_iter=20, random_state=1).fit(X):
        assert rbm.score(X) > COIN_TOSSES / 2
        assert np.mean(rbm.gibbs(X) == X) > 0.75


@pytest.mark.parametrize(("low", "high"), [(0, 255), (-1, 1)])
def test_other_ranges_give_the_same_features(low, high):
    wide = low + (high - low) * X
    expected = RBM(3, random_state=1).fit(X)
    rbm = RBM(3, random_state=1).fit(wide)
    assert_allclose(rbm.transform(wide), expected.transform(X))
    assert_allclose(rbm.score_samples(wide), expected.score_samples(X), rtol=1e-6)


def test_a_grid_search_over_a_pipeline():
    pipeline = make_pipeline(RBM(4, random_state=1), LogisticRegression())
    search = GridSearchCV(pipeline, {"rbm__n_iter": [0, 20]}, cv=2).fit(X, kind)
    assert search.best_params_ == {"rbm__n_iter": 20}
    assert search.best_score_ > 0.95
