"""A channel's threads, one thread's replies, and the latest moves."""

from collections import Counter

from contexts import names
from contexts.rows import IN_CONTEXT
from contexts.sentex import Sentex
from koinii import vocabulary
from koinii.conversation.moves import op_of, target_of
from koinii.conversation.rebuttals import rebuttal_of
from koinii.inspector.reads.cards import cards
from koinii.inspector.reads.lens import Json, Lens
from koinii.inspector.reads.neighbourhood import Judge
from koinii.inspector.reads.walks import gather, is_said, newest, oldest

PAGE = 20
_PREVIEW, _MOST_COUNTED = 4, 200
_MOST_SIBLINGS, _MOST_BACKING = 50, 2000
_LATEST, _REMOVALS = 12, 100
_NOT_OPENERS = {*vocabulary.OP_OF, vocabulary.CONTESTED} - {vocabulary.QUERIES}
_REPLIES = (
    "SELECT handle FROM sentexes WHERE target = ? AND removed {} AND handle + 0 > ? "
    f"AND handle + 0 <= ? AND negated + 0 = 0 AND predicate <> '{vocabulary.CONTESTED}' "
    "ORDER BY handle + 0 LIMIT ?"
)
_NEXT_DISPUTE = (
    f"SELECT handle FROM sentexes WHERE {IN_CONTEXT} AND predicate = ? AND removed {{}} "
    "AND handle > ? ORDER BY handle LIMIT 1"
)
_STATES = ("IS NULL", "IS NOT NULL")


def openers(
    lens: Lens, before: int | None, size: int, after: int | None = None
) -> tuple[list[Sentex], int | None]:
    """The claims, questions and conclusions that start a thread: with `after`, oldest first."""

    def pick(sentex: Sentex) -> list[Sentex]:
        spoken = sentex.is_move or not names.is_built_in(sentex.context)
        opens = spoken and sentex.predicate not in _NOT_OPENERS
        return [sentex] if opens and dispute_behind(lens, sentex) is None else []

    def wanted(predicate: str) -> bool:
        return predicate not in _NOT_OPENERS

    if after is None:
        return gather(lens, newest(lens, lens.seen, wanted, before), pick, size)
    return gather(lens, oldest(lens, lens.seen, wanted, after), pick, size)


def threads(lens: Lens, before: int | None = None, after: int | None = None) -> Json:
    roots, cursor = openers(lens, before, PAGE, after)
    judge, items = Judge(lens), cards(lens, roots)
    for root, item in zip(roots, items, strict=True):
        replies, more = replies_to(lens, root, 0, _MOST_COUNTED)
        item["standing"] = judge(root)
        item["counts"] = Counter("gone" if reply.removed else op_of(reply) for reply in replies)
        item["uncounted"] = more is not None
        # Endorsements are counted above, so those with more to say come first.
        telling = sorted(replies, key=lambda reply: op_of(reply) in ("endorse", "vote"))
        item["replies"] = cards(lens, sorted(telling[:_PREVIEW]))
    return {"items": items, "cursor": cursor}


def dispute_behind(lens: Lens, claim: Sentex) -> Sentex | None:
    """The dispute that this claim is the rebuttal of, while the two belong together."""
    later = [
        handle
        for state in _STATES
        for (handle,) in lens.store.rows(
            _NEXT_DISPUTE.format(state), (claim.context, vocabulary.DISPUTES, claim.handle)
        )
    ]
    for dispute in lens.load(later).values():
        # A rebuttal that outlives its dispute starts a thread of its own.
        together = dispute.removed is None or claim.removed is not None
        is_candidate = together and dispute.added == claim.added and not dispute.negated
        if is_candidate and _rebuttal(lens, dispute) == claim:
            return dispute
    return None


def _rebuttal(lens: Lens, dispute: Sentex) -> Sentex | None:
    return rebuttal_of(lens.rows.at(lens.commit, removed=True), dispute)


def replies_to(lens: Lens, move: Sentex, after: int, most: int) -> tuple[list[Sentex], int | None]:
    """Its first replies above a handle, swept ones too, and where to go on if there are more."""
    handles = sorted(
        handle
        for state in _STATES
        for (handle,) in lens.store.rows(
            _REPLIES.format(state), (move.handle, after, lens.last_handle, most + 1)
        )
    )
    replies = [reply for reply in lens.load(handles[:most]).values() if reply.is_move]
    return replies, handles[most - 1] if len(handles) > most else None


def replies_by(lens: Lens, predicate: str, moves: list[Sentex]) -> list[Sentex]:
    """The believed replies of one kind to any of `moves`, less those disregarded where made."""
    condition = f"target IN ({{}}) AND predicate = '{predicate}' AND negated + 0 = 0"
    found = lens.load(lens.handles(condition, [move.handle for move in moves], _MOST_BACKING))
    return [reply for reply in found.values() if lens.view.believed([reply], reply.context)]


def thread(lens: Lens, root: Sentex, after: int = 0, most: int = 300) -> Json:
    """The replies in reading order, each with its depth. A rebuttal stands under its dispute.

    A reply with `more` has further replies above that handle, which its own page shows.
    """
    below: dict[int, list[Sentex]] = {}
    more: dict[int, int | None] = {}
    placed, queue = {root.handle}, [root]
    for move in queue:
        room = max(0, min(max(_MOST_SIBLINGS, most // 6), most - len(placed)))
        replies, more[move.handle] = replies_to(lens, move, after if move is root else 0, room or 1)
        if not room:
            replies, more[move.handle] = [], 0 if replies else None
        is_dispute = op_of(move) == "dispute" and not (move is root and after)
        if is_dispute and (rebuttal := _rebuttal(lens, move)):
            replies.insert(0, rebuttal)
        below[move.handle] = [reply for reply in replies if reply.handle not in placed]
        placed.update(reply.handle for reply in replies)
        queue += below[move.handle]

    order, waiting = [], [(root, 0)]
    while waiting:
        order.append(step := waiting.pop())
        waiting += [(reply, step[1] + 1) for reply in reversed(below[step[0].handle])]
    items = cards(lens, (move for move, _ in order[1:]))
    for item, (move, depth) in zip(items, order[1:], strict=True):
        item |= {"depth": depth, "more": more[move.handle], "rebuttal": target_of(move) is None}
    return {"items": items, "cursor": more[root.handle]}


def latest(lens: Lens) -> Json:
    """The last few things said or taken back, newest first."""
    walk = newest(lens, lens.seen, is_said)
    said, _ = gather(lens, walk, lambda sentex: [sentex] * sentex.is_move, _LATEST)
    removed = lens.store.rows(
        "SELECT handle FROM sentexes WHERE removed <= ? ORDER BY removed DESC, handle DESC LIMIT ?",
        (lens.commit, _REMOVALS),
    )
    gone = [move for move in lens.load(row[0] for row in removed).values() if move.is_move]
    events = [(move.added, 1, move) for move in said]
    events += [(move.removed or 0, 0, move) for move in gone]
    events = sorted(events, reverse=True)[:_LATEST]
    items = cards(lens, (move for _, _, move in events), about=True)
    for item, (commit, is_new, _) in zip(items, events, strict=True):
        item |= {"commit": commit, "event": "added" if is_new else "removed"}
    return {"items": items}
