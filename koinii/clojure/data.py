"""Terms as Clojure values, and back.

A value crosses as one string, since a call through JPype costs more than printing a small term:
as EDN towards Clojure, and back as the tagged JSON that koinii.wire writes. Nothing is evaluated.
"""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from contexts.errors import KoiniiError, excerpt
from contexts.terms import (
    Keyword,
    List,
    Map,
    Symbol,
    Term,
    Vector,
    is_symbol_name,
    show,
    to_term,
    too_deep,
    too_long,
    too_many_digits,
)
from koinii.clojure.jvm import own

_LIMITS = {"depth": too_deep, "length": too_long, "digits": too_many_digits}
_CURES = {
    "set": "use a vector",
    "character": "use a string",
    "ratio": "use a double",
    "BigDecimal": "use a double or a string",
}


def to_clojure(term: Any) -> Any:
    """A term as Clojure data. Text becomes a string; `koinii.read` makes a sentence of it.

    Pass a lone `False` through `Function`, since JPype boxes it as one that `if` takes for true.
    """
    text = show(to_term(term))
    return own("koinii.wire/decode").invoke(text)


def from_clojure(value: Any) -> Term:
    """Clojure data as a term. Any seq is a list, and any map or record a map."""
    return to_term(decode(str(own("koinii.wire/encode").invoke(value))))


def name_term(name: str | None) -> Symbol | str | None:
    """An agent as sentences name it: by a symbol if Clojure can spell it, otherwise a string."""
    return _symbol(name) if name and name[0] != "?" and is_symbol_name(name) else name


def keyed(fields: dict[str, Any]) -> dict[Keyword, Any]:
    """The fields that have a value, under keywords."""
    return {_keyword(name): value for name, value in fields.items() if value is not None}


def plain(term: Term) -> Any:
    """A field or its name as JSON has it: `:valid-from` is "valid_from", and a sentence is text."""
    if type(term) is Keyword:
        return term.name.replace("-", "_")
    if type(term) is Vector:
        return list(map(plain, term))
    return term.text if isinstance(term, Symbol | List | Map) else term


def _refuse_value(described: list[str]) -> Term:
    kind, printed = described
    cure = _CURES.get(kind, "use symbols, keywords, text, numbers, lists, vectors and maps")
    raise KoiniiError("bad-term", f"The {kind} {excerpt(printed)} is not a term; {cure}.")


def _refuse_size(limit: str) -> Term:
    raise _LIMITS[limit]()


_symbol = lru_cache(maxsize=8192)(Symbol)
_keyword = lru_cache(maxsize=1024)(Keyword)
_BUILDERS: dict[str, Callable[[Any], Term]] = {
    "s": _symbol,
    "k": _keyword,
    "l": List,
    "v": Vector,
    "m": lambda members: Map(zip(members[::2], members[1::2], strict=True)),
    "other": _refuse_value,
    "limit": _refuse_size,
}


def _build(pairs: list[tuple[str, Any]]) -> Term:
    tag, content = pairs[0]
    return _BUILDERS[tag](content)


decode: Callable[[str], Any] = json.JSONDecoder(object_pairs_hook=_build).decode
