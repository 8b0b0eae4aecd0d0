"""The readable moves that use a Concept or Proposition.

Channels share their words: one Concept stands for `Prod` wherever a move says it. So who may know
of that Concept depends on all the moves that use it, and not only on the first.
"""

from collections.abc import Iterator
from heapq import merge
from typing import NamedTuple

from contexts.access.sight import Sight
from contexts.engine import Engine
from contexts.sentex import Sentex
from contexts.terms import Symbol, handle_of
from kip_bridge.bridge.pairs import ENDORSEMENT, KIP
from kip_bridge.store.elements import Element

_FIRST_PAGE, _LARGEST_PAGE = 8, 2048
_PLACES = {"subject": 1, "object": 2}
_USES = {
    "proposition": "a.proposition = ?",
    "actor": "a.asserted_by = ?",
    **{
        end: f"a.proposition IN (SELECT 'P-' || number FROM kip_propositions WHERE {end} = ?)"
        for end in _PLACES
    },
}


class Witness(NamedTuple):
    since: int
    """The sequence at which it was mirrored."""
    word: str | None
    """What it calls the Concept, if that is a symbol or its speaker."""


class _Use(NamedTuple):
    assertion: int
    since: int
    sentex: int
    origin: str
    context: str
    role: str


def first_witness(engine: Engine, sight: Sight, element: Element) -> Witness | None:
    roles = ("proposition",) if element["kind"] == "proposition" else ("actor", *_PLACES)
    for use in merge(*(_uses(engine, sight, element["id"], role) for role in roles)):
        move = engine.rows.ever(use.sentex)
        if move and move.removal != "purged" and sight.readable([move]):
            return Witness(use.since, _word(engine, move, use))
    return None


def speaks_in_sight(engine: Engine, sight: Sight, concept_id: str) -> bool:
    """Whether an ASSERT by the Concept has put a claim in a context that the Sight reaches."""
    return any(_uses(engine, sight, concept_id, "actor", "="))


def _uses(
    engine: Engine, sight: Sight, element_id: str, role: str, origin_test: str = "<>"
) -> Iterator[_Use]:
    """Oldest first, a page at a time, since the first is mostly readable."""
    sql = (
        "SELECT a.number, min(a.since), k.sentex, k.origin, s.context FROM kip_assertions a "
        "JOIN kip_pairs k ON k.assertion = a.number JOIN sentexes s ON s.handle = k.sentex "
        f"WHERE {_USES[role]} AND a.number + 0 > ? AND k.origin {origin_test} '{KIP}' "
        "GROUP BY a.number, k.sentex, k.origin, s.context ORDER BY a.number LIMIT ?"
    )
    after, size = 0, _FIRST_PAGE
    while True:
        page = [_Use(*row, role) for row in engine.store.rows(sql, (element_id, after, size))]  # type: ignore[call-arg]
        yield from (use for use in page if sight.reaches(use.context))
        if len(page) < size:
            return
        after, size = page[-1].assertion, min(size * 16, _LARGEST_PAGE)


def _word(engine: Engine, move: Sentex, use: _Use) -> str | None:
    if use.role not in _PLACES:
        return move.creator if use.role == "actor" else None
    if use.origin == ENDORSEMENT:
        move = engine.rows.ever(handle_of(move.sentence.items[-1]) or 0) or move
    items = move.positive.items
    term = items[_PLACES[use.role]] if len(items) == 3 else None
    return term.text if type(term) is Symbol else None
