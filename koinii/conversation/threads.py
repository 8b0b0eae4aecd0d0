"""A move with its replies, and theirs."""

from collections import defaultdict
from collections.abc import Collection

from contexts.rows import Rows
from contexts.sentex import Sentex
from contexts.terms import handle_of
from koinii.conversation.moves import Move, op_of
from koinii.conversation.rebuttals import rebuttal_of


class Thread(list[Move]):
    """Moves in reading order, each with its `depth`. It is flat, so any depth can be walked."""

    def __str__(self) -> str:
        return "\n".join("  " * min(move.depth, 40) + repr(move) for move in self)


def read_thread(rows: Rows, root: Sentex, contexts: Collection[str] | None) -> Thread:
    """A dispute's rebuttal stands beneath it, so that the reasons given for it are there too."""
    below: dict[int, list[Sentex]] = defaultdict(list)
    placed = {root.handle}
    level = [root]
    while level:
        replies = rows.where_in("target IN ({})", [sentex.handle for sentex in level])
        found = [
            (sentex.handle, rebuttal)
            for sentex in level
            if op_of(sentex) == "dispute" and (rebuttal := rebuttal_of(rows, sentex))
        ]
        # The denial of a reply names that reply's target, but belongs under its dispute.
        found += [
            (handle_of(reply.sentence.items[-1]) or 0, reply)
            for reply in replies
            if reply.is_move and not reply.negated
        ]
        level = []
        for parent, sentex in found:
            if sentex.handle not in placed and (contexts is None or sentex.context in contexts):
                placed.add(sentex.handle)
                below[parent].append(sentex)
                level.append(sentex)

    thread = Thread()
    waiting = [Move(root)]
    while waiting:
        move = waiting.pop()
        thread.append(move)
        children = below.get(move.handle, [])
        waiting += [Move(child, move.depth + 1, move.sentex) for child in reversed(children)]
    return thread
