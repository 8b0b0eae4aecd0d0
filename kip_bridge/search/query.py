"""What a SEARCH asks for, once its operands are checked."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from kip_bridge import limits
from kip_bridge.search.index import mark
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
        return None if self.snapshot.principal.may_read else limits.SEARCH_CANDIDATES

    def can_see(self, element_id: str) -> bool:
        snapshot = self.snapshot
        return snapshot.principal.may_read is None or snapshot.get(element_id) is not None


def best_first(scores: dict[str, float]) -> Ranking:
    """Ties keep their order, which must depend only on the snapshot."""
    return ((scores[each], each) for each in sorted(scores, key=lambda each: -scores[each]))
