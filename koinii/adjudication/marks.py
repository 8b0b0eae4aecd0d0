"""Records about a pair of clashing sentexes: lifecycle marks and rulings."""

from collections.abc import Iterable

from contexts.engine import Engine
from contexts.names import ADJUDICATION
from contexts.rows import Rows
from contexts.sentences import Literal
from contexts.sentex import Sentex
from contexts.terms import List, Symbol, handle_term
from koinii.vocabulary import NOTIFIED, RULING, STALE

Pair = tuple[int, int]
"""The handles of two sides, the lower first."""


def pair_of(one: int, other: int) -> Pair:
    return (one, other) if one < other else (other, one)


def record(engine: Engine, predicate: str, *handles: int) -> None:
    sentence = List((Symbol(predicate), *map(handle_term, handles)))
    engine.assert_(Literal(sentence), ADJUDICATION)


def marks_on(rows: Rows, handles: Iterable[int]) -> dict[Pair, dict[str, Sentex]]:
    """The marks of each pair whose higher handle is among `handles`, by predicate."""
    found: dict[Pair, dict[str, Sentex]] = {}
    for mark in rows.where_in("predicate IN (?, ?) AND target IN ({})", handles, NOTIFIED, STALE):
        if mark.context == ADJUDICATION and len(named := mark.sentence.handles) == 2:
            found.setdefault(pair_of(*named), {})[mark.predicate] = mark
    return found


def state_from(marks: Iterable[str]) -> str:
    return "stale" if STALE in marks else "notified" if NOTIFIED in marks else "open"


def rulings_on(rows: Rows, pair: Pair) -> list[tuple[Sentex, Sentex]]:
    """The standing rulings on a pair, each with the record that says so."""
    records = {
        record.sentence.handles[0]: record
        for record in rows.replies(RULING, pair[1])
        if record.context == ADJUDICATION and record.sentence.handles[1:] == pair
    }
    return [
        (ruling, records[h]) for h, ruling in sorted(rows.many(records).items()) if ruling.stated
    ]


def is_ruling(rows: Rows, sentex: Sentex) -> bool:
    pattern = List((Symbol(RULING), handle_term(sentex.handle), Symbol("?one"), Symbol("?other")))
    return bool(rows.matching(pattern, False, {ADJUDICATION}))
