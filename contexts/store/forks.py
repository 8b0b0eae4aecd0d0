"""A connection that crosses a fork can corrupt its database, so each is dropped just before one
and reopened by whichever process next uses it."""

import os
import weakref

from contexts.store.base import Store

_open_stores: weakref.WeakSet[Store] = weakref.WeakSet()
_held: list[Store] = []


def guard(store: Store) -> None:
    _open_stores.add(store)


def _before_fork() -> None:
    for store in list(_open_stores):
        if store.lock.acquire(timeout=store.timeout):
            _held.append(store)
            store.release()


def _after_fork() -> None:
    while _held:
        _held.pop().lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
