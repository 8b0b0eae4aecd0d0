"""`(subject, "predicate"{m,n}, object)`: reachability over stored Propositions."""

from collections.abc import Collection
from typing import Any

from kip_bridge.kql.bindings import Ref, Solution, unify
from kip_bridge.kql.patterns.step import BROAD, Step, binding_for, is_known, keys_of, names_in
from kip_bridge.kql.query import Query
from kip_bridge.language import ast
from kip_bridge.store.elements import is_id
from kip_bridge.store.references import canonical_endpoint
from kip_bridge.store.tables import endpoint_key


class _Graph:
    """The edges of one predicate in one direction, fetched as a walk reaches them.

    A node is the index key of an endpoint, after merges.
    """

    def __init__(self, query: Query, lineage: str, forward: bool) -> None:
        self._query = query
        self._equal = {"predicate": lineage, "state": "active"}
        self._near, self._far = ("subject", "object") if forward else ("object", "subject")
        self._next: dict[str, list[str]] = {}
        self._steps = 0
        self.values: dict[str, Any] = {}

    def _node(self, endpoint: Any) -> str:
        node = str(endpoint_key(canonical_endpoint(self._query.snapshot, endpoint)))
        self.values[node] = binding_for(endpoint, self._query)
        return node

    def load(self, nodes: Collection[str] | None) -> list[str]:
        """Fetch the edges from `nodes`, or all edges. Returns the nodes known so far."""
        snapshot = self._query.snapshot
        if nodes is None:
            stored = snapshot.select("proposition", self._equal)
        else:
            new = [node for node in nodes if node not in self._next]
            self._next.update((node, []) for node in new)
            among = [key for node in new for key in snapshot.merged_with(node)]
            stored = snapshot.select("proposition", self._equal, self._near, among) if new else []
        for proposition in stored:
            near, far = self._node(proposition[self._near]), self._node(proposition[self._far])
            self._next.setdefault(near, []).append(far)
        return list(self._next) if nodes is None else []

    def _advance(self, frontier: Collection[str]) -> dict[str, None]:
        self.load(frontier)
        reached = [far for node in frontier for far in self._next[node]]
        self._steps += len(reached) + 1
        self._query.check_size(self._steps)
        return dict.fromkeys(reached)

    def reach(self, start: str, least: int, most: int | None) -> dict[str, None]:
        frontier: dict[str, None] = {start: None}
        hops = 0
        while frontier and hops < least:
            frontier, hops = self._advance(frontier), hops + 1
        reached = dict(frontier)
        while frontier and (most is None or hops < most):
            frontier = {node: None for node in self._advance(frontier) if node not in reached}
            reached.update(frontier)
            hops += 1
        return reached


class PathStep(Step):
    def __init__(self, subject: ast.Value, hops: tuple[ast.Hop, ...], end: ast.Value) -> None:
        self.subject, self.hops, self.object = subject, hops, end
        self.variables = names_in(subject, end)

    def cost(self, bound: Collection[str]) -> float:
        known = is_known(self.subject, bound) or is_known(self.object, bound)
        return 60 if known else 50 * BROAD

    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        return [joined for hop in self.hops for joined in self._join_hop(hop, solutions, query)]

    def _join_hop(self, hop: ast.Hop, solutions: list[Solution], query: Query) -> list[Solution]:
        snapshot = query.snapshot
        predicate = snapshot.schema.predicate(query.value(hop.predicate))
        subjects = keys_of(self.subject, solutions, query)
        objects = keys_of(self.object, solutions, query, predicate)
        forward = subjects is not None or objects is None
        graph = _Graph(query, predicate.lineage, forward)
        near, far = (self.subject, self.object) if forward else (self.object, self.subject)
        starts, goals = (subjects, objects) if forward else (objects, None)
        if starts is None:
            everywhere = graph.load(None)
            if hop.least == 0:
                concepts = snapshot.select("concept", {"state": "active"})
                everywhere = [*dict.fromkeys([*everywhere, *(each["id"] for each in concepts)])]
            starts = [everywhere] * len(solutions)
        else:
            graph.load({snapshot.canonical(key) for keys in starts for key in keys})

        joined, reach = [], {}
        for position, solution in enumerate(solutions):
            for start in dict.fromkeys(map(snapshot.canonical, starts[position])):
                if start not in reach:
                    reach[start] = self._reach(graph, start, hop, query)
                ends = reach[start]
                if goals is not None:
                    ends = [goal for goal in goals[position] if goal in ends][:1]
                for end in ends:
                    extended = dict(solution)
                    if all(
                        is_known(term, solution)
                        or unify(extended, _name(term), graph.values.get(node, Ref(node)))
                        for term, node in ((near, start), (far, end))
                    ):
                        joined.append(extended)
                query.check_size(len(joined))
        return joined

    def _reach(self, graph: _Graph, start: str, hop: ast.Hop, query: Query) -> Collection[str]:
        reached = graph.reach(start, hop.least, hop.most)
        # No hops lead from an element to itself, but not from a Literal or an unknown id.
        if hop.least == 0 and not (is_id(start) and query.snapshot.get(start)):
            del reached[start]
        return reached


def _name(term: ast.Value) -> str:
    assert isinstance(term, ast.Var)
    return term.name
