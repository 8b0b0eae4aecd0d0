"""What needs a second look when a `genlCx` edge comes, goes or grows stronger."""

from collections.abc import Collection
from typing import NamedTuple

from contexts.edges import ends_of
from contexts.rows import Rows
from contexts.sentex import Sentex
from contexts.supports import supports_of
from contexts.view import View


class Review(NamedTuple):
    sentex: Sentex
    contexts: Collection[str] | None
    """For a rule or declaration: where the facts that it may now treat differently are."""


def affected_by(view: View, edge: Sentex) -> list[Review]:
    """The lattice must be without the edge."""
    lattice, rows = view.theory.lattice, view.rows
    viewer, seen = ends_of(edge)
    above = lattice.seen_by(seen)
    if viewer in above:
        # In a cycle the two sides of the edge are one.
        return [Review(sentex, None) for sentex in rows.in_contexts(above)]
    changed = {context for context in above if lattice.sight(viewer, context) < edge.belief}
    reviews = _displaced(view, edge, changed)
    if rows.count_in(changed, 1):
        viewers = [c for c in lattice.viewers_of(viewer) if lattice.sight(c, seen) < edge.belief]
        in_sight = above.union(*map(lattice.seen_by, viewers))
        # Whatever meets or parts has a member on each side of the edge, so one side will do.
        side = _smaller(rows, changed, in_sight - above)
        stored = rows.in_contexts(side)
        if side is not changed:
            stored += _premises_of_exceptions(view, stored)
        reviews += [Review(sentex, in_sight) for sentex in stored]
    return reviews


def _displaced(view: View, edge: Sentex, changed: Collection[str]) -> list[Review]:
    """A junction holds conclusions whose premises are all further up.

    Who loses sight of one may become a place for them. Who gains sight of one stops being a
    place, which matters where it saw a `genl` edge that the junction does not.
    """
    lattice = view.theory.lattice
    junctions = [context for context in changed if lattice.is_junction(context)]
    if not junctions:
        return []
    viewer, seen = ends_of(edge)
    above = lattice.seen_by(seen)
    if edge.removed:
        rules = view.theory.rulebook.rules.values()
        return [Review(rule.sentex, above) for rule in rules if rule.sentex.context in above]
    return [
        Review(genl, above)
        for genl in view.theory.taxonomy.edges()
        if not all(lattice.sees(junction, genl.context) for junction in junctions)
        and (genl.context in above or lattice.have_common_viewer(viewer, genl.context))
    ]


def _smaller(rows: Rows, one: Collection[str], other: Collection[str]) -> Collection[str]:
    """The contexts that hold fewer sentexes, roughly, without counting the larger to its end."""
    sides = sorted((one, other), key=len)
    most = 1
    while True:
        for side in sides:
            if len(side) <= most and rows.count_in(side, most) < most:
                return side
        most *= 8


def _premises_of_exceptions(view: View, stored: list[Sentex]) -> list[Sentex]:
    """An earlier copy rests wholly on the far side, where an exception to it may now be seen."""
    if not (stored and (view.theory.excepts.by_key or view.theory.rulebook.exemptions)):
        return []
    supports = supports_of(view.rows.store, [sentex.handle for sentex in stored])
    return list(view.rows.many({support.facts[0] for support in supports if support.rule}).values())
