"""`?p (subject, predicate, object)`, with alternatives, and `?p (id: …)`."""

from collections.abc import Collection, Sequence
from typing import Any

from kip_bridge.kql.bindings import Ref, Solution, SymbolRef, unify
from kip_bridge.kql.patterns.step import BROAD, Step, binding_for, is_known, keys_of, names_in
from kip_bridge.kql.query import Query
from kip_bridge.language import ast
from kip_bridge.schema import Predicate
from kip_bridge.store.elements import Element, state_of
from kip_bridge.store.references import ids_named
from kip_bridge.store.tables import endpoint_key

Keys = list[list[str]] | None


def stored_proposition(query: Query, element_id: str) -> Element | None:
    found = query.snapshot.get(element_id)
    return (
        found if found and found["kind"] == "proposition" and state_of(found) == "active" else None
    )


class PropositionIdStep(Step):
    def __init__(self, variable: str | None, id_: ast.Value) -> None:
        self.variable, self.id = variable, id_
        self.variables = frozenset([variable] if variable else ())

    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        ids = ids_named(query.snapshot, query.value(self.id), "A Proposition's id")
        if not ids or not stored_proposition(query, ids[0]):
            return []
        if self.variable is None:
            return solutions
        copies = [dict(solution) for solution in solutions]
        return [each for each in copies if unify(each, self.variable, Ref(ids[0]))]


class TupleStep(Step):
    def __init__(
        self, variable: str | None, subject: ast.Value, predicates: list[ast.Value], end: ast.Value
    ) -> None:
        self.variable = variable
        self.subject, self.predicates, self.object = subject, predicates, end
        self.variables = names_in(subject, *predicates, end) | ({variable} if variable else set())

    def cost(self, bound: Collection[str]) -> float:
        if self.variable in bound:
            return 0
        if is_known(self.subject, bound):
            return 3 if is_known(self.object, bound) else 8
        if is_known(self.object, bound):
            return 40
        return 2 * BROAD if is_known(self.predicates[0], bound) else 20 * BROAD

    @property
    def scans_once(self) -> bool:
        return len(self.predicates) == 1

    def count(self, query: Query) -> int | None:
        terms = (self.subject, *self.predicates, self.object)
        free = [term for term in terms if isinstance(term, ast.Var)]
        if len(self.predicates) > 1 or len(self.variables) != len(free) + 1:
            return None
        predicate = self._predicate(self.predicates[0], query)
        equal = {"state": "active", **({"predicate": predicate.lineage} if predicate else {})}
        for column, term, of in (
            ("subject", self.subject, None),
            ("object", self.object, predicate),
        ):
            if keys := self._keys(column, term, [{}], query, of):
                if len(keys[0]) != 1:
                    return None
                equal[column] = keys[0][0]
        return query.snapshot.count("proposition", equal)

    def _predicate(self, term: ast.Value, query: Query) -> Predicate | None:
        return None if type(term) is ast.Var else query.snapshot.schema.predicate(query.value(term))

    def _keys(
        self,
        column: str,
        term: ast.Value,
        solutions: list[Solution],
        query: Query,
        predicate: Predicate | None,
    ) -> Keys:
        if column == "object" and predicate is None and type(term) is not ast.Var:
            # With no predicate to ask, a string is a Literal.
            value = query.value(term)
            if isinstance(value, str):
                return keys_of(ast.Var("literal"), [{"literal": value}] * len(solutions), query)
        return keys_of(term, solutions, query, predicate)

    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        joined: list[Solution] = []
        for term in self.predicates:
            self._join_one(term, solutions, query, joined)
        return joined

    def _join_one(
        self, term: ast.Value, solutions: list[Solution], query: Query, joined: list[Solution]
    ) -> None:
        predicate = self._predicate(term, query)
        subjects = keys_of(self.subject, solutions, query)
        objects = self._keys("object", self.object, solutions, query, predicate)
        candidates = self._candidates(solutions, predicate, subjects, objects, query)
        # What is still to be bound: its name, and the member of the Proposition that it takes.
        ends = (self.subject, "subject", subjects), (self.object, "object", objects)
        free = [(end.name, name) for end, name, keys in ends if not keys and type(end) is ast.Var]
        schema, variable = query.snapshot.schema, self.variable
        for position, solution in enumerate(solutions):
            for found in candidates[position]:
                if subjects and found["subject"]["id"] not in subjects[position]:
                    continue
                if objects and endpoint_key(found["object"]) not in objects[position]:
                    continue
                extended = {**solution, variable: Ref(found["id"])} if variable else dict(solution)
                agrees = type(term) is not ast.Var or unify(
                    extended, term.name, SymbolRef.of(schema, found["predicate_ref"])
                )
                for name, member in free:
                    agrees = agrees and unify(extended, name, binding_for(found[member], query))
                if agrees:
                    joined.append(extended)
            if len(candidates[position]) > 8:
                query.check_size(len(joined))

    def _candidates(
        self,
        solutions: list[Solution],
        predicate: Predicate | None,
        subjects: Keys,
        objects: Keys,
        query: Query,
    ) -> Sequence[Sequence[Element]]:
        if self.variable in solutions[0]:
            return self._already_bound(solutions, predicate, query)
        equal: dict[str, Any] = {"state": "active"}
        if predicate:
            equal["predicate"] = predicate.lineage
        column, wanted = ("subject", subjects) if subjects else ("object", objects)
        if not wanted:
            return [query.scan("proposition", equal, ())] * len(solutions)
        if subjects and objects and len(only := {k for keys in objects for k in keys}) == 1:
            equal["object"] = only.pop()
        among = {key for keys in wanted for key in keys}
        stored = query.snapshot.select("proposition", equal, column, among)
        if len(solutions) == 1:
            return [stored]
        found: dict[Any, list[Element]] = {}
        for proposition in stored:
            ends = [endpoint_key(proposition[column])]
            if subjects and objects:
                ends.append(endpoint_key(proposition["object"]))
            found.setdefault(tuple(ends), []).append(proposition)
        if subjects and objects:
            pairs = [
                [(s, o) for s in ss for o in os] for ss, os in zip(subjects, objects, strict=True)
            ]
            return [[each for pair in row for each in found.get(pair, ())] for row in pairs]
        return [[each for key in keys for each in found.get((key,), ())] for keys in wanted]

    def _already_bound(
        self, solutions: list[Solution], predicate: Predicate | None, query: Query
    ) -> list[list[Element]]:
        name, lineage = str(self.variable), query.snapshot.schema.lineage
        query.prefetch(solutions, [name])
        candidates = []
        for solution in solutions:
            value = solution[name]
            found = stored_proposition(query, value.id) if type(value) is Ref else None
            fits = found and (not predicate or lineage(found["predicate_ref"]) == predicate.lineage)
            candidates.append([found] if found and fits else [])
        return candidates
