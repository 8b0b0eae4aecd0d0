"""From a WHERE block to steps: nested terms are flattened, and the most selective goes first."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.kql.bindings import MISSING, Solution, identity
from kip_bridge.kql.expressions import check_operand
from kip_bridge.kql.patterns.belief import (
    ProjectionStep,
    PropositionBeliefStep,
    SlotStep,
    TupleBeliefStep,
)
from kip_bridge.kql.patterns.blocks import (
    FilterStep,
    GroundTupleStep,
    NotStep,
    OptionalStep,
    UnionStep,
    run_steps,
)
from kip_bridge.kql.patterns.element import REFERENCE_FIELDS, ElementStep
from kip_bridge.kql.patterns.path import PathStep
from kip_bridge.kql.patterns.proposition import PropositionIdStep, TupleStep
from kip_bridge.kql.patterns.step import Step
from kip_bridge.kql.patterns.structural import StructuralStep, fields_named
from kip_bridge.kql.query import Query
from kip_bridge.language import ast
from kip_bridge.language.checks import scope_of
from kip_bridge.language.sugar import hidden_name
from kip_bridge.language.walk import mentioned, nodes, variables
from kip_bridge.schema import Environment

_MIRRORED = {"==": "==", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
Resolver = Callable[[Environment, Any], object]


class Plan:
    """A compiled WHERE block. It depends on no data, so it is kept with its command."""

    def __init__(self, block: ast.Block, given: Iterable[str] = (), beside: Any = ()) -> None:
        self.visible = sorted(scope_of(block))
        self.steps = _Planner(set(given), set(given)).plan(block)
        self._early_checks = list(early_checks((block, beside)))
        # A solution can be found twice only by a union or through something left unnamed.
        self._may_repeat = not all(
            isinstance(step, FilterStep | NotStep | ElementStep | TupleStep | ProjectionStep)
            and step.variables.issubset(self.visible)
            and getattr(step, "variable", True)
            and len(getattr(step, "predicates", ())) < 2
            for step in self.steps
        )

    def check(self, query: Query) -> None:
        """Refuse unknown symbols and bad operands, even where no solution will reach them."""
        schema = query.snapshot.schema
        for resolve, operand in self._early_checks:
            resolve(schema, query.value(operand))

    def solve(self, query: Query, given: Solution | None = None) -> list[Solution]:
        """The distinct solutions, in an order that depends only on the snapshot."""
        solutions = run_steps(self.steps, [given or {}], query)
        if not self._may_repeat or len(solutions) < 2:
            return solutions
        distinct: dict[tuple[Any, ...], Solution] = {}
        for solution in solutions:
            key = tuple([identity(solution.get(name, MISSING)) for name in self.visible])
            distinct.setdefault(key, solution)
        return list(distinct.values())


def early_checks(root: Any) -> Iterator[tuple[Resolver, ast.Value]]:
    """Each symbol or operand that can be checked without data, and the check."""
    found: list[tuple[Resolver, Any]] = []
    found += [(Environment.predicate, hop.predicate) for hop in nodes(root, ast.Hop)]
    found += [(Environment.predicate, each.predicate) for each in nodes(root, ast.SlotPattern)]
    found += [(fields_named, each.field) for each in nodes(root, ast.StructuralPattern)]
    concepts: list[ast.Value] = [
        each.fields for each in nodes(root, ast.ElementPattern) if each.kind == "concept"
    ]
    concepts += [end for each in nodes(root, ast.Triple) for end in (each.subject, each.object)]
    for fields in (*concepts, *(each.match for each in nodes(root, ast.Upsert))):
        if isinstance(fields, ast.Object):
            found.append((Environment.concept_type, fields.members.get("type")))
    found += [(Environment.concept_type, each.type) for each in nodes(root, ast.Create)]
    for edits in nodes(root, ast.Edits):
        found += [(Environment.facet, name) for name, _ in (*edits.facets, *edits.unset_facets)]
        found += [(fields_named, link.field) for link in (*edits.links, *edits.unset_links)]
    for variable in nodes(root, ast.Var):
        if variable.steps[:1] == ("facets",) and len(variable.steps) > 1:
            found.append((Environment.facet, ast.Const(variable.steps[1])))
    for call in nodes(root, ast.Call):
        if call.name in ("IN", "IS_KIND", "REGEX"):
            found.append((_operand_check(call.name), call.arguments[1]))
    return (pair for pair in found if isinstance(pair[1], ast.Const | ast.Param))


def _operand_check(function: str) -> Resolver:
    return lambda schema, value: check_operand(function, value)


class _Planner:
    def __init__(self, certain: set[str], possible: set[str]) -> None:
        self.certain, self.possible = set(certain), set(possible)
        """The variables that every solution binds so far, and those that some may."""
        self._given = frozenset(certain)
        self._steps: list[Step] = []
        self._waiting: list[Step] = []
        self._filters: list[FilterStep] = []
        self._deferred: list[ProjectionStep] = []

    def plan(self, block: ast.Block) -> list[Step]:
        for position, pattern in enumerate(block):
            if isinstance(pattern, ast.Filter):
                self._filters += map(FilterStep, _conjuncts(pattern.condition))
            elif isinstance(pattern, ast.Nested):
                self._settle(set() if pattern.operator == "UNION" else scope_of(block[position:]))
                self._nest(pattern)
            elif isinstance(pattern, ast.BeliefPattern | ast.SlotPattern):
                self._project(self._projection(pattern), scope_of(block[position:]))
            else:
                self._waiting.append(self._step(pattern))
        self._settle(set())
        return self._steps

    def _project(self, step: ProjectionStep, later: set[str]) -> None:
        """What BELIEF answers depends on whether its object is bound, so it keeps its place."""
        if step.needs <= self.possible.union(*(each.variables for each in self._waiting)):
            self._order_waiting(later)
            self._append(step)
        else:
            self._deferred.append(step)

    def _settle(self, later: set[str]) -> None:
        self._order_waiting(later.union(*(step.variables for step in self._deferred)))
        for step in self._deferred:
            step.require(self.possible)
            self._append(step)
        self._deferred = []
        self._apply_filters(later - self.possible)

    def _order_waiting(self, later: set[str]) -> None:
        self._pass_hints()
        while self._waiting:
            unsettled = set().union(*(step.variables for step in self._waiting))
            self._apply_filters((later - self.possible) | (unsettled - self.certain))
            best = min(self._waiting, key=lambda step: step.cost(self.certain))
            self._waiting.remove(best)
            self._append(best)
        self._apply_filters(later - self.possible)

    def _append(self, step: Step) -> None:
        step.uneven = not step.variables.isdisjoint(self.possible - self.certain)
        self._steps.append(step)
        self.possible |= step.variables
        if not isinstance(step, ProjectionStep) or step.needs <= self.certain:
            self.certain |= step.variables

    def _apply_filters(self, unsettled: set[str]) -> None:
        ready = [each for each in self._filters if each.reads.isdisjoint(unsettled)]
        self._steps += ready
        self._filters = [each for each in self._filters if each not in ready]

    def _pass_hints(self) -> None:
        scans = {s.variable: s for s in self._waiting if isinstance(s, ElementStep)}
        for step in self._filters:
            match step.condition:
                case ast.Call("IN", (ast.Var() as path, listed)) if not variables(listed):
                    if path.name in scans and not any(nodes(listed, ast.Call)):
                        scans[path.name].take_list(path.steps, listed)
                    continue
                case ast.Call(name, (ast.Var() as path, ast.Const() | ast.Param() as operand)):
                    comparison = name if name in _MIRRORED else None
                case ast.Call(name, (ast.Const() | ast.Param() as operand, ast.Var() as path)):
                    comparison = _MIRRORED.get(name)
                case _:
                    continue
            if comparison and path.name in scans and not step.hinted:
                step.hinted = scans[path.name].take_hint(path.steps, comparison, operand)

    def _nest(self, pattern: ast.Nested) -> None:
        if pattern.operator == "UNION":
            inner = _Planner(set(), set())
            self._steps.append(UnionStep(inner.plan(pattern.block)))
            self.certain &= inner.certain | self._given
        else:
            inner = _Planner(self.certain, self.possible)
            kind = NotStep if pattern.operator == "NOT" else OptionalStep
            self._steps.append(kind(inner.plan(pattern.block), mentioned(pattern.block)))
        if pattern.operator != "NOT":
            self.possible |= inner.possible

    def _step(
        self, pattern: ast.ElementPattern | ast.PropositionPattern | ast.StructuralPattern
    ) -> Step:
        if isinstance(pattern, ast.ElementPattern):
            fields = {
                name: self._term(member, _KIND_IN.get(name, "concept"))
                if name in REFERENCE_FIELDS
                else self._within(member)
                for name, member in pattern.fields.members.items()
            }
            return ElementStep(pattern.variable, pattern.kind, ast.Object(fields))
        if isinstance(pattern, ast.StructuralPattern):
            source, target = self._term(pattern.source), self._term(pattern.target)
            return StructuralStep(pattern.variable, source, pattern.field, target)
        target_tuple = pattern.tuple
        if isinstance(target_tuple, ast.TupleId):
            return PropositionIdStep(pattern.variable, target_tuple.id)
        subject, end = self._term(target_tuple.subject), self._term(target_tuple.object)
        if any(hop.quantified for hop in target_tuple.hops):
            return PathStep(subject, target_tuple.hops, end)
        predicates = [hop.predicate for hop in target_tuple.hops]
        return TupleStep(pattern.variable, subject, predicates, end)

    def _projection(self, pattern: ast.BeliefPattern | ast.SlotPattern) -> ProjectionStep:
        if isinstance(pattern, ast.SlotPattern):
            return SlotStep(pattern.variable, self._end(pattern.subject), pattern.predicate)
        target = pattern.target
        if isinstance(target, ast.Triple):
            subject, end = self._end(target.subject), self._end(target.object)
            return TupleBeliefStep(pattern.variable, subject, target.hops[0].predicate, end)
        return PropositionBeliefStep(pattern.variable, getattr(target, "id", target))

    def _end(self, term: ast.Value) -> ast.Value:
        """A term of BELIEF."""
        if not isinstance(term, ast.Triple) or variables(term):
            return self._term(term)
        inner = _Planner(set(), set())
        found = inner._term(term)
        assert isinstance(found, ast.Var)
        self._waiting.append(GroundTupleStep(found.name, inner.plan(())))
        return found

    def _term(self, term: ast.Value, kind: str = "concept") -> ast.Value:
        """A nested tuple or inline Concept becomes a pattern of its own, on a hidden variable."""
        if isinstance(term, ast.Object):
            if list(term.members) in (["id"], ["canonical_id"]) and not variables(term):
                return term
            name = hidden_name()
            self._waiting.append(self._step(ast.ElementPattern(name, kind, term)))
            return ast.Var(name)
        if isinstance(term, ast.Triple | ast.TupleId):
            if isinstance(term, ast.Triple) and any(hop.quantified for hop in term.hops):
                raise KipError("InvalidSyntax", "A path is no Proposition, so it cannot be a term.")
            name = hidden_name()
            self._waiting.append(self._step(ast.PropositionPattern(name, term)))
            return ast.Var(name)
        return self._within(term)

    def _within(self, member: ast.Value) -> ast.Value:
        if isinstance(member, ast.Object):
            return ast.Object({key: self._within(each) for key, each in member.members.items()})
        if isinstance(member, ast.Array):
            return ast.Array(tuple(map(self._within, member.items)))
        return self._term(member) if isinstance(member, ast.Triple | ast.TupleId) else member


_KIND_IN = {"proposition": "proposition", "generated_by": "activity"}


def _conjuncts(condition: ast.Value) -> list[ast.Value]:
    if isinstance(condition, ast.Call) and condition.name == "&&":
        return [each for operand in condition.arguments for each in _conjuncts(operand)]
    return [condition]
