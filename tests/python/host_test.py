"""sgbl as a guest: interrupts, threads, forks, and what belongs to the process."""

import multiprocessing
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import sgbl

BITS = np.random.default_rng(1).uniform(size=(200, 30)) < 0.3


def signal_soon(number=signal.SIGINT):
    threading.Timer(0.02, os.kill, (os.getpid(), number)).start()


@pytest.fixture(autouse=True)
def ctrl_c_raises():
    """A test that runs in the background starts with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    "endless",
    [
        "while true do pcall(function() while true do end end) end",
        "coroutine.wrap(function() while true do end end)()",
        "sgbl.rbm.new({ weights = sgbl.ones(9, 9) }):sample({ gibbs_steps = 2e9, seed = 1 })",
        "while true do print('') end",
    ],
)
def test_ctrl_c_stops_lua_and_c(endless):
    with pytest.raises(KeyboardInterrupt):
        sgbl.lua(f"local begin = ...; begin(); {endless}", signal_soon)
    assert sgbl.lua("1 + 1") == 2


def trained(seed=1, **options):
    rbm = sgbl.rbm.new(visible=30, hidden=8, seed=seed)
    rbm.fit(BITS, iterations=20, evaluate_every=False, seed=seed, **options)
    return rbm.weights


def test_an_interrupted_run_resumes_from_its_checkpoint():
    steps = []

    def on_step(iteration):
        steps.append(iteration)
        if steps == [1, 2, 3]:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        trained(checkpoint="run.npz", on_step=on_step)
    assert_array_equal(trained(checkpoint="run.npz", on_step=on_step), trained())
    assert steps.count(1) == 1


def test_the_hosts_handlers_run_and_decide():
    def time_out(*_):
        raise TimeoutError

    seen = []
    signal.signal(signal.SIGINT, lambda *_: seen.append(1))
    code = "local begin, is_over = ...; begin(); repeat until is_over(); return 'done'"
    assert sgbl.lua(code, signal_soon, lambda: bool(seen)) == "done"
    signal.signal(signal.SIGINT, time_out)
    with pytest.raises(TimeoutError):
        sgbl.lua("local begin = ...; begin(); while true do end", signal_soon)


def test_several_threads_may_call():
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda seed: trained(seed, on_step=lambda: True), range(4)))
    assert_array_equal(results, [trained(seed) for seed in range(4)])


def threaded_product(size):
    return sgbl.product(np.ones((size, 400)), np.ones((400, 400))).sum()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_goes_on():
    before = sgbl.threads()
    sgbl.threads(2)
    threaded_product(400)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(threaded_product, [400, 500]).get(60) == [400**3, 500 * 400**2]
        assert_array_equal(pool.apply_async(trained).get(60), trained())
    sgbl.threads(before)


UNTOUCHED = """
import ctypes, locale, os, re, signal, numpy, threadpoolctl
jansson = ctypes.CDLL("libjansson.so.4")
locale.setlocale(locale.LC_ALL, "C.UTF-8")
threadpoolctl.threadpool_limits(2)

def state():
    allocator = ctypes.c_void_p(), ctypes.c_void_p()
    jansson.json_get_alloc_funcs(*map(ctypes.byref, allocator))
    signals = re.findall("Sig(?:Blk|Ign|Cgt).*", open("/proc/self/status").read())
    return [signals, locale.nl_langinfo(locale.CODESET), threadpoolctl.threadpool_info(),
            [function.value for function in allocator], os.sched_getaffinity(0)]

before = state()
import sgbl
sgbl.save("x.json", {"x": 0.5})
sgbl.load("x.json")
during = []
sgbl.loop(iterations=1, step=lambda: during.append(state()))
try:
    sgbl.loop(iterations=2, step=lambda: signal.default_int_handler(2, None))
except KeyboardInterrupt:
    pass
assert during == [before] and state() == before, (before, during, state())
print(before[2][0]["num_threads"], sgbl.cluster.size)
"""


def test_the_process_is_left_as_it_was_even_under_a_launcher(run_python):
    printed = run_python(UNTOUCHED, OMPI_COMM_WORLD_SIZE="2", OMPI_COMM_WORLD_RANK="1")
    assert printed.split() == ["2", "1"]


def test_results_are_the_programs():
    code = """
        local A = sgbl.rng(1):normal(150, 150)
        local rbm = sgbl.rbm.new({ visible = 150, hidden = 20, seed = 1 })
        rbm:fit(A:gt(0), { iterations = 5, evaluate_every = false, seed = 1 })
        local results = { product = A * A, values = (A * A:t()):eigh(), weights = rbm.weights }
    """
    program = [os.environ["SGBL_PROGRAM"], "-e", code + 'sgbl.save("results.npz", results)']
    subprocess.run(program, check=True)
    expected = sgbl.load("results.npz")
    for name, values in sgbl.lua(code + "return results").items():
        assert_array_equal(values, expected[name])


def test_python_ends_while_a_thread_is_in_a_call(run_python):
    code = """
import sgbl, threading
started = threading.Event()
endless = "local begin = ...; begin(); while true do local _ = sgbl.ones(99, 99) * sgbl.eye(99) end"
threading.Thread(target=sgbl.lua, args=(endless, started.set), daemon=True).start()
print(started.wait())
"""
    assert run_python(code) == "True\n"
