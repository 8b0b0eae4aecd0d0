"""A move with its replies, and theirs."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

from contexts.rows import Rows
from contexts.sentex import Sentex
from koinii.conversation.moves import Move, cited_by, op_of
from koinii.conversation.pages import Page, check_limit
from koinii.conversation.rebuttals import rebuttal_of

_REPLIES = "SELECT handle, target FROM sentexes WHERE target IN ({}) AND removed "
_MOST_LOADED = 256
_Branch = tuple[Sentex, list[int]]
"""A move, and the handles of what may be its replies."""


class Thread(Page[Move]):
    """Moves in reading order, each with its `depth`. It is flat, so any depth can be walked."""

    def __str__(self) -> str:
        return "\n".join("  " * min(move.depth, 40) + repr(move) for move in self)


def read_thread(
    rows: Rows, root: Sentex, contexts: Collection[str] | None, limit: int | None = None
) -> Thread:
    """A dispute's rebuttal stands beneath it, so that the reasons given for it are there too."""
    check_limit(limit)
    walk = _walk(rows, root, contexts)
    thread = Thread(islice(walk, limit))
    thread.cursor, thread.truncated = len(thread), next(walk, None) is not None
    citations = {
        place: handles for place, move in enumerate(thread) if (handles := cited_by(move.sentex))
    }
    cited = {
        handle: sentex
        for handle, sentex in rows.many(set().union(*citations.values()), removed=True).items()
        if contexts is None or sentex.context in contexts
    }
    for place, handles in citations.items():
        cites = tuple(cited[handle] for handle in handles if handle in cited)
        thread[place] = replace(thread[place], cites=cites)
    return thread


def _walk(rows: Rows, root: Sentex, contexts: Collection[str] | None) -> Iterator[Move]:
    placed = set()
    path: list[tuple[Sentex | None, Iterator[_Branch]]] = [(None, _branches(rows, [root]))]
    while path:
        about, siblings = path[-1]
        for sentex, replies in siblings:
            in_sight = contexts is None or sentex.context in contexts or about is None
            if in_sight and sentex.handle not in placed:
                placed.add(sentex.handle)
                yield Move(sentex, len(path) - 1, about)
                if replies or op_of(sentex) == "dispute":
                    path.append((sentex, _beneath(rows, sentex, replies)))
                    break
        else:
            path.pop()


def _beneath(rows: Rows, move: Sentex, replies: list[int]) -> Iterator[_Branch]:
    if op_of(move) == "dispute" and (rebuttal := rebuttal_of(rows, move)):
        yield from _branches(rows, [rebuttal])
    start, size = 0, 32
    while start < len(replies):
        found = sorted(rows.many(replies[start : start + size]).values())
        # The denial of a reply names that reply's target, but belongs under its dispute.
        yield from _branches(
            rows, [reply for reply in found if reply.is_move and not reply.negated]
        )
        start, size = start + size, min(2 * size, _MOST_LOADED)


def _branches(rows: Rows, moves: list[Sentex]) -> Iterator[_Branch]:
    handles = [move.handle for move in moves]
    found = rows.store.rows_in(_REPLIES + "IS NULL", handles)
    if rows.as_of is not None:
        found += rows.store.rows_in(_REPLIES + "IS NOT NULL", handles)
    replies = defaultdict(list)
    for handle, target in sorted(found):
        replies[target].append(handle)
    return ((move, replies[move.handle]) for move in moves)
