"""The `genlCx` edges at each context. Of a large lattice, only those that are needed are read."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from contexts.names import GENL_CX
from contexts.rows import Rows
from contexts.sentex import MONOTONIC, Sentex

Neighbours: TypeAlias = dict[str, Sentex]
"""The contexts at the other ends of one context's edges, each with its edge."""

_SAMPLE = 128
"""Whoever needs all the neighbours of a context that has so many gets the whole lattice."""
_READ_AT_ONCE = 256
_EDGES_PER_LOOKUP = 4
"""About how many can be read together in the time that it takes to look one context up."""
_NONE: Neighbours = {}


def ends_of(edge: Sentex) -> tuple[str, str]:
    # Symbols have no spaces, and a lattice loads several times faster if no edge is parsed.
    words = edge.text[:-1].split(" ")
    _, viewer, seen = words if len(words) == 3 else map(str, edge.sentence.items)
    return viewer, seen


class Side(dict[str, Neighbours]):
    """`side[context]` is all of its neighbours in one direction."""

    def __init__(self, read: Callable[[str], Neighbours]) -> None:
        self._read = read
        self.samples: dict[str, Neighbours] = {}
        """Some of the neighbours of each context that has too many to read."""

    def __missing__(self, context: str) -> Neighbours:
        return self._read(context)


class Edges:
    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self.up = Side(partial(self._all, True))
        self.down = Side(partial(self._all, False))
        self.defaults: set[int] = set()
        """Of the edges read so far, those that are not monotonic."""
        self._whole = False
        self._withheld: int | None = None
        self._lookups = self._lookups_allowed = 0
        if rows.as_of is not None or rows.guard is not None:
            self.read_whole()

    def some(self, context: str, *, upward: bool) -> Neighbours:
        """All of its neighbours, or else a large sample."""
        side = self.up if upward else self.down
        if not (self._whole or context in side or context in side.samples):
            with self._rows.store.lock:
                self._look_up(side, context, upward)
        return side.get(context) or side.samples.get(context, _NONE)

    def _look_up(self, side: Side, context: str, upward: bool) -> None:
        if self._lookups >= self._lookups_allowed:
            # The whole is read as soon as that costs no more than the lookups so far.
            most = max(_READ_AT_ONCE, self._lookups * _EDGES_PER_LOOKUP)
            if self._rows.count_with_predicate(GENL_CX, most) < most:
                self.read_whole()
                return
            self._lookups_allowed = 2 * most // _EDGES_PER_LOOKUP
        self._lookups += 1
        edges = self._rows.relating(GENL_CX, context, _SAMPLE, first=upward)
        found = {ends_of(edge)[upward]: edge for edge in edges if edge.handle != self._withheld}
        self.defaults.update(edge.handle for edge in found.values() if edge.belief != MONOTONIC)
        (side if len(edges) < _SAMPLE else side.samples)[context] = found

    def _all(self, upward: bool, context: str) -> Neighbours:
        side = self.up if upward else self.down
        self.some(context, upward=upward)
        if context in side.samples:
            self.read_whole()
        return side.get(context, _NONE)

    def read_whole(self) -> None:
        if self._whole:
            return
        with self._rows.store.lock:
            edges = self._rows.with_predicate(GENL_CX)
        up: dict[str, Neighbours] = {}
        down: dict[str, Neighbours] = {}
        for edge in edges:
            if edge.handle != self._withheld:
                viewer, seen = ends_of(edge)
                up.setdefault(viewer, {})[seen] = down.setdefault(seen, {})[viewer] = edge
                if edge.belief != MONOTONIC:
                    self.defaults.add(edge.handle)
        for side, found in (self.up, up), (self.down, down):
            side.samples.clear()
            side.clear()
            side.update(found)
        self._whole = True

    def link(self, edge: Sentex) -> None:
        viewer, seen = ends_of(edge)
        for side, near, far in (self.up, viewer, seen), (self.down, seen, viewer):
            if self._whole or near in side:
                side.setdefault(near, {})[far] = edge
        if edge.belief == MONOTONIC:
            self.defaults.discard(edge.handle)
        else:
            self.defaults.add(edge.handle)
        self._withheld = None

    def unlink(self, edge: Sentex) -> bool:
        """Leave the edge out until it is linked again. Says whether a walk may have used it."""
        viewer, seen = ends_of(edge)
        self._withheld = edge.handle
        self.defaults.discard(edge.handle)
        found = False
        for side, near, far in (self.up, viewer, seen), (self.down, seen, viewer):
            if far in side.samples.get(near, _NONE):
                del side.samples[near]
            elif far in side.get(near, _NONE):
                del side[near][far]
                found = True
        return found
