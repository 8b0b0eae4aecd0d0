"""Keyword search, which here finds removed moves too."""

from collections.abc import Iterable

from contexts import search as keywords
from contexts.rows import Rows
from contexts.sentex import Sentex
from koinii.inspector.reads.cards import cards
from koinii.inspector.reads.lens import Json, Lens
from koinii.inspector.reads.neighbourhood import Judge
from koinii.inspector.reads.walks import gather, top_of

PAGE = 20


class _InSight(Rows):
    """The word index covers every channel, so other channels' matches are dropped unread.

    They must not mark a page's progress either: that would tell that there are some.
    """

    def __init__(self, lens: Lens) -> None:
        super().__init__(lens.store, lens.commit, removed=True, guard=lens.rows.guard)
        self._lens = lens
        self._few = None if lens.few_handles is None else set(lens.few_handles)

    def many(self, handles: Iterable[int], *, removed: bool = False) -> dict[int, Sentex]:
        if self._few is not None:
            return super().many(self._few.intersection(handles))
        sql = "SELECT handle, context FROM sentexes WHERE handle IN ({})"
        placed = self.store.rows_in(sql, handles)
        return super().many(handle for handle, context in placed if self._lens.sees(context))


def search(lens: Lens, q: str, before: int | None = None) -> Json:
    batches = keywords.search(lens.kb.engine.journal, _InSight(lens), q, top_of(lens, before))
    walk = (sentex.handle for batch in batches for sentex in batch)
    found, cursor = gather(lens, walk, lambda sentex: [sentex], PAGE)
    judge, items = Judge(lens), cards(lens, found, about=True)
    for item, sentex in zip(items, found, strict=True):
        item["standing"] = judge(sentex)
    return {"items": items, "cursor": cursor}
