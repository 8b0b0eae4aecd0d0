"""Reading an artifact that was given as an object, as JSON text or as the bytes of a file."""

import json
from typing import Any

import orjson

from kip_bridge.errors import KipError
from kip_bridge.limits import ARTIFACT_BYTES, NESTING_DEPTH
from kip_bridge.operands import mismatch, read_number
from kip_bridge.schema.values import Json, brief, portable

_ORJSON_DEPTH = 255
_WRAPPING = 8
"""A value may nest as deep inside a Capsule's record as it could when it was written."""


def read_artifact(artifact: Any, what: str) -> Json:
    """A checked copy, with canonical numbers."""
    if not isinstance(artifact, str | bytes | dict):
        raise mismatch(f"A {what}", "an object or its JSON text", artifact)
    check_size(len(artifact), what)
    try:
        parsed = artifact if isinstance(artifact, dict) else _parse(artifact)
        if not isinstance(parsed, dict):
            raise ValueError("it is not a JSON object")
        if parsed is not artifact and _is_plainly_portable(parsed):
            return parsed
        checked: Json = portable(parsed, "a value", -_WRAPPING)
    except RecursionError:
        raise _not_portable(what, "it nests too deeply") from None
    except UnicodeDecodeError:
        raise _not_portable(what, "it is not UTF-8; save it as UTF-8 without a BOM") from None
    except (ValueError, KipError) as problem:
        raise _not_portable(what, str(problem).rstrip(".")) from None
    return checked


def _is_plainly_portable(parsed: Any) -> bool:
    """Far quicker than a walk: orjson refuses surrogates, large integers and deep nesting."""
    for _ in range(_ORJSON_DEPTH - NESTING_DEPTH - _WRAPPING):
        parsed = [parsed]
    try:
        orjson.dumps(parsed, option=orjson.OPT_STRICT_INTEGER)
    except orjson.JSONEncodeError:
        return False
    return True


def check_size(size: int, what: str) -> None:
    if size > ARTIFACT_BYTES:
        message = f"A {what} may have {ARTIFACT_BYTES // 2**20} MiB; export it in parts."
        raise KipError("ArtifactTooLarge", message)


def _not_portable(what: str, cause: str) -> KipError:
    return KipError("ArtifactParseError", f"The {what} is not portable JSON: {cause}.")


def _parse(content: str | bytes) -> Any:
    text = content.decode() if isinstance(content, bytes) else content
    if not text or text.isspace():
        raise ValueError("it is empty")
    if text.startswith("\ufeff"):
        raise ValueError("KIP forbids its byte order mark; save it as UTF-8 without a BOM")
    return json.loads(
        text, object_pairs_hook=_object, parse_float=read_number, parse_constant=read_number
    )


def _object(pairs: list[tuple[str, Any]]) -> Json:
    members = dict(pairs)
    if len(members) < len(pairs):
        repeated = next(name for name, _ in pairs if members.pop(name, pairs) is pairs)
        raise ValueError(f"the key {brief(repeated)} appears twice")
    return members
