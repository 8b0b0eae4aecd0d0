"""The part of the knowledge base that a change can reach, and what in it is left groundless."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from contexts.rows import Rows
from contexts.sentex import DEFAULT, Sentex
from contexts.spans import ALWAYS
from contexts.supports import Support, SupportTable

_MOST_TRIED = 4


class Region(NamedTuple):
    """Some sentexes with all that rests on them, and every support of any of these."""

    sentexes: dict[int, Sentex]
    supports: list[Support]


def region_from(
    rows: Rows, supports: SupportTable, seeds: Iterable[int], *, past_assertions: bool
) -> Region:
    """Without `past_assertions`, the walk stops at what is asserted, since that stays stored."""
    sentexes: dict[int, Sentex] = {}
    frontier = set(seeds)
    while frontier:
        found = rows.many(frontier)
        if not past_assertions:
            found = {handle: sentex for handle, sentex in found.items() if not sentex.stated}
        sentexes.update(found)
        frontier = {s.conclusion for s in supports.resting_on(found)}.difference(sentexes)
    return Region(sentexes, supports.of(sentexes))


def plainly_held(rows: Rows, supports: SupportTable, handle: int) -> bool:
    """Whether one of its first supports rests on assertions alone and gives it all its belief.

    Then losing another changes nothing, however many it has and whatever rests on it.
    """
    for support in supports.some_firings_for(handle, _MOST_TRIED):
        if support.rule is not None and support.during == ALWAYS:
            known = rows.many({handle, *support.premises})
            belief, rule = known[handle].belief, known[support.rule]
            others = [known[premise] for premise in (*support.facts, *support.edges)]
            if (
                all(sentex.timeless for sentex in known.values())
                and rule.stated
                and (belief == DEFAULT or not rule.defeasible)
                and all(min(other.stated, other.belief) >= belief for other in others)
            ):
                return True
    return False


def groundless(region: Region) -> list[Sentex]:
    """Those of a region of unasserted sentexes that have no well-founded support."""
    doubted = dict(region.sentexes)
    missing: dict[int, int] = {}
    dependants = defaultdict(list)
    ready = []
    for support in region.supports:
        inner = [premise for premise in support.premises if premise in doubted]
        missing[support.id] = len(inner)
        for premise in inner:
            dependants[premise].append(support)
        if not inner:
            ready.append(support)
    while ready:
        conclusion = ready.pop().conclusion
        if doubted.pop(conclusion, None) is not None:
            for support in dependants[conclusion]:
                missing[support.id] -= 1
                if not missing[support.id]:
                    ready.append(support)
    return sorted(doubted.values())
