"""The questions that may still be open.

A question leaves the list for a *plain* answer from its own circle: one that is asserted, believed
at all times, and names or quotes nothing else. Whoever sees the whole circle sees that answer,
unless an `except` or its classification hides it.
"""

from collections import defaultdict
from collections.abc import Iterator
from heapq import merge
from itertools import groupby

from contexts.access.permissions import UNLABELLED
from contexts.access.restricted import RestrictedEngine
from contexts.engine import Engine
from contexts.rows import IN_CONTEXTS
from contexts.store import Row, Store
from koinii.shortlists.circles import Circles, seen_circles
from koinii.shortlists.tables import (
    NOWHERE,
    REMOVED_SINCE,
    REVISED_SINCE,
    ascending,
    reach_of,
    remembered,
)
from koinii.vocabulary import ANSWERS, QUERIES

# Adding '' or 0 to a column keeps the planner off its index.
IS_QUESTION = f"predicate || '' = '{QUERIES}' AND removed IS NULL"
IS_PLAIN_ANSWER = (
    f"predicate = '{ANSWERS}' AND removed IS NULL AND negated + 0 = 0 AND stated > 0 "
    "AND belief > 0 AND patches IS NULL AND valid_from IS NULL AND valid_until IS NULL "
    "AND sentence NOT LIKE '%(sentexHandle %(sentexHandle %' "
    "AND NOT EXISTS (SELECT 1 FROM quotations WHERE handle = said.handle)"
)
_NEW = (
    f"SELECT context, CASE WHEN predicate = '{QUERIES}' THEN handle ELSE -target END "
    "FROM sentexes AS said WHERE handle > ? AND handle <= ? "
    f"AND CASE predicate WHEN '{QUERIES}' THEN removed IS NULL "
    f"WHEN '{ANSWERS}' THEN target > 0 AND {IS_PLAIN_ANSWER} END"
)
_GONE = (
    f"SELECT context, handle, target, predicate = '{QUERIES}' FROM {REMOVED_SINCE} "
    f"AND predicate IN ('{QUERIES}', '{ANSWERS}')"
)
_TARGETS = f"SELECT target FROM {{}} AND predicate || '' = '{ANSWERS}' AND coalesce(target, 0) > 0"
_IN_RANGE = f"SELECT handle FROM sentexes WHERE handle > ? AND handle <= ? AND {IS_QUESTION}"
_BY_CONTEXT = (
    f"SELECT handle FROM sentexes WHERE predicate = '{QUERIES}' AND handle > ? AND handle <= ? "
    f"AND removed IS NULL AND {IN_CONTEXTS}"
)
_WIDEST_SCAN = 2048


# Keeping the list


def take_new(store: Store, circles: Circles, after: int, through: int) -> None:
    _apply(store, circles, store.rows(_NEW, (after, through)))


def take_changes(store: Store, circles: Circles, since: int) -> None:
    gone = store.rows(_GONE, (since,))
    doubted = {target for _, _, target, asked in gone if target and not asked}
    doubted.update(row[0] for row in store.rows(_TARGETS.format(REVISED_SINCE), (since,)))
    entries = [(context, -handle) for context, handle, _, asked in gone if asked]
    entries += store.rows_in(
        f"SELECT context, handle FROM sentexes WHERE handle IN ({{}}) AND {IS_QUESTION}", doubted
    )
    entries += store.rows_in(
        f"SELECT context, -target FROM sentexes AS said WHERE target IN ({{}}) "
        f"AND {IS_PLAIN_ANSWER}",
        doubted,
    )
    _apply(store, circles, entries)


def _apply(store: Store, circles: Circles, entries: list[Row]) -> None:
    """Each is a context with a question to list in its circle or, if negative, to strike off."""
    circles.place(entries)
    by_circle = defaultdict(set)
    for context, handle in entries:
        by_circle[circles[context]].add(handle)
    for circle, handles in by_circle.items():
        store.run_many(
            "INSERT INTO open_questions VALUES (?, ?) ON CONFLICT DO NOTHING",
            [(circle, handle) for handle in handles if handle > 0 and -handle not in handles],
        )
        store.rows_in(
            "DELETE FROM open_questions WHERE circle = ? AND handle IN ({})",
            [-handle for handle in handles if handle < 0],
            circle,
        )


def doubted_since(store: Store, commit: int) -> set[int]:
    """The questions with an answer that has gone or changed after `commit`."""
    return {
        row[0]
        for changes in (REMOVED_SINCE, REVISED_SINCE)
        for row in store.rows(_TARGETS.format(changes), (commit,))
    }


# Reading it


def possibly_open(engine: Engine, contexts: frozenset[str], after: int) -> Iterator[int]:
    """In order, every question above `after` in `contexts` that has no answer there for this
    reader, and perhaps some other questions."""
    store, reach = engine.store, reach_of(engine)
    if isinstance(engine, RestrictedEngine) and engine.sight.clearance < UNLABELLED:
        reach = NOWHERE
    if after < reach.handle:
        seen = seen_circles(engine, reach, contexts)
        doubted = doubted_since(store, reach.commit)
        doubted |= remembered(engine, reach, possibly_open, lambda: _with_hidden_answers(engine))
        asked = store.rows_in(
            f"SELECT handle FROM sentexes WHERE handle IN ({{}}) AND {IS_QUESTION}",
            [handle for handle in doubted if after < handle <= reach.handle],
        )
        listed = merge(
            ascending(store, "open_questions", seen.whole, after),
            _all_questions(store, seen.strays, after, reach.handle),
            sorted(row[0] for row in asked),
        )
        yield from (handle for handle, _ in groupby(listed))
    yield from _all_questions(store, contexts, max(after, reach.handle), engine.journal.last_handle)


def _with_hidden_answers(engine: Engine) -> set[int]:
    store, answers = engine.store, _TARGETS.format("sentexes WHERE handle IN ({})")
    found = store.rows_in(answers, engine.present.theory.excepts.by_key)
    if isinstance(engine, RestrictedEngine):
        secret = "SELECT handle FROM classifications WHERE level > ?"
        found += store.rows(answers.format(secret), (engine.sight.clearance,))
    return {row[0] for row in found}


def _all_questions(
    store: Store, contexts: frozenset[str] | set[str], after: int, last: int
) -> Iterator[int]:
    width = 256
    while contexts and after < last:
        through = min(last, after + width)
        if through - after <= min(_WIDEST_SCAN, 8 * len(contexts)):
            found = store.rows(_IN_RANGE, (after, through))
        else:
            found = store.rows_in(_BY_CONTEXT, contexts, after, through)
        yield from sorted({row[0] for row in found})
        after, width = through, 4 * width
