"""Circles: fixed groups of contexts, by which the lists are keyed.

Who sees whom can change at any time, so a list is not keyed by channel. A context stays in its
first circle, and a reader works out which circles its channel sees. Any grouping would give the
right results; the one by seats makes nearly every channel see exactly one circle.
"""

from collections.abc import Iterable
from typing import NamedTuple

from contexts.engine import Engine
from contexts.store import Row, Store
from koinii.shortlists.tables import Reach, remembered

_CIRCLES = "SELECT context, circle FROM circles WHERE context IN ({})"


class Seen(NamedTuple):
    """The circles of a channel's contexts."""

    whole: set[str]
    partly: set[str]
    strays: set[str]
    """Its contexts in the circles that it sees only partly."""


class Circles(dict[str, str]):
    """The circle of each context met so far."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def place(self, rows: Iterable[Row]) -> None:
        """Look up the context that begins each row. One that has no circle is given it."""
        store, contexts = self._store, {row[0] for row in rows}
        self.update(store.rows_in(_CIRCLES, contexts - self.keys()))
        if new := contexts - self.keys():
            seats = store.rows_in("SELECT context, channel FROM seats WHERE context IN ({})", new)
            placed = {context: context for context in new} | dict(sorted(seats))
            store.run_many("INSERT INTO circles VALUES (?, ?)", sorted(placed.items()))
            self.update(placed)


def seen_circles(engine: Engine, reach: Reach, contexts: frozenset[str]) -> Seen:
    """`contexts` is all that one channel sees, as the lattice gives it."""

    def work_out() -> Seen:
        circles: dict[str, str] = dict(engine.store.rows_in(_CIRCLES, contexts))
        members = engine.store.rows_in(
            "SELECT context, circle FROM circles WHERE circle IN ({})", set(circles.values())
        )
        partly = {
            circle
            for context, circle in members
            if context not in circles or not engine.can_read(context)
        }
        strays = {context for context, circle in circles.items() if circle in partly}
        return Seen(set(circles.values()) - partly, partly, strays)

    return remembered(engine, reach, contexts, work_out)
