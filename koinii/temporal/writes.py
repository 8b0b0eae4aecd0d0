"""assert, corroborate and retract, as the moves of the sources' agents."""

from collections import defaultdict
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from contexts.errors import KoiniiError, excerpt
from contexts.sentences import Literal
from contexts.sentex import DEFAULT, Sentex
from contexts.spans import ALWAYS, NEVER, Spans, both, either, without
from contexts.terms import List, Symbol, Term, handle_term
from koinii.temporal.corrections import Correction, superseded
from koinii.temporal.policy import Policy
from koinii.temporal.request import Request, Row, in_row
from koinii.temporal.slots import Reader, Said, Slot
from koinii.temporal.sources import Seats
from koinii.temporal.spelling import claim_for, exact_key, text_term, value_term
from koinii.vocabulary import ENDORSES, JUSTIFIES, SUPERSEDES

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

_Numbered = list[tuple[int, Row]]


class Writer:
    """Carries out one request, inside its transaction."""

    def __init__(
        self, kb: "KnowledgeBase", policy: Policy, channel: str | None, seats: Seats
    ) -> None:
        self._engine = kb.engine
        self._policy = policy
        self._channel = channel
        self._seats = seats
        self._ended: dict[int, Sentex] = {}

    def run(self, request: Request) -> list[Slot]:
        """Returns the slots in which it removed something, as they were but for those removals."""
        act = {"assert": self._assert, "corroborate": self._corroborate, "retract": self._retract}
        by_slot: dict[tuple[str, str], _Numbered] = defaultdict(list)
        checked = set()
        for number, row in enumerate(request.assertions, 1):
            with in_row(number):
                # Before anything else looks at them: they may be no JSON, or endlessly deep.
                for part in (row.entity, row.attribute, row.value):
                    value_term(part)
                if row.source not in checked:
                    self._seats.check(row.source)
                    checked.add(row.source)
            by_slot[row.entity, row.attribute].append((number, row))
        changed = []
        for slot in Reader(self._engine.present, self._channel).slots(by_slot, request.span):
            act[request.operation](slot, by_slot[slot.entity, slot.attribute])
            if self._ended:
                slot.update(self._ended)
                changed.append(slot)
                self._ended = {}
        return changed

    def _end(self, sentex: Sentex, removal: str) -> None:
        retraction = self._engine.retract(sentex.handle, sentex.creator, removal)
        self._ended |= {gone.handle: gone for gone in retraction.removed}

    def _assert(self, slot: Slot, rows: _Numbered) -> None:
        by_source: dict[str, tuple[_Numbered, list[Said]]] = {}
        for number, row in rows:
            by_source.setdefault(row.source, ([], []))[0].append((number, row))
        for claim in slot.claims:
            if claim.source in by_source and self._engine.is_retractable(claim.sentex):
                by_source[claim.source][1].append(claim)
        for source, (listed, standing) in by_source.items():
            with in_row(listed[0][0]):
                context = self._seats.of(source)[1]
            # What the source has said in another channel is not this request's to correct.
            self._assert_as_one(listed, [c for c in standing if c.sentex.context == context])

    def _assert_as_one(self, rows: _Numbered, standing: list[Said]) -> None:
        """One source's rows for one slot. They correct what it said before, never each other."""
        held = {(exact_key(claim.value), claim.sentex.period): claim for claim in standing}
        listed = [(number, row, (exact_key(row.value), row.period)) for number, row in rows]
        repeated = {identity for _, _, identity in listed}
        correcting = [
            Correction(row.period, number, identity[0], row.replace)
            for number, row, identity in listed
            if row.replace or (row.replace is None and identity not in held)
        ]
        earlier = [(key[0], claim.sentex) for key, claim in held.items() if key not in repeated]
        many_valued = rows[0][1].attribute in self._policy.many_valued
        corrections = superseded(earlier, correcting, many_valued)
        # The old claims go first, since a functional slot has no room for both.
        for old, _ in corrections:
            self._end(old, "superseded")
        handles = {}
        for number, row, identity in listed:
            with in_row(number):
                same = held.get(identity)
                handle = handles[number] = (
                    same.sentex.handle if same else self._claim(row, identity[1])
                )
                self._justify(row, handle)
        for old, cuts in corrections:
            gone = NEVER
            for cut in cuts.values():
                gone = either(gone, cut)
            successors = [handles[number] for number in cuts] + self._restate(old, gone)
            for new in successors:
                link = List((Symbol(SUPERSEDES), handle_term(new), handle_term(old.handle)))
                self._engine.assert_(Literal(link), old.context, old.creator)

    def _restate(self, old: Sentex, gone: Spans) -> list[int]:
        """Claim the old value again for the times that its correction leaves alone."""
        kept = without(old.period, gone)
        earlier = self._engine.journal.last_handle
        handles = [
            self._engine.assert_(
                Literal(old.sentence), old.context, old.creator, DEFAULT, period, old.confidence
            )
            for period in zip(kept[::2], kept[1::2], strict=True)
        ]
        for handle in handles:
            self._engine.quote(handle, old.handle, if_after=earlier)
        return handles

    def _claim(self, row: Row, period: Spans) -> int:
        agent, context = self._seats.of(row.source)
        literal = claim_for(row.entity, row.attribute, row.value)
        return self._engine.assert_(literal, context, agent.name, DEFAULT, period)

    def _reply(self, row: Row, act: str, target: int, period: Spans, *content: Term) -> None:
        agent, context = self._seats.of(row.source)
        reply = List((Symbol(act), agent.term, *content, handle_term(target)))
        self._engine.assert_(Literal(reply), context, agent.name, DEFAULT, period)

    def _justify(self, row: Row, target: int) -> None:
        for ground in row.evidence or ():
            self._reply(row, JUSTIFIES, target, ALWAYS, text_term(ground))

    def _by_meaning(self, slot: Slot) -> dict[Hashable, list[Said]]:
        found = defaultdict(list)
        for claim in slot.claims:
            found[self._policy.meaning(slot.attribute, claim.value)].append(claim)
        return found

    def _corroborate(self, slot: Slot, rows: _Numbered) -> None:
        claims = self._by_meaning(slot)
        for number, row in rows:
            with in_row(number):
                period = row.period
                agreeing = claims[self._policy.meaning(slot.attribute, row.value)]
                targets = [claim for claim in agreeing if both(claim.sentex.period, period)]
                if not targets:
                    raise KoiniiError(
                        "not-found", f"No one asserts {_described(row)}; assert it instead."
                    )
                for claim in targets:
                    if claim.source != row.source:
                        self._reply(row, ENDORSES, claim.sentex.handle, period)
                    self._justify(row, claim.sentex.handle)

    def _retract(self, slot: Slot, rows: _Numbered) -> None:
        claims = self._by_meaning(slot)
        going: dict[int, tuple[int, Sentex]] = {}
        for number, row in rows:
            with in_row(number):
                agreeing = claims[self._policy.meaning(slot.attribute, row.value)]
                going |= {own.handle: (number, own) for own in _own_moves(slot, agreeing, row)}
        # Newest first, so that an endorsement goes by its own source's hand and is not swept.
        for _, (number, own) in sorted(going.items(), reverse=True):
            with in_row(number):
                self._end(own, "retracted")


def _own_moves(slot: Slot, agreeing: list[Said], row: Row) -> list[Sentex]:
    """The claims and endorsements that a retraction names."""
    value, period = exact_key(row.value), row.period

    def named(sentex: Sentex) -> bool:
        start, end = sentex.period
        return (row.valid_from is None or start == period[0]) and (
            row.valid_until is None or end == period[1]
        )

    claims = [c for c in agreeing if exact_key(c.value) == value and named(c.sentex)]
    own = [claim.sentex for claim in claims if claim.source == row.source]
    own = [sentex for sentex in own if sentex.period == period] or own
    own += [
        reply.sentex
        for claim in agreeing
        for reply in slot.replies_to(claim, ENDORSES)
        if reply.source == row.source and (named(reply.sentex) or named(claim.sentex))
    ]
    if own:
        return own
    if claims:
        raise KoiniiError(
            "not-own-move",
            f"{_described(row)} is asserted by {excerpt(claims[0].source)}, not by "
            f"{excerpt(row.source)}; a source retracts only its own.",
        )
    raise KoiniiError(
        "not-found",
        f"{excerpt(row.source)} does not assert {_described(row)}; query-history shows what it "
        "has asserted.",
    )


def _described(row: Row) -> str:
    def brief(part: Any) -> str:
        return excerpt(repr(part), 60)

    dated = " for that period" if row.valid_from or row.valid_until else ""
    return f"{brief(row.value)} as {brief(row.attribute)} of {brief(row.entity)}{dated}"
