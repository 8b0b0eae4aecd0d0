"""Stopping work that has run too long, whether it is in the database or in Python."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import TypeVar

from contexts.store import Store

_Result = TypeVar("_Result")
_TICK = 0.02
# Where locks are taken and transactions end. An exception must not land in the middle of that.
_DELICATE_FUNCTIONS = frozenset({"__enter__", "__exit__", "_find_and_load"})
_DELICATE_MODULES = ("contexts.blocks", "contexts.journal", "contexts.store", "psycopg")


class Overdue(BaseException):
    """Not an Exception, so that code which answers for its own errors lets it through."""


class Watchdog:
    """Watches the one thread that calls `run`, which holds the store's lock meanwhile."""

    def __init__(self, store: Store, seconds: float) -> None:
        self._store, self._seconds = store, seconds
        self._deadline: float | None = None
        self._thread = 0
        self._fired = False
        self._firing = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="koinii-watchdog", daemon=True).start()

    def run(self, work: Callable[[], _Result]) -> _Result:
        self._thread, self._fired = threading.get_ident(), False
        self._deadline = time.monotonic() + self._seconds
        try:
            return _watched(work)
        finally:
            self._deadline = None
            with self._firing:
                if self._fired:
                    _raise_in(self._thread, None)
                    raise Overdue

    def stand_down(self) -> None:
        """For after Overdue, which may have cut `run`'s own ending short."""
        with self._firing:
            self._deadline = None

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        pause = self._seconds
        while not self._closed.wait(pause):
            with self._firing:
                deadline = self._deadline
                pause = self._seconds if deadline is None else deadline - time.monotonic()
                if pause <= 0:
                    self._fired, pause = True, _TICK
                    self._store.interrupt()
                    if _may_stop(sys._current_frames().get(self._thread)):
                        _raise_in(self._thread, Overdue)


def _watched(work: Callable[[], _Result]) -> _Result:
    return work()


def _may_stop(frame: FrameType | None) -> bool:
    while frame is not None:
        if frame.f_code is _watched.__code__:
            return True
        module = frame.f_globals.get("__name__", "")
        if frame.f_code.co_name in _DELICATE_FUNCTIONS or module.startswith(_DELICATE_MODULES):
            return False
        frame = frame.f_back
    return False


def _raise_in(thread: int, kind: type[BaseException] | None) -> None:
    """None takes back an exception that the thread has not yet met."""
    exception = None if kind is None else ctypes.py_object(kind)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), exception)
