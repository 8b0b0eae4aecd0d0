"""A sentex read as a move."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from contexts.engine import Engine
from contexts.instants import to_datetime
from contexts.sentex import Sentex
from contexts.terms import Collection, List, Term, handle_of, show
from koinii import vocabulary

_CONTENT_PLACE = {vocabulary.QUERIES: 2, vocabulary.ANSWERS: 2, vocabulary.JUSTIFIES: 2}
_STANCES = {vocabulary.VOTES_FOR: "for", vocabulary.VOTES_AGAINST: "against"}

MOVE_COLUMNS = (
    "handle", "op", "agent", "context", "content", "target", "sentence", "confidence", "strength",
    "valid_from", "valid_until", "added", "created_at", "removed", "removed_at", "removed_by",
    "removal",
)  # fmt: skip


def op_of(sentex: Sentex) -> str:
    return "claim" if sentex.negated else vocabulary.OP_OF.get(sentex.predicate, "claim")


def target_of(sentex: Sentex) -> int | None:
    """What a reply answers, endorses, disputes, justifies, votes on, hides or supersedes."""
    return None if op_of(sentex) in ("claim", "query") else handle_of(sentex.sentence.items[-1])


def content_of(sentex: Sentex) -> Term:
    """What the move says beyond its act and target: None for an endorsement or a dispute."""
    sentence, predicate = sentex.sentence, sentex.predicate
    if op_of(sentex) == "claim":
        plain = predicate == vocabulary.STATEMENT and not sentex.negated and len(sentence) == 2
        return sentence.items[1] if plain else sentence
    place = _CONTENT_PLACE.get(predicate, len(sentence))
    return sentence.items[place] if place < len(sentence) else _STANCES.get(predicate)


def cited_by(sentex: Sentex) -> tuple[int, ...]:
    """The handles inside a move's content, such as the premises of a justification."""
    if "(sentexHandle " not in sentex.text:
        return ()
    content = content_of(sentex)
    return tuple(dict.fromkeys(content.handles)) if isinstance(content, Collection) else ()


def content_text(sentex: Sentex) -> str | None:
    """The content for people: text as it is, other terms printed."""
    content = content_of(sentex)
    if content is None and sentex.predicate not in _CONTENT_PLACE:
        return None
    return content if isinstance(content, str) else show(content)


@dataclass(frozen=True, repr=False)
class Move:
    sentex: Sentex
    depth: int = 0
    """In a thread, how many replies down it is."""
    about: Sentex | None = None
    """What it replies to."""
    reasons: tuple[Sentex, ...] = ()
    """In an inbox, the justifications that a disputer gave."""
    cites: tuple[Sentex, ...] = ()
    """In a thread, the moves that its content names."""

    @property
    def handle(self) -> int:
        return self.sentex.handle

    @property
    def sentence(self) -> List:
        return self.sentex.sentence

    @property
    def context(self) -> str:
        return self.sentex.context

    @property
    def creator(self) -> str | None:
        return self.sentex.creator

    agent = creator

    @property
    def op(self) -> str:
        return op_of(self.sentex)

    @property
    def target(self) -> int | None:
        return target_of(self.sentex)

    @property
    def content(self) -> Term:
        return content_of(self.sentex)

    def __repr__(self) -> str:
        target = f" #{self.target}" if self.target else ""
        content = self.content
        said = "" if content is None else f": {show(content)}"
        said += "".join(
            f" <#{s.handle} {s.creator}: {content_text(s) or s.text}>" for s in self.cites
        )
        gone = f" [{self.sentex.removal}]" if self.sentex.removal else ""
        if self.creator is None and not self.sentex.asserted:
            return f"#{self.handle} derived: {self.sentex.text}{gone}"
        return f"#{self.handle} {self.creator or self.context} {self.op}{target}{said}{gone}"


def move_row(sentex: Sentex, removed_at: int | None = None) -> dict[str, Any]:
    """The values of MOVE_COLUMNS."""
    return {
        "handle": sentex.handle,
        "op": op_of(sentex),
        "agent": sentex.creator,
        "context": sentex.context,
        "content": content_text(sentex),
        "target": target_of(sentex),
        "sentence": sentex.text,
        "confidence": sentex.confidence,
        "strength": sentex.strength,
        "valid_from": sentex.valid_from,
        "valid_until": sentex.valid_until,
        "added": sentex.added,
        "created_at": sentex.created_at,
        "removed": sentex.removed,
        "removed_at": None if removed_at is None else to_datetime(removed_at),
        "removed_by": sentex.removed_by,
        "removal": sentex.removal,
    }


def pages_of(
    engine: Engine, commit: int | None, contexts: frozenset[str] | None, after: int = 0
) -> Iterator[list[Sentex]]:
    """Every sentex known at `commit`, removed ones too, by handle.

    The past does not change, so the pages agree with each other though no lock is held between
    them. None stands for the open transaction.
    """
    rows = engine.rows.at(commit)
    size = 64
    while True:
        with engine.reading:
            page = rows.page(after, size)
        if not page:
            return
        wanted = [sentex for sentex in page if contexts is None or sentex.context in contexts]
        yield wanted
        after = page[-1].handle
        # A small channel in a large store is quicker to read by its index.
        if contexts is not None and size == 256 and len(wanted) < size // 8:
            with engine.reading:
                few = rows.handles_in(contexts, most=20_000)
            if few is not None:
                break
        size = min(2 * size, 2048)
    for start in range(bisect_right(few, after), len(few), 256):
        with engine.reading:
            page = sorted(rows.many(few[start : start + 256], removed=True).values())
        yield page


def move_rows(engine: Engine, moves: list[Sentex]) -> list[dict[str, Any]]:
    journal = engine.journal
    with engine.reading:
        commits = {sentex.removed for sentex in moves if sentex.removed}
        found = engine.store.rows_in("SELECT number, at FROM commits WHERE number IN ({})", commits)
        times = {journal.commit: journal.now} | dict[int, int](found)
    return [move_row(sentex, times.get(sentex.removed or 0)) for sentex in moves]
