"""Keyword search, which here finds removed moves too."""

from collections.abc import Iterator

from contexts import search as keywords
from contexts.sentex import Sentex
from koinii.inspector.reads.cards import cards
from koinii.inspector.reads.lens import Json, Lens
from koinii.inspector.reads.neighbourhood import Judge
from koinii.inspector.reads.walks import gather, top_of

PAGE = 20


def search(lens: Lens, q: str, before: int | None = None) -> Json:
    reach = lens.from_context(None)

    def walk() -> Iterator[int]:
        rows = lens.rows.at(lens.commit, removed=True)
        for batch in keywords.search(lens.kb.engine.journal, rows, q, top_of(lens, before)):
            # A cursor at a match that is out of reach would tell that there is one.
            yield from (sentex.handle for sentex in batch if reach.sees(sentex.context))

    found: list[Sentex]
    found, cursor = gather(lens, walk(), lambda sentex: [sentex], PAGE)
    judge, items = Judge(lens), cards(lens, found, about=True)
    for item, sentex in zip(items, found, strict=True):
        item["standing"] = judge(sentex)
    return {"items": items, "cursor": cursor}
