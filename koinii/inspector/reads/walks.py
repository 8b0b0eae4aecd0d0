"""Walking the store in order of handle, by whichever index suits the request.

A walk may also yield handles that do not fit, to mark its progress: its reader checks each.
"""

import heapq
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import groupby, islice
from typing import TypeVar

from contexts.rows import IN_CONTEXT
from contexts.sentex import Sentex
from koinii.inspector.reads.lens import Lens
from koinii.vocabulary import CONTESTED

_Item = TypeVar("_Item")
_STATES = ("removed IS NULL", "removed IS NOT NULL")
_NEAREST, _STRIDE = 4000, 250
_FEW_CONTEXTS = 3
_BATCH = 32
_NEGATIONS, _STRETCH = 256, 20_000
PATIENCE = 0.1
"""The seconds after which a page that is still short is sent as it is, with its cursor."""


def gather(
    lens: Lens, walk: Iterable[int], pick: Callable[[Sentex], Iterable[_Item]], size: int
) -> tuple[list[_Item], int | None]:
    """About `size` of what `pick` makes of the sentexes, and the last handle that it dealt with."""
    items: list[_Item] = []
    deadline, walk = time.monotonic() + PATIENCE, iter(walk)
    done = None
    while batch := _take(walk, deadline):
        loaded = lens.load(batch)
        for handle in batch:
            found = list(pick(loaded[handle])) if handle in loaded else []
            if found and len(items) >= size:
                return items, done
            items += found
            done = handle
        if time.monotonic() > deadline:
            return items, done
    return items, None


def _take(walk: Iterator[int], deadline: float) -> list[int]:
    batch = []
    for handle in islice(walk, _BATCH):
        batch.append(handle)
        if time.monotonic() > deadline:
            break
    return batch


def merged(*walks: Iterable[int]) -> Iterator[int]:
    return (handle for handle, _ in groupby(heapq.merge(*walks, reverse=True)))


def is_said(predicate: str) -> bool:
    """False for the engine's own note that something is disputed."""
    return predicate != CONTESTED


def top_of(lens: Lens, before: int | None) -> int:
    return lens.last_handle + 1 if before is None else min(before, lens.last_handle + 1)


def newest(
    lens: Lens,
    contexts: Collection[str] | None,
    wanted: Callable[[str], bool],
    before: int | None = None,
) -> Iterator[int]:
    """The handles in `contexts` whose predicate is wanted, removed ones included."""
    return _walk(lens, contexts, wanted, range(top_of(lens, before) - 1, 0, -1))


def oldest(
    lens: Lens, contexts: Collection[str] | None, wanted: Callable[[str], bool], after: int
) -> Iterator[int]:
    """As `newest`, from the other end."""
    return _walk(lens, contexts, wanted, range(after + 1, lens.last_handle + 1))


def _walk(
    lens: Lens, contexts: Collection[str] | None, wanted: Callable[[str], bool], span: range
) -> Iterator[int]:
    """The nearest rows of the table serve a busy channel. For a quiet one, each context and
    predicate is a lane of the context index that is already in order, so the lanes are merged."""
    if span and (contexts is None or len(contexts) > _FEW_CONTEXTS):
        for start in range(0, min(len(span), _NEAREST), _STRIDE):
            condition, bounds = _within(span[start : start + _STRIDE])
            sql = f"SELECT handle, context, predicate FROM sentexes WHERE {condition}"
            for handle, context, predicate in lens.store.rows(sql, bounds):
                if (contexts is None or context in contexts) and wanted(predicate):
                    yield handle
        span = span[_NEAREST:]
    if span:
        lanes = [
            _lane(lens, state, context, predicate, span)
            for state in _STATES
            for context in (_distinct(lens, "context", state) if contexts is None else contexts)
            if lens.may_name(context)
            for predicate in _distinct(lens, "predicate", f"{state} AND context = ?", context)
            if wanted(predicate)
        ]
        yield from heapq.merge(*lanes, reverse=span.step < 0)


def _within(span: range) -> tuple[str, list[int]]:
    order = "DESC" if span.step < 0 else "ASC"
    return f"handle BETWEEN ? AND ? ORDER BY handle {order}", sorted((span[0], span[-1]))


def stored_contexts(lens: Lens) -> list[str]:
    """Those that hold a sentex now."""
    return list(filter(lens.may_name, _distinct(lens, "context", _STATES[0])))


def _distinct(lens: Lens, column: str, condition: str, *parameters: str) -> Iterator[str]:
    """One seek for each value, where DISTINCT would read every row."""
    sql = (
        f"SELECT {column} FROM sentexes WHERE lookup IS NOT NULL AND {condition} "
        f"AND {column} > ? ORDER BY {column} LIMIT 1"
    )
    value = ""
    while found := lens.store.rows(sql, (*parameters, value)):
        value = found[0][0]
        yield value


def _lane(lens: Lens, state: str, context: str, predicate: str, span: range) -> Iterator[int]:
    size = 1
    while span:
        condition, bounds = _within(span)
        found = lens.store.rows(
            f"SELECT handle FROM sentexes WHERE {IN_CONTEXT} AND predicate = ? AND {state} "
            f"AND {condition} LIMIT ?",
            (context, predicate, *bounds, size),
        )
        yield from (handle for (handle,) in found)
        if len(found) < size:
            return
        # Most lanes are never asked for a second handle.
        span, size = span[span.index(found[-1][0]) + 1 :], _BATCH


def negations(lens: Lens, before: int | None) -> Iterator[int]:
    """The handles of negated sentexes that were stored at the lens's commit."""
    below = top_of(lens, before)
    if lens.few_handles is not None:
        return (handle for handle in reversed(lens.few_handles) if handle < below)
    live = _live_negations(lens, below)
    return merged(live, _removed_negations(lens, below)) if lens.is_past else live


def _live_negations(lens: Lens, below: int) -> Iterator[int]:
    sql = (
        "SELECT handle, context FROM sentexes WHERE negated = 1 AND removed IS NULL "
        f"AND handle < ? ORDER BY handle DESC LIMIT {_NEGATIONS}"
    )
    while found := lens.store.rows(sql, (below,)):
        below = found[-1][0]
        yield from (handle for handle, context in found if lens.sees(context) or handle == below)


def _removed_negations(lens: Lens, below: int) -> Iterator[int]:
    """No index has them, so read the later removals if those are few, and else the table."""
    later = "SELECT handle, negated FROM sentexes WHERE removed > ?"
    ((count,),) = lens.store.rows(
        f"SELECT count(*) FROM (SELECT 1 FROM sentexes WHERE removed > ? LIMIT {_STRETCH}) AS few",
        (lens.commit,),
    )
    if count < _STRETCH:
        found = lens.store.rows(later + " AND negated + 0 = 1", (lens.commit,))
        yield from sorted((handle for handle, _ in found if handle < below), reverse=True)
        return
    while below > 1:
        floor = max(1, below - _STRETCH)
        found = lens.store.rows(
            "SELECT handle FROM sentexes WHERE handle > ? AND handle < ? AND negated + 0 = 1 "
            "AND removed + 0 > ? ORDER BY handle DESC",
            (floor, below, lens.commit),
        )
        yield from (handle for (handle,) in found)
        yield floor
        below = floor
