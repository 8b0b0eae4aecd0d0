"""What the planner needs of a pattern, and the terms that patterns are made of."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any

from kip_bridge.kql.bindings import Ref, Solution, identity, unify
from kip_bridge.kql.query import Query
from kip_bridge.language import ast
from kip_bridge.schema import Predicate
from kip_bridge.store.references import as_object, canonical_endpoint, endpoint_keys

BROAD = 1000
"""A cost from which a step is a scan of many elements."""


class Step(ABC):
    variables: frozenset[str] = frozenset()
    """The variables that it matches."""
    uneven = False
    """Whether its input may bind some of them in only some solutions."""

    def cost(self, bound: Collection[str]) -> float:
        """Roughly how many elements it meets for each solution, given the variables bound."""
        return 0

    def count(self, query: Query) -> int | None:
        """How many solutions it has by itself, if the store can say without reading them."""
        return None

    def run(self, solutions: list[Solution], query: Query) -> list[Solution]:
        if not self.uneven:
            return self.join(solutions, query)
        alike: dict[frozenset[str], list[Solution]] = {}
        for solution in solutions:
            alike.setdefault(self.variables.intersection(solution), []).append(solution)
        return [joined for group in alike.values() for joined in self.join(group, query)]

    @abstractmethod
    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        """Extend solutions, of which there is at least one, and which all bind the same."""


def hash_join(left: list[Solution], right: list[Solution], query: Query) -> list[Solution]:
    """Every pair that agrees on the variables that both bind, in the order of `left`."""
    if left == [{}] or not right:
        return right
    shared = sorted(set(right[0]).intersection(*right, *left))
    alike: dict[tuple[Any, ...], list[Solution]] = {}
    for each in right:
        alike.setdefault(tuple([identity(each[name]) for name in shared]), []).append(each)
    joined = []
    for solution in left:
        for each in alike.get(tuple([identity(solution[name]) for name in shared]), ()):
            merged = dict(solution)
            if all(unify(merged, name, value) for name, value in each.items()):
                joined.append(merged)
        query.check_size(len(joined))
    return joined


def names_in(*terms: ast.Value | None) -> frozenset[str]:
    return frozenset(term.name for term in terms if isinstance(term, ast.Var))


def is_known(term: ast.Value, bound: Collection[str]) -> bool:
    return type(term) is not ast.Var or term.name in bound


def term_value(term: ast.Value, solution: Solution, query: Query, of: Predicate | None) -> Any:
    """A known term as a reference or Literal: the object of a predicate, or else an element."""
    if type(term) is ast.Var:
        value = solution[term.name]
        return {"id": value.id} if type(value) is Ref else value
    value = query.value(term)
    if of is not None:
        return as_object(value, of)
    return {"id": value} if type(value) is str else value


def keys_of(
    term: ast.Value, solutions: list[Solution], query: Query, of: Predicate | None = None
) -> list[list[str]] | None:
    """For each solution, the index keys that the term matches. None if it is unbound."""
    snapshot = query.snapshot
    if type(term) is not ast.Var:
        return [endpoint_keys(snapshot, term_value(term, {}, query, of))] * len(solutions)
    if term.name not in solutions[0]:
        return None
    return [
        snapshot.merged_with(value[0])
        if type(value := solution[term.name]) is Ref
        else endpoint_keys(snapshot, value)
        if is_endpoint(value)
        else []
        for solution in solutions
    ]


def is_endpoint(value: Any) -> bool:
    if isinstance(value, dict):
        return value.keys() == {"canonical_id"} and isinstance(value["canonical_id"], str)
    return value is None or type(value) in (str, int, float, bool)


def binding_for(endpoint: Any, query: Query) -> Any:
    """What a variable takes from a stored endpoint: merges are followed."""
    if type(endpoint) is dict and "id" in endpoint:
        if query.snapshot.merges:
            endpoint = canonical_endpoint(query.snapshot, endpoint)
        return Ref(endpoint["id"])
    return endpoint
