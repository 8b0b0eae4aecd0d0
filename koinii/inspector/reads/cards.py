"""A sentex as the pages show it."""

from collections.abc import Iterable

from contexts.sentex import MONOTONIC, Sentex
from contexts.terms import List, Symbol, Term, handle_of, show
from koinii import vocabulary
from koinii.conversation.moves import cited_by, content_of, op_of, target_of
from koinii.inspector.reads.lens import Json, Lens, iso

BRIEF, WHOLE = 600, 100_000
"""The characters shown in a list, and on a sentex's own page."""
_MOST_CITED, _MOST_NAMED = 12, 24
_BECAUSE = Symbol("because")
_STATEMENT = f'({vocabulary.STATEMENT} "'
_DENIED = {
    vocabulary.JUSTIFIES: "reason",
    vocabulary.DISPUTES: "dispute",
    vocabulary.ENDORSES: "endorsement",
    vocabulary.ANSWERS: "answer",
}


def words_of(sentex: Sentex) -> tuple[str, bool]:
    """What it says, less its `not`, and whether that is plain language."""
    if sentex.negated:
        items = sentex.positive.items
        if sentex.predicate == vocabulary.STATEMENT and len(items) == 2:
            return _spelled(items[1])
        if sentex.predicate in _DENIED and len(items) > 2 and (about := handle_of(items[-1])):
            said = f": {items[2]}" if isinstance(items[2], str) else ""
            return f"{_spelled(items[1])[0]}’s {_DENIED[sentex.predicate]} on #{about}{said}", True
        return sentex.positive.text, False
    if op_of(sentex) == "claim" and not sentex.text.startswith(_STATEMENT):
        return sentex.text, False
    content = content_of(sentex)
    return ("", True) if content is None or _only_cites(content) else _spelled(content)


def _spelled(term: Term) -> tuple[str, bool]:
    return (term, True) if isinstance(term, str) else (show(term), False)


def _only_cites(content: Term) -> bool:
    if type(content) is List and content.items[:1] == (_BECAUSE,):
        return all(handle_of(item) for item in content.items[1:])
    return handle_of(content) is not None


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + "…"


def card(lens: Lens, sentex: Sentex, most: int = BRIEF) -> Json:
    words, plain = words_of(sentex)
    return {
        "handle": sentex.handle,
        "op": op_of(sentex),
        "agent": sentex.creator,
        "context": sentex.context,
        "words": _cut(words, most),
        "plain": plain,
        "negated": sentex.negated,
        "target": target_of(sentex),
        "derived": not sentex.stated and sentex.creator is None,
        "believed": sentex.removed is None and sentex.holds_at(lens.view.at),
        "monotonic": sentex.belief == MONOTONIC,
        "confidence": sentex.confidence,
        "valid_from": iso(sentex.start),
        "valid_until": iso(sentex.end),
        "added": sentex.added,
        "time": iso(sentex.created),
        "removed": sentex.removed,
        "removal": sentex.removal,
        "removed_by": sentex.removed_by,
    }


def cards(lens: Lens, sentexes: Iterable[Sentex], *, about: bool = False) -> list[Json]:
    """Each with the moves that it cites and, with `about`, the one that it replies to."""
    shown = [(card(lens, sentex), cited_by(sentex)[:_MOST_CITED]) for sentex in sentexes]
    wanted = {handle for _, cited in shown for handle in cited}
    if about:
        wanted |= {one["target"] for one, _ in shown if one["target"]}
    named = {handle: card(lens, sentex) for handle, sentex in lens.load(wanted).items()}
    for one, cited in shown:
        one["cites"] = [named[handle] for handle in cited if handle in named]
        if about:
            one["about"] = named.get(one["target"])
    return [one for one, _ in shown]


def roll(agents: list[str]) -> Json:
    return {"agents": agents[:_MOST_NAMED], "more_agents": max(0, len(agents) - _MOST_NAMED)}


def full_card(lens: Lens, sentex: Sentex) -> Json:
    (shown,) = cards(lens, [sentex], about=True)
    return shown | card(lens, sentex, WHOLE) | {"sentence": _cut(sentex.text, WHOLE)}
