import operator
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import sgbl

echo = sgbl.lua("function(...) return ... end")
fill = sgbl.lua("function(x) x:fill(7) end")


@pytest.mark.parametrize("shape", [(3,), (2, 3), (2, 3, 4)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_memory_is_shared_both_ways(shape, dtype):
    given = np.zeros(shape, dtype)
    back = echo(given)
    assert (back.shape, back.dtype, back.ctypes.data) == (shape, dtype, given.ctypes.data)
    fill(given)
    assert (given == 7).all()


def test_a_write_from_numpy_reaches_the_object():
    rbm = sgbl.rbm.new(visible=2, hidden=1, seed=1)
    rbm.weights[:] = [[1], [2]]
    assert_allclose(rbm.transform([[1, 1]]), [[1 / (1 + np.exp(-3))]], rtol=1e-6)


def test_each_side_keeps_what_the_other_still_uses():
    given = np.arange(1000.0)
    watch = weakref.ref(given)
    keeper = sgbl.lua("local x = ...; return function() return x:sum() end", given)
    part = sgbl.rbm.new(weights=np.ones((100, 10))).weights[5:]
    del given
    sgbl.lua("collectgarbage() for _ = 1, 50 do sgbl.zeros(100, 10) end")
    assert (keeper(), part.sum()) == (499500, 950)
    del keeper
    sgbl.lua("collectgarbage()")
    assert watch() is None


def test_a_large_argument_is_let_go_at_once():
    given = np.empty(5_000_000)
    watch = weakref.ref(given)
    sgbl.is_array(given)
    del given
    assert watch() is None


def others():
    base = np.arange(12.0).reshape(3, 4)
    read_only = base.copy()
    read_only.flags.writeable = False
    unaligned = np.frombuffer(bytearray(b"\0" + base.tobytes()), offset=1)
    yield from (read_only, base.T, base[:, ::2], base[::-1], np.broadcast_to(base[0], (2, 4)))
    yield from (unaligned, base.astype(">f8"), base.astype(np.float16), base.astype(np.uint8))


@pytest.mark.parametrize("given", list(others()))
def test_other_layouts_are_read_and_never_written(given):
    before = given.copy()
    assert_array_equal(sgbl.Array(given).copy(), before)
    with pytest.raises(sgbl.InvalidError, match="in place"):
        fill(given)
    with pytest.raises(sgbl.InvalidError, match="in place"):
        sgbl.optim.sgd({"x": given}).step({"x": np.ones(given.shape)})
    assert_array_equal(given, before)


def test_masks_missing_values_and_empty_arrays():
    assert echo(np.array([True, False])).dtype == bool
    assert_array_equal(echo(np.ma.array([1, 2], mask=[False, True])), [1, np.nan])
    assert echo(np.zeros((0, 3))).shape == (0, 3)
    assert echo(np.array(2.5), np.int8(3), np.bool_(True)) == (2.5, 3, True)


def test_values_that_would_change_are_refused():
    with pytest.raises(OverflowError):
        echo(np.array([2**53 + 1]))
    with pytest.raises(TypeError):
        echo(np.array([1j]))
    assert list(echo(np.array(["2020"], "datetime64[D]"))) == ["2020-01-01"]


def test_sparse_matrices_stay_sparse():
    given = sparse.coo_array(([1, 2, 3], ([1, 0, 1], [2, 0, 2])), (2, 3))
    matrix = echo(given)
    assert matrix.storage == "sparse"
    assert_array_equal(matrix.to_scipy().toarray(), [[2, 0, 0], [0, 0, 4]])


KEYS = [0, -1, 2, slice(None), slice(1, 3), slice(None, None, -2), slice(2, 2), [2, 0], [-1]]
KEYS += [np.array([True, False, True])]


def test_brackets_mean_what_they_do_in_numpy():
    values = np.arange(27.0).reshape(3, 3, 3)
    for given in values[0, 0], values[0], values:
        for first in KEYS:
            assert_array_equal(sgbl.Array(given)[first], given[first], strict=True)
            for second in KEYS[:6] if given.ndim > 1 else []:
                assert_array_equal(sgbl.Array(given)[first, second], given[first, second])
    assert_array_equal(sgbl.Array(values)[..., 1], values[..., 1])
    assert_array_equal(sgbl.Array(values[0, 0])[:, None], values[0, 0][:, None])
    for key in 3, -4, [3], [-4], 1.0, np.array([1.0]), (0, 0):
        with pytest.raises(IndexError):
            sgbl.Array(values[0, 0])[key]


def test_writes_through_brackets():
    for key in 0, (1, 2), (slice(None), 1), slice(1, 3), [0, 2], KEYS[-1], (-1, [0, 1]):
        ours, theirs = np.zeros((3, 3)), np.zeros((3, 3))
        sgbl.Array(ours)[key] = theirs[key] = 5
        assert_array_equal(ours, theirs)


def test_operators_and_positions_mean_what_they_do_in_numpy():
    rng = np.random.default_rng(1)
    A, B, x = rng.uniform(1, 2, (3, 3)), rng.uniform(1, 2, (3, 3)), rng.uniform(1, 2, 3)
    for name in "add sub mul truediv floordiv mod pow matmul lt le gt ge eq ne".split():
        f = getattr(operator, name)
        for a, b in [(A, B), (A, x), (x, A), (x, x)] + [(A, 1.5), (1.5, x)] * (name != "matmul"):
            left = a if np.isscalar(a) else sgbl.Array(a)
            right = b if np.isscalar(b) else sgbl.Array(b)
            for pair in [(left, b), (a, right), (left, right)]:
                assert_allclose(np.asarray(f(*pair), float), f(a, b), err_msg=name)
    for name in "sum mean max argmax argmin std cumsum".split():
        for axis in None, 0, 1:
            f = getattr(np, name)
            assert_allclose(f(sgbl.Array(A), axis=axis), f(A, axis=axis), err_msg=name)
            assert_allclose(getattr(sgbl.Array(A), name)(axis), f(A, axis=axis), err_msg=name)
    assert_array_equal(sgbl.Array(A).round(1), A.round(1))
    assert sgbl.Array(A).sum(axis=1, keepdims=True).shape == (3, 1)
    assert_array_equal(sgbl.Array(x).argsort(), x.argsort(), strict=True)
    assert_allclose(np.arctan(np.exp(sgbl.Array(x))), np.arctan(np.exp(x)))


def test_positions_from_functions_cannot_index_by_mistake():
    rows, _ = next(iter(sgbl.batches(4, batch_size=2, seed=1)))
    for table in np.zeros(5), sgbl.Array(np.zeros(5)):
        with pytest.raises(IndexError):
            table[rows]
