"""Instants: whole microseconds since 1970 in UTC, made from what people write."""

import time
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import TypeAlias

from contexts.errors import KoiniiError, excerpt
from contexts.spans import ALWAYS, DAWN, DOOM, Spans

When: TypeAlias = datetime | date | str
Clock: TypeAlias = Callable[[], datetime | float]
"""Gives the time as an aware datetime, or in seconds as `time.time` does."""

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799


def to_instant(when: When) -> int:
    """A time with a zone, or a plain date, which stands for midnight UTC."""
    moment = _parse(when) if isinstance(when, str) else when
    if not isinstance(moment, date):
        raise KoiniiError(
            "bad-time", f"{excerpt(repr(when))} is not a time; give a datetime, date or ISO text."
        )
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day, tzinfo=UTC)
    try:
        if moment.utcoffset() is not None:
            return (moment.astimezone(UTC) - EPOCH) // MICROSECOND
    except (OverflowError, ValueError):
        raise KoiniiError("bad-time", f"{when} is not a time in the years 1 to 9999.") from None
    raise KoiniiError(
        "bad-time", f"{when} has no time zone; add Z for UTC or an offset such as +02:00."
    )


def _parse(text: str) -> date:
    iso = text.strip().upper()
    try:
        # Left to itself, fromisoformat reads the epoch seconds 1701011200 as 1701-01-12.
        if len(iso) == 8 or not iso.isdigit():
            return date.fromisoformat(iso) if len(iso) <= 10 else datetime.fromisoformat(iso)
    except ValueError:
        pass
    raise KoiniiError(
        "bad-time",
        f"{excerpt(text)!r} is not a time; write it as 2026-05-01 or 2026-05-01T09:30:00Z.",
    )


def to_datetime(instant: int) -> datetime:
    return EPOCH + instant * MICROSECOND


def to_iso(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def to_period(valid_from: When | None, valid_until: When | None) -> Spans:
    if valid_from is None and valid_until is None:
        return ALWAYS
    start = DAWN if valid_from is None else to_instant(valid_from)
    end = DOOM if valid_until is None else to_instant(valid_until)
    if start >= end:
        raise KoiniiError(
            "bad-period",
            f"The period from {valid_from} until {valid_until} is "
            f"{'empty' if start == end else 'reversed'}; valid_until must be the later one.",
        )
    return (start, end)


def instant_source(clock: Clock | None) -> Callable[[], int]:
    if clock is None:
        return lambda: time.time_ns() // 1000

    def now() -> int:
        reading = clock()
        if isinstance(reading, date):
            return to_instant(reading)
        if not _FIRST_SECOND <= reading < _LAST_SECOND:
            raise KoiniiError(
                "bad-time",
                f"The clock reads {reading}, which is not in the years 1 to 9999; it must give "
                "seconds since 1970.",
            )
        return round(reading * 1_000_000)

    return now
