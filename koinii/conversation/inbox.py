"""What waits for one agent: open questions, and replies to its moves."""

from collections.abc import Iterator
from itertools import islice
from math import inf

from contexts.engine import Engine
from contexts.feed import Cursor, last_handle_before
from contexts.sentex import Sentex
from contexts.view import View
from koinii import vocabulary
from koinii.conversation.moves import Move, op_of, target_of
from koinii.conversation.pages import Page, check_limit
from koinii.conversation.rebuttals import reasons_for
from koinii.shortlists.questions import possibly_open

_FIRST_WINDOW = 256
_MOST_LOADED = 256
_REPLIES_IN_RANGE = (
    "SELECT handle FROM sentexes AS move WHERE handle > ? AND handle <= ? "
    "AND coalesce(target, 0) > 0 "
    "AND (SELECT context FROM sentexes WHERE handle = move.target AND removed IS NULL) = ?"
)
_REPLIES_BY_TARGET = (
    "SELECT reply.handle FROM sentexes AS mine CROSS JOIN sentexes AS reply "
    "WHERE mine.lookup IS NOT NULL AND mine.context = ? AND mine.removed IS NULL "
    "AND mine.handle + 0 <= ? AND reply.target = mine.handle AND reply.removed IS NULL "
    "AND reply.handle + 0 > ? AND reply.handle + 0 <= ?"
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
    """The handles of all that may be waiting, in order, a few at first."""
    last, width, size = engine.journal.head_handle, _FIRST_WINDOW, 24
    questions = possibly_open(engine, engine.present.theory.lattice.seen_by(channel), after)
    question = next(questions, inf)
    few_moves = False
    while after < last:
        through = min(last, after + width)
        # A busy agent's replies are quicker to find among the window's moves than by its own.
        if not few_moves and width > _FIRST_WINDOW:
            most = 2 * (through - after)
            few_moves = engine.rows.count_in([own], most) < most
        if few_moves:
            found = engine.store.rows(_REPLIES_BY_TARGET, (own, through, after, through))
        else:
            found = engine.store.rows(_REPLIES_IN_RANGE, (after, through, own))
        handles = {row[0] for row in found}
        while question <= through:
            handles.add(question)
            question = next(questions, inf)
        waiting = iter(sorted(handles))
        while batch := list(islice(waiting, size)):
            yield batch
            size = min(_MOST_LOADED, size + len(batch) // 2)
        # A scan costs as much as its window is wide, so that one grows slowly.
        after, width = through, 4 * width if few_moves else width + width // 2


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
        return Move(sentex) if sentex.creator else None
    about = view.rows.get(target_of(sentex) or 0)
    if about is None or not sentex.creator or not sentex.is_move:
        return None
    reasons = reasons_for(view.rows, sentex) if op == "dispute" else []
    return Move(sentex, about=about, reasons=tuple(reasons))
