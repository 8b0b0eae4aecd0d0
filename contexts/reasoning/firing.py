"""What one match yields: where the conclusion goes, what it rests on, and when it is blocked."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple, TypeAlias

from contexts.joins import Goal
from contexts.names import GENL_CX
from contexts.reasoning.matches import Match
from contexts.sentex import Label, Sentex
from contexts.spans import ALWAYS, NEVER, Spans, both, either, without
from contexts.taxonomy import DIRECT, Route
from contexts.view import View

_Climbs: TypeAlias = tuple[tuple[str, str], ...]
"""The subtype and supertype of each fact that fits its antecedent only through `genl`."""

_MOST_REMEMBERED = 20_000


class Site(NamedTuple):
    """A context for the conclusion, with one set of edges that puts it there."""

    context: str
    edges: tuple[Sentex, ...]
    handles: tuple[int, ...]
    period: Spans
    """Where the edges' periods overlap."""
    label: Label
    """When all the edges are believed, and when all are monotonic."""


class Placement(NamedTuple):
    sites: list[Site]
    covered: dict[str, Spans]
    """When each most general viewer of the rule and facts sees the `genl` edges too."""


def placement(view: View, match: Match) -> Placement:
    """It depends only on contexts and types, so many matches share one."""
    rule, facts, _ = match
    needed = frozenset([rule.sentex.context, *[fact.context for fact in facts]])
    climbs: _Climbs = ()
    for place, predicate in rule.memberships:
        if facts[place].predicate != predicate:
            climbs += ((facts[place].predicate, predicate),)
    memo = view.theory.memo
    found: Placement | None = memo.get((needed, climbs))
    if found is None:
        if len(memo) > _MOST_REMEMBERED:
            memo.clear()
        found = memo[needed, climbs] = _place(view, needed, climbs)
    return found


def places_at_all_times(view: View, needed: frozenset[str]) -> list[str]:
    """Where a rule and facts from these contexts conclude, by edges that always hold."""
    return [site.context for site in _place(view, needed, ()).sites if site.label[0] == ALWAYS]


def _place(view: View, needed: frozenset[str], climbs: _Climbs) -> Placement:
    places = view.theory.lattice.placements(needed)
    covered = {}
    if climbs:
        covered = {place: _during(_routes(view, climbs, place)) for place in places}
        places = places + _lower_places(view, needed, climbs, covered)
    sites = [
        _site(view, place, needed, route)
        for place in places
        for route in _routes(view, climbs, place)
    ]
    return Placement(sites, covered)


def _lower_places(
    view: View, needed: frozenset[str], climbs: _Climbs, covered: dict[str, Spans]
) -> list[str]:
    """Whenever no usual place sees the `genl` edges, the most general contexts that do."""
    lattice = view.theory.lattice
    routes = _routes(view, climbs, None)
    left = without(_during(routes), reduce(either, covered.values(), NEVER))
    if not left:
        return []
    candidates = {
        place for route in routes for place in lattice.placements(needed | route.contexts)
    }
    if any(edge.handle in view.theory.excepts.by_key for route in routes for edge in route.edges):
        # Where the best chain is hidden, one that it outdoes may serve.
        candidates = set(frozenset.intersection(*map(lattice.viewers_of, needed)))
    seeing = {place: both(left, _during(_routes(view, climbs, place))) for place in candidates}
    places = []
    for place, spans in sorted(seeing.items()):
        for above in candidates & lattice.seen_by(place) - lattice.viewers_of(place):
            spans = without(spans, seeing[above])
        if spans:
            places.append(place)
    return places


def _routes(view: View, climbs: _Climbs, context: str | None) -> list[Route]:
    joined = [DIRECT]
    for subtype, supertype in climbs:
        options = view.routes(subtype, supertype, context)
        joined = [route.then(option) for route in joined for option in options]
    return [route for route in joined if route.held]


def _during(routes: Iterable[Route]) -> Spans:
    return reduce(either, (route.held for route in routes), NEVER)


def _site(view: View, place: str, needed: frozenset[str], route: Route) -> Site:
    sight = view.theory.lattice.route
    steps = [edge for context in needed | route.contexts for edge in sight(place, context)]
    edges = tuple(sorted({*route.edges, *steps}))
    period = held = strong = ALWAYS
    for edge in edges:
        period, held = both(period, edge.period), both(held, edge.held)
        strong = both(strong, edge.label[1])
    return Site(place, edges, tuple(edge.handle for edge in edges), period, (held, strong))


def allowed(
    view: View, match: Match, where: Placement, context: str, edges: Iterable[Sentex]
) -> Spans:
    """When a firing in `context` counts: it is in its place, and no exception stops it."""
    theory = view.theory
    rule = match.rule.sentex
    during = _in_place(view, where, context) if where.covered else ALWAYS
    if theory.excepts.by_key:
        # Who sees whom is settled by the stored edges, hidden or not.
        for premise in (rule, *match.facts, *(e for e in edges if e.predicate != GENL_CX)):
            during = without(during, view.hidden(premise.handle, context))
    if exemptions := theory.rulebook.exemptions.get(rule.handle):
        for exemption in exemptions.values():
            if active := both(during, view.shown(exemption.sentex, context)):
                goals = [Goal(part.positive, part.negated) for part in exemption.conditions]
                for _, spans in view.solve(goals, context, match.bindings, active):
                    during = without(during, spans)
                    if not both(during, active):
                        break
    return during


def _in_place(view: View, where: Placement, context: str) -> Spans:
    """A lower place gives way while a usual one holds the conclusion, unless it sees that one."""
    anywhere = in_sight = NEVER
    for place, spans in where.covered.items():
        anywhere = either(anywhere, spans)
        if view.theory.lattice.sees(context, place):
            in_sight = either(in_sight, spans)
    return without(ALWAYS, without(anywhere, in_sight))
