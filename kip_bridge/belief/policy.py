"""The projection policies, and the settings of one read."""

from dataclasses import dataclass
from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.governance.trust import DEFAULT_WEIGHT, NO_TRUST, Trust
from kip_bridge.operands import need_flag, need_list, need_members, need_one_of, need_text
from kip_bridge.schema.values import Json, brief
from kip_bridge.store.elements import Element, id_order
from kip_bridge.store.references import need_element
from kip_bridge.store.snapshot import Snapshot

ACCEPT_THRESHOLD = 0.7
MATERIAL_THRESHOLD = 0.3
UNSTATED_CONFIDENCE = 0.5
POLICY_VERSION = 2
BASELINE = "kip:policy:baseline"
STRUCTURAL = "kip:policy:structural"
"""Weighs neither confidence nor trust: every Assertion that counts does so in full."""
POLICY_MODES = {
    BASELINE: ("observed", "stated", "inferred", "imported"),
    "kip:policy:forecast": ("predicted", "inferred"),
    STRUCTURAL: ("observed", "stated", "inferred", "imported"),
}
WEIGHTED_POLICIES = tuple(name for name in POLICY_MODES if name != STRUCTURAL)
_SETTINGS = (
    "purpose", "risk", "policy", "context_refs", "include_historical", "include_hypothetical",
    "explanation",
)  # fmt: skip


def policy_id(name: Any) -> str:
    for spelling in (need_text(name, "A policy"), f"kip:policy:{name}"):
        if spelling in POLICY_MODES:
            return spelling
    message = f"There is no policy {brief(name)}; use one of {', '.join(POLICY_MODES)}."
    raise KipError("ProjectionPolicyUnavailable", message)


def describe_policy(name: Any) -> Json:
    policy = policy_id(name)
    weights = {
        "accept_threshold": ACCEPT_THRESHOLD,
        "material_threshold": MATERIAL_THRESHOLD,
        "unstated_confidence_weight": UNSTATED_CONFIDENCE,
    }
    return {
        "id": policy,
        "version": POLICY_VERSION,
        "eligible_modes": list(POLICY_MODES[policy]),
        **(dict.fromkeys(weights) if policy == STRUCTURAL else weights),
        "conflict_set_expansion": True,
    }


@dataclass(slots=True)
class Lens:
    """Everything that a projection depends on, other than the elements."""

    snapshot: Snapshot
    valid_at: str
    trust: Trust = NO_TRUST
    policy: str = BASELINE
    modes: tuple[str, ...] = POLICY_MODES[BASELINE]
    contexts: frozenset[str] = frozenset()
    purpose: str = "unspecified"
    risk: str = "unspecified"
    include_historical: bool = False
    explanation: str = "summary"

    def configure(self, settings: Json) -> None:
        """Apply the members of WITH EPISTEMIC."""
        get = need_members(settings, _SETTINGS, "WITH EPISTEMIC").get
        self.policy = policy_id(get("policy", self.policy))
        self.modes = POLICY_MODES[self.policy]
        if need_flag(get("include_hypothetical", False), "include_hypothetical"):
            self.modes += ("hypothetical",)
        self.include_historical = need_flag(get("include_historical", False), "include_historical")
        self.purpose = need_text(get("purpose", self.purpose), "purpose")
        self.risk = need_text(get("risk", self.risk), "risk")
        levels = ("none", "summary", "ledger")
        self.explanation = need_one_of(get("explanation", "summary"), levels, "explanation")
        self.contexts = frozenset(
            need_element(self.snapshot, reference, "A context", "concept")["id"]
            for reference in need_list(get("context_refs", []), "context_refs")
        )

    def weight(self, assertion: Element) -> float:
        """Its confidence, times the trust in its actor."""
        if self.policy == STRUCTURAL:
            return 1.0
        confidence: float = assertion.get("confidence", UNSTATED_CONFIDENCE)
        if not self.trust.weights:
            return confidence
        actor = self.snapshot.canonical(assertion["asserted_by"]["id"])
        return round(confidence * self.trust.weights.get(actor, DEFAULT_WEIGHT), 12)

    def shorthand(self, name: str) -> Json | None:
        """The parts of the basis that a dot path can also read by a name of their own."""
        if name == "policy":
            return {"id": self.policy, "version": POLICY_VERSION}
        if name == "temporal":
            return {"valid_at": self.valid_at, "as_of_seq": self.snapshot.seq}
        return None

    def basis(self, next_invalid_at: str | None = None) -> Json:
        snapshot = self.snapshot
        return {
            "space_id": snapshot.principal.space_id,
            "snapshot_seq": snapshot.seq,
            "schema_environment_version": snapshot.schema_version,
            "identity_version": snapshot.merges,
            "policy": {"id": self.policy, "version": str(POLICY_VERSION)},
            "trust_version": self.trust.version,
            "authorization_view": snapshot.principal.id,
            "context_refs": sorted(self.contexts, key=id_order) if self.contexts else [],
            "purpose": self.purpose,
            "risk": self.risk,
            "valid_at": self.valid_at,
            "next_invalid_at": next_invalid_at,
        }
