"""What waits for one agent: open questions, and replies to its moves."""

from bisect import bisect_right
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
_MOST_SCANNED = 8192
_WINDOW = 256
_IN_RANGE = (
    "SELECT handle FROM sentexes AS move WHERE handle > ? AND handle <= ? AND creator IS NOT NULL "
    "AND (predicate || '' = ? OR (SELECT context FROM sentexes WHERE handle = move.target) = ?)"
)
_REPLIES = (
    "SELECT reply.handle FROM sentexes AS mine CROSS JOIN sentexes AS reply "
    "WHERE mine.lookup IS NOT NULL AND mine.context = ? AND mine.removed IS NULL "
    "AND reply.target = mine.handle AND reply.removed IS NULL AND reply.handle + 0 > ?"
)
_QUESTIONS = (
    "SELECT handle FROM sentexes WHERE predicate = ? AND handle > ? AND handle <= ? "
    f"AND removed IS NULL AND {IN_CONTEXTS}"
)
_AN_ANSWER = (
    "SELECT (SELECT handle FROM sentexes WHERE target = question.handle AND predicate = ? "
    "AND removed IS NULL LIMIT 1) FROM sentexes AS question WHERE handle IN ({})"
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
        found = view.believed(sorted(view.rows.many(handles).values()), channel)
        others = [sentex for sentex in found if sentex.context != own]
        closed = _closed_questions(view, others, channel, own)
        for sentex in others:
            if sentex.handle not in closed and (move := _waiting(view, sentex)):
                if len(inbox) == limit:
                    last = inbox[-1].sentex
                    inbox.cursor, inbox.truncated = f"{last.added}.0.{last.handle}", True
                    return inbox
                inbox.append(move)
    return inbox


def _candidates(engine: Engine, channel: str, own: str, after: int) -> Iterator[list[int]]:
    store, last = engine.store, engine.journal.head_handle
    scanned = min(last, after + _MOST_SCANNED)
    for start in range(after, scanned, _WINDOW):
        found = store.rows(
            _IN_RANGE, (start, min(scanned, start + _WINDOW), vocabulary.QUERIES, own)
        )
        yield [row[0] for row in found]
    if scanned == last:
        return
    seen = engine.present.theory.lattice.seen_by(channel)
    replies = sorted(row[0] for row in store.rows(_REPLIES, (own, scanned)))
    width = _MOST_SCANNED
    while scanned < last:
        through = min(last, scanned + width)
        found = store.rows_in(_QUESTIONS, seen, vocabulary.QUERIES, scanned, through)
        among = replies[bisect_right(replies, scanned) : bisect_right(replies, through)]
        handles = sorted({*among, *(row[0] for row in found)})
        for start in range(0, len(handles), _WINDOW):
            yield handles[start : start + _WINDOW]
        scanned, width = through, 2 * width


def _closed_questions(
    view: View, sentexes: list[Sentex], channel: str, own: str
) -> set[int | None]:
    """The questions that someone has answered, or that this agent has declined."""
    rows = view.rows
    questions = {sentex.handle for sentex in sentexes if op_of(sentex) == "query"}
    # One answer nearly always settles it, and a question may have thousands.
    firsts = [row[0] for row in rows.store.rows_in(_AN_ANSWER, questions, vocabulary.ANSWERS)]
    closed = set(
        map(target_of, view.believed(list(rows.many(filter(None, firsts)).values()), channel))
    )
    acts = (vocabulary.ANSWERS, vocabulary.REFUSE, vocabulary.NOT_UNDERSTOOD)
    replies = rows.where_in("predicate IN (?, ?, ?) AND target IN ({})", questions - closed, *acts)
    answers = view.believed([reply for reply in replies if op_of(reply) == "answer"], channel)
    declines = [r for r in replies if r.context == own and op_of(r) != "answer"]
    return closed.union(map(target_of, answers + declines))


def _waiting(view: View, sentex: Sentex) -> Move | None:
    op = op_of(sentex)
    if op == "query":
        return Move(sentex)
    about = view.rows.get(target_of(sentex) or 0)
    if about is None or not sentex.is_move:
        return None
    reasons = reasons_for(view.rows, sentex) if op == "dispute" else []
    return Move(sentex, about=about, reasons=tuple(reasons))
