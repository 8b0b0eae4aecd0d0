"""Which contexts see which, over the `genlCx` edges."""

from collections import deque
from collections.abc import Collection, Iterable
from typing import TypeAlias

from contexts.sentex import MONOTONIC, NONE, Sentex

_Edges: TypeAlias = dict[str, dict[str, Sentex]]
# Closures of a long chain add up to its square, so the memo is bounded by total size.
_MOST_REMEMBERED = 2_000_000
_MANY = 64


def ends_of(edge: Sentex) -> tuple[str, str]:
    # Symbols have no spaces, and a lattice loads several times faster if no edge is parsed.
    words = edge.text[:-1].split(" ")
    _, viewer, seen = words if len(words) == 3 else map(str, edge.sentence.items)
    return viewer, seen


class Lattice:
    def __init__(self, edges: Iterable[Sentex]) -> None:
        self._up: _Edges = {}
        self._down: _Edges = {}
        self._closures: dict[tuple[str, bool], frozenset[str]] = {}
        self._growing: dict[tuple[str, bool], list[frozenset[str]]] = {}
        """Closures that new edges have added to, in parts that are joined when next asked for."""
        self._remembered = 0
        self._placements: dict[frozenset[str], list[str]] = {}
        self._routes: dict[tuple[str, str], tuple[Sentex, ...]] = {}
        self._defaults: set[int] = set()
        for edge in edges:
            self._link(edge, *ends_of(edge))

    def add(self, edge: Sentex) -> None:
        viewer, seen = ends_of(edge)
        if self._closures or self._growing:
            self._extend_closures(viewer, seen)
        self._link(edge, viewer, seen)
        self._placements.clear()
        self._routes.clear()

    def _link(self, edge: Sentex, viewer: str, seen: str) -> None:
        self._up.setdefault(viewer, {})[seen] = edge
        self._down.setdefault(seen, {})[viewer] = edge
        if edge.belief == MONOTONIC:
            self._defaults.discard(edge.handle)
        else:
            self._defaults.add(edge.handle)

    def _extend_closures(self, viewer: str, seen: str) -> None:
        """A union costs far less than walking a large channel again for each agent that joins."""
        below, above = self.viewers_of(viewer), self.seen_by(seen)
        if len(below) + len(above) > _MANY:
            # In a long chain every closure would be copied, and few are asked for again.
            self._forget()
            return
        for starts, upward, gained in ((below, True, above), (above, False, below)):
            for start in starts:
                if closure := self._closures.pop((start, upward), None):
                    self._growing[start, upward] = [closure]
                if parts := self._growing.get((start, upward)):
                    parts.append(gained)
                    self._remembered += len(gained)

    def discard(self, edge: Sentex) -> None:
        viewer, seen = ends_of(edge)
        if self._up.get(viewer, {}).pop(seen, None):
            del self._down[seen][viewer]
            self._defaults.discard(edge.handle)
            self._forget()

    def _forget(self) -> None:
        self._closures.clear()
        self._growing.clear()
        self._remembered = 0
        self._placements.clear()
        self._routes.clear()

    def is_junction(self, context: str) -> bool:
        """Whether it sees several contexts directly."""
        return len(self._up.get(context, ())) > 1

    def sight(self, viewer: str, context: str) -> int:
        """The strength of the best route from `viewer` to `context`; NONE if there is none."""
        if not self.sees(viewer, context):
            return NONE
        route = self.route(viewer, context) if self._defaults else ()
        return min((edge.belief for edge in route), default=MONOTONIC)

    def edges(self) -> list[tuple[str, str]]:
        return [(viewer, seen) for viewer, above in self._up.items() for seen in above]

    def seen_by(self, context: str) -> frozenset[str]:
        """All that `context` sees, itself included."""
        return self._closures.get((context, True)) or self._close(context, upward=True)

    def viewers_of(self, context: str) -> frozenset[str]:
        """All that see `context`, itself included."""
        return self._closures.get((context, False)) or self._close(context, upward=False)

    def sees(self, viewer: str, context: str) -> bool:
        if viewer == context:
            return True
        seen = self._closures.get((viewer, True))
        if seen is None:
            # A channel may see thousands of contexts. What many see, such as the vocabulary, any
            # one of them is likely to; and each of them is seen by few others.
            members = self._up.get(viewer, {})
            if len(members) > _MANY:
                if context in self.seen_by(next(iter(members))):
                    return True
                if len(self._down.get(context, ())) <= _MANY:
                    return viewer in self.viewers_of(context)
            seen = self._close(viewer, upward=True)
        return context in seen

    def _close(self, start: str, *, upward: bool) -> frozenset[str]:
        if parts := self._growing.pop((start, upward), None):
            closure = self._closures[start, upward] = parts[0].union(*parts[1:])
            return closure
        edges = self._up if upward else self._down
        reached = {start}
        waiting = [start]
        while waiting:
            for neighbour in edges.get(waiting.pop(), ()):
                if neighbour not in reached:
                    reached.add(neighbour)
                    waiting.append(neighbour)
        if self._remembered > _MOST_REMEMBERED:
            self._forget()
        self._remembered += len(reached)
        closure = self._closures[start, upward] = frozenset(reached)
        return closure

    def have_common_viewer(self, one: str, other: str) -> bool:
        return one == other or not self.viewers_of(one).isdisjoint(self.viewers_of(other))

    def placements(self, contexts: Collection[str]) -> list[str]:
        """The most general contexts that see all of `contexts`. A cycle counts as one level."""
        wanted = frozenset(contexts)
        found = self._placements.get(wanted)
        if found is None:
            found = self._placements[wanted] = self._find_placements(wanted)
        return found

    def _find_placements(self, wanted: frozenset[str]) -> list[str]:
        for context in wanted:
            if wanted <= (seen := self.seen_by(context)):
                return sorted(seen & self.viewers_of(context))
        common = frozenset.intersection(*map(self.viewers_of, wanted))
        return sorted(c for c in common if (self.seen_by(c) & common) <= self.viewers_of(c))

    def route(self, viewer: str, context: str) -> tuple[Sentex, ...]:
        """The edges by which `viewer` sees `context`: monotonic ones if they suffice."""
        if viewer == context:
            return ()
        found = self._routes.get((viewer, context))
        if found is None:
            found = self._search(viewer, context, MONOTONIC) or self._search(viewer, context, 0)
            self._routes[viewer, context] = found
        return found

    def _search(self, viewer: str, goal: str, least: int) -> tuple[Sentex, ...]:
        direct = self._up.get(viewer, {}).get(goal)
        if direct and direct.belief >= least:
            return (direct,)
        came_by: dict[str, tuple[str, Sentex] | None] = {viewer: None}
        waiting = deque([viewer])
        while waiting and goal not in came_by:
            context = waiting.popleft()
            for seen, edge in self._up.get(context, {}).items():
                if seen not in came_by and edge.belief >= least:
                    came_by[seen] = (context, edge)
                    waiting.append(seen)
        path = []
        step = came_by.get(goal)
        while step is not None:
            path.append(step[1])
            step = came_by[step[0]]
        return tuple(path)
