"""What this engine can do, as DESCRIBE CAPABILITIES reports it and `requires` checks it."""

from contexts.access.permissions import (
    ASSERT,
    CLASSIFY,
    EXPORT,
    IMPORT,
    PERMISSIONS,
    PURGE,
    READ,
    RECORD_OUTCOME,
    RULE,
)
from kip_bridge.belief.policy import BASELINE, POLICY_MODES
from kip_bridge.call import Answer, Call
from kip_bridge.governance.report import holds_somewhere
from kip_bridge.limits import LIMITS
from kip_bridge.reading_copy import edition_of
from kip_bridge.schema.values import Json
from kip_bridge.search.statement import DEFAULT_MODE, MODES, has_semantic_extra


def supported() -> Json:
    """KIP's capability registry, then the names of the languages' own features."""
    return {
        "serializable_isolation": True,
        "atomic_batch": True,
        "idempotency_retention": {"unbounded": True},
        "historical_reads": True,
        "historical_search": True,
        "semantic_search": has_semantic_extra(),
        "hybrid_search": has_semantic_extra(),
        "search_index_freshness": True,
        "keyword_search": True,
        "belief_slot": True,
        "weighted_projection": True,
        "ingestion_context": True,
        "change_stream": True,
        "list_dependents": True,
        "payload_purge": True,
        "dependency_validity": True,
        "capsule_export": True,
        "capsule_import": True,
        "capsule_signatures": True,
        "capsule_delta": True,
        "capsule_restore": True,
        "derive_permission": False,
        "record_outcome_permission": True,
        **dict.fromkeys(_NOT_BUILT, False),
        **dict.fromkeys(_LANGUAGE_FEATURES, True),
    }


_NOT_BUILT = (
    "materialized_projection", "signed_receipts", "streaming", "artifacts", "filtered_delivery",
    "watch_evaluation", "identity_repair", "recording_repair", "prospective_trials",
    "receiver_fencing", "lazy_mnemonic_strength", "durable_brain_runtime", "kip1_migration",
    "memory_interface", "memory_basic", "memory_experience", "memory_learning", "memory_durable",
    "memory_exchange", "ast_operations",
)  # fmt: skip
_LANGUAGE_FEATURES = (
    "kql", "kml", "meta", "transition", "version_planes", "symbol_lineage", "raw_paths",
    "nested_propositions", "grouped_aggregation", "ordered_structural", "canonical_matching",
    "serializable_transactions", "snapshot_token", "dry_run", "readonly_endpoint",
)  # fmt: skip
_PROFILES = (
    "KIP-Core", "KIP-Schema", "KIP-Epistemic", "KIP-Transactions", "KIP-KQL", "KIP-KML",
    "KIP-META", "KIP-Runtime",
)  # fmt: skip


_WRITES = frozenset(PERMISSIONS) - {READ, EXPORT, RULE, CLASSIFY}
_NEEDS_ONE_OF = {
    **dict.fromkeys(("kml", "transition", "version_planes", "idempotency_retention"), _WRITES),
    "ingestion_context": {ASSERT},
    "payload_purge": {PURGE},
    "record_outcome_permission": {RECORD_OUTCOME},
    "capsule_export": {EXPORT},
    "capsule_delta": {EXPORT, IMPORT},
    "capsule_import": {IMPORT},
}


def _is_open_to(call: Call, capability: str) -> bool:
    """Whether this caller can use it in at least one channel."""
    principal = call.snapshot.principal
    if capability == "capsule_restore":
        return principal.gate is None and not principal.read_only
    if capability.startswith("capsule_") and edition_of(call.space.engine):
        return False
    return any(holds_somewhere(principal, each) for each in _NEEDS_ONE_OF.get(capability, [READ]))


def describe_capabilities(call: Call) -> Answer:
    features = supported()
    return Answer(
        {
            "profiles": list(_PROFILES),
            "supported": features,
            "available": {
                name: value for name, value in features.items() if value and _is_open_to(call, name)
            },
            "limits": dict(LIMITS),
            "projection": {"default_policy": BASELINE, "policies": list(POLICY_MODES)},
            "search": {
                "default_mode": DEFAULT_MODE,
                "modes": list(MODES) if has_semantic_extra() else [DEFAULT_MODE],
            },
            "regex_dialect": "RE2",
        }
    )
