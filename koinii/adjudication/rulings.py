"""Rulings: a monotonic assertion, by an arbiter or the majority, that defeats the other side."""

from collections import defaultdict
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

from contexts.checks import check_handle, require
from contexts.clashes import literal_of
from contexts.errors import KoiniiError, excerpt
from contexts.identity import THE_MAJORITY, Identity, agent_key
from contexts.names import DEFAULT_RULE, context_name
from contexts.sentences import Literal, SentenceLike, as_term, negate
from contexts.sentex import MONOTONIC, Sentex
from contexts.spans import both
from contexts.terms import List, Symbol
from koinii.adjudication.disputes import Dispute
from koinii.adjudication.lifecycle import DisputeLike, reopen, sides_of
from koinii.adjudication.marks import is_ruling, record, records_of, rulings_on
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
        sides = sides_of(view, dispute, None if share else channel)
        named = None
        if isinstance(upheld, Sentex | Integral):
            named = require(view, check_handle(upheld), removed=True)
        literal = Literal(named.sentence if named else as_term(upheld))
        side = _side_for(sides, literal)
        identity = kb.directory.enrol(arbiter)
        if isinstance(dispute, Dispute):
            reopen(kb, dispute)
        return _rule(kb, identity, sides, literal, named or side, channel, share)


def _side_for(sides: tuple[Sentex, Sentex], literal: Literal) -> Sentex:
    """The side that says `literal`, or else the one that it denies."""
    key = literal_of(literal.sentence).key
    about = [side for side in sides if literal_of(side.sentence).key == key]
    if not about:
        raise KoiniiError(
            "not-a-side",
            f"{excerpt(literal.text)} is not a side of this dispute; name "
            f"{excerpt(sides[0].text)} or {excerpt(sides[1].text)}.",
        )
    return next((side for side in about if side.negated == literal.negated), about[0])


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
        sides = sides_of(view, dispute, None if share else channel)
        claim = require(view, target, removed=True)
        if not share:
            _side_for(sides, Literal(claim.sentence))
        votes = tally(kb, claim.handle, None if share else channel)
        if votes.outcome == "tie":
            seat = THE_MAJORITY.home if share else kb.directory.seat(THE_MAJORITY, channel)
            ruling = _withdraw_others(kb, THE_MAJORITY, seat, sides, None, share)
        else:
            upheld = Literal(claim.sentence if votes.outcome == "for" else negate(claim.sentence))
            if isinstance(dispute, Dispute):
                reopen(kb, dispute)
            ruling = _rule(kb, THE_MAJORITY, sides, upheld, claim, channel, share)
        return MajorityRuling(ruling.handle, ruling.withdrawn, ruling.removed, votes)


def _rule(
    kb: "KnowledgeBase",
    arbiter: Identity,
    sides: tuple[Sentex, Sentex],
    upheld: Literal,
    about: Sentex,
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
    period = about.period
    keys = [literal_of(side.sentence).key for side in sides]
    if not share and keys[0] != keys[1] and not upheld.negated:
        # Rivals by `disjoint` or `functional` do not meet across contexts, so the loser is denied.
        loser = sides[keys[0] == upheld.key]
        upheld, period = Literal(negate(loser.sentence)), both(period, loser.period) or period
    elif about.defeasible and not upheld.negated:
        upheld = Literal(List((Symbol(DEFAULT_RULE), upheld.positive)))
    earlier = engine.journal.last_handle
    handle = engine.assert_(upheld, context, arbiter.name, MONOTONIC, period)
    for side in sides:
        engine.quote(handle, side.handle, if_after=earlier)
    record(engine, RULING, handle, *handles)
    return _withdraw_others(kb, arbiter, context, sides, handle, share)


def _withdraw_others(
    kb: "KnowledgeBase",
    arbiter: Identity,
    context: str | None,
    sides: tuple[Sentex, Sentex],
    kept: int | None,
    share: bool,
) -> Ruling:
    rows = kb.engine.rows
    if share:
        standing = rulings_on(rows, (sides[0].handle, sides[1].handle))
    else:
        # In a channel a dispute is about a sentence, and outlasts the pair that began it.
        shared_time = both(sides[0].period, sides[1].period)
        standing = [
            (ruling, note)
            for key in {literal_of(side.sentence).key for side in sides}
            for ruling in rows.where("lookup = ? AND context = ?", (key, context))
            if ruling.stated and both(ruling.period, shared_time)
            for note in records_of(rows, ruling)
        ]
    earlier = [(r, note) for r, note in standing if r.context == context and r.handle != kept]
    kb.engine.retract_all([note for _, note in earlier])
    withdrawn = sorted({ruling for ruling, _ in earlier})
    retraction = kb.engine.retract_all(withdrawn, arbiter.name)
    return Ruling(kept, [ruling.handle for ruling in withdrawn], retraction.removed)
