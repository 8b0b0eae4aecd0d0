"""What one match yields: where the conclusion goes, what it rests on, and when it is blocked."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from contexts.reasoning.matches import Match
from contexts.sentex import Sentex
from contexts.spans import ALWAYS, Spans, both, either, without
from contexts.taxonomy import DIRECT, Route
from contexts.view import Goal, View


class Firing(NamedTuple):
    context: str
    edges: tuple[Sentex, ...]


def firings(view: View, match: Match) -> Iterator[Firing]:
    """One for each context where the conclusion belongs, and each best route through `genl`."""
    lattice = view.theory.lattice
    needed = {match.rule.sentex.context, *(fact.context for fact in match.facts)}
    climbs = [
        (fact.predicate, pattern.predicate)
        for fact, pattern in zip(match.facts, match.rule.antecedents, strict=True)
        if fact.predicate != pattern.predicate
    ]
    places = lattice.placements(needed)
    if climbs:
        # A genl edge is an ingredient too, so it can pull the conclusion down to where it is seen.
        lower = {
            place
            for route in _routes(view, climbs, None)
            for place in lattice.placements(needed | route.contexts)
        }
        seeing = [place for place in places if _routes(view, climbs, place)]
        places = seeing or sorted(lower)
    for place in places:
        for route in _routes(view, climbs, place):
            edges = {edge.handle: edge for edge in route.edges}
            for context in needed | route.contexts:
                for edge in lattice.route(place, context):
                    edges[edge.handle] = edge
            yield Firing(place, tuple(sorted(edges.values())))


def _routes(view: View, climbs: list[tuple[str, str]], context: str | None) -> list[Route]:
    joined = [DIRECT]
    for subtype, supertype in climbs:
        options = view.routes(subtype, supertype, context)
        joined = [route.then(option) for route in joined for option in options]
    return joined


def unblocked(view: View, match: Match, context: str, edges: Iterable[Sentex]) -> Spans:
    """When no `except` hides an ingredient from `context`, and no `exceptWhen` holds there."""
    theory = view.theory
    rule = match.rule.sentex
    allowed = ALWAYS
    if theory.excepts.by_key:
        for premise in (rule, *match.facts, *edges):
            allowed = without(allowed, view.hidden(premise.handle, context))
    for exemption in theory.rulebook.exemptions.get(rule.handle, {}).values():
        if active := both(allowed, view.shown(exemption.sentex, context)):
            goals = [Goal(literal.positive, literal.negated) for literal in exemption.conditions]
            blocked: Spans = ()
            for _, spans in view.solve(goals, context, match.bindings, active):
                blocked = either(blocked, spans)
            allowed = without(allowed, blocked)
    return allowed
