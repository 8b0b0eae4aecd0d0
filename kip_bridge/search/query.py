"""What a SEARCH asks for, once its operands are checked."""

from collections.abc import Iterator
from heapq import merge
from typing import NamedTuple, TypeAlias

from contexts.words import words_of
from kip_bridge import limits
from kip_bridge.schema import SYMBOL_TYPE
from kip_bridge.search.index import Match, mark, matches, size_of
from kip_bridge.search.texts import text_of
from kip_bridge.store.snapshot import Snapshot
from kip_bridge.store.space import Space
from kip_bridge.store.tables import text_key

Ranking: TypeAlias = Iterator[tuple[float, str]]
"""Scores and ids, best first. The elements have yet to pass the access check."""


class Query(NamedTuple):
    space: Space
    snapshot: Snapshot
    text: str
    words: list[str]
    type: str | None
    """A lineage, as `predicate` is."""
    predicate: str | None
    threshold: float

    def scope(self, kind: str) -> str:
        return mark(self.type or kind)

    @property
    def candidates(self) -> int | None:
        """How many to weigh. A cap would let hidden elements crowd out those that can be seen."""
        return None if self.snapshot.restricted else limits.SEARCH_CANDIDATES

    def can_see(self, element_id: str) -> bool:
        """Whether the principal may match a Concept's indexed text."""
        snapshot = self.snapshot
        if not snapshot.restricted:
            return True
        shown = snapshot.get(element_id)
        if shown is None or not snapshot.is_bare(element_id):
            return shown is not None
        # The index has its whole text, which counts only if no more than that is shown.
        indexed = self.space.snapshot(seq=snapshot.seq).need(element_id)
        return text_of(indexed) == text_of(shown) and indexed["schema_ref"] == shown["schema_ref"]

    def matches(self, words: list[str], scope: str) -> Iterator[Match]:
        """The texts that have every word, as the principal sees them, best first."""
        found = matches(self.space, self.snapshot.seq, words, scope)
        if not self.snapshot.restricted:
            return found
        seen = (each for each in found if each.element[0] != "C" or self.can_see(each.element))
        if scope not in (mark("concept"), mark(self.snapshot.schema.lineage(SYMBOL_TYPE))):
            return seen
        return merge(seen, self._bare_matches(words), key=lambda m: (not m.is_label, m.size))

    def _bare_matches(self, words: list[str]) -> list[Match]:
        """A Concept whose indexed text is hidden is found by the symbol that moves call it."""
        cases = (str, str.lower, str.title, str.upper)
        spellings = {text_key(case(each)) for each in self.text.split() + words for case in cases}
        found = [
            Match(each["id"], True, size_of(each["name"]))
            for each in self.snapshot.select("concept", {"state": "active"}, "name", spellings)
            if not self.can_see(each["id"]) and set(words) <= set(words_of(each["name"]))
        ]
        return sorted(found, key=lambda match: match.size)


def best_first(scores: dict[str, float]) -> Ranking:
    """Ties keep their order, which must depend only on the snapshot."""
    return ((scores[each], each) for each in sorted(scores, key=lambda each: -scores[each]))
