"""A clash is open, then notified, then stale; it is resolved when it is no longer a clash."""

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, TypeAlias

from contexts.checks import check_handle, require
from contexts.clashes import Clash, clash_between, clashes, literal_of, opponents
from contexts.errors import KoiniiError
from contexts.names import context_name
from contexts.sentex import Sentex
from contexts.view import View
from koinii.adjudication.disputes import Dispute
from koinii.adjudication.marks import Pair, is_ruling, marks_on, pair_of, record, state_from
from koinii.vocabulary import NOTIFIED, STALE

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

DisputeLike: TypeAlias = Dispute | Clash | Sequence[int] | int
"""A dispute, a clash, the handles of its two sides, or the handle of one side."""

STALE_AFTER = timedelta(days=1)


def sides_of(view: View, dispute: DisputeLike) -> tuple[Sentex, Sentex]:
    """The two sides, which may have gone since."""
    handles: Sequence[int]
    if isinstance(dispute, Dispute):
        handles = dispute.pair
    elif isinstance(dispute, Clash):
        handles = dispute.first.handle, dispute.second.handle
    elif isinstance(dispute, list | tuple) and not isinstance(dispute, Sentex):
        handles = dispute
    else:
        handles = _with_oldest_opponent(view, require(view, check_handle(dispute)))
    sides = sorted({require(view, handle, removed=True) for handle in handles})
    if len(sides) != 2:
        raise KoiniiError("bad-input", "A dispute is named by the handles of its two sides.")
    return sides[0], sides[1]


def _with_oldest_opponent(view: View, side: Sentex) -> Pair:
    if side.text.startswith("(disputes "):
        side = require(view, side.sentence.handles[-1])
    for rival in sorted(o.sentex for o in opponents(view, literal_of(side.sentence), side.context)):
        if not is_ruling(view.rows, rival):
            return side.handle, rival.handle
    raise KoiniiError("not-a-dispute", f"Nothing opposes handle {side.handle}.")


def dispute_state(kb: "KnowledgeBase", dispute: DisputeLike) -> str:
    """open, notified, stale or resolved."""
    with kb.engine.reading:
        view = kb.engine.present
        one, other = sides_of(view, dispute)
        if one.removed or other.removed or not clash_between(view, one, other):
            return "resolved"
        marks = marks_on(view.rows, [other.handle])
        return state_from(marks.get((one.handle, other.handle), ()))


def notify(kb: "KnowledgeBase", channel: str) -> list[Clash]:
    """Mark the channel's open clashes as notified, and return them: each comes only once."""
    with kb.engine.writing:
        fresh = [clash for clash, state in _clashes_in(kb, channel) if state == "open"]
        return _mark(kb, NOTIFIED, fresh)


def sweep_stale(kb: "KnowledgeBase", channel: str, after: timedelta = STALE_AFTER) -> list[Clash]:
    """Mark as stale, and return, the clashes whose younger side is older than `after`."""
    with kb.engine.writing:
        cutoff = kb.engine.journal.now - after // timedelta(microseconds=1)
        old = [
            clash
            for clash, state in _clashes_in(kb, channel)
            if state != "stale" and max(clash.first.created, clash.second.created) < cutoff
        ]
        return _mark(kb, STALE, old)


def reopen(kb: "KnowledgeBase", dispute: DisputeLike) -> int:
    """Drop a dispute's marks, and return how many there were."""
    with kb.engine.writing:
        view = kb.engine.present
        if isinstance(dispute, Dispute):
            handles = {side.handle for side in dispute.claims + dispute.counterclaims}
        else:
            handles = {side.handle for side in sides_of(view, dispute)}
        marks = [
            mark
            for pair, by_predicate in marks_on(view.rows, handles).items()
            if handles.issuperset(pair)
            for mark in by_predicate.values()
        ]
        kb.engine.retract_all(marks)
        return len(marks)


def _clashes_in(kb: "KnowledgeBase", channel: str) -> list[tuple[Clash, str]]:
    view = kb.engine.view()
    found = {
        clash: pair_of(clash.first.handle, clash.second.handle)
        for clash in clashes(view, context_name(channel))
    }
    marks = marks_on(view.rows, {pair[1] for pair in found.values()})
    return [(clash, state_from(marks.get(pair, ()))) for clash, pair in found.items()]


def _mark(kb: "KnowledgeBase", predicate: str, marked: list[Clash]) -> list[Clash]:
    for clash in marked:
        record(kb.engine, predicate, *pair_of(clash.first.handle, clash.second.handle))
    return marked
