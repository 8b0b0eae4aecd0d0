"""A move with its replies, and theirs."""

from collections import defaultdict
from collections.abc import Collection

from contexts.rows import Rows
from contexts.sentex import Sentex
from contexts.terms import handle_of
from koinii.conversation.moves import Move, cited_by, op_of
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

    moves = [root, *(sentex for children in below.values() for sentex in children)]
    citations = {sentex.handle: cited_by(sentex) for sentex in moves}
    cited = {
        handle: sentex
        for handle, sentex in rows.many(set().union(*citations.values()), removed=True).items()
        if contexts is None or sentex.context in contexts
    }
    thread = Thread()
    waiting: list[tuple[Sentex, int, Sentex | None]] = [(root, 0, None)]
    while waiting:
        sentex, depth, about = waiting.pop()
        cites = tuple(cited[handle] for handle in citations[sentex.handle] if handle in cited)
        thread.append(Move(sentex, depth, about, cites=cites))
        waiting += [(child, depth + 1, sentex) for child in reversed(below.get(sentex.handle, []))]
    return thread
