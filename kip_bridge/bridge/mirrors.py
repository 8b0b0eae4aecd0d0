"""From speech acts to KIP: each move that stands has one active Assertion, its mirror."""

from collections.abc import Iterable

from contexts import names
from contexts.sentex import Sentex
from contexts.spans import Spans, both
from contexts.terms import handle_of
from kip_bridge.bridge.pairs import ENDORSEMENT, KIP, MOVE, SOURCE, Pairs
from kip_bridge.bridge.periods import valid_time_of
from kip_bridge.bridge.predicates import DISPUTES, ENDORSES, SUPERSEDES
from kip_bridge.bridge.propositions import Propositions
from kip_bridge.schema.values import Json, canonical_number
from kip_bridge.store.elements import Element, state_of, status_of, timestamp
from kip_bridge.store.space import THE_OWNER, Space
from kip_bridge.store.transaction import Transaction

CHANNEL = "koinii"
_BOOKKEEPING = (names.ADJUDICATION, names.REGISTRY, names.MAJORITY)
# A dispute counts through its rebuttal, and a correction as supersession.
_LINKS = (DISPUTES, SUPERSEDES)
_VARYING = ("confidence", "valid_time")


class MirrorTransaction(Transaction):
    """The bridge's own writes, inside the engine's open transaction."""

    def __init__(self, space: Space, *, join: bool) -> None:
        super().__init__(space, THE_OWNER, CHANNEL, join=join, hands_on=True)

    def _check(self, drafts: list[Element]) -> None:
        """Mirrors are valid as built, and no package may refuse a move."""


def is_mirrored(sentex: Sentex) -> bool:
    return (
        sentex.asserted
        and sentex.removed is None
        and sentex.creator is not None
        and sentex.is_move
        and sentex.context not in _BOOKKEEPING
        and (sentex.negated or sentex.predicate not in _LINKS)
    )


class Mirrors:
    def __init__(self, space: Space, pairs: Pairs, propositions: Propositions) -> None:
        self._space = space
        self._engine = space.engine
        self._pairs = pairs
        self._propositions = propositions

    def update(self, sentexes: Iterable[Sentex], *, join: bool) -> None:
        """Make the Assertions of these sentexes agree with them. Doing so again changes nothing."""
        tx = MirrorTransaction(self._space, join=join)
        for sentex in sentexes:
            self._update(tx, sentex)
        tx.finish()

    def _update(self, tx: Transaction, sentex: Sentex) -> Element | None:
        """Returns the mirror, if the sentex has one."""
        mirror, wanted = None, is_mirrored(sentex)
        for pair in self._pairs.of_sentex(sentex.handle):
            assertion = tx.need(pair.assertion)
            if status_of(assertion) != "active":
                continue
            if pair.origin != KIP and state_of(assertion) == "active":
                if wanted:
                    mirror = assertion
                    continue
            elif sentex.removed is None and self._supports_a_claim(tx, pair.assertion):
                continue
            self._end(tx, assertion, sentex)
        return self._mirror(tx, sentex, mirror) if wanted else None

    def _supports_a_claim(self, tx: Transaction, assertion_id: str) -> bool:
        record = tx.snapshot.record_of(assertion_id)
        return bool(record and self._pairs.backed_by(assertion_id, record))

    def _mirror(self, tx: Transaction, move: Sentex, earlier: Element | None) -> Element:
        if earlier and earlier["mode"] == "imported":
            return earlier
        endorsed = self._endorsed_by(move)
        said, members = endorsed or move, _qualifiers(move, endorsed)
        if earlier and all(earlier.get(name) == members.get(name) for name in _VARYING):
            return earlier
        actor = self._propositions.actor_for(tx, str(move.creator), move.handle)
        restated = earlier is not None or move.revised == self._engine.journal.commit
        mirror = tx.create(
            "assertion",
            proposition={"id": self._propositions.proposition_for(tx, said)},
            asserted_by={"id": actor},
            stance="reject" if said.negated else "support",
            mode="stated",
            asserted_at=tx.now if restated else timestamp(move.created),
            lifecycle={"status": "active"},
            **members,
        )
        mirror["_system"][SOURCE] = move.handle
        self._pairs.add(mirror, move.handle, ENDORSEMENT if endorsed else MOVE)
        if earlier:
            _supersede(tx, earlier, [mirror])
        return mirror

    def _endorsed_by(self, move: Sentex) -> Sentex | None:
        if move.negated or move.predicate != ENDORSES:
            return None
        target = self._engine.rows.get(handle_of(move.sentence.items[-1]) or 0)
        return None if target is None or target.context.startswith(names.RECORDS_PREFIX) else target

    def _end(self, tx: Transaction, assertion: Element, sentex: Sentex) -> None:
        if sentex.removal in ("swept", "purged"):
            # Its assertor did not withdraw it, which is what `retracted` would say.
            if state_of(assertion) == "active":
                tx.edit(assertion["id"])["_system"]["state"] = "archived"
        elif successors := self._successors(tx, sentex):
            _supersede(tx, assertion, successors)
        else:
            tx.edit(assertion["id"])["lifecycle"].update(status="retracted", retracted_at=tx.now)

    def _successors(self, tx: Transaction, old: Sentex) -> list[Element]:
        """The mirrors of this commit's corrections of `old`, and of theirs if they went too."""
        rows, commit = self._engine.rows, self._engine.journal.commit
        found, waiting, seen = [], [old.handle], {old.handle}
        while waiting:
            for link in rows.replies(SUPERSEDES, waiting.pop()):
                new = rows.ever(handle_of(link.sentence.items[1]) or 0)
                if new is None or new.handle in seen or link.added != commit:
                    continue
                seen.add(new.handle)
                if is_mirrored(new) and (mirror := self._update(tx, new)):
                    found.append(mirror)
                else:
                    waiting.append(new.handle)
        return found


def _qualifiers(move: Sentex, endorsed: Sentex | None) -> Json:
    period = move.period
    if endorsed:
        period = both(period, _claimed_period(endorsed)) or period
    members: Json = {}
    if move.confidence is not None:
        members["confidence"] = canonical_number(move.confidence)
    if valid_time := valid_time_of(period):
        members["valid_time"] = valid_time
    return members


def _claimed_period(claim: Sentex) -> Spans:
    """A claim whose period KIP has closed is held for less than the period it was stored with."""
    return claim.period if claim.stated or claim.creator is None else claim.held or claim.period


def _supersede(tx: Transaction, old: Element, successors: list[Element]) -> None:
    lifecycle = tx.edit(old["id"])["lifecycle"]
    lifecycle.update(status="superseded", superseded_by=[{"id": new["id"]} for new in successors])
    for new in successors:
        tx.edit(new["id"])["lifecycle"].setdefault("supersedes", []).append({"id": old["id"]})
