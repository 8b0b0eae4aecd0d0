"""VERIFY, DESCRIBE and VALIDATE CAPSULE, VALIDATE IMPORT PLAN and PREVIEW IMPORT."""

from contexts.engine import Engine
from contexts.errors import KoiniiError
from kip_bridge.call import Answer, Call
from kip_bridge.capsules import integrity
from kip_bridge.capsules.artifacts import read_artifact
from kip_bridge.capsules.ledger import trusted_signers
from kip_bridge.capsules.signatures import signers_of
from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.meta.validate import report
from kip_bridge.naming import check_space
from kip_bridge.schema.values import Json, violation


def verdict(digest: str, signers: list[str], engine: Engine | None) -> Json:
    trusted = trusted_signers(engine) if engine and signers else {}
    signatures = [{"public_key": key, "trusted": key in trusted} for key in signers]
    return {"valid": True, "content_digest": digest, "signatures": signatures}


def verify(call: Call, artifact: ast.Value) -> Answer:
    capsule = integrity.read_capsule(call.value(artifact))
    return Answer(verdict(integrity.check_digest(capsule), signers_of(capsule), call.space.engine))


def describe(call: Call, artifact: ast.Value) -> Answer:
    return Answer(integrity.describe(integrity.read_capsule(call.value(artifact))))


def _rehearse(call: Call, artifact: object, plan: Json, *, with_embedded: bool = False) -> Json:
    from kip_bridge.capsules.importing import check, read_plan, rehearse

    checked, principal = check(integrity.read_capsule(artifact)), call.snapshot.principal
    return rehearse(call.space, principal, checked, read_plan(plan), with_embedded=with_embedded)


def validate(call: Call, artifact: ast.Value, options: ast.Value | None) -> Answer:
    """Embedded packages serve for this check, and for nothing else."""
    capsule, plan = call.value(artifact), call.value(options) or {}
    return report(lambda: _rehearse(call, capsule, plan, with_embedded=True)["warnings"])


def validate_plan(call: Call, artifact: ast.Value, options: ast.Value | None) -> Answer:
    """A plan is an import's options, and its `capsule`."""

    def check() -> list[str]:
        plan = read_artifact(call.value(artifact), "import plan") | (call.value(options) or {})
        if "capsule" not in plan:
            raise violation('An import plan needs the Capsule itself, as its "capsule".')
        warnings: list[str] = _rehearse(call, plan.pop("capsule"), plan)["warnings"]
        return warnings

    return report(check)


def preview(call: Call, artifact: ast.Value, space: ast.Value) -> Answer:
    check_space(call.snapshot.principal, call.value(space))
    try:
        outcome = _rehearse(call, call.value(artifact), {"mode": "preview"})
    except KoiniiError as error:
        if error.code in ("forbidden", "NotAuthorized"):
            raise
        return Answer({"would_commit": False, "error": KipError.of(error).to_wire()})
    return Answer({"would_commit": True, **outcome})
