"""How entities, attributes and JSON values are spelled as terms, and read back unchanged."""

import json
import re
from collections.abc import Hashable
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from contexts import names
from contexts.errors import KoiniiError
from contexts.limits import MAX_TERM_DEPTH
from contexts.sentences import Literal
from contexts.table import fold_predicate
from contexts.terms import (
    List,
    Map,
    Symbol,
    Term,
    Vector,
    is_symbol_name,
    normal_text,
    show,
    to_term,
    too_deep,
)
from koinii.vocabulary import RESERVED, STATEMENT

_EXACT = Symbol("exactText")
_ESCAPED = "attribute/"
_NOT_PLAIN = re.compile(r"^[^A-Za-z]|[^A-Za-z0-9_.-]")
# Compared folded: a stored `Statement` would have agents' `statement` refused as a misspelling.
_MEANINGFUL = frozenset(
    map(
        fold_predicate,
        {*RESERVED, *names.THEORY_PREDICATES, names.AND, names.NOT, names.DEFAULT_RULE, STATEMENT}
        | {"sentexHandle"},
    )
)


def claim_for(entity: str, attribute: str, value: Any) -> Literal:
    return Literal(List((attribute_term(attribute), entity_term(entity), value_term(value))))


def text_term(text: str) -> Term:
    """The store keeps strings in NFC, so any other text carries its code points beside it."""
    normal = normal_text(text)
    if normal == text:
        return text
    return List((_EXACT, normal, text.encode("unicode_escape").decode("ascii")))


def text_of(term: Term) -> str | None:
    """The inverse of `text_term`; None for a term that it never gives."""
    if type(term) is str:
        return term
    if type(term) is not List or len(term.items) != 3 or term.items[0] != _EXACT:
        return None
    try:
        text = str(term.items[2]).encode("ascii").decode("unicode_escape")
        return text if text_term(text) == term else None
    except (UnicodeError, KoiniiError):
        return None


def _is_constant(name: str) -> bool:
    return is_symbol_name(name) and name[0] != "?" and normal_text(name) == name


@lru_cache(maxsize=4096)
def entity_term(entity: str) -> Term:
    return Symbol(entity) if _is_constant(entity) else text_term(entity)


def entity_of(term: Term) -> str | None:
    """None for a subject that no entity is spelled as, such as a number."""
    if type(term) is Symbol:
        return term.text
    text = text_of(term)
    return None if text is None or _is_constant(text) else text


@lru_cache(maxsize=4096)
def attribute_term(attribute: str) -> Symbol:
    """Its own name, unless that is no symbol or means something to Koinii."""
    if (
        _is_constant(attribute)
        and not attribute.startswith(_ESCAPED)
        and fold_predicate(attribute) not in _MEANINGFUL
    ):
        return Symbol(attribute)
    normal_text(attribute)  # Refuses a lone surrogate, which has no bytes to escape.
    escaped = _NOT_PLAIN.sub(lambda found: "%" + found[0].encode().hex("%").upper(), attribute)
    return Symbol(_ESCAPED + (escaped or "%"))


@lru_cache(maxsize=4096)
def attribute_of(predicate: str) -> str | None:
    """None for a predicate that no attribute is spelled as, such as `endorses`."""
    attribute = predicate
    if predicate.startswith(_ESCAPED):
        escaped = predicate.removeprefix(_ESCAPED)
        attribute = "" if escaped == "%" else unquote(escaped)
    return attribute if attribute_term(attribute).text == predicate else None


def value_term(value: Any, depth: int = 1) -> Term:
    """Arrays become vectors and text strings, so no value can spell a handle or a variable."""
    if isinstance(value, str):
        return text_term(value)
    if value is None or isinstance(value, int | float):
        return to_term(value)
    if depth >= MAX_TERM_DEPTH:
        raise too_deep()
    if isinstance(value, list):
        return Vector(value_term(member, depth + 1) for member in value)
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return Map((text_term(key), value_term(item, depth + 1)) for key, item in value.items())
    raise KoiniiError(
        "bad-input",
        f"This {type(value).__name__} is not a JSON value; use text, a number, true, false, null, "
        "a list, or an object whose keys are text.",
    )


def value_of(term: Term) -> Any:
    """What JSON has no form for, such as the symbol in an agent's claim, reads as its text."""
    if term is None or isinstance(term, str | int | float):
        return term
    if type(term) is Vector:
        return [value_of(member) for member in term.items]
    if type(term) is Map:
        return {_as_text(key): value_of(item) for key, item in term.entries()}
    return _as_text(term)


def _as_text(term: Term) -> str:
    text = text_of(term)
    return show(term) if text is None else text


def exact_key(value: Any) -> Hashable:
    """Equal only for the very same JSON value: 1, 1.0, true and "1" all differ."""
    return value if isinstance(value, str) else (json.dumps(value, sort_keys=True),)
