"""Checks on the operands of a command. `what` names the position, for the message."""

from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.schema.values import Json, brief, canonical_number, violation


def is_number(value: Any) -> bool:
    return type(value) is int or type(value) is float


def read_number(text: str) -> int | float:
    """A JSON number, refused while its digits can still show that it is not portable."""
    number = float(text)
    if number == 0 and text.lower().partition("e")[0].strip("-0."):
        raise violation(f"{brief(text)} is too small to tell from zero.")
    return canonical_number(number)


def mismatch(what: str, wanted: str, value: Any) -> KipError:
    return KipError("TypeMismatch", f"{what} must be {wanted}, not {brief(value)}.")


def need_text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise mismatch(what, "a string", value)
    if not value:
        raise violation(f"{what} cannot be empty.")
    return value


def need_one_of(value: Any, choices: tuple[str, ...], what: str) -> str:
    if value not in choices:
        need_text(value, what)
        raise violation(f"{what} must be one of {', '.join(choices)}, not {brief(value)}.")
    return str(value)


def need_count(value: Any, what: str) -> int:
    if type(value) is not int or value < 0:
        raise mismatch(what, "a whole number, zero or more", value)
    return value


def need_fraction(value: Any, what: str) -> Any:
    if not is_number(value):
        raise mismatch(what, "a number", value)
    if not 0 <= value <= 1:
        raise violation(f"{what} must lie between 0 and 1, not {value}.")
    return value


def need_flag(value: Any, what: str) -> bool:
    if not isinstance(value, bool):
        raise mismatch(what, "true or false", value)
    return value


def need_list(value: Any, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise mismatch(what, "an array", value)
    return value


def need_members(value: Any, known: tuple[str, ...], what: str) -> Json:
    if not isinstance(value, dict):
        raise mismatch(what, "an object", value)
    for name in value:
        if name not in known:
            message = f"{what} has no member {brief(name)}; it takes {', '.join(known) or 'none'}."
            raise KipError("SchemaFieldNotFound", message)
    return value
