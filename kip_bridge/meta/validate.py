"""VALIDATE: whether an input is legal here. What is wrong is the result, not an error."""

from collections.abc import Callable
from typing import Any

from contexts.errors import KoiniiError
from kip_bridge.call import Answer, Call
from kip_bridge.capsules.artifacts import read_artifact
from kip_bridge.errors import KipError
from kip_bridge.kql.find import compiled, prepare
from kip_bridge.kql.planner import early_checks
from kip_bridge.language import ast
from kip_bridge.meta.preview import parse_as, rehearse
from kip_bridge.operands import mismatch, need_members, need_text
from kip_bridge.schema import read_package


def report(check: Callable[[], list[str] | None]) -> Answer:
    """`check` raises what is wrong, or returns its warnings."""
    try:
        warnings = check() or []
    except KoiniiError as error:
        violations = [KipError.of(error).to_wire()]
        return Answer({"valid": False, "violations": violations, "warnings": []})
    return Answer({"valid": True, "violations": [], "warnings": warnings})


def command(language: str, call: Call, text: ast.Value, options: ast.Value | None) -> Answer:
    source = need_text(call.value(text), "The command")
    settings = need_members(call.value(options) or {}, ("parameters",), "VALIDATE's WITH")
    extra = settings.get("parameters", {})
    if not isinstance(extra, dict):
        raise mismatch("parameters", "an object", extra)
    return report(lambda: _check(call, parse_as(language, source), {**call.given, **extra}))


def _check(call: Call, parsed: ast.Command, given: dict[str, Any]) -> list[str]:
    unbound = [f":{name}" for name in parsed.parameters if name not in given]
    if unbound:
        if parsed.language == "KQL":
            compiled(parsed)
        for resolve, operand in early_checks(parsed.statement):
            if isinstance(operand, ast.Const):
                resolve(call.snapshot.schema, operand.value)
        return [f"Only syntax and symbols were checked, since {', '.join(unbound)} had no value."]
    if parsed.language == "KQL":
        prepare(call.inner(parsed, given))
    else:
        rehearse(call, parsed, given)
    return []


def package(call: Call, artifact: ast.Value, options: ast.Value | None) -> Answer:
    need_members(call.value(options) or {}, (), "VALIDATE SCHEMA PACKAGE's WITH")

    def check() -> None:
        document = read_artifact(call.value(artifact), "Schema Package")
        call.snapshot.schema.with_package(read_package(document))

    return report(check)
