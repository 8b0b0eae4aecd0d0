"""Sentexes, and the results that are little more than lists of them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from contexts.engine import Retraction
from contexts.feed import Change
from contexts.instants import to_datetime, to_instant, to_iso
from contexts.reader import read
from contexts.sentex import STRENGTHS, Sentex
from contexts.terms import show
from koinii.conversation.moves import content_text, op_of, target_of
from koinii.operations.results.result import Json, Replies, Result, listing
from koinii.vocabulary import STATEMENT

_PLAIN_LANGUAGE = f"({STATEMENT} "
_RARE_FIELDS = ("confidence", "patches", "revised", "removed", "removed_by", "removal")


@lru_cache(maxsize=256)
def iso(instant: int) -> str:
    return to_iso(to_datetime(instant))


def write_sentex(sentex: Sentex, replies: Replies) -> Json:
    """The fields after `created_at` are left out when they have no value."""
    op = op_of(sentex)
    encoded: Json = {
        "handle": sentex.handle,
        "op": op,
        "sentence": sentex.text,
        "context": sentex.context,
        "creator": sentex.creator,
        "asserted": STRENGTHS[sentex.stated],
        "strength": STRENGTHS[sentex.belief],
        "added": sentex.added,
        "created_at": iso(sentex.created),
    }
    if op != "claim" or sentex.text.startswith(_PLAIN_LANGUAGE):
        if (content := content_text(sentex)) is not None:
            encoded["content"] = content
        if (target := target_of(sentex)) is not None:
            encoded["target"] = target
            replies.append(encoded)
    if sentex.start is not None:
        encoded["valid_from"] = iso(sentex.start)
    if sentex.end is not None:
        encoded["valid_until"] = iso(sentex.end)
    if sentex.defeasible:
        encoded["defeasible"] = True
    for name in _RARE_FIELDS:
        if (value := getattr(sentex, name)) is not None:
            encoded[name] = value
    return encoded


def read_sentex(encoded: Json) -> Sentex:
    start, end = encoded.get("valid_from"), encoded.get("valid_until")
    rare: dict[str, Any] = {name: encoded.get(name) for name in _RARE_FIELDS}
    return Sentex(
        handle=encoded["handle"],
        text=encoded["sentence"],
        context=encoded["context"],
        creator=encoded["creator"],
        stated=STRENGTHS.index(encoded["asserted"]),
        belief=STRENGTHS.index(encoded["strength"]),
        defeasible=int(encoded.get("defeasible", False)),
        start=None if start is None else to_instant(start),
        end=None if end is None else to_instant(end),
        added=encoded["added"],
        created=to_instant(encoded["created_at"]),
        **rare,
    )


def write_all(sentexes: Iterable[Sentex], replies: Replies) -> list[Json]:
    return [write_sentex(sentex, replies) for sentex in sentexes]


def read_all(encoded: Iterable[Json]) -> list[Sentex]:
    return [read_sentex(item) for item in encoded]


SENTEXES = listing("sentexes", write_sentex, read_sentex)
SENTEX = Result(
    "sentex",
    lambda sentex, replies: {"sentex": sentex and write_sentex(sentex, replies)},
    lambda encoded: encoded["sentex"] and read_sentex(encoded["sentex"]),
)
BINDINGS = listing(
    "bindings",
    lambda bindings, _: {name: show(term) for name, term in bindings.items()},
    lambda encoded: {name: read(text) for name, text in encoded.items()},
)
RETRACTION = Result(
    "retraction",
    lambda retraction, replies: {
        "handle": retraction.handle,
        "removed": write_all(retraction.removed, replies),
        "removed_sentexes": retraction.removed_sentexes,
    },
    lambda e: Retraction(e["handle"], read_all(e["removed"]), e["removed_sentexes"]),
)


def write_change(change: Change, replies: Replies) -> Json:
    return {
        "commit": change.commit,
        "kind": change.kind,
        "time": iso(change.instant),
        "cursor": change.cursor,
        "sentex": write_sentex(change.sentex, replies),
    }


def read_change(encoded: Json) -> Change:
    sentex, instant = read_sentex(encoded["sentex"]), to_instant(encoded["time"])
    return Change(encoded["commit"], encoded["kind"], sentex, instant)


CHANGES = listing("changes", write_change, read_change)


class Previewed(NamedTuple):
    """What a batch would change, and what each of its operations would return."""

    added: list[Sentex]
    removed: list[Sentex]
    defeated: list[Sentex]
    revived: list[Sentex]
    results: list[Json]


EFFECTS = Previewed._fields[:-1]
PREVIEW = Result(
    "preview",
    lambda preview, replies: (
        {effect: write_all(getattr(preview, effect), replies) for effect in EFFECTS}
        | {"results": preview.results}
    ),
    lambda e: Previewed._make([*(read_all(e[effect]) for effect in EFFECTS), e["results"]]),
)
