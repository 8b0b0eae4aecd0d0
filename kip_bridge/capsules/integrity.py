"""A Capsule's digest: sealing it, checking it, and saying what is inside."""

from collections import Counter

from kip_bridge.capsules.artifacts import read_artifact
from kip_bridge.digests import digest
from kip_bridge.errors import KipError
from kip_bridge.limits import CAPSULE_RECORDS
from kip_bridge.schema.values import Json, brief

FORMAT = {"format": "KIP-Cognitive-Capsule", "format_version": "2.0-draft"}
DIGEST_PROFILE = "kip-jcs-safe-v1"

# Koinii's members of `handling`. Another engine may ignore them all.
LINEAGE = "koinii/lineage"
"""Which knowledge base it came from, since each calls its Space the same."""
EXTRA_FIELDS = "koinii/fields"
"""By record id, what the portable shape has no place for."""
CONVERSATION = "koinii/conversation"

_PARTS = {
    "manifest": dict,
    "source": dict,
    "schema_dependencies": list,
    "records": list,
    "external_refs": list,
    "blobs": dict,
    "handling": dict,
}


def seal(payload: Json) -> Json:
    check_count(len(payload["records"]))
    capsule = {**FORMAT, "payload": payload}
    integrity = {"digest_profile": DIGEST_PROFILE, "content_digest": digest(capsule)}
    return {**capsule, "integrity": {**integrity, "signatures": []}}


def check_count(records: int) -> None:
    if records > CAPSULE_RECORDS:
        message = f"A Capsule may have {CAPSULE_RECORDS:,} records, not {records:,}; select fewer."
        raise KipError("ArtifactTooLarge", message)


def read_capsule(artifact: object) -> Json:
    """Only its outline is checked here."""
    capsule = read_artifact(artifact, "Capsule")
    for name, value in FORMAT.items():
        if capsule.get(name) != value:
            raise _malformed(f"its {name} is {brief(capsule.get(name))}, not {value}")
    for name in ("payload", "integrity"):
        if not isinstance(capsule.get(name), dict):
            raise _malformed(f"it has no {name} object")
    if unknown := capsule["integrity"].keys() - _INTEGRITY:
        raise _malformed(f"its integrity has the unknown member {brief(min(unknown))}")
    for name, kind in _PARTS.items():
        if not isinstance(capsule["payload"].get(name), kind):
            raise _malformed(f"its payload has no {name} {'array' if kind is list else 'object'}")
    check_count(len(capsule["payload"]["records"]))
    return capsule


_INTEGRITY = {"digest_profile", "content_digest", "covers", "signatures"}


def _malformed(cause: str) -> KipError:
    return KipError("ArtifactParseError", f"This is not a Capsule: {cause}. Export it again.")


def check_digest(capsule: Json) -> str:
    integrity = capsule["integrity"]
    if (profile := integrity.get("digest_profile")) != DIGEST_PROFILE:
        message = f"The digest profile {brief(profile)} is not supported"
        raise KipError("UnsupportedCapability", f"{message}; export again with {DIGEST_PROFILE}.")
    actual = digest({name: part for name, part in capsule.items() if name != "integrity"})
    if actual != integrity.get("content_digest"):
        message = "The Capsule's content does not have its content_digest; get an unaltered copy."
        raise KipError("DigestMismatch", message)
    return actual


def describe(capsule: Json) -> Json:
    """What the Capsule says of itself. None of it has been verified."""
    payload = capsule["payload"]
    conversation = payload["handling"].get(CONVERSATION)
    moves = conversation.get("moves") if isinstance(conversation, dict) else None
    return {
        **{name: payload[name] for name in ("manifest", "source", "schema_dependencies")},
        "counts": _by_kind(payload["records"]),
        "external_refs": _by_kind(payload["external_refs"]),
        "blobs": len(payload["blobs"]),
        "moves": len(moves) if isinstance(moves, list) else 0,
        "integrity": capsule["integrity"],
    }


def _by_kind(entries: list[object]) -> dict[str, int]:
    return dict(Counter(str(each.get("kind")) for each in entries if isinstance(each, dict)))
