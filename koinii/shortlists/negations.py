"""The negations that oppose something.

A rebuttal outlives its target, so in an old store most oppose nothing. The keys of those are kept
too, since the sentence may be claimed again.
"""

from bisect import bisect_right
from collections.abc import Iterator
from heapq import merge
from itertools import islice

from contexts.engine import Engine
from contexts.store import Row, Store
from contexts.terms import LARGEST_HANDLE
from koinii.shortlists.circles import Circles, seen_circles
from koinii.shortlists.tables import REMOVED_SINCE, REVISED_SINCE, Reach, ascending, reach_of

_CLAIMED_AGAIN = (
    "SELECT lookup FROM sentexes AS said WHERE handle > ? AND handle <= ? "
    "AND EXISTS (SELECT 1 FROM lone_negations WHERE lookup = said.lookup)"
)
_DENIED = (
    "SELECT lookup, handle FROM {} AND (negated + 0 = 1 OR EXISTS (SELECT 1 FROM sentexes "
    "WHERE lookup = changed.lookup AND removed IS NULL AND negated + 0 = 1))"
)
# Each negation's context and handle, with its key if it opposes nothing.
_SORTED = (
    "SELECT context, handle, belief, CASE WHEN NOT EXISTS (SELECT 1 FROM sentexes WHERE lookup = "
    "denial.lookup AND removed IS NULL AND negated + 0 = 0 AND belief + 0 > 0) THEN lookup END "
    "FROM sentexes AS denial WHERE removed IS NULL AND "
)
_NEGATIONS = (
    "SELECT handle FROM sentexes WHERE lookup IN ({}) AND removed IS NULL AND negated + 0 = 1"
)
_STRIKE = "DELETE FROM opposed_negations WHERE handle IN ({})"


# Keeping the list


def take_new(store: Store, circles: Circles, after: int, through: int) -> None:
    _sort_again(store, circles, _claimed_again(store, after, through))
    new = store.rows(_SORTED + "negated = 1 AND handle > ? AND handle <= ?", (after, through))
    _enter(store, circles, new)


def take_changes(store: Store, circles: Circles, since: int) -> None:
    gone = store.rows(_DENIED.format(REMOVED_SINCE), (since,))
    store.rows_in(_STRIKE, [handle for _, handle in gone])
    _sort_again(store, circles, {key for key, _ in gone} | _revised(store, since))


def _claimed_again(store: Store, after: int, through: int) -> set[str]:
    if not store.rows("SELECT 1 FROM lone_negations LIMIT 1"):
        return set()
    return {row[0] for row in store.rows(_CLAIMED_AGAIN, (after, through))}


def _revised(store: Store, since: int) -> set[str]:
    return {row[0] for row in store.rows(_DENIED.format(REVISED_SINCE), (since,))}


def _sort_again(store: Store, circles: Circles, keys: set[str]) -> None:
    negations = store.rows_in(_SORTED + "lookup IN ({}) AND negated + 0 = 1", keys)
    store.rows_in(_STRIKE, [handle for _, handle, belief, lone in negations if lone or not belief])
    still_lone = {lone for _, _, belief, lone in negations if belief}
    store.rows_in("DELETE FROM lone_negations WHERE lookup IN ({})", keys - still_lone)
    _enter(store, circles, negations)


def _enter(store: Store, circles: Circles, negations: list[Row]) -> None:
    if opposed := [row for row in negations if row[2] and not row[3]]:
        circles.place(opposed)
        store.run_many(
            "INSERT INTO opposed_negations VALUES (?, ?) ON CONFLICT DO NOTHING",
            [(row[1], circles[row[0]]) for row in opposed],
        )
    if keys := [(lone,) for _, _, belief, lone in negations if belief and lone]:
        store.run_many("INSERT INTO lone_negations VALUES (?) ON CONFLICT DO NOTHING", keys)


# Reading it


def opposed_since(store: Store, reach: Reach, last_handle: int) -> list[int]:
    """The negations that may have met an opponent since the list was made, in order."""
    keys = _claimed_again(store, reach.handle, last_handle) | _revised(store, reach.commit)
    return sorted(row[0] for row in store.rows_in(_NEGATIONS, keys))


def possibly_opposed(
    engine: Engine, contexts: frozenset[str] | None, after: int
) -> Iterator[tuple[int, set[str]]]:
    """As `Rows.negated_keys` for the present, but without most of those that oppose nothing or
    lie outside `contexts`."""
    store, rows = engine.store, engine.rows
    # In a lively store the first few are enough, and the list need not be opened.
    after, keys = next(rows.negated_keys(after), (LARGEST_HANDLE, set[str]()))
    yield after, keys
    if after < LARGEST_HANDLE and after < (reach := reach_of(engine)).handle:
        circles = None
        if contexts is not None:
            seen = seen_circles(engine, reach, contexts)
            circles = seen.whole | seen.partly
        revived = opposed_since(store, reach, engine.journal.last_handle)
        handles = merge(
            ascending(store, "opposed_negations", circles, after),
            revived[bisect_right(revived, after) : bisect_right(revived, reach.handle)],
        )
        size = 4
        while batch := list(islice(handles, size)):
            found = store.rows_in("SELECT lookup FROM sentexes WHERE handle IN ({})", batch)
            yield batch[-1], {row[0] for row in found}
            size = min(2 * size, 4096)
        after = reach.handle
    yield from rows.negated_keys(after)
