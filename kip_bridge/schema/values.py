"""KIP's scalar rules: timestamps, portable numbers, Literals and digests."""

import math
import re
import unicodedata
from datetime import datetime
from typing import Any

from contexts.errors import excerpt
from kip_bridge.digests import digest
from kip_bridge.errors import KipError
from kip_bridge.limits import NESTING_DEPTH

Json = dict[str, Any]

MAX_SAFE_INTEGER = 2**53 - 1

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z", re.ASCII)
_LITERAL_TYPES = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    type(None): "null",
}


def violation(message: str) -> KipError:
    return KipError("ConstraintViolation", message)


def brief(value: object) -> str:
    """A value as an error message shows it: escaped, and cut when long."""
    return excerpt(repr(value), 120)


def is_timestamp(text: str) -> bool:
    if not _TIMESTAMP.fullmatch(text):
        return False
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


def check_timestamp(value: object, where: str) -> str:
    """Return `value` if it is a KIP timestamp. Such strings sort in time order."""
    if isinstance(value, str) and is_timestamp(value):
        return value
    message = (
        f"{where} must be a real UTC time written like 2026-08-16T01:00:00.000Z, not {brief(value)}"
    )
    raise KipError("ConstraintViolation" if isinstance(value, str) else "TypeMismatch", message)


def canonical_number(value: int | float, where: str = "a number") -> int | float:
    """The one spelling of a number: 1.0 is 1, and -0.0 is 0."""
    if isinstance(value, float):
        if not math.isfinite(value):
            raise violation(f"{where} must be finite, not {value}")
        if not value.is_integer():
            return value
    if abs(value) > MAX_SAFE_INTEGER:
        raise violation(f"{where} must lie within ±{MAX_SAFE_INTEGER}; write it as a string")
    return int(value)


def literal_type(value: object) -> str | None:
    """One of string, number, boolean and null; None for what is not a Literal."""
    return _LITERAL_TYPES.get(type(value))


def canonical_literal(value: object, where: str = "a Literal") -> Any:
    """The form in which Literals are stored and compared."""
    if literal_type(value) is None:
        raise KipError(
            "TypeMismatch",
            f"{where} must be a string, number, boolean or null, not {brief(value)}; "
            "make a Concept for a structured value",
        )
    value = portable(value, where)
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def portable(value: object, where: str = "a value", depth: int = 0) -> Any:
    """A copy of JSON data with canonical numbers; refuses what other engines could not read."""
    if isinstance(value, str):
        return value if value.isascii() else _whole_text(value, where)
    if type(value) is dict and len(value) == 1:
        # Most objects are references.
        named = value.get("id")
        if type(named) is str and named.isascii():
            return {"id": named}
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return canonical_number(value, where)
    if depth >= NESTING_DEPTH:
        raise KipError(
            "ResourceExhausted", f"{where} nests deeper than {NESTING_DEPTH}; flatten it"
        )
    if isinstance(value, list | tuple):
        return [portable(item, where, depth + 1) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {portable(k, where): portable(v, where, depth + 1) for k, v in value.items()}
    raise KipError("TypeMismatch", f"{where} must be JSON data, not {brief(value)}")


def _whole_text(text: str, where: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise violation(f"{where} holds an unpaired surrogate; send valid Unicode") from None
    return text


def comparable(value: Any) -> Any:
    """A hashable stand-in with JSON's equality: 1 equals 1.0, and neither equals true."""
    if isinstance(value, bool):
        return (bool, value)
    if isinstance(value, list):
        return (list, tuple(map(comparable, value)))
    if isinstance(value, dict):
        return (dict, frozenset((key, comparable(item)) for key, item in value.items()))
    return value


def same_value(left: Any, right: Any) -> bool:
    return left is right or (left == right and comparable(left) == comparable(right))


def content_digest(value: Any) -> str:
    """`sha256:` and the hash of the value's RFC 8785 form."""
    return digest(portable(value))
