"""Estimators for scikit-learn."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

import sgbl

_AUTO = StrOptions({"auto"})
_COUNT = Interval(Integral, 1, None, closed="left")
_FLOATS = np.float64, np.float32


def _seed_from(random_state: Any) -> int:
    return int(random_state.randint(2**31))


class RBM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A binary restricted Boltzmann machine, which stands in for `BernoulliRBM`.

    A column that leaves the range 0 to 1 is scaled into it for training. The attributes are in the
    column's own units, so `transform(X)` is always `expit(X @ components_.T + intercept_hidden_)`.

    Parameters
    ----------
    n_components : int, default=256
        Hidden units.
    learning_rate : float or "auto", default=0.1
        The mean step of centered SGD on persistent chains: in `fit` it falls from twice this to 0.
        "auto" leaves the rule, the chains and the penalty to `Rbm:fit`.
    batch_size : int or "auto", default=10
        Rows in an update, and chains. "auto" is the default of `Rbm:fit`.
    n_iter : int or "auto", default=10
        Passes over the rows. "auto" is the default of `Rbm:fit`, a fixed number of updates.
    verbose : int, default=0
        Above 0, `fit` prints its report.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    intercept_hidden_ : ndarray of shape (n_components,)
    intercept_visible_ : ndarray of shape (n_features,)
    h_samples_ : ndarray of shape (batch_size, n_components)
        The hidden states from which the chains of `partial_fit` go on.
    data_min_, data_max_ : ndarray of shape (n_features,)
        The values that stand for 0 and for 1.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_components": [_COUNT],
        "learning_rate": [Interval(Real, 0, None, closed="neither"), _AUTO],
        "batch_size": [_COUNT, _AUTO],
        "n_iter": [Interval(Integral, 0, None, closed="left"), _AUTO],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_components: int = 256,
        *,
        learning_rate: float | str = 0.1,
        batch_size: int | str = 10,
        n_iter: int | str = 10,
        verbose: int = 0,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.n_iter = n_iter
        self.verbose = verbose
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _checked(self, X: Any, reset: bool = False) -> Any:
        if not reset:
            check_is_fitted(self, "components_")
        return validate_data(self, X, accept_sparse="csr", dtype=_FLOATS, reset=reset)

    def _range(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The low end and the width. A user may have set the other attributes without a fit."""
        columns = self.components_.shape[1]
        low = getattr(self, "data_min_", np.zeros(columns))
        return low, getattr(self, "data_max_", np.ones(columns)) - low

    def _widen_range(self, X: Any, low: Any, high: Any) -> None:
        least, most = X.min(axis=0), X.max(axis=0)
        if sparse.issparse(X):
            least, most = least.toarray().ravel(), most.toarray().ravel()
        self.data_min_ = np.minimum(least, low, dtype=float)
        self.data_max_ = np.maximum(most, high, dtype=float)

    def _in_unit_range(self, X: Any) -> Any:
        low, width = self._range()
        if low.any() or (width != 1).any():
            X = ((X.toarray() if sparse.issparse(X) else X) - low) / width
        return X

    def _keep(self, machine: Any, dtype: Any) -> None:
        low, width = self._range()
        weights = np.asarray(machine.weights).T / width
        self.components_: NDArray[Any] = weights.astype(dtype)
        self.intercept_hidden_ = (machine.hidden_bias - weights @ low).astype(dtype)
        self.intercept_visible_ = (np.asarray(machine.visible_bias) / width).astype(dtype)

    def to_sgbl(self) -> Any:
        """A copy as an `sgbl.Rbm`, for likelihoods and true samples. Its data is from 0 to 1."""
        check_is_fitted(self, "components_")
        low, width = self._range()
        return sgbl.rbm.new(
            weights=(self.components_ * width).T,
            hidden_bias=self.intercept_hidden_ + self.components_ @ low,
            visible_bias=self.intercept_visible_ * width,
        )

    def _start(self, X: Any) -> Any:
        self.random_state_ = check_random_state(self.random_state)
        self._widen_range(X, 0, 1)
        seed = _seed_from(self.random_state_)
        machine = sgbl.rbm.new(visible=X.shape[1], hidden=self.n_components, seed=seed)
        self.components_ = np.asarray(machine.weights).T
        self._keep(machine, X.dtype)
        return machine

    def _draw_hidden(self, machine: Any, visible: Any) -> None:
        chances = np.asarray(machine.transform(visible))
        is_on = self.random_state_.uniform(size=chances.shape) < chances
        self.h_samples_ = is_on.astype(self.components_.dtype)

    def _start_chains(self, machine: Any, rows: Any) -> None:
        count = 100 if self.batch_size == "auto" else self.batch_size
        self._draw_hidden(machine, rows[self.random_state_.randint(rows.shape[0], size=count)])

    def _fit_options(self, rows: int) -> dict[str, Any]:
        options: dict[str, Any] = {"seed": _seed_from(self.random_state_)}
        if self.batch_size != "auto":
            options |= {"batch_size": min(int(self.batch_size), rows), "chains": self.batch_size}
        if self.n_iter != "auto":
            options["epochs"] = self.n_iter
        if self.learning_rate != "auto":
            options |= {"optimizer": "sgd", "learning_rate": 2 * float(self.learning_rate)}
            options |= {"method": "pcd", "gibbs_steps": 1, "weight_decay": 0}
        return options if self.verbose else options | {"evaluate_every": False}

    def fit(self, X: Any, y: Any = None) -> Self:
        """Trains a new model on the rows of X, which may be sparse."""
        self._validate_params()
        X = self._checked(X, reset=True)
        machine = self._start(X)
        rows = self._in_unit_range(X)
        if self.n_iter != 0:
            report = machine.fit(rows, self._fit_options(X.shape[0]))
            if self.verbose:
                print(report)
        self._keep(machine, X.dtype)
        self._start_chains(machine, rows)
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Takes one step of SGD, at `learning_rate` or else 0.1, on all the rows of X."""
        self._validate_params()
        is_first = not hasattr(self, "components_")
        X = self._checked(X, reset=is_first)
        if is_first:
            self._start(X)
        low, width = self._range()
        self._widen_range(X, low, low + width)
        machine, rows = self.to_sgbl(), self._in_unit_range(X)
        if is_first:
            self._start_chains(machine, rows)
        starts = machine.inverse_transform(self.h_samples_)
        seed = _seed_from(self.random_state_)
        chains = sgbl.rbm.pcd(machine, init=starts, gibbs_steps=1, seed=seed)
        rate = 0.1 if self.learning_rate == "auto" else self.learning_rate
        sgbl.optim.sgd(machine.parameters, learning_rate=rate).step(chains.gradient(rows))
        self._keep(machine, self.components_.dtype)
        self._draw_hidden(machine, chains.visible)
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """The chance that each hidden unit is on, given each row."""
        X = self._checked(X)
        fields = sgbl.product(X, self.components_, transpose_b=True) + self.intercept_hidden_
        return np.asarray(sgbl.sigmoid(fields), X.dtype)

    def _states(self, X: Any) -> Any:
        return self._in_unit_range(X) > 0.5

    def score_samples(self, X: Any) -> NDArray[Any]:
        """The log pseudo-likelihood of each row, rounded to 0 and 1.

        It is the exact sum over the columns, of which `BernoulliRBM` draws an estimate.
        """
        states = self._states(self._checked(X))
        return np.asarray(self.to_sgbl().log_pseudo_likelihood(states))

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def gibbs(self, v: Any) -> NDArray[np.bool_]:
        """The visible states after one Gibbs sweep from a row, or from each of several."""
        machine = self.to_sgbl()
        rows = v if sparse.issparse(v) else np.atleast_2d(v)
        starts = self._in_unit_range(rows.toarray() if sparse.issparse(rows) else rows)
        if not hasattr(self, "random_state_"):
            self.random_state_ = check_random_state(self.random_state)
        seed = _seed_from(self.random_state_)
        ends = machine.sample(init=np.clip(starts, 0, 1), gibbs_steps=1, seed=seed)
        return np.asarray(ends, bool).reshape(np.shape(v))
