"""What needs a second look when a `genlCx` edge comes, goes or grows stronger."""

from collections.abc import Collection
from typing import NamedTuple

from contexts.lattice import Lattice, ends_of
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
    changed = {context for context in above if lattice.sight(viewer, context) < edge.belief}
    # Where several lines of sight meet, conclusions are placed whose premises are further up.
    junctions = [context for context in changed if lattice.is_junction(context)]
    if edge.removed or viewer in above:
        stored = rows.in_contexts(above if junctions or viewer in above else changed)
        in_sight = _sight_of(lattice, lattice.viewers_of(viewer)) | above if stored else None
        return [Review(sentex, in_sight) for sentex in stored]

    reviews = [
        Review(subtype_edge, above)
        for subtype_edge in (view.theory.taxonomy.edges() if junctions else ())
        if lattice.have_common_viewer(viewer, subtype_edge.context) or subtype_edge.context in above
        if not all(lattice.sees(junction, subtype_edge.context) for junction in junctions)
    ]
    if rows.count_in(changed, 1):
        gaining = [c for c in lattice.viewers_of(viewer) if lattice.sight(c, seen) < edge.belief]
        in_sight = _sight_of(lattice, gaining) | above
        # Whatever newly meets has a part on each side of the edge, so one side will do.
        side = _smaller(rows, changed, in_sight - above)
        stored = rows.in_contexts(side)
        if side is not changed:
            stored += _premises_of_exceptions(view, stored)
        reviews += [Review(sentex, in_sight) for sentex in stored]
    return reviews


def _sight_of(lattice: Lattice, viewers: Collection[str]) -> frozenset[str]:
    return frozenset[str]().union(*map(lattice.seen_by, viewers))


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
