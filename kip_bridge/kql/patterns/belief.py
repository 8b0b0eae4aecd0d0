"""`?b BELIEF (…)` and `?slot BELIEF SLOT (subject, predicate)`."""

from collections.abc import Collection, Iterator
from typing import Any

from kip_bridge.belief.candidate import Candidate
from kip_bridge.errors import KipError
from kip_bridge.kql.bindings import Ref, Solution, unify
from kip_bridge.kql.patterns.proposition import stored_proposition
from kip_bridge.kql.patterns.step import (
    Step,
    binding_for,
    is_endpoint,
    is_known,
    names_in,
    term_value,
)
from kip_bridge.kql.query import Query
from kip_bridge.language import ast
from kip_bridge.schema import Predicate, canonical_literal
from kip_bridge.store.elements import is_id
from kip_bridge.store.references import ids_named


class ProjectionStep(Step):
    """A step that weighs Assertions, and so needs some terms bound before it runs."""

    variable: str
    needs: frozenset[str]
    refusal = "ProjectionTargetUnbounded"

    def require(self, in_scope: Collection[str]) -> None:
        if missing := sorted(self.needs.difference(in_scope)):
            message = f"BELIEF needs ?{missing[0]} to be bound by another pattern."
            raise KipError(self.refusal, message)

    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        # An OPTIONAL that missed leaves nothing to project, and its solution stays as it is.
        if not self.needs.issubset(solutions[0]):
            return solutions
        joined = []
        for solution in solutions:
            for extended, projection in self.project(solution, query):
                if unify(extended, self.variable, projection):
                    joined.append(extended)
            query.check_size(len(joined))
        return joined

    def project(self, solution: Solution, query: Query) -> Iterator[tuple[Solution, Any]]:
        raise NotImplementedError


class PropositionBeliefStep(ProjectionStep):
    refusal = "ProjectionTargetUnbound"

    def __init__(self, variable: str, proposition: ast.Value) -> None:
        self.variable, self.proposition = variable, proposition
        self.needs = names_in(proposition)
        self.variables = self.needs | {variable}

    def project(self, solution: Solution, query: Query) -> Iterator[tuple[Solution, Any]]:
        found = stored_proposition(query, _element(self.proposition, solution, query) or "")
        if found is not None:
            predicate = query.snapshot.schema.predicate(found["predicate_ref"])
            subject = found["subject"]["id"]
            yield dict(solution), query.projector().belief(subject, predicate, found["object"])


class SlotStep(ProjectionStep):
    def __init__(self, variable: str, subject: ast.Value, predicate: ast.Value) -> None:
        self.variable, self.subject, self.predicate = variable, subject, predicate
        self.needs = names_in(subject, predicate)
        self.variables = self.needs | {variable}

    def slot_of(self, solution: Solution, query: Query) -> tuple[str | None, Predicate]:
        term = self.predicate
        name = solution[term.name] if type(term) is ast.Var else query.value(term)
        return _element(self.subject, solution, query), query.snapshot.schema.predicate(name)

    def project(self, solution: Solution, query: Query) -> Iterator[tuple[Solution, Any]]:
        yield dict(solution), query.projector().slot(*self.slot_of(solution, query))


class TupleBeliefStep(SlotStep):
    def __init__(self, variable: str, subject: ast.Value, predicate: ast.Value, end: ast.Value):
        super().__init__(variable, subject, predicate)
        self.object = end
        self.variables |= names_in(end)

    def project(self, solution: Solution, query: Query) -> Iterator[tuple[Solution, Any]]:
        subject, predicate = self.slot_of(solution, query)
        projector, end = query.projector(), self.object
        if type(end) is ast.Var and not is_known(end, solution):
            for candidate in projector.slot(subject, predicate).candidates.values():
                yield {**solution, end.name: binding_for(candidate.value, query)}, candidate
            return
        value = term_value(end, solution, query, predicate)
        if is_endpoint(value):
            value = value if isinstance(value, dict) else canonical_literal(value)
        elif element_id := _element(end, solution, query):
            value = {"id": element_id}
        else:
            yield dict(solution), Candidate(projector, subject, predicate, None)
            return
        yield dict(solution), projector.belief(subject, predicate, value)


def _element(term: ast.Value, solution: Solution, query: Query) -> str | None:
    """The id that a known term names, if it names an element."""
    if type(term) is ast.Var:
        value = solution[term.name]
        return value.id if type(value) is Ref else None
    ids = ids_named(query.snapshot, query.value(term), "The target of BELIEF")
    if len(ids) > 1 and len(set(map(query.snapshot.canonical, ids))) > 1:
        raise KipError("IdentityConflict", "BELIEF was given a reference to several Concepts.")
    return ids[0] if ids and is_id(ids[0]) else None
