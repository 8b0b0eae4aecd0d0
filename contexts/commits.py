"""Finding a commit by its number or by the time."""

from typing import NamedTuple, TypeAlias

from contexts.errors import KoiniiError
from contexts.instants import When, to_instant
from contexts.journal import Journal
from contexts.store import Store

AsOf: TypeAlias = int | When
"""A commit number, or an instant, which stands for the last commit up to then."""


class Commit(NamedTuple):
    number: int
    at: int
    last_handle: int


def commit_record(store: Store, number: int) -> Commit:
    """Commit 0 is the empty knowledge base."""
    found = store.rows("SELECT number, at, last_handle FROM commits WHERE number = ?", (number,))
    return Commit(*found[0]) if found else Commit(0, 0, 0)


def commit_at(journal: Journal, instant: int) -> int:
    # Times never go backwards, so bisection spares every move the upkeep of an index.
    low, high = 0, journal.head
    while low < high:
        middle = (low + high + 1) // 2
        if commit_record(journal.store, middle).at <= instant:
            low = middle
        else:
            high = middle - 1
    return low


def resolve_as_of(journal: Journal, as_of: AsOf) -> tuple[int, int]:
    """The commit that `as_of` stands for, and its instant."""
    if isinstance(as_of, bool) or not hasattr(as_of, "__index__"):
        instant = to_instant(as_of)  # type: ignore[arg-type]
        return commit_at(journal, instant), instant
    number = as_of.__index__()
    if not 0 <= number <= journal.head:
        raise KoiniiError(
            "bad-commit", f"There is no commit {number}; the latest is {journal.head}."
        )
    return number, commit_record(journal.store, number).at
