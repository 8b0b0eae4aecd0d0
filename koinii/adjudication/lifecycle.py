"""A clash is open, then notified, then stale; it is resolved when it is no longer a clash."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias

from contexts.checks import check_handle, require
from contexts.clashes import (
    NEGATION,
    Clash,
    Split,
    declared_clashes,
    literal_of,
    negation_batches,
    opponents,
)
from contexts.engine import Engine
from contexts.errors import KoiniiError, excerpt
from contexts.names import context_name
from contexts.sentex import Sentex
from contexts.spans import DOOM, both
from contexts.view import View
from koinii.adjudication.disputes import Dispute, Sides, describe, meeting_in, opposed, state_of
from koinii.adjudication.marks import Marks, Pair, is_ruling, mark, unmark
from koinii.conversation.pages import check_limit
from koinii.shortlists.negations import possibly_opposed
from koinii.vocabulary import NOTIFIED, STALE

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

DisputeLike: TypeAlias = Dispute | Clash | Sequence[int] | int
"""A dispute, a clash, the handles of its two sides, or the handle of one side."""

STALE_AFTER = timedelta(days=1)


def sides_of(view: View, dispute: DisputeLike, channel: str | None = None) -> tuple[Sentex, Sentex]:
    """The two sides, which may have gone since. A missing one is sought in `channel`, if given."""
    handles: Sequence[int]
    if isinstance(dispute, Dispute):
        handles = dispute.pair
    elif isinstance(dispute, Clash):
        handles = dispute.first.handle, dispute.second.handle
    elif isinstance(dispute, list | tuple) and not isinstance(dispute, Sentex):
        handles = dispute
    else:
        handles = _with_oldest_opponent(view, require(view, check_handle(dispute)), channel)
    sides = sorted({require(view, handle, removed=True) for handle in handles})
    if len(sides) != 2:
        raise KoiniiError("bad-input", "A dispute is named by the handles of its two sides.")
    return sides[0], sides[1]


def _with_oldest_opponent(view: View, side: Sentex, channel: str | None) -> Pair:
    if side.text.startswith("(disputes ") and side.sentence.handles:
        side = require(view, side.sentence.handles[-1])
    for rival in sorted(o.sentex for o in opponents(view, literal_of(side.sentence), side.context)):
        in_sight = channel is None or view.theory.lattice.sees(channel, rival.context)
        if in_sight and both(side.period, rival.period) and not is_ruling(view.rows, rival):
            return side.handle, rival.handle
    raise KoiniiError("not-a-dispute", f"Nothing opposes handle {side.handle}; dispute it first.")


def split_of(view: View, dispute: DisputeLike) -> Split:
    """All the pairs that are meant: for a `Dispute`, every claim with every counterclaim."""
    if isinstance(dispute, Dispute):
        return dispute.claims, dispute.counterclaims
    one, other = sides_of(view, dispute)
    return [one], [other]


def dispute_state(kb: "KnowledgeBase", dispute: DisputeLike) -> str:
    """open, notified, stale or resolved."""
    with kb.engine.reading:
        view = kb.engine.view()
        ones, others = (
            view.believed(list(view.rows.many(side.handle for side in sides).values()))
            for sides in split_of(view, dispute)
        )
        return state_of(view, Marks(view.rows, ones), (ones, others)) or "resolved"


def notify(kb: "KnowledgeBase", channel: str) -> list[Clash]:
    """Mark the channel's open clashes as notified, and return them: each comes only once."""
    with kb.engine.writing:
        return _as_clashes(_mark_new(kb, channel, None))


def sweep_stale(kb: "KnowledgeBase", channel: str, after: timedelta = STALE_AFTER) -> list[Clash]:
    """Mark as stale, and return, the clashes whose younger side is older than `after`."""
    with kb.engine.writing:
        return _as_clashes(_mark_new(kb, channel, _checked(after)))


def notify_disputes(kb: "KnowledgeBase", channel: str, most: int | None) -> list[Dispute]:
    """As `notify`, grouped."""
    with kb.engine.writing:
        return _as_disputes(kb, channel, _mark_new(kb, channel, None, most))


def sweep_disputes(
    kb: "KnowledgeBase", channel: str, after: timedelta, most: int | None
) -> list[Dispute]:
    """As `sweep_stale`, grouped."""
    with kb.engine.writing:
        return _as_disputes(kb, channel, _mark_new(kb, channel, _checked(after), most))


def reopen(kb: "KnowledgeBase", dispute: DisputeLike) -> int:
    """Drop a dispute's marks, and return how many there were."""
    with kb.engine.writing:
        return unmark(kb.engine, split_of(kb.engine.present, dispute))


def _checked(after: timedelta) -> timedelta:
    if not isinstance(after, timedelta) or after < timedelta(0):
        raise KoiniiError(
            "bad-input", f"after is a timedelta of zero or more, not {excerpt(repr(after))}."
        )
    return after


def _mark_new(
    kb: "KnowledgeBase", channel: str, stale_after: timedelta | None, most: int | None = None
) -> list[Sides]:
    """Mark the unmarked as notified; or, given `stale_after`, the old as stale."""
    check_limit(most)
    engine, view = kb.engine, kb.engine.view()
    seen = view.theory.lattice.seen_by(context_name(channel))
    predicate, enough, cutoff = NOTIFIED, [NOTIFIED, STALE], DOOM
    if stale_after is not None:
        predicate, enough = STALE, [STALE]
        cutoff = engine.journal.now - stale_after // timedelta(microseconds=1)

    def unmarked() -> Iterator[Sides]:
        for batch in _clashing(engine, view, seen, cutoff):
            marks = Marks(view.rows, [one for _, ones, _ in batch for one in ones])
            for kind, ones, others in batch:
                for part in marks.divide((ones, others), *enough, marked=False):
                    yield kind, *part

    fresh = list(islice(unmarked(), most))
    for _, ones, others in fresh:
        mark(engine, predicate, (s.handle for s in ones), (s.handle for s in others))
    return fresh


def _clashing(
    engine: Engine, view: View, seen: frozenset[str], cutoff: int
) -> Iterator[list[Sides]]:
    """The sides that were stored before `cutoff`, a batch at a time."""

    def old(side: list[Sentex]) -> list[Sentex]:
        return [sentex for sentex in side if sentex.created < cutoff]

    for _, splits in negation_batches(view.rows, seen, possibly_opposed(engine, seen, 0)):
        yield [(NEGATION, old(view.believed(pro)), old(view.believed(con))) for pro, con in splits]
    yield [(kind, old([one]), old([other])) for kind, one, other in declared_clashes(view, seen)]


def _as_clashes(found: list[Sides]) -> list[Clash]:
    return [
        Clash(kind, one, other) for kind, ones, others in found for one in ones for other in others
    ]


def _as_disputes(kb: "KnowledgeBase", channel: str, found: list[Sides]) -> list[Dispute]:
    def subject(kind: str, ones: list[Sentex], others: list[Sentex]) -> frozenset[object]:
        keys = (literal_of(sides[0].sentence).key for sides in (ones, others))
        return frozenset({kind, *keys})

    view, marked = kb.engine.view(), {subject(*sides) for sides in found}
    seen = view.theory.lattice.seen_by(channel)
    groups = []
    for sides in opposed(view, meeting_in(view, seen), seen, 0, kb.engine) if marked else ():
        if subject(*sides) in marked:
            groups.append(sides)
            if len(groups) == len(marked):
                break
    return describe(view, groups, seen)
