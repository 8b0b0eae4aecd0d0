"""Reading an artifact that a command was given, as an object or as JSON text."""

import json
from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.operands import mismatch, read_number
from kip_bridge.schema.values import Json, brief, portable


def read_artifact(artifact: Any, what: str) -> Json:
    if isinstance(artifact, str):
        try:
            parsed = json.loads(artifact, object_pairs_hook=_object, parse_float=read_number)
            artifact = portable(parsed, f"the {what}")
        except (ValueError, RecursionError, KipError) as problem:
            message = f"The {what} is not portable JSON ({problem}). Pass its content, not a path."
            raise KipError("ArtifactParseError", message) from None
    if not isinstance(artifact, dict):
        raise mismatch(f"A {what}", "an object or its JSON text", artifact)
    return artifact


def _object(pairs: list[tuple[str, Any]]) -> Json:
    members: Json = {}
    for name, value in pairs:
        if name in members:
            raise ValueError(f"the key {brief(name)} appears twice")
        members[name] = value
    return members
