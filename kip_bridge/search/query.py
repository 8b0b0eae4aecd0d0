"""What a SEARCH asks for, once its operands are checked."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from kip_bridge import limits
from kip_bridge.search.index import mark
from kip_bridge.search.texts import text_of
from kip_bridge.store.snapshot import Snapshot
from kip_bridge.store.space import Space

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


def best_first(scores: dict[str, float]) -> Ranking:
    """Ties keep their order, which must depend only on the snapshot."""
    return ((scores[each], each) for each in sorted(scores, key=lambda each: -scores[each]))
