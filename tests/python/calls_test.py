import gc
import pydoc
import warnings
import weakref

import numpy as np
import pytest

import sgbl

echo = sgbl.lua("function(...) return ... end")


def random_value(rng, depth):
    kind = rng.integers(6 if depth else 4)
    if kind < 4:
        text = "".join(rng.choice(list("a é\0\n%中"), rng.integers(4)))
        return [int(rng.integers(-(2**63), 2**63 - 1)), rng.normal(), text, rng.normal() > 0][kind]
    items = [random_value(rng, depth - 1) for _ in range(rng.integers(1, 4))]
    return items if kind == 4 else {f"key{i}": item for i, item in enumerate(items)}


def test_plain_values_come_back_the_same():
    rng = np.random.default_rng(1)
    for _ in range(100):
        value = random_value(rng, 3)
        assert repr(echo(value)) == repr(value)


def test_results_are_none_a_value_or_a_tuple():
    assert echo() is None
    assert echo(1, None, "a") == (1, None, "a")


def test_none_in_a_list_is_missing_and_does_not_end_it():
    np.testing.assert_equal(sgbl.vector([1, None, 3, None]), [1, np.nan, 3, np.nan])


def test_what_cannot_cross_is_refused_and_nothing_is_left_over():
    endless = []
    endless.append(endless)
    for value, error in ({1}, TypeError), (2**64, OverflowError), (endless, RecursionError):
        with pytest.raises(error):
            echo(value)
    assert echo(1) == 1


def test_a_table_that_holds_itself_crosses():
    assert sgbl.lua("local t = { n = 1 }; t.again = t; return t").again.again.n == 1


def test_keywords_fill_parameters_and_options():
    f = sgbl.lua("function(a, b, options) return a, b, options end")
    assert f(1, rate=2, lambda_=3, absent=None) == (1, None, {"rate": 2, "lambda": 3})
    assert f(b=2, a=1, rate=3) == (1, 2, {"rate": 3})
    assert sgbl.zeros(2, storage="float").dtype == np.float32
    with pytest.raises(sgbl.InvalidError, match="not both"):
        f(1, 2, {"rate": 1}, seed=1)


def test_fields_methods_and_misspellings():
    rbm = sgbl.rbm.new(visible=3, hidden=2, seed=1)
    rbm.hidden_bias = [1, 2]
    assert (rbm.visible, rbm.names, list(rbm.hidden_bias)) == (3, None, [1, 2])
    assert rbm.restore(rbm.state()) is rbm
    with pytest.raises(AttributeError, match="weights"):
        _ = rbm.wieghts
    with pytest.raises(AttributeError, match="sample"):
        _ = sgbl.sampel


def test_iteration_length_and_closing():
    batches = [(len(rows), step) for rows, step in sgbl.batches(4, batch_size=2, epochs=1, seed=1)]
    assert batches == [(2, 1), (2, 2)]
    assert list(sgbl.lua('("a b"):gmatch("%a")')) == ["a", "b"]
    mixed = sgbl.lua('{ "a", "b", name = "x" }')
    assert (len(mixed), mixed[0], mixed[-1], list(mixed)) == (2, "a", "b", ["a", "b"])
    with sgbl.lua("setmetatable({}, { __close = function(t) t.closed = true end })") as resource:
        assert not hasattr(resource, "closed")
    assert resource.closed


def test_errors_are_exceptions_by_kind(tmp_path):
    (tmp_path / "bad.npy").write_text("not an array")
    for error, built_in, action in [
        (sgbl.InvalidError, ValueError, lambda: sgbl.rbm.new(hiden=2)),
        (sgbl.FileError, OSError, lambda: sgbl.load(tmp_path / "missing.csv")),
        (sgbl.FormatError, ValueError, lambda: sgbl.load("bad.npy")),
        (sgbl.NumericError, ArithmeticError, lambda: sgbl.Array(np.zeros((2, 2))).inverse()),
        (sgbl.LimitError, sgbl.Error, lambda: sgbl.zeros(*[1] * 9)),
        (sgbl.OutOfMemoryError, MemoryError, lambda: sgbl.zeros(10**7, 10**7)),
    ]:
        with pytest.raises(error) as caught:
            action()
        assert isinstance(caught.value, built_in)
        assert str(caught.value) == f"{caught.value.caller}: {caught.value.cause}"


def test_a_callback_takes_the_arguments_that_it_names():
    seen = []
    sgbl.loop(iterations=5, step=lambda: None, on_step=lambda i: seen.append(i) or i < 3)
    assert seen == [1, 2, 3]
    assert sgbl.lua("local f = ...; return f(1)", lambda a, b: (b, a)) == (None, 1)


def test_a_callbacks_exception_is_raised_as_it_is():
    problem = ZeroDivisionError("mine")

    def fail():
        raise problem

    with pytest.raises(ZeroDivisionError) as caught:
        sgbl.loop(iterations=2, step=lambda: sgbl.loop(iterations=2, step=fail))
    assert caught.value is problem


def test_endless_recursion_through_lua_is_an_error():
    def again():
        sgbl.lua("local f = ...; f()", again)

    with pytest.raises((sgbl.Error, RecursionError)):
        again()
    assert echo(1) == 1


def test_a_callback_is_let_go():
    def callback():
        pass

    watch = weakref.ref(callback)
    assert echo(callback) is callback
    del callback
    gc.collect()
    sgbl.lua("collectgarbage()")
    assert watch() is None


def test_output_and_warnings_are_pythons(capsys):
    sgbl.lua('print(1, nil); io.write("a", 2); sgbl.messages.note("note")')
    assert capsys.readouterr() == ("1\tnil\na2", "sgbl: note\n")
    flat = sgbl.model(parameters={"x": sgbl.real()})
    with pytest.warns(sgbl.SgblWarning) as caught:
        _, found = sgbl.find_mode(flat)
    assert [str(w.message) for w in caught] == found.warnings
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"), pytest.raises(sgbl.SgblWarning):
        sgbl.find_mode(flat)


def test_help_and_completion():
    rbm = sgbl.rbm.new(visible=3, hidden=2, seed=1)
    for subject, words in (sgbl.sample, "warmup"), (rbm.fit, "patience"), (rbm, "Boltzmann"):
        assert words in pydoc.render_doc(subject)
    assert {"sample", "rbm", "Array"} <= set(dir(sgbl))
    assert {"fit", "weights"} <= set(dir(rbm))
    assert "normal" in dir(sgbl.dist)
    assert repr(rbm) == sgbl.lua("tostring(...)", rbm)


def test_modules_can_be_imported(run_python):
    code = "from sgbl.dist import normal; import sgbl.rbm as rbm, sgbl; print(rbm is sgbl.rbm)"
    assert run_python(code + "; print(normal(3, 1).cdf(3))").split() == ["True", "0.5"]
    with pytest.raises(ModuleNotFoundError):
        __import__("sgbl.nothing")


def test_numbers_of_words_cannot_be_taken_for_positions_from_0():
    words, _ = sgbl.models.lda(init=[[9, 1], [1, 9]]).top_words(1)
    assert words == [[1], [2]]
    with pytest.raises(TypeError):
        _ = ["ant", "bee"][words[0][0]]
