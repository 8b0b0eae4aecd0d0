"""The readable moves that use a Concept, Proposition or predicate.

Channels share their words: one Concept stands for `Prod` wherever a move says it. So who may know
of that Concept depends on all the moves that use it, and not only on the first.
"""

from collections.abc import Iterator
from heapq import merge
from typing import NamedTuple

from contexts.access.grants import levels_of
from contexts.access.permissions import UNLABELLED
from contexts.access.sight import Sight
from contexts.sentex import Sentex
from contexts.terms import Symbol, handle_of
from kip_bridge.bridge.pairs import ENDORSEMENT, KIP
from kip_bridge.store.space import Space

_ROLES = {
    "concept": ("actor", "subject", "object"),
    "proposition": ("proposition",),
    "predicate": ("predicate",),
}
_PLACES = {"subject": 1, "object": 2}
_OWN_COLUMNS = {"proposition": "proposition", "actor": "asserted_by"}
_FIRST_PAGE, _LARGEST_PAGE = 8, 4096
_FEW_NEW = 500
"""So few Assertions are quicker to read than all the uses of a common word."""
_MOST_CONTEXTS_IN_SQL = 200
_MOST_REMEMBERED = 100_000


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
    role: str


class Witnesses:
    """One for each Sight. What it has looked through, it does not look through again."""

    def __init__(self, space: Space, sight: Sight) -> None:
        self._space, self._engine, self._sight = space, space.engine, sight
        self._first: dict[str, _Use] = {}
        self._none_through: dict[str, int] = {}
        self.unsettled = 0
        """Counts each look at a move that a later commit may show or hide."""

    def first(self, kind: str, key: str) -> Witness | None:
        """`key` is an element's id, or a predicate's lineage."""
        known = self._first.get(key)
        if known and (witness := self._witness(known)):
            return witness
        if len(self._first) + len(self._none_through) > _MOST_REMEMBERED:
            self._first, self._none_through = {}, {}
        # What an open transaction has written may yet be undone.
        head = self._space.head()
        lasting = head.commit_number <= self._engine.journal.head
        after, through = self._none_through.get(key, 0), head.assertions
        for use in merge(*(self._uses(key, role, after) for role in _ROLES[kind])):
            if witness := self._witness(use):
                if lasting and use.assertion <= head.assertions:
                    self._first[key] = use
                return witness
            # A reply is unreadable only for as long as its target is.
            if not self._is_classified(use):
                through = min(through, use.assertion - 1)
        if lasting:
            self._none_through[key] = through
        return None

    def speaks_in_sight(self, concept_id: str) -> bool:
        """Whether an ASSERT by the Concept has put a claim in a context that the Sight reaches."""
        key, head = f"{concept_id} in KIP", self._space.head()
        if key in self._first:
            return True
        use = next(self._uses(concept_id, "actor", self._none_through.get(key, 0), "="), None)
        if head.commit_number <= self._engine.journal.head:
            if use is None:
                self._none_through[key] = head.assertions
            elif use.assertion <= head.assertions:
                self._first[key] = use
        return use is not None

    def _is_classified(self, use: _Use) -> bool:
        levels = levels_of(self._engine.store, [use.sentex])
        return levels.get(use.sentex, UNLABELLED) > self._sight.clearance

    def _witness(self, use: _Use) -> Witness | None:
        move = self._engine.rows.ever(use.sentex)
        readable = move and move.removal != "purged" and self._sight.readable([move])
        self.unsettled += not self._sight.is_settled(use.sentex)
        return Witness(use.since, self._word(move, use)) if move and readable else None

    def _uses(self, key: str, role: str, after: int, origin_test: str = "<>") -> Iterator[_Use]:
        """Those in the Sight's contexts, oldest first, a page at a time."""
        contexts = self._sight.contexts
        listed = [] if contexts is None or len(contexts) > _MOST_CONTEXTS_IN_SQL else [*contexts]
        among = f"AND s.context || '' IN ({', '.join('?' * len(listed))}) " if listed else ""
        few_new = after and self._space.head().assertions - after < _FEW_NEW
        sql = (
            "SELECT a.number, min(a.since), k.sentex, k.origin, s.context FROM kip_assertions a "
            "JOIN kip_pairs k ON k.assertion = a.number JOIN sentexes s ON s.handle = k.sentex "
            f"WHERE {_by_number(role) if few_new else _by_index(role)} "
            f"AND k.origin {origin_test} '{KIP}' {among}"
            "GROUP BY a.number, k.sentex, k.origin, s.context ORDER BY a.number LIMIT ?"
        )
        size = _FIRST_PAGE
        while True:
            page = self._engine.store.rows(sql, (key, after, *listed, size))
            for number, since, sentex, origin, context in page:
                if self._sight.reaches(context):
                    yield _Use(number, since, sentex, origin, role)
            if len(page) < size:
                return
            after, size = page[-1][0], min(size * 32, _LARGEST_PAGE)

    def _word(self, move: Sentex, use: _Use) -> str | None:
        if use.role not in _PLACES:
            return move.creator if use.role == "actor" else None
        if use.origin == ENDORSEMENT:
            move = self._engine.rows.ever(handle_of(move.sentence.items[-1]) or 0) or move
        items = move.positive.items
        term = items[_PLACES[use.role]] if len(items) == 3 else None
        return term.text if type(term) is Symbol else None


# Adding 0 or '' to a column keeps the planner off its index, so that each query has one way in.


def _by_index(role: str) -> str:
    if role in _OWN_COLUMNS:
        return f"a.{_OWN_COLUMNS[role]} = ? AND a.number + 0 > ?"
    using = f"SELECT 'P-' || number FROM kip_propositions WHERE {role} = ?"
    return f"a.proposition IN ({using}) AND a.number + 0 > ?"


def _by_number(role: str) -> str:
    if role in _OWN_COLUMNS:
        return f"a.{_OWN_COLUMNS[role]} || '' = ? AND a.number > ?"
    using = (
        f"SELECT 1 FROM kip_propositions p WHERE p.number = k.proposition AND p.{role} || '' = ?"
    )
    return f"EXISTS ({using}) AND a.number > ?"
