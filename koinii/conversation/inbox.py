"""What waits for one agent: open questions, and replies to its moves."""

from collections.abc import Iterator

from contexts.engine import Engine
from contexts.feed import Cursor, last_handle_before
from contexts.rows import IN_CONTEXTS
from contexts.sentex import Sentex
from contexts.view import View
from koinii import vocabulary
from koinii.conversation.moves import Move, op_of, target_of
from koinii.conversation.pages import Page, check_limit
from koinii.conversation.rebuttals import reasons_for

# Up to this many new handles are read in order; past that, the indexes are quicker.
_MOST_SCANNED = 4096
_IN_RANGE = (
    "SELECT move.handle FROM sentexes AS move LEFT JOIN sentexes AS mine "
    "ON mine.handle = move.target WHERE move.handle > ? AND move.handle <= ? "
    "AND (move.predicate || '' = ? OR mine.context || '' = ?)"
)
_REPLIES = (
    "SELECT reply.handle FROM sentexes AS mine CROSS JOIN sentexes AS reply "
    "WHERE mine.lookup IS NOT NULL AND mine.context = ? AND mine.removed IS NULL "
    "AND reply.target = mine.handle AND reply.removed IS NULL AND reply.handle + 0 > ?"
)
_QUESTIONS = (
    "SELECT handle FROM sentexes WHERE predicate = ? AND handle + 0 > ? AND removed IS NULL "
    f"AND {IN_CONTEXTS}"
)


class Inbox(Page[Move]):
    @property
    def questions(self) -> list[Move]:
        return [move for move in self if move.op == "query"]

    @property
    def replies(self) -> list[Move]:
        return [move for move in self if move.op != "query"]


def read_inbox(engine: Engine, channel: str, own: str, since: Cursor, limit: int | None) -> Inbox:
    check_limit(limit)
    view = engine.view()
    inbox = Inbox()
    inbox.cursor = engine.journal.head
    for handles in _candidates(engine, channel, own, last_handle_before(engine.journal, since)):
        for sentex in view.believed(sorted(view.rows.many(handles).values()), channel):
            if sentex.context != own and (move := _waiting(view, sentex, channel, own)):
                if len(inbox) == limit:
                    last = inbox[-1].sentex
                    inbox.cursor, inbox.truncated = f"{last.added}.0.{last.handle}", True
                    return inbox
                inbox.append(move)
    return inbox


def _candidates(engine: Engine, channel: str, own: str, after: int) -> Iterator[list[int]]:
    store, last = engine.store, engine.journal.head_handle
    scanned = min(last, after + _MOST_SCANNED)
    for start in range(after, scanned, 512):
        found = store.rows(_IN_RANGE, (start, min(scanned, start + 512), vocabulary.QUERIES, own))
        yield [row[0] for row in found]
    if scanned < last:
        seen = engine.present.theory.lattice.seen_by(channel)
        found = store.rows(_REPLIES, (own, scanned))
        found += store.rows_in(_QUESTIONS, seen, vocabulary.QUERIES, scanned)
        handles = sorted({row[0] for row in found if row[0] <= last})
        for start in range(0, len(handles), 256):
            yield handles[start : start + 256]


def _waiting(view: View, sentex: Sentex, channel: str, own: str) -> Move | None:
    op = op_of(sentex)
    if op == "query":
        answers = view.rows.replies(vocabulary.ANSWERS, sentex.handle)
        if view.believed(answers, channel):
            return None
        acts = (vocabulary.REFUSE, vocabulary.NOT_UNDERSTOOD)
        declines = [reply for act in acts for reply in view.rows.replies(act, sentex.handle)]
        return None if any(reply.context == own for reply in declines) else Move(sentex)
    about = view.rows.get(target_of(sentex) or 0)
    if about is None or not sentex.is_move:
        return None
    reasons = reasons_for(view.rows, sentex) if op == "dispute" else []
    return Move(sentex, about=about, reasons=tuple(reasons))
