"""Sets of instants, written as the sorted bounds of half-open intervals.

`(1, 5, 8, 9)` is [1, 5) with [8, 9). A period is a set with two bounds.
"""

from bisect import bisect_right
from collections.abc import Callable
from typing import TypeAlias

Spans: TypeAlias = tuple[int, ...]

DAWN = -(2**62)
DOOM = 2**62
ALWAYS: Spans = (DAWN, DOOM)
NEVER: Spans = ()


def contains(spans: Spans, instant: int) -> bool:
    return bisect_right(spans, instant) % 2 == 1


def both(first: Spans, second: Spans) -> Spans:
    if first is ALWAYS or not second:
        return second
    if second is ALWAYS or not first:
        return first
    return _combine(first, second, lambda one, other: one and other)


def either(first: Spans, second: Spans) -> Spans:
    if first is ALWAYS or not second:
        return first
    if second is ALWAYS or not first:
        return second
    return _combine(first, second, lambda one, other: one or other)


def without(kept: Spans, cut: Spans) -> Spans:
    if not cut:
        return kept
    if cut is ALWAYS or not kept:
        return NEVER
    return _combine(kept, cut, lambda one, other: one and not other)


def covers(outer: Spans, inner: Spans) -> bool:
    return not without(inner, outer)


def _combine(first: Spans, second: Spans, keep: Callable[[bool, bool], bool]) -> Spans:
    bounds = []
    inside = False
    for bound in sorted({*first, *second}):
        if keep(contains(first, bound), contains(second, bound)) != inside:
            inside = not inside
            bounds.append(bound)
    return tuple(bounds)
