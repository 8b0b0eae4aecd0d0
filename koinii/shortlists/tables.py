"""The shortlists' tables, and how far they reach."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from heapq import merge
from typing import Any, NamedTuple, TypeVar

from contexts.engine import Engine
from contexts.store import Row, Store

_Value = TypeVar("_Value")

EXTENSION = "shortlists"
VERSION_1 = (
    """CREATE TABLE shortlisted (    -- how far the lists reach
        last_handle INTEGER PRIMARY KEY,
        last_commit BIGINT NOT NULL
    )""",
    """CREATE TABLE circles (        -- contexts that are usually read together
        context TEXT PRIMARY KEY,
        circle TEXT NOT NULL          -- the channel that it sat in when first listed, or itself
    ) WITHOUT ROWID""",
    "CREATE INDEX circles_by_name ON circles (circle)",
    """CREATE TABLE open_questions ( -- those with no plain answer from their own circle
        circle TEXT NOT NULL,
        handle BIGINT NOT NULL,
        PRIMARY KEY (circle, handle)
    ) WITHOUT ROWID""",
    """CREATE TABLE opposed_negations ( -- believed, as is the sentence that they deny
        handle INTEGER PRIMARY KEY,
        circle TEXT NOT NULL
    )""",
    "CREATE INDEX opposed_negations_by_circle ON opposed_negations (circle, handle)",
    """CREATE TABLE lone_negations ( -- the keys of the other believed negations
        lookup TEXT PRIMARY KEY
    ) WITHOUT ROWID""",
)
NAMES = ("shortlisted", "circles", "open_questions", "opposed_negations", "lone_negations")

REMOVED_SINCE = "sentexes AS changed WHERE removed > ?"
REVISED_SINCE = (
    "sentexes AS changed WHERE handle IN (SELECT handle FROM revisions WHERE revised > ?)"
)


class Reach(NamedTuple):
    """The last handle and commit that the lists take into account."""

    handle: int
    commit: int


NOWHERE = Reach(0, 0)


def reach_of(engine: Engine) -> Reach:
    # A purge erases what the lists would need to catch up, so its commit makes them afresh.
    if not engine.extension_version(EXTENSION) or engine.journal.scrub_after_commit:
        return NOWHERE
    found = engine.store.rows("SELECT last_handle, last_commit FROM shortlisted")
    return Reach(*found[0]) if found else NOWHERE


def remembered(engine: Engine, reach: Reach, key: Hashable, load: Callable[[], _Value]) -> _Value:
    """A value kept for this reader until the lists, the theory or the governance change."""
    journal, reader = engine.journal, engine.present
    known: dict[Hashable, Any]
    state, known = journal.cache.get(Reach, (None, {}))
    if state != (reach, journal.cache_state):
        known = {}
        journal.cache[Reach] = ((reach, journal.cache_state), known)
    if (reader, key) not in known:
        known[reader, key] = load()
    value: _Value = known[reader, key]
    return value


def ascending(store: Store, table: str, circles: Iterable[str] | None, after: int) -> Iterator[int]:
    """The listed handles above `after`, in these circles or in all."""

    def handles(condition: str, parameters: Row) -> Iterator[int]:
        sql = f"SELECT handle FROM {table} WHERE {condition}handle > ? ORDER BY handle LIMIT ?"
        start, size = after, 32
        while True:
            found = store.rows(sql, (*parameters, start, size))
            yield from (row[0] for row in found)
            if len(found) < size:
                return
            start, size = found[-1][0], min(2 * size, 4096)

    if circles is None:
        return handles("", ())
    return merge(*(handles("circle = ? AND ", (circle,)) for circle in circles))
