"""A sentex's period and an Assertion's `valid_time`."""

from contexts.spans import ALWAYS, DAWN, DOOM, Spans
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import Element, instant_of, timestamp

_MILLISECOND = 1000


def period_of(assertion: Element) -> Spans:
    valid = assertion.get("valid_time")
    if not valid:
        return ALWAYS
    start, end = valid.get("from"), valid.get("until")
    if start is None and end is None:
        return ALWAYS
    return instant_of(start) if start else DAWN, instant_of(end) if end else DOOM


def valid_time_of(period: Spans) -> Json | None:
    """KIP counts milliseconds, so a shorter period is stretched to one."""
    start, end = period[0], period[-1]
    if start // _MILLISECOND == end // _MILLISECOND:
        # Towards 1970, so as to stay within the years that can be written.
        start, end = (start - _MILLISECOND, end) if start > 0 else (start, end + _MILLISECOND)
    bounds = {"from": start, "until": end}
    return {name: timestamp(at) for name, at in bounds.items() if DAWN < at < DOOM} or None


def only_closes(old: Spans, new: Spans) -> bool:
    """Whether `new` is `old`, or `old` with an end, and a start if it had none."""
    return old == new or (old[0] in (DAWN, new[0]) and new[1] <= old[1] and new[1] != DOOM)
