"""A connection that crosses a fork can corrupt its database, so each is dropped just before one
and reopened by whichever process next uses it. One that is in a transaction stays the parent's."""

import os
import weakref

from contexts.errors import KoiniiError
from contexts.store.base import Store

_open_stores: weakref.WeakSet[Store] = weakref.WeakSet()
_held: list[Store] = []


def guard(store: Store) -> None:
    _open_stores.add(store)


def refusal(store: Store) -> KoiniiError:
    return KoiniiError(
        "forked",
        f"This process was forked during a transaction on {store.location}, so it cannot use it; "
        'fork outside transactions, or start processes with "spawn".',
    )


def keep_for_ever(connection: object) -> None:
    """Closing it, even as the interpreter exits, would undo the parent's transaction."""
    import ctypes

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(connection))


def _before_fork() -> None:
    for store in list(_open_stores):
        if store.lock.acquire(timeout=store.timeout):
            _held.append(store)
            store.release()


def _after_fork() -> None:
    while _held:
        _held.pop().lock.release()


def _in_child() -> None:
    for store in list(_open_stores):
        store.abandon()
    _after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
