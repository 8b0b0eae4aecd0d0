"""What rests on a sentex has it still: supports their premises, and replies their targets."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from contexts import names
from contexts.engine import Engine
from contexts.integrity.findings import Finding, batches, derived_table, offenders
from contexts.integrity.history import HEAD
from contexts.rows import SELECT
from contexts.sentex import Sentex
from contexts.store import Row, Store
from contexts.supports import ALL_SUPPORTS
from contexts.table import to_sentex
from contexts.terms import show

_SUPPORTS = "SELECT id, removed, rule, facts, edges, during FROM "


def _premises_of(row: Row) -> set[int] | None:
    """None if the row cannot be read."""
    _, _, rule, facts, edges, during = row
    try:
        tuple(json.loads(during or "[]"))
        return {*map(int, f"{facts} {edges}".split()), *([] if rule is None else [rule])}
    except (ValueError, TypeError):
        return None


def _removals(store: Store, handles: set[int]) -> dict[int, int | None]:
    sql = "SELECT handle, removed FROM sentexes WHERE handle IN ({})"
    return {row[0]: row[1] for row in store.rows_in(sql, handles)}


def supports(engine: Engine) -> Iterator[Finding]:
    store = engine.store
    rule = (
        f"SELECT id, conclusion FROM {ALL_SUPPORTS} LEFT JOIN sentexes s ON handle = conclusion "
        "WHERE handle IS NULL OR (p.removed IS NULL AND s.removed IS NOT NULL) "
        f"OR p.added NOT BETWEEN s.added AND coalesce(p.removed, {HEAD}) OR p.removed > {HEAD}"
    )
    message = "Support {} does not fit its conclusion, handle {}."
    yield from offenders(store, "support", {message: rule})
    for rows in batches(store.stream(_SUPPORTS + ALL_SUPPORTS)):
        needed = [_premises_of(row) for row in rows]
        removals = _removals(store, set().union(*filter(None, needed)))
        for (number, removed, *_), handles in zip(rows, needed, strict=True):
            if handles is None:
                yield Finding("support", f"Support {number} cannot be read.")
            for handle in handles or ():
                if handle not in removals or (removed is None and removals[handle]):
                    message = f"Support {number} rests on handle {handle}, which is gone."
                    yield Finding("support", message)


def _live_premises(store: Store) -> Iterator[Row]:
    for row in store.stream(_SUPPORTS + "supports WHERE removed IS NULL"):
        yield from ((premise, row[0]) for premise in _premises_of(row) or ())


def premises(engine: Engine) -> Iterator[Finding]:
    wanted = partial(_live_premises, engine.store)
    return derived_table(engine.store, "premises", "the supports", wanted)


def replies(engine: Engine) -> Iterator[Finding]:
    """A reply may outlive its target only if its predicate was not marked at the time."""
    store = engine.store
    marks: defaultdict[str, list[Sentex]] = defaultdict(list)
    for mark in engine.rows.at(engine.journal.head, removed=True).with_predicate(names.FOLLOWING):
        marks[show(mark.sentence.items[1])].append(mark)
    if not marks:
        return
    sql = f"{SELECT} removed IS NULL AND negated + 0 = 0 AND predicate IN ({{}})"
    for rows in batches(store.stream(sql.format(", ".join("?" * len(marks))), list(marks))):
        found = [(reply, reply.sentence.handles) for reply in map(to_sentex, rows)]
        removals = _removals(store, {target for _, targets in found for target in targets})
        for reply, targets in found:
            for target in targets:
                went = removals.get(target, reply.added)
                if went and _marked_at(marks[reply.predicate], max(went, reply.added)):
                    message = f"Handle {reply.handle} replies to handle {target}, which is gone."
                    yield Finding("reply", message)


def _marked_at(marks: list[Sentex], commit: int) -> bool:
    """Throughout that commit, since the order within one is not kept."""
    return any(mark.added < commit < (mark.removed or commit + 1) for mark in marks)
