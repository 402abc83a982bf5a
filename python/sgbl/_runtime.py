"""Requests to the one Lua state, which runs on a thread of its own: see src/guest/guest.h."""

import atexit
import ctypes
import errno
import os
import sys
import threading
import warnings
from collections.abc import Sequence
from types import FrameType
from typing import Any

from . import _values, _wire
from ._errors import Error, SgblWarning, exception_for

_REQUEST, _RESULT, _FAILURE, _REFUSAL = b"q", b"r", b"f", b"x"
_FOLDER = os.path.dirname(__file__)

try:
    _library = ctypes.CDLL(os.path.join(_FOLDER, "sgbl_guest.so"))
except OSError as missing:
    raise ImportError(f"{missing}; docs/python.md lists the libraries that sgbl needs") from None
_library.sgbl_guest_send.argtypes = ctypes.c_char_p, ctypes.c_size_t
_library.sgbl_guest_wait.restype = ctypes.c_void_p
_library.sgbl_guest_interrupt.restype = None

_lock = threading.RLock()

# One for each open request: whether it is running a callback, and so may make further requests.
_is_calling_back: list[bool] = []


def _send(kind: bytes, values: Sequence[Any], place: Sequence[Any] = ()) -> None:
    loans = _values.Loans()
    released = [_values.released.popleft() for _ in range(len(_values.released))]
    try:
        message = _wire.write(kind, [released, *place, *values], loans.lower)
    except BaseException:
        _values.released.extend(released)
        raise
    _values.lent.update(loans.items)
    if problem := _library.sgbl_guest_send(message, len(message)):
        text = "sgbl is in the middle of a call" if problem == errno.EBUSY else os.strerror(problem)
        raise RuntimeError(text)


def _receive() -> tuple[bytes, list[Any]]:
    size = ctypes.c_size_t()
    # Python runs its signal handlers between the turns of this loop.
    while not (address := _library.sgbl_guest_wait(ctypes.byref(size))):
        pass
    message = ctypes.string_at(address, size.value)
    if message[:1] == _REFUSAL:
        raise Error(message[1:].decode(errors="replace"))
    returned, *values = _wire.read(message, _values.builders)
    for id in returned:
        _values.lent.pop(id, None)
    return message[:1], values


def _user_frame() -> tuple[FrameType, int]:
    """The nearest caller outside this package, and its level for `warnings`."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == _FOLDER:
        frame, level = frame.f_back, level + 1
    return frame, level


def _call_back(id: int, *arguments: Any) -> Exception | None:
    """Answers a request of Lua's. Gives the exception that was passed on as a failure, if any."""
    level = len(_is_calling_back)
    try:
        _is_calling_back[-1] = True
        try:
            result = _values.lent[id](list(arguments))
        finally:
            _is_calling_back[-1] = False
        _unwind(level)
        _send(_RESULT, result if type(result) is tuple else [] if result is None else [result])
    except Exception as problem:
        _unwind(level)
        kind = problem.kind if isinstance(problem, Error) else "invalid"
        _send(_FAILURE, [kind, f"{type(problem).__name__}: {problem}"])
        return problem
    return None


def _unwind(level: int) -> None:
    """Stops the requests beyond that depth, and waits for them to write their checkpoints."""
    while _library.sgbl_guest_depth() > level:
        _library.sgbl_guest_interrupt()
        kind, values = _receive()
        if _library.sgbl_guest_depth() == level:
            return
        function = _values.lent[values[0]].function if kind == _REQUEST else None
        if function in (_write_stdout, _write_stderr):
            function(values[1])
        if function in (_write_stdout, _write_stderr, _warn):
            _send(_RESULT, [])
        else:
            _send(_FAILURE, ["interrupted", "interrupted"])


def _converse(place: Sequence[Any], values: Sequence[Any]) -> list[Any] | BaseException:
    _send(_REQUEST, values, place)
    problem = None
    kind, reply = _receive()
    while kind == _REQUEST:
        problem = _call_back(*reply) or problem
        kind, reply = _receive()
    if kind == _RESULT:
        return reply
    message = reply[0]
    if problem is None or f"{type(problem).__name__}: " not in message:
        return exception_for(*reply)
    if message != f"{type(problem).__name__}: {problem}":
        problem.add_note(message)
    return problem


def request(operation: str, *arguments: Any) -> list[Any]:
    """The results of a function of lua/sgbl/guest/operations.lua."""
    with _lock:
        level = len(_is_calling_back)
        place: tuple[str | None, int] = None, 0
        if level and not _is_calling_back[-1]:
            raise RuntimeError("sgbl is in the middle of a call, as when a signal handler runs")
        if level:
            frame, _ = _user_frame()
            place = frame.f_code.co_filename, frame.f_lineno or 1
        try:
            _is_calling_back.append(False)
            _unwind(level)  # a second Ctrl-C does not wait for the first to be served
            outcome = _converse(place, [operation, *arguments])
        except BaseException:
            _unwind(level)
            raise
        finally:
            del _is_calling_back[level:]
    if isinstance(outcome, list):
        return outcome
    try:
        raise outcome
    finally:
        del outcome  # or the traceback and this frame would keep each other


def ask(operation: str, *arguments: Any) -> Any:
    """The same as Python has it: None, one value, or a tuple."""
    results = request(operation, *arguments)
    return tuple(results) if len(results) > 1 else results[0] if results else None


def _write_stdout(text: str) -> None:
    print(text, end="")


def _write_stderr(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)


def _warn(message: str) -> None:
    warnings.warn(message, SgblWarning, stacklevel=_user_frame()[1])


def _prepare_fork() -> None:
    _lock.acquire()
    request("prepare_fork")


def _start_child() -> None:
    _is_calling_back.clear()
    _lock.release()


def _stop() -> None:
    """A call that is still running, as on a daemon thread, must end before its libraries do.

    The lock is kept, so that no other can start.
    """
    while not _lock.acquire(timeout=0.05):
        _library.sgbl_guest_interrupt()
    _unwind(0)


os.register_at_fork(
    before=_prepare_fork, after_in_parent=_lock.release, after_in_child=_start_child
)
atexit.register(_stop)
request("redirect", _write_stdout, _write_stderr, _warn)
