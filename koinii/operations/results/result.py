"""What a result type is, and the shapes that all of them share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

from contexts.errors import excerpt
from contexts.reader import read
from contexts.terms import List
from koinii.conversation.moves import content_text
from koinii.conversation.pages import Page
from koinii.operations.caller import Caller
from koinii.operations.fields import commit_or_time

Json: TypeAlias = dict[str, Any]
Replies: TypeAlias = list[Json]
"""The encoded items that have a `target`, and are yet to be told its text."""

QUOTED_LENGTH = 500


@dataclass(frozen=True)
class Result:
    name: str
    write: Callable[[Any, Replies], Json]
    decode: Callable[[Json], Any]
    """Rebuilds what the Python API returned."""

    def encode(self, caller: Caller, value: Any) -> Json:
        replies: Replies = []
        encoded = self.write(value, replies)
        if replies:
            _quote_targets(caller, replies)
        return encoded


def _quote_targets(caller: Caller, replies: Replies) -> None:
    """Give each reply the text of its target, and a justification that of the moves it cites."""
    citing = [(reply, cited) for reply in replies if (cited := _cited_by(reply))]
    handles = {reply["target"] for reply in replies}.union(*(cited for _, cited in citing))
    engine = caller.kb.engine
    with engine.reading:
        sight = caller.sight()
        found = engine.rows.many(handles, removed=True).values()
    seen = {s.handle: s for s in found if sight is None or s.context in sight}
    quotes = {handle: excerpt(sentex.text, QUOTED_LENGTH) for handle, sentex in seen.items()}
    for reply in replies:
        reply["about"] = quotes.get(reply["target"])
    for reply, cited in citing:
        reply["cites"] = [
            {
                "handle": sentex.handle,
                "creator": sentex.creator,
                "content": excerpt(content_text(sentex) or sentex.text, QUOTED_LENGTH),
            }
            for handle in cited
            if (sentex := seen.get(handle))
        ]


def _cited_by(reply: Json) -> tuple[int, ...]:
    if reply["op"] != "justify" or "(sentexHandle " not in (reply.get("content") or ""):
        return ()
    return cast(List, read(reply["sentence"])).handles[:-1]


def single(key: str) -> Result:
    """`{key: value}`, for a value that is JSON already."""
    return Result(key, lambda value, _: {key: value}, lambda encoded: encoded[key])


def listing(
    name: str,
    write: Callable[[Any, Replies], Any],
    rebuild: Callable[[Any], Any],
    page_type: type[Page[Any]] = Page,
) -> Result:
    """`{"items": […], "truncated": false, "cursor": "…"}`, from a `Page` or a whole list."""

    def decode(encoded: Json) -> Page[Any]:
        page = page_type(map(rebuild, encoded["items"]))
        page.cursor, page.truncated = commit_or_time(encoded["cursor"]) or 0, encoded["truncated"]
        return page

    return Result(
        name, lambda page, replies: paged(page, [write(item, replies) for item in page]), decode
    )


def paged(page: list[Any], items: list[Any]) -> Json:
    if isinstance(page, Page):
        return {"items": items, "truncated": page.truncated, "cursor": str(page.cursor)}
    return {"items": items, "truncated": False, "cursor": None}


HANDLE = single("handle")
NAMES = listing("names", lambda name, _: name, str)
