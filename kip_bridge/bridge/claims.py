"""From KIP to speech acts: an active Assertion supports a claim.

A claim that loses its Assertion is only removed when the commit ends, so that a later statement
can still keep it and its replies.
"""

from typing import NamedTuple

from contexts.engine import Engine
from contexts.names import RECORDS_PREFIX
from contexts.sentences import Literal
from contexts.sentex import Sentex
from contexts.spans import ALWAYS, NEVER, Spans
from contexts.supports import Support
from kip_bridge.bridge.actors import Actors, side_context
from kip_bridge.bridge.pairs import KIP, Claim, Pairs, source_of
from kip_bridge.bridge.periods import only_closes, period_of
from kip_bridge.bridge.predicates import ENDORSES
from kip_bridge.bridge.sentences import Sentences
from kip_bridge.store.changes import Change, Version
from kip_bridge.store.elements import Element, state_of, status_of
from kip_bridge.store.records import CONTEXT, read_record
from kip_bridge.store.transaction import Transaction


class _Ending(NamedTuple):
    claim: int
    record: int
    """The version that ended it. If that is rolled back, so is the ending."""
    removal: str
    withdraw: bool = False
    """Whether the claim is a move that is still asserted."""
    parked: bool = False
    """Whether `record` keeps the claim stored, though unbelieved, until the commit."""


class Claims:
    def __init__(self, engine: Engine, pairs: Pairs, actors: Actors, sentences: Sentences) -> None:
        self._engine = engine
        self._pairs = pairs
        self._actors = actors
        self._sentences = sentences
        self._endings: list[_Ending] = []
        self._narrowed: set[int] = set()
        engine.journal.on_rollback(self._rewind)

    def _rewind(self) -> None:
        while self._endings and self._endings[-1].record > self._engine.journal.last_handle:
            self._endings.pop()

    def follow(self, tx: Transaction, changes: list[Change]) -> None:
        """Take in one statement's changes to Assertions."""
        later, records = [], {}
        for _, before, after, _ in changes:
            records[after.element["id"]] = after.record
            if before is None:
                self._support(tx, after)
            else:
                later.append((before, after))
        for before, after in later:
            self._carry_on(before, after)
        for before, after in later:
            self._adopt_predecessor(before.element, after)
        for _, before, after, _ in changes:
            if "superseded_by" in after.element["lifecycle"]:
                self._link_supersession(before, after, records)

    # New Assertions

    def _support(self, tx: Transaction, version: Version) -> None:
        record, assertion = version
        stance, lifecycle = assertion["stance"], assertion["lifecycle"]
        # One with a source came in a Capsule, with its move.
        if stance == "uncertain" or lifecycle["status"] != "active" or source_of(assertion):
            return
        proposition = tx.unrestricted().need(assertion["proposition"]["id"])
        if state_of(proposition) == "purged":
            return
        literal = self._sentences.literal_for(tx.snapshot.schema, proposition, stance == "reject")
        if gate := tx.principal.gate:
            name, context = gate.speaker(tx, assertion)
            literal = gate.worded(tx, literal, proposition)
        else:
            name, context = self._actors.actor_for(tx, assertion["asserted_by"]["id"])
        period, during = period_of(assertion), ALWAYS
        side = side_context(assertion)
        context = side or context
        for superseded in lifecycle.get("supersedes", ()):
            old = self._pairs.claim_of(superseded["id"])
            if old is None or (gate and old.context != context):
                continue  # A principal's words stay in the channel that it writes in.
            if old.creator == name and (old.context == side or not (side or _is_aside(old))):
                # A correction is made where the claim was, as with `revise`.
                context = old.context
                if self._continues(old, literal, period):
                    period, during = old.period, period
                    break
        during = during if state_of(assertion) == "active" else NEVER
        confidence, earlier = assertion.get("confidence"), self._engine.journal.last_handle
        claim = self._engine.support(
            literal,
            context,
            record,
            creator=name,
            period=period,
            during=during,
            confidence=confidence,
        )
        if claim <= earlier:
            self._sign(claim, name, confidence)
        self._pairs.add(assertion, claim, KIP)

    def _continues(self, old: Claim, literal: Literal, period: Spans) -> bool:
        if not only_closes(old.period, period) or old.text != literal.text:
            return False
        self._narrowed.add(old.handle)
        return True

    def _sign(self, claim: int, name: str, confidence: float | None) -> None:
        """A claim that was there already takes the newest confidence, unless it is a move."""
        old = self._engine.rows.get(claim)
        if old is not None and not old.stated:
            new = old._replace(creator=old.creator or name)
            new = new if confidence is None else new._replace(confidence=confidence)
            if new != old:
                self._engine.table.revise(old, new, name)

    # Later versions

    def _carry_on(self, before: Version, after: Version) -> None:
        """Move the support to the new record, or end it."""
        engine, assertion = self._engine, after.element
        status, shown = str(status_of(assertion)), state_of(assertion) == "active"
        if backed := self._pairs.backed_by(assertion["id"], before.record):
            claim, during = backed
            engine.supports.close_direct(claim, before.record)
            if status != "active":
                self._end(claim, after.record, status)
            elif shown or not during:
                engine.supports.add_direct(claim, after.record, during)
            else:
                self._hide(claim, after.record)
        source = source_of(assertion)
        if source and _stands(before.element) and not _stands(assertion):
            move = engine.rows.get(source)
            if move is None or not move.stated:
                return
            if status == "active":
                self._hide(source, after.record, move)
            else:
                self._end(source, after.record, status, move)

    def _hide(self, claim: int, record: int, move: Sentex | None = None) -> None:
        self._engine.supports.add_direct(claim, record, NEVER)
        if move is None:
            self._engine.withdraw_supports(claim, ())
        else:
            self._engine.withdraw([move], move.creator, "retracted")

    def _end(self, claim: int, record: int, removal: str, move: Sentex | None = None) -> None:
        if self._engine.journal.depth > 1:
            # The caller's transaction goes on, and must not read the claim as believed.
            self._hide(claim, record, move)
            self._endings.append(_Ending(claim, record, removal, parked=True))
        else:
            self._endings.append(_Ending(claim, record, removal, withdraw=move is not None))

    def _adopt_predecessor(self, before: Element, after: Version) -> None:
        """A period may be closed in two statements: first the new Assertion, then the link."""
        engine, assertion = self._engine, after.element
        if assertion["lifecycle"].get("supersedes") == before["lifecycle"].get("supersedes"):
            return
        pair = self._pairs.of_assertion(assertion["id"])
        own = engine.rows.get(pair.sentex) if pair and pair.origin == KIP else None
        if own is None or not _stands(assertion) or engine.rows.mentioning([own.handle]):
            return
        period = period_of(assertion)
        for superseded in assertion["lifecycle"].get("supersedes", ()):
            old = self._pairs.claim_of(superseded["id"])
            if old is None:
                continue
            alike = old.context == own.context or not (_is_aside(old) or _is_aside(own))
            if old.handle == own.handle or old.creator != own.creator or not alike:
                continue
            if self._continues(old, Literal(own.sentence), period):
                engine.supports.close_direct(own.handle, after.record)
                engine.supports.add_direct(old.handle, after.record, period)
                engine.withdraw_supports(old.handle, ())
                self._sign(old.handle, str(own.creator), assertion.get("confidence"))
                self._pairs.forget([assertion["id"]])
                self._pairs.add(assertion, old.handle, KIP)
                self._endings.append(_Ending(own.handle, after.record, "superseded"))
                return

    def _link_supersession(
        self, before: Version | None, after: Version, records: dict[str, int]
    ) -> None:
        """Its successor changes in the same statement, to say what it supersedes."""
        was = before and status_of(before.element)
        if status_of(after.element) == "superseded" != was:
            for new in after.element["lifecycle"]["superseded_by"]:
                if record := records.get(new["id"]):
                    self._engine.table.insert_link(record, after.record, CONTEXT)

    # The end of the commit

    def settle(self) -> set[int]:
        """Remove the claims that nothing holds any more, with their replies, and return them."""
        engine = self._engine
        removed: set[int] = set()
        if not self._endings:
            return removed
        endings, self._endings = self._endings, []
        # The last Assertion to end says why the claim went.
        removals, withdrawn = {}, set()
        for handle, record, removal, withdraw, parked in endings:
            removals[handle] = removal
            if withdraw:
                withdrawn.add(handle)
            if parked:
                engine.supports.close_direct(handle, record)
        for handle, removal in removals.items():
            if engine.drop_unsupported(handle, removal):
                removed.add(handle)
                continue
            claim = engine.rows.get(handle)
            if claim is None or (claim.stated and handle not in withdrawn):
                continue
            if claim.stated:
                engine.withdraw([claim], claim.creator, removal)
            elif supports := engine.supports.of([handle]):
                self._take_confidence(claim, supports)
                engine.withdraw_supports(handle, (), claim.creator)
            else:
                engine.withdraw([claim], claim.creator, removal)
                removed.add(handle)
        return removed

    def _take_confidence(self, claim: Sentex, supports: list[Support]) -> None:
        """That of the newest Assertion that is left, and not of one that has ended."""
        records = [support.facts[0] for support in supports if support.rule is None]
        record = self._engine.rows.get(records[-1]) if records else None
        confidence = read_record(record.text).get("confidence") if record else None
        if confidence != claim.confidence:
            self._engine.table.revise(claim, claim._replace(confidence=confidence), claim.creator)

    def endorsements_narrowed(self) -> list[int]:
        """The endorsements of the claims whose periods this commit has closed."""
        if not self._narrowed:
            return []
        claims, self._narrowed = self._narrowed, set()
        rows = self._engine.rows
        return [reply.handle for claim in claims for reply in rows.replies(ENDORSES, claim)]


def _stands(assertion: Element) -> bool:
    return state_of(assertion) == "active" and status_of(assertion) == "active"


def _is_aside(claim: Claim | Sentex) -> bool:
    return claim.context.startswith(RECORDS_PREFIX)
