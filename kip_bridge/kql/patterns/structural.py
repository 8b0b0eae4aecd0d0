"""`?edge STRUCTURAL (source, "field", target)`."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from kip_bridge.kql.bindings import Edge, Ref, Solution, unify
from kip_bridge.kql.patterns.step import BROAD, Step, is_known, keys_of, names_in
from kip_bridge.kql.query import Query
from kip_bridge.language import ast
from kip_bridge.schema import CORE_FIELDS, Environment, StructuralField
from kip_bridge.store.elements import Element, listed, state_of

_CONTEXT = replace(CORE_FIELDS["evidence"], name="context_refs")


def fields_named(schema: Environment, name: Any) -> list[StructuralField]:
    """An Assertion's `context_refs` can be read as the Core field "context"."""
    if name not in ("context", "context_refs"):
        return schema.structural_fields(name)
    declared = schema.find("structural_fields", name)
    return [_CONTEXT, *([declared] if isinstance(declared, StructuralField) else [])]


class StructuralStep(Step):
    def __init__(self, variable: str | None, source: ast.Value, field: ast.Value, end: ast.Value):
        self.variable, self.source, self.field, self.target = variable, source, field, end
        self.variables = names_in(source, end) | ({variable} if variable else set())

    def cost(self, bound: Collection[str]) -> float:
        if is_known(self.source, bound):
            return 6
        return 12 if is_known(self.target, bound) else 1.5 * BROAD

    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        sources = keys_of(self.source, solutions, query)
        targets = keys_of(self.target, solutions, query)
        by_end: dict[str | None, list[Edge]] = {}
        for edge in self._edges(sources, targets, query):
            end = edge.source if sources else edge.target if targets else None
            by_end.setdefault(end, []).append(edge)
        wanted: Any = sources or targets or [[None]] * len(solutions)
        joined = []
        for position, solution in enumerate(solutions):
            for edge in (edge for key in wanted[position] for edge in by_end.get(key, ())):
                if targets is None or edge.target in targets[position]:
                    extended = dict(solution)
                    if self._bind(extended, solution, edge, query):
                        joined.append(extended)
            query.check_size(len(joined))
        return joined

    def _bind(self, extended: Solution, before: Solution, edge: Edge, query: Query) -> bool:
        for term, end in ((self.source, edge.source), (self.target, edge.target)):
            unbound = isinstance(term, ast.Var) and term.name not in before and term.name
            if unbound and not unify(extended, unbound, Ref(query.snapshot.canonical(end))):
                return False
        return self.variable is None or unify(extended, self.variable, edge)

    def _edges(
        self, sources: list[list[str]] | None, targets: list[list[str]] | None, query: Query
    ) -> Iterator[Edge]:
        snapshot = query.snapshot
        for field in fields_named(snapshot.schema, query.value(self.field)):
            if sources:
                elements = snapshot.get_many(dict.fromkeys(key for keys in sources for key in keys))
            else:
                among = None if targets is None else {key for keys in targets for key in keys}
                linking = snapshot.linking(field.name if field.core else field.lineage, among)
                elements = [each for each in linking if state_of(each) in ("active", "merged")]
            for element in elements:
                yield from _edges_of(element, field, snapshot.schema)


def _edges_of(element: Element, field: StructuralField, schema: Environment) -> Iterator[Edge]:
    holder = element if field.core else element.get("structural", {})
    name = field.name if field.core else schema.key_in(holder, field)
    for position, target in enumerate(listed(holder.get(name))):
        index = position if field.ordered else None
        yield Edge(element["id"], name, target["id"], index, target.get("role"))
