"""Subtypes, over the `genl` edges."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from contexts.edges import ends_of
from contexts.sentex import Sentex
from contexts.spans import ALWAYS, Spans, both, covers

_Edges: TypeAlias = dict[str, dict[int, tuple[str, Sentex]]]


class Route(NamedTuple):
    """One chain of `genl` edges, with what it needs and when it holds."""

    edges: tuple[Sentex, ...]
    contexts: frozenset[str]
    held: Spans
    strong: Spans

    def then(self, other: "Route") -> "Route":
        return Route(
            self.edges + other.edges,
            self.contexts | other.contexts,
            both(self.held, other.held),
            both(self.strong, other.strong),
        )

    def as_good_as(self, other: "Route") -> bool:
        return (
            self.contexts <= other.contexts
            and covers(self.held, other.held)
            and covers(self.strong, other.strong)
        )


DIRECT = Route((), frozenset(), ALWAYS, ALWAYS)


class Taxonomy:
    def __init__(self, edges: Iterable[Sentex]) -> None:
        self._up: _Edges = {}
        self._down: _Edges = {}
        for edge in edges:
            self.add(edge)

    def add(self, edge: Sentex) -> None:
        subtype, supertype = ends_of(edge)
        self._up.setdefault(subtype, {})[edge.handle] = (supertype, edge)
        self._down.setdefault(supertype, {})[edge.handle] = (subtype, edge)

    def discard(self, edge: Sentex) -> None:
        subtype, supertype = ends_of(edge)
        self._up.get(subtype, {}).pop(edge.handle, None)
        self._down.get(supertype, {}).pop(edge.handle, None)

    def edges(self) -> list[Sentex]:
        return [edge for above in self._up.values() for _, edge in above.values()]

    def supertypes(self, name: str) -> list[str]:
        """`name` and all above it, by edges of any context, believed or not."""
        return list(_reach(self._up, name)) if name in self._up else [name]

    def subtypes(self, name: str) -> list[str]:
        return list(_reach(self._down, name)) if name in self._down else [name]

    def routes(
        self, subtype: str, supertype: str, usable: Callable[[Sentex], Spans]
    ) -> list[Route]:
        """The chains up to `supertype` that no other chain betters.

        `usable` says when an edge counts. Mostly one chain is left; there are more where they
        need different contexts or hold at different times.
        """
        if subtype == supertype:
            return [DIRECT]
        best = {subtype: [DIRECT]}
        waiting = deque([(subtype, DIRECT)])
        while waiting:
            name, so_far = waiting.popleft()
            for above, edge in self._up.get(name, {}).values():
                held = usable(edge)
                step = Route((edge,), frozenset({edge.context}), held, both(held, edge.label[1]))
                route = so_far.then(step)
                rivals = best.setdefault(above, [])
                if route.held and not any(rival.as_good_as(route) for rival in rivals):
                    rivals[:] = [rival for rival in rivals if not route.as_good_as(rival)]
                    rivals.append(route)
                    if above != supertype:
                        waiting.append((above, route))
        return best.get(supertype, [])


def _reach(edges: _Edges, start: str) -> Iterator[str]:
    reached = {start}
    waiting = [start]
    while waiting:
        name = waiting.pop()
        yield name
        for neighbour, _ in edges.get(name, {}).values():
            if neighbour not in reached:
                reached.add(neighbour)
                waiting.append(neighbour)
