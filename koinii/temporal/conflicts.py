"""Conflict candidates: values of one slot that differ and hold at the same time."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from contexts.spans import DAWN
from koinii.temporal.policy import Policy
from koinii.temporal.records import Record
from koinii.temporal.slots import Reader, Said, Slot


class _Stretch(NamedTuple):
    start: int
    end: int
    meaning: Hashable
    claim: Said


def conflicts_in(reader: Reader, slot: Slot, policy: Policy) -> list[Record]:
    """One candidate for each run of rivals whose periods chain together."""
    if len(slot.claims) < 2 or slot.attribute in policy.many_valued:
        return []
    stretches = [
        _Stretch(held[place], held[place + 1], policy.meaning(slot.attribute, claim.value), claim)
        for claim in slot.claims
        if (held := reader.held(claim.sentex))
        for place in range(0, len(held), 2)
    ]
    if len(stretches) < 2:
        return []
    stretches.sort(key=lambda stretch: stretch.start)
    return [_candidate(slot, run) for run in _runs(_contested(stretches))]


def _contested(stretches: list[_Stretch]) -> list[_Stretch]:
    """Those that overlap one of another meaning, in one pass over them in order of start."""
    contested: set[int] = set()
    # Open and so far unopposed. They all mean the same, or they would oppose each other.
    waiting: list[int] = []
    # The two meanings that reach furthest: one of them differs from any given meaning.
    reach: dict[Hashable, int] = {}
    for place, (start, end, meaning, _) in enumerate(stretches):
        if waiting and stretches[waiting[0]].meaning != meaning:
            contested.update(other for other in waiting if stretches[other].end > start)
            waiting = []
        if any(until > start and rival != meaning for rival, until in reach.items()):
            contested.add(place)
        else:
            waiting.append(place)
        reach[meaning] = max(end, reach.get(meaning, end))
        if len(reach) > 2:
            del reach[min(reach, key=reach.__getitem__)]
    return [stretches[place] for place in sorted(contested)]


def _runs(stretches: list[_Stretch]) -> Iterator[list[_Stretch]]:
    run: list[_Stretch] = []
    end = DAWN
    for stretch in stretches:
        if run and stretch.start >= end:
            yield run
            run = []
        run.append(stretch)
        end = max(end, stretch.end)
    if run:
        yield run


def _candidate(slot: Slot, run: list[_Stretch]) -> Record:
    sides: dict[Hashable, dict[int, Said]] = {}
    for stretch in sorted(run, key=lambda stretch: stretch.claim.sentex.handle):
        sides.setdefault(stretch.meaning, {})[stretch.claim.sentex.handle] = stretch.claim
    return {
        "kind": "conflict-candidate",
        "entity": slot.entity,
        "attribute": slot.attribute,
        "same_source": len({stretch.claim.source for stretch in run}) == 1,
        "values": [
            {
                "value": next(iter(claims.values())).value,
                "sources": sorted({claim.source for claim in claims.values()}),
                "handles": list(claims),
            }
            for claims in sides.values()
        ],
    }
