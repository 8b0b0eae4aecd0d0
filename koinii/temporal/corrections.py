"""Which of a source's earlier claims in a slot its new rows supersede, and for what times."""

from bisect import bisect_left
from collections.abc import Hashable
from itertools import accumulate
from typing import NamedTuple

from contexts.errors import KoiniiError
from contexts.sentex import Sentex
from contexts.spans import NEVER, Spans

MAX_SUPERSESSIONS = 100_000
"""Pairs of an old claim and a row that supersedes it, for one source and slot."""


class Correction(NamedTuple):
    period: Spans
    row: int
    value: Hashable
    forced: bool | None


def superseded(
    earlier: list[tuple[Hashable, Sentex]], corrections: list[Correction], many_valued: bool
) -> list[tuple[Sentex, dict[int, Spans]]]:
    """Each claim that is superseded, with the part of its period that each row takes."""
    if not earlier:
        return []
    corrections = sorted(corrections)
    starts = [correction.period[0] for correction in corrections]
    reach = list(accumulate((correction.period[1] for correction in corrections), max))
    found, pairs = [], 0
    for value, claim in earlier:
        period = claim.period
        # Those before the first have all ended; those after the last have not begun.
        near = corrections[bisect_left(reach, period[0]) : bisect_left(starts, period[1])]
        cuts = {new.row: cut for new in near if (cut := _cut(value, period, new, many_valued))}
        if cuts:
            found.append((claim, cuts))
        pairs += len(cuts)
        if pairs > MAX_SUPERSESSIONS:
            raise KoiniiError(
                "too-large",
                f"The request supersedes one slot's values over {MAX_SUPERSESSIONS:,} times; "
                'retract the old values first, or keep them with "replace": false.',
            )
    return found


def _cut(value: Hashable, period: Spans, new: Correction, many_valued: bool) -> Spans:
    if many_valued and not new.forced and new.value != value:
        return NEVER
    start, end = max(period[0], new.period[0]), min(period[1], new.period[1])
    if start >= end:
        return NEVER
    if new.value != value:
        return start, end
    # The same value from the same start moves the end of the period.
    return period if new.period[0] == period[0] or new.forced else NEVER
