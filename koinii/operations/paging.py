"""Cutting a page from an answer that the Python API gives whole."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import TypeVar

from contexts.errors import KoiniiError, excerpt
from contexts.sentex import Sentex
from koinii.conversation.pages import Page, check_limit
from koinii.operations.fields import commit_or_time

_Item = TypeVar("_Item")


def position(cursor: str | None) -> int:
    number = 0 if cursor is None else commit_or_time(cursor)
    if not isinstance(number, int) or number >= 2**63:
        raise KoiniiError(
            "bad-cursor",
            f"{excerpt(repr(cursor))} is not a cursor; pass the one that the last page gave.",
        )
    return number


def items_needed(limit: int | None, cursor: str | None) -> int | None:
    """How much of an answer `by_position` needs, to cut this page and to know if more follows."""
    check_limit(limit)
    return None if limit is None else min(position(cursor) + limit + 1, 2**31 - 1)


def by_position(items: Sequence[_Item], limit: int | None, cursor: str | None) -> Page[_Item]:
    return _cut(items, position(cursor), limit)


def by_handle(sentexes: Iterable[Sentex], limit: int | None, cursor: str | None) -> Page[Sentex]:
    """Moves made or retracted between two pages shift nothing."""
    ordered, after = sorted(sentexes), position(cursor)
    page = _cut(ordered, after and bisect_right(ordered, after, key=lambda s: s.handle), limit)
    page.cursor = page[-1].handle if page else after
    return page


def _cut(items: Sequence[_Item], start: int, limit: int | None) -> Page[_Item]:
    check_limit(limit)
    page = Page(items[start : None if limit is None else start + limit])
    page.cursor = end = start + len(page)
    page.truncated = end < len(items)
    return page
