"""Rulings: a monotonic assertion, by an arbiter or the majority, that defeats the other side."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from contexts.checks import check_handle, require
from contexts.clashes import literal_of
from contexts.errors import KoiniiError, excerpt
from contexts.identity import THE_MAJORITY, Identity, agent_key
from contexts.names import context_name
from contexts.sentences import Literal, SentenceLike, as_term, negate
from contexts.sentex import MONOTONIC, Sentex
from contexts.spans import Spans
from contexts.terms import Symbol
from koinii.adjudication.lifecycle import DisputeLike, reopen, sides_of
from koinii.adjudication.marks import is_ruling, record, rulings_on
from koinii.speech_acts import replies_to
from koinii.vocabulary import RULING, VOTES_AGAINST, VOTES_FOR

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase


@dataclass(frozen=True)
class Ruling:
    handle: int | None
    """Retract it to undo the ruling. None after a tie."""
    withdrawn: list[int]
    """The arbiter's earlier rulings on this dispute, which it replaces."""
    removed: list[Sentex]
    """All that went with those."""


class Tally(NamedTuple):
    in_favour: int
    against: int

    @property
    def outcome(self) -> str:
        """for, against or tie."""
        if self.in_favour == self.against:
            return "tie"
        return "for" if self.in_favour > self.against else "against"


@dataclass(frozen=True)
class MajorityRuling(Ruling):
    tally: Tally

    @property
    def outcome(self) -> str:
        return self.tally.outcome


def rule(
    kb: "KnowledgeBase",
    arbiter: str | Symbol,
    dispute: DisputeLike,
    upheld: SentenceLike | int,
    channel: str,
    *,
    share: bool = True,
) -> Ruling:
    """Uphold one side, given as its sentence or its handle. A party to the dispute cannot.

    Without `share`, the ruling is kept from the other channels in which the arbiter sits.
    """
    with kb.engine.writing:
        view = kb.engine.present
        sides = sides_of(view, dispute)
        if isinstance(upheld, Sentex | int):
            upheld = require(view, check_handle(upheld), removed=True).sentence
        literal = Literal(as_term(upheld))
        about = [side for side in sides if side.positive == literal.positive]
        if not about:
            raise KoiniiError(
                "not-a-side",
                f"{excerpt(literal.text)} is not a side of this dispute; uphold "
                f"{excerpt(sides[0].text)} or {excerpt(sides[1].text)}.",
            )
        period = next((s for s in about if s.negated == literal.negated), about[0]).period
        return _rule(kb, kb.directory.enrol(arbiter), sides, literal, period, channel, share)


def tally(kb: "KnowledgeBase", target: int, context: str | None = None) -> Tally:
    """Distinct voters on each side. One who voted both ways counts for neither."""
    stances = defaultdict(set)
    with kb.engine.reading:
        for ballot_kind in (VOTES_FOR, VOTES_AGAINST):
            for ballot in replies_to(kb, ballot_kind, target, context):
                stances[agent_key(str(ballot.sentence.items[1]))].add(ballot_kind)
    ballots = list(stances.values())
    return Tally(ballots.count({VOTES_FOR}), ballots.count({VOTES_AGAINST}))


def resolve_by_majority(
    kb: "KnowledgeBase", dispute: DisputeLike, target: int, channel: str, *, share: bool = True
) -> MajorityRuling:
    """Rule as the votes on `target` say. A tie settles nothing and withdraws an earlier result.

    Without `share`, only the channel's votes count, and only it sees the ruling.
    """
    with kb.engine.writing:
        view = kb.engine.present
        sides, claim = sides_of(view, dispute), require(view, target, removed=True)
        votes = tally(kb, claim.handle, None if share else channel)
        if votes.outcome == "tie":
            seat = THE_MAJORITY.home if share else kb.directory.seat(THE_MAJORITY, channel)
            ruling = _withdraw_others(kb, THE_MAJORITY, seat, sides, None)
        else:
            upheld = Literal(claim.sentence if votes.outcome == "for" else negate(claim.sentence))
            ruling = _rule(kb, THE_MAJORITY, sides, upheld, claim.period, channel, share)
        return MajorityRuling(ruling.handle, ruling.withdrawn, ruling.removed, votes)


def _rule(
    kb: "KnowledgeBase",
    arbiter: Identity,
    sides: tuple[Sentex, Sentex],
    upheld: Literal,
    period: Spans,
    channel: str,
    share: bool,
) -> Ruling:
    engine, directory, channel = kb.engine, kb.directory, context_name(channel)
    directory.open_channel(channel)
    context = directory.take_seat(arbiter, channel, share=share)
    own = {context, *directory.contexts_of(arbiter)}
    for side in sides:
        literal = literal_of(side.sentence)
        for held in engine.rows.with_key(literal.key, literal.negated):
            if held.context in own and not is_ruling(engine.rows, held):
                raise KoiniiError(
                    "arbiter-is-party",
                    f"{arbiter.name} holds {excerpt(held.text)}, a side of this dispute; "
                    "choose an arbiter who holds neither.",
                )
    directory.lift(channel, context)
    handles = [side.handle for side in sides]
    reopen(kb, handles)
    handle = engine.assert_(upheld, context, arbiter.name, MONOTONIC, period)
    record(engine, RULING, handle, *handles)
    return _withdraw_others(kb, arbiter, context, sides, handle)


def _withdraw_others(
    kb: "KnowledgeBase",
    arbiter: Identity,
    context: str | None,
    sides: tuple[Sentex, Sentex],
    kept: int | None,
) -> Ruling:
    earlier = [
        (ruling, note)
        for ruling, note in rulings_on(kb.engine.rows, (sides[0].handle, sides[1].handle))
        if ruling.context == context and ruling.handle != kept
    ]
    kb.engine.retract_all([note for _, note in earlier])
    retraction = kb.engine.retract_all([ruling for ruling, _ in earlier], arbiter.name)
    return Ruling(kept, [ruling.handle for ruling, _ in earlier], retraction.removed)
