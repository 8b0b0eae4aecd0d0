"""A list that may be only the first part of an answer."""

from typing import TypeVar

from contexts.errors import KoiniiError

_Item = TypeVar("_Item")


class Page(list[_Item]):
    cursor: int | str = 0
    """Pass it back to go on from the end of this page."""
    truncated: bool = False
    """Whether the limit left something out."""


def check_limit(limit: int | None) -> None:
    if limit is not None and (type(limit) is not int or not 0 < limit < 2**31):
        raise KoiniiError("bad-input", f"A limit is a whole number from 1, not {limit!r}.")
