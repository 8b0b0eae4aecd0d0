"""A Capsule's digest: sealing, VERIFY CAPSULE and DESCRIBE CAPSULE."""

from collections import Counter

from kip_bridge.call import Answer, Call
from kip_bridge.capsules.artifacts import read_artifact
from kip_bridge.digests import digest
from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.schema.values import Json, brief

FORMAT = {"format": "KIP-Cognitive-Capsule", "format_version": "2.0-draft"}
DIGEST_PROFILE = "kip-jcs-safe-v1"
_PARTS = {"manifest": dict, "source": dict, "schema_dependencies": list, "records": list}


def seal(payload: Json) -> Json:
    capsule = {**FORMAT, "payload": payload}
    integrity = {"digest_profile": DIGEST_PROFILE, "content_digest": digest(capsule)}
    return {**capsule, "integrity": {**integrity, "signatures": []}}


def read_capsule(artifact: object) -> Json:
    capsule = read_artifact(artifact, "Capsule")
    payload = capsule.get("payload")
    if (
        any(capsule.get(name) != value for name, value in FORMAT.items())
        or not isinstance(capsule.get("integrity"), dict)
        or not isinstance(payload, dict)
        or not all(isinstance(payload.get(name), kind) for name, kind in _PARTS.items())
        or not all(isinstance(record, dict) for record in payload["records"])
    ):
        message = "This is not a KIP-Cognitive-Capsule 2.0-draft with a payload and integrity."
        raise KipError("ArtifactParseError", message)
    return capsule


def check_digest(capsule: Json) -> str:
    integrity = capsule["integrity"]
    if (profile := integrity.get("digest_profile")) != DIGEST_PROFILE:
        message = f"The digest profile {brief(profile)} is not supported; use {DIGEST_PROFILE}."
        raise KipError("UnsupportedCapability", message)
    actual = digest({name: part for name, part in capsule.items() if name != "integrity"})
    if actual != integrity.get("content_digest"):
        raise KipError("DigestMismatch", "The Capsule's content does not have its content_digest.")
    return actual


def verify(call: Call, artifact: ast.Value) -> Answer:
    content_digest = check_digest(read_capsule(call.value(artifact)))
    return Answer({"valid": True, "content_digest": content_digest, "signatures_checked": False})


def describe(call: Call, artifact: ast.Value) -> Answer:
    capsule = read_capsule(call.value(artifact))
    payload = capsule["payload"]
    return Answer(
        {
            **{name: payload[name] for name in ("manifest", "source", "schema_dependencies")},
            "counts": dict(Counter(str(record.get("kind")) for record in payload["records"])),
            "integrity": capsule["integrity"],
        }
    )
