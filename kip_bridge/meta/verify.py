"""VERIFY: whether an artifact is intact. It says nothing of truth or trust."""

from kip_bridge.call import Answer, Call
from kip_bridge.capsules.artifacts import read_artifact
from kip_bridge.envelope.receipts import receipt_digest
from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.meta.history import envelopes, seq_of
from kip_bridge.schema import read_package

_RECORDED = (
    "SELECT seq, committed_at, principal, request_digest FROM kip_transactions WHERE seq = ?"
)


def package(call: Call, artifact: ast.Value) -> Answer:
    given = read_package(read_artifact(call.value(artifact), "Schema Package"))
    installed = [each for each in call.snapshot.schema.installed if each.ref == given.ref]
    if installed and installed[0].digest != given.digest:
        raise KipError("DigestMismatch", f"{given.ref} is installed here with other content.")
    described = {"package_ref": given.ref, "content_digest": given.digest}
    return Answer({"valid": True, **described, "installed": bool(installed)})


def receipt(call: Call, artifact: ast.Value) -> Answer:
    given = read_artifact(call.value(artifact), "Receipt")
    if given.get("receipt_digest") != receipt_digest(given):
        raise KipError("DigestMismatch", "The Receipt's content does not have its receipt_digest.")
    seq = seq_of(call.snapshot, given.get("tx_id"))
    seen = seq and envelopes(call.snapshot, seq - 1, seq, 1)
    recorded = call.snapshot.store.rows(_RECORDED, (seq,)) if seen else []
    origin = given.get("origin")
    principal = origin.get("principal_id") if isinstance(origin, dict) else None
    claimed = (
        given.get("space_seq"),
        given.get("committed_at"),
        principal,
        given.get("request_digest"),
    )
    if recorded and tuple(recorded[0]) != claimed:
        raise KipError("DigestMismatch", "The Receipt differs from the commit that it names.")
    checked = {"receipt_digest": given["receipt_digest"], "committed_here": bool(recorded)}
    return Answer({"valid": True, **checked})
