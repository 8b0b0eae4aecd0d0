"""Which contexts see which, over the `genlCx` edges."""

from collections import deque
from collections.abc import Collection

from contexts.edges import Edges, ends_of
from contexts.rows import Rows
from contexts.sentex import MONOTONIC, NONE, Sentex

# Closures of a long chain add up to its square, so the memo is bounded by total size.
_MOST_REMEMBERED = 2_000_000
_MANY = 64


class Lattice:
    def __init__(self, rows: Rows) -> None:
        self._edges = Edges(rows)
        self._closures: dict[tuple[str, bool], frozenset[str]] = {}
        self._growing: dict[tuple[str, bool], list[frozenset[str]]] = {}
        """Closures that new edges have added to, in parts that are joined when next asked for."""
        self._remembered = 0
        self._placements: dict[frozenset[str], list[str]] = {}
        self._routes: dict[tuple[str, str], tuple[Sentex, ...]] = {}

    def add(self, edge: Sentex) -> None:
        viewer, seen = ends_of(edge)
        if self._closures or self._growing:
            self._extend_closures(viewer, seen)
        self._edges.link(edge)
        self._placements.clear()
        self._routes.clear()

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

    def pin(self) -> None:
        """Call it before several edges' rows change together, so that it meets them one by one."""
        self._edges.read_whole()

    def discard(self, edge: Sentex) -> None:
        if self._edges.unlink(edge):
            self._forget()

    def _forget(self) -> None:
        self._closures.clear()
        self._growing.clear()
        self._remembered = 0
        self._placements.clear()
        self._routes.clear()

    def is_junction(self, context: str) -> bool:
        """Whether it sees several contexts directly."""
        return len(self._edges.some(context, upward=True)) > 1

    def sight(self, viewer: str, context: str) -> int:
        """The strength of the best route from `viewer` to `context`; NONE if there is none."""
        if not self.sees(viewer, context):
            return NONE
        route = self.route(viewer, context) if self._edges.defaults else ()
        return min((edge.belief for edge in route), default=MONOTONIC)

    def edges(self) -> list[tuple[str, str]]:
        self._edges.read_whole()
        return [(viewer, seen) for viewer, above in self._edges.up.items() for seen in above]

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
            members = self._edges.some(viewer, upward=True)
            if len(members) > _MANY:
                if context in self.seen_by(next(iter(members))):
                    return True
                if len(self._edges.some(context, upward=False)) <= _MANY:
                    return viewer in self.viewers_of(context)
            seen = self._close(viewer, upward=True)
        return context in seen

    def _close(self, start: str, *, upward: bool) -> frozenset[str]:
        if parts := self._growing.pop((start, upward), None):
            closure = self._closures[start, upward] = parts[0].union(*parts[1:])
            return closure
        edges = self._edges.up if upward else self._edges.down
        reached = {start}
        waiting = [start]
        while waiting:
            for neighbour in edges[waiting.pop()]:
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
        direct = self._edges.up[viewer].get(goal)
        if direct and direct.belief >= least:
            return (direct,)
        came_by: dict[str, tuple[str, Sentex] | None] = {viewer: None}
        waiting = deque([viewer])
        while waiting and goal not in came_by:
            context = waiting.popleft()
            for seen, edge in self._edges.up[context].items():
                if seen not in came_by and edge.belief >= least:
                    came_by[seen] = (context, edge)
                    waiting.append(seen)
        path = []
        step = came_by.get(goal)
        while step is not None:
            path.append(step[1])
            step = came_by[step[0]]
        return tuple(path)
