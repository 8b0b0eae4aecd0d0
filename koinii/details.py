"""What any move may say about itself besides its sentence."""

import numbers
from typing import Any, NamedTuple, TypedDict

from contexts.errors import KoiniiError, excerpt
from contexts.instants import When, to_period
from contexts.spans import ALWAYS, Spans


class Details(TypedDict, total=False):
    confidence: float | None
    """From 0 to 1. It is recorded, and decides nothing."""
    valid_from: When | None
    valid_until: When | None
    key: str | None
    """Makes a retry safe: the same move with the same key returns the first handle."""


class Qualifiers(NamedTuple):
    period: Spans = ALWAYS
    confidence: float | None = None


UNQUALIFIED = Qualifiers()


def qualifiers_of(details: Details) -> Qualifiers:
    for name in details.keys() - Details.__optional_keys__:
        raise KoiniiError(
            "bad-input",
            f"A move takes confidence, valid_from, valid_until and key, but not {name}.",
        )
    period = to_period(details.get("valid_from"), details.get("valid_until"))
    return Qualifiers(period, fraction("confidence", details.get("confidence")))


def fraction(name: str, value: Any) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise KoiniiError(
            "bad-input", f"{name} is a number from 0 to 1, not {excerpt(repr(value))}."
        )
    return float(value)
