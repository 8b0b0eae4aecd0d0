"""The belief in one tuple: its Assertions sorted into sides, and the status that follows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from kip_bridge.belief.policy import ACCEPT_THRESHOLD, MATERIAL_THRESHOLD, Lens
from kip_bridge.belief.roots import Side, cited
from kip_bridge.schema import Predicate
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import Element, status_of

if TYPE_CHECKING:
    from kip_bridge.belief.projector import Projector

_OUT_OF_TIME = ("expired", "not_yet_valid")
_HISTORICAL = ("retracted", "superseded", "expired")


def exclusion(lens: Lens, assertion: Element) -> str | None:
    """Why an Assertion does not count, if it does not."""
    status: str = assertion["lifecycle"]["status"]
    if status != "active":
        return status
    if assertion["mode"] not in lens.modes:
        return "mode_not_eligible"
    for context in assertion.get("context_refs", ()):
        if lens.snapshot.canonical(context["id"]) not in lens.contexts:
            return "context_mismatch"
    if period := assertion.get("valid_time"):
        if (period.get("from") or "") > lens.valid_at:
            return "not_yet_valid"
        if (until := period.get("until")) and until <= lens.valid_at:
            return "expired"
    return None


def verdict(support: float, opposition: float, engaged: bool) -> str:
    if support >= MATERIAL_THRESHOLD and opposition >= MATERIAL_THRESHOLD:
        return "contested"
    if support >= ACCEPT_THRESHOLD:
        return "accepted"
    if opposition >= ACCEPT_THRESHOLD:
        return "rejected"
    return "uncertain" if engaged else "insufficient"


class Candidate:
    def __init__(
        self,
        projector: Projector,
        subject: str | None,
        predicate: Predicate | None,
        value: Any,
        proposition_id: str | None = None,
        assertions: list[Element] | None = None,
    ) -> None:
        self.projector = projector
        self.subject, self.predicate, self.value = subject, predicate, value
        self.proposition_id = proposition_id
        self.assertions = assertions or []
        self.excluded: list[tuple[Element, str]] = []
        self._arena: Sequence[Candidate] = ()
        self.conflict_reasons: list[str] = []
        self.reasons: list[str] = []
        lens = projector.lens
        stances: dict[str, list[Element]] = {"support": [], "reject": [], "uncertain": []}
        for assertion in self.assertions:
            if why := exclusion(lens, assertion):
                self.excluded.append((assertion, why))
            else:
                stances[assertion["stance"]].append(assertion)
        self.support = Side(lens, stances["support"])
        self._rejection = Side(lens, stances["reject"])
        self._opposition: Side | None = self._rejection
        self.undecided = stances["uncertain"]
        self.status = self.own_status = self._decide(self._rejection.score)

    @property
    def rivals(self) -> list[Candidate]:
        return [other for other in self._arena if other is not self]

    @property
    def opposition(self) -> Side:
        """Its rejections, and the support of its rivals."""
        if self._opposition is None:
            against = [each for rival in self.rivals for each in rival.support.assertions]
            self._opposition = Side(self.projector.lens, self._rejection.assertions + against)
        return self._opposition

    def _decide(self, opposition: float) -> str:
        engaged = bool(self.support.groups or self._rejection.groups or self.undecided)
        status = verdict(self.support.score, opposition, engaged or bool(self._arena))
        self.reasons = []
        if status == "accepted":
            return status if self._support_is_sound() else "uncertain"
        if status == "insufficient" and self.predicate and not self.predicate.open_world:
            self.reasons = ["closed_world"]
            return "rejected"
        if status != "rejected":
            reasons = {"contested": "conflict", "uncertain": "below_threshold"}
            self.reasons = [reasons.get(status, "no_eligible_assertions")]
        return status

    def _support_is_sound(self) -> bool:
        """Whether enough support is left without corrected Evidence and unchecked inference."""
        snapshot, sound, doubts = self.projector.lens.snapshot, [], []
        for assertion in self.support.assertions:
            evidence = snapshot.get_many(cited(assertion)) if "evidence" in assertion else ()
            if any(status_of(each) == "corrected" for each in evidence):
                doubts.append("evidence_corrected")
            elif assertion["mode"] == "inferred" and (
                (validity := self.projector.validity(assertion)) and validity["status"] != "current"
            ):
                doubts.append(f"dependency_{validity['status']}")
            else:
                sound.append(assertion)
        if doubts and Side(self.projector.lens, sound).score < ACCEPT_THRESHOLD:
            self.reasons = list(dict.fromkeys(doubts))
            return False
        return True

    def oppose(self, arena: Sequence[Candidate], strongest: float, reason: str) -> None:
        """Count against it the support of the other values in `arena`, which exclude it.

        `strongest` is the weight of their strongest Assertion.
        """
        # A value that is claimed only for another time does not compete with today's.
        if not self.support.groups and any(
            why in _OUT_OF_TIME and assertion["stance"] == "support"
            for assertion, why in self.excluded
        ):
            return
        self._arena, self._opposition = arena, None
        # A side scores at least its strongest Assertion, which mostly settles the matter.
        settles = (
            MATERIAL_THRESHOLD if self.support.score >= MATERIAL_THRESHOLD else ACCEPT_THRESHOLD
        )
        self.status = self._decide(strongest if strongest >= settles else self.opposition.score)
        if self.status != "accepted":
            self.conflict_reasons = [reason]

    @property
    def leading(self) -> str:
        if self.status != "contested":
            return {"accepted": "support", "rejected": "opposition"}.get(self.status, "none")
        ours, theirs = ((len(side.groups), side.score) for side in (self.support, self.opposition))
        return "none" if ours == theirs else "support" if ours > theirs else "opposition"

    @property
    def key(self) -> tuple[Any, ...]:
        lineage = self.predicate and self.predicate.lineage
        return Candidate, self.subject, lineage, self.proposition_id or repr(self.value)

    def member(self, name: str) -> Any:
        """What a dot path reads. The common ones need no look at the rest of the slot."""
        if name in ("status", "leading", "proposition_id"):
            return getattr(self, name)
        if name in ("support", "opposition"):
            return getattr(self, name).describe()
        if name == "object":
            return self.value
        return self.projector.lens.shorthand(name) or self.describe().get(name)

    def describe(self) -> Json:
        slot = self.projector.slot(self.subject, self.predicate)
        return self.describe_in(slot.status, slot.basis())

    def describe_among_others(self, slot_status: str, basis: Json) -> Json:
        """In a slot it must say which value it is about, and only `explanation` has room."""
        shown = self.describe_in(slot_status, basis)
        shown.setdefault("explanation", {})["object"] = self.value
        return shown

    def describe_in(self, slot_status: str, basis: Json) -> Json:
        """The whole value, which has only what KIP's projection schema allows."""
        lens = self.projector.lens
        shown = {
            "proposition_id": self.proposition_id,
            "status": self.status,
            "candidate_status": self.own_status,
            "slot_status": slot_status,
            "leading": self.leading,
            "conflict_refs": [each.proposition_id for each in self.rivals]
            if self.conflict_reasons
            else [],
            "conflict_reasons": self.conflict_reasons,
            "support": self.support.describe(whole=True),
            "opposition": self.opposition.describe(whole=True),
            "uncertainty": {"level": UNCERTAINTY[self.status], "reasons": self.reasons},
            "basis": basis,
        }
        if lens.explanation != "none":
            shown["explanation"] = self._explain(lens)
        return shown

    def _explain(self, lens: Lens) -> Json:
        explanation: Json = {
            "excluded": [
                {"assertion_id": each["id"], "reason": why} for each, why in self.excluded
            ],
            "uncertain_assertions": [assertion["id"] for assertion in self.undecided],
        }
        if lens.include_historical:
            past = [(each, why) for each, why in self.excluded if why in _HISTORICAL]
            explanation["historical"] = [_ledger_line(*pair) for pair in past]
        if lens.explanation == "ledger":
            counted = [
                *((assertion, "support") for assertion in self.support.assertions),
                *((assertion, "opposition") for assertion in self.opposition.assertions),
                *((assertion, "uncertain") for assertion in self.undecided),
            ]
            explanation["ledger"] = [_ledger_line(*pair) for pair in (*counted, *self.excluded)]
        return explanation


UNCERTAINTY = {
    "accepted": "low",
    "rejected": "low",
    "contested": "high",
    "uncertain": "high",
    "insufficient": "total",
}


def _ledger_line(assertion: Element, counted_as: str) -> Json:
    names = ("asserted_by", "stance", "mode", "confidence", "asserted_at", "valid_time")
    return {
        "assertion_id": assertion["id"],
        "counted_as": counted_as,
        **{name: assertion.get(name) for name in names},
        "evidence": assertion.get("evidence", []),
    }
