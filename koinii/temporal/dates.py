"""Dates as spreadsheets write them, rewritten in ISO form."""

import re
import unicodedata

from contexts.errors import KoiniiError, excerpt

DATE_ORDERS = ("dmy", "mdy")

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_TIME = r"(?:[ T]+(?P<hour>\d{1,2})(?P<time>:.*))?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4})"
_FORMS = [
    re.compile(form + _TIME, re.IGNORECASE | re.ASCII)
    for form in (
        _YEAR + r"[-/.年] ?(?P<month>\d{1,2})[-/.月] ?(?P<day>\d{1,2})日?",
        r"(?P<first>\d{1,2})[-/.] ?(?P<second>\d{1,2})[-/.] ?" + _YEAR,
        _DAY + r"[-/ ](?P<month>[a-z]{3,9})\.?[-/, ]+" + _YEAR,
        r"(?P<month>[a-z]{3,9})\.? " + _DAY + r",? " + _YEAR,
    )
]
_NAMED_UTC = re.compile(r" ?(?:UTC|GMT)$| (?=Z$)", re.IGNORECASE)


def iso_date(cell: str, order: str | None) -> str:
    """`cell` in ISO form. `order` settles a date such as 03/04/2026, and nothing else does."""
    text = unicodedata.normalize("NFKC", cell)
    found = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if found is None:
        if text.replace(".", "").isdigit() and not (len(text) == 8 and text.isdigit()):
            raise KoiniiError(
                "bad-time",
                f"{excerpt(cell)!r} is a number, not a date; format the column as dates, such "
                "as 2026-05-01, and save it again.",
            )
        return text
    parts = found.groupdict()
    if "first" in parts:
        day, month = _day_and_month(cell, int(parts["first"]), int(parts["second"]), order)
    else:
        day, month = int(parts["day"]), _month(parts["month"])
    if not month:
        return text
    date = f"{parts['year']}-{month:02}-{day:02}"
    if parts["hour"] is None:
        return date
    time = _NAMED_UTC.sub(lambda named: "Z" if named[0].strip() else "", parts["time"])
    return f"{date}T{parts['hour']:0>2}{time}"


def _month(name: str) -> int:
    if name.isdigit():
        return int(name)
    return next((n for n, month in enumerate(_MONTHS, 1) if month.startswith(name.lower())), 0)


def _day_and_month(cell: str, first: int, second: int, order: str | None) -> tuple[int, int]:
    if order is None and first != second and max(first, second) <= 12:
        raise KoiniiError(
            "ambiguous-date",
            f"{excerpt(cell)!r} could be day first or month first; give the date order "
            "(--date-order dmy or mdy), or write it as 2026-05-01.",
        )
    day_first = order == "dmy" if order else first > 12
    return (first, second) if day_first else (second, first)
