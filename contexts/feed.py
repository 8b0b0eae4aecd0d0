"""The change feed. It is read from the rows themselves, so it is complete and never expires."""

import re
from datetime import date, datetime
from typing import NamedTuple, TypeAlias

from contexts.commits import commit_at, commit_record
from contexts.errors import KoiniiError, excerpt
from contexts.instants import When, to_datetime, to_instant
from contexts.journal import Journal
from contexts.rows import SELECT, Rows, rewind
from contexts.sentex import Sentex
from contexts.table import to_sentex
from contexts.terms import LARGEST_HANDLE

Cursor: TypeAlias = int | str
"""A commit number, for all that came after it, or the `cursor` of the last change seen."""

KINDS = ("added", "changed", "removed")
_ADDED, _CHANGED, _REMOVED = range(3)
_CURSOR = re.compile(r"([0-9]{1,18})(?:\.([012])\.([0-9]{1,18}))?")
_DATED = re.compile(r"[0-9]{4}-")
_Place: TypeAlias = tuple[int, int, int]


class Change(NamedTuple):
    commit: int
    kind: str
    """added; changed (in belief, strength or confidence); or removed."""
    sentex: Sentex
    """As it stood after the commit."""
    instant: int

    @property
    def time(self) -> datetime:
        return to_datetime(self.instant)

    @property
    def cursor(self) -> str:
        return f"{self.commit}.{KINDS.index(self.kind)}.{self.sentex.handle}"


def place_of(cursor: Cursor, head: int) -> _Place:
    found = _CURSOR.fullmatch(str(cursor))
    if not found or int(found[1]) > head:
        raise KoiniiError(
            "bad-cursor",
            f"{excerpt(repr(cursor))} is not a cursor of this knowledge base; pass a commit number "
            f"up to {head}, or the cursor of a change.",
        )
    if found[2] is None:
        return int(found[1]), len(KINDS), 0
    return int(found[1]), int(found[2]), int(found[3])


def cursor_from(journal: Journal, since: Cursor | When) -> Cursor:
    """An instant stands for the last commit up to then."""
    if isinstance(since, date) or (isinstance(since, str) and _DATED.match(since)):
        return commit_at(journal, to_instant(since))
    return since


def _last_handle(journal: Journal, place: _Place) -> int:
    commit, kind, handle = place
    if kind == _ADDED:
        return handle
    if commit > journal.head:
        return journal.last_handle
    return commit_record(journal.store, commit).last_handle


def last_handle_before(journal: Journal, cursor: Cursor) -> int:
    """The highest handle that a reader at `cursor` has been told of."""
    return _last_handle(journal, place_of(cursor, journal.head))


def changes_after(journal: Journal, cursor: Cursor, limit: int, through: int) -> list[Change]:
    """The next changes in commit order, up to the commit `through`."""
    store = journal.store
    commit, kind, handle = place_of(cursor, through)

    def start(of_kind: int) -> tuple[int, int]:
        return commit, handle if of_kind == kind else 0 if of_kind > kind else LARGEST_HANDLE

    def as_sentexes(sql: str, *parameters: int) -> list[Sentex]:
        return [to_sentex(row) for row in store.rows(sql, (*parameters, limit))]

    last = _last_handle(journal, (commit, kind, handle))
    added = as_sentexes(SELECT + "handle > ? ORDER BY handle LIMIT ?", last)
    # Two ranges, because SQLite will not seek on a row value that ends in the rowid.
    removed = as_sentexes(
        SELECT + "removed = ? AND handle > ? ORDER BY handle LIMIT ?", *start(_REMOVED)
    ) + as_sentexes(SELECT + "removed > ? ORDER BY removed, handle LIMIT ?", commit)
    revised = store.rows(
        "SELECT revised, handle FROM revisions WHERE (revised, handle) > (?, ?) "
        "ORDER BY revised, handle LIMIT ?",
        (*start(_CHANGED), limit),
    )
    known = Rows(store).many((row[1] for row in revised), removed=True)
    merged = sorted(
        [(sentex.added, _ADDED, sentex) for sentex in added]
        + [(number, _CHANGED, known[handle]) for number, handle in revised]
        + [(sentex.removed or 0, _REMOVED, sentex) for sentex in removed]
    )
    times = {sentex.added: sentex.created for sentex in added} | {journal.commit: journal.now}
    changes = []
    for number, kind, sentex in merged[:limit]:
        if number <= through:
            if number not in times:
                times[number] = commit_record(store, number).at
            changes.append(
                Change(number, KINDS[kind], rewind(store, sentex, number), times[number])
            )
    return changes


def pending_changes(journal: Journal, after: Cursor | None = None) -> list[Change]:
    """What the open transaction has changed so far."""
    cursor = journal.head if after is None else after
    return changes_after(journal, cursor, 2**31, journal.commit)


def history_of(journal: Journal, sentex: Sentex) -> list[Change]:
    """Every change to one sentex, in order."""
    store = journal.store
    revised = store.rows(
        "SELECT revised FROM revisions WHERE handle = ? ORDER BY revised", (sentex.handle,)
    )
    events = [(sentex.added, _ADDED), *((row[0], _CHANGED) for row in revised)]
    if sentex.removed is not None:
        events.append((sentex.removed, _REMOVED))
    return [
        Change(
            number,
            KINDS[kind],
            rewind(store, sentex, number),
            journal.now if number > journal.head else commit_record(store, number).at,
        )
        for number, kind in events
    ]
