"""Records about clashing sentexes: lifecycle marks and rulings.

A mark belongs to a pair. One record marks every pair between two lists of handles, so a split of
1,000 against 1,000 takes one record and not a million.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from contexts.clashes import Split
from contexts.engine import Engine
from contexts.names import ADJUDICATION
from contexts.rows import Rows
from contexts.sentences import Literal
from contexts.sentex import MONOTONIC, Sentex
from contexts.terms import List, Symbol, Term, Vector, handle_term
from koinii.vocabulary import NOTIFIED, RULING, STALE

Pair = tuple[int, int]
"""The handles of two sides, the lower first."""

_MARKS_NAMING = (
    "predicate IN (?, ?) AND context || '' = ? "
    "AND handle IN (SELECT handle FROM mentions WHERE key IN ({}))"
)


class Mark(NamedTuple):
    record: Sentex
    ones: frozenset[int]
    others: frozenset[int]


class Marks:
    """The marks that name any of some sentexes."""

    def __init__(self, rows: Rows, sides: Iterable[Sentex]) -> None:
        self.all: list[Mark] = []
        self._against: dict[int, list[tuple[str, frozenset[int]]]] = defaultdict(list)
        keys = [handle_term(side.handle).text for side in sides]
        for note in sorted(set(rows.where_in(_MARKS_NAMING, keys, NOTIFIED, STALE, ADJUDICATION))):
            lists = [frozenset(item.handles) for item in note.sentence if type(item) is Vector]
            if len(lists) == 2 and not note.negated:
                self.all.append(Mark(note, *lists))
                for own, rivals in (lists, lists[::-1]):
                    entry = (note.predicate, rivals)
                    for handle in own:
                        self._against[handle].append(entry)

    def divide(self, split: Split, *predicates: str, marked: bool) -> Iterator[Split]:
        """The pairs of `split` that have one of these marks, or that have none."""
        alike: dict[tuple[frozenset[int], ...], list[Sentex]] = defaultdict(list)
        for one in split[0]:
            marks = self._against.get(one.handle, ())
            alike[tuple(rivals for name, rivals in marks if name in predicates)].append(one)
        for lists, ones in alike.items():
            covered = frozenset[int]().union(*lists)
            if others := [other for other in split[1] if (other.handle in covered) == marked]:
                yield ones, others


def record(engine: Engine, predicate: str, *handles: int) -> None:
    _store(engine, predicate, *map(handle_term, handles))


def mark(engine: Engine, predicate: str, ones: Iterable[int], others: Iterable[int]) -> None:
    lists = [Vector(map(handle_term, sorted(handles))) for handles in (ones, others)]
    if all(lists):
        _store(engine, predicate, *lists)


def _store(engine: Engine, predicate: str, *arguments: Term) -> None:
    engine.assert_(Literal(List((Symbol(predicate), *arguments))), ADJUDICATION)


def unmark(engine: Engine, split: Split) -> int:
    """Drop the marks of every pair of `split`, and return how many there were."""
    dropped = 0
    firsts, seconds = ({side.handle for side in sides} for sides in split)
    for note, ones, others in Marks(engine.rows, split[0]).all:
        if not (ones & firsts and others & seconds):
            ones, others = others, ones
        if count := len(ones & firsts) * len(others & seconds):
            dropped += count
            engine.retract_all([note])
            mark(engine, note.predicate, ones - firsts, others)
            mark(engine, note.predicate, ones & firsts, others - seconds)
    return dropped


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


def records_of(rows: Rows, ruling: Sentex) -> list[Sentex]:
    """The records that make a sentex a ruling, one for each pair that it rules on."""
    pattern = List((Symbol(RULING), handle_term(ruling.handle), Symbol("?one"), Symbol("?other")))
    return rows.matching(pattern, False, {ADJUDICATION})


def is_ruling(rows: Rows, sentex: Sentex) -> bool:
    return bool(sentex.stated == MONOTONIC and records_of(rows, sentex))
