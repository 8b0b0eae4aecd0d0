"""Terms: the values that sentences are made of, and their printed form.

Strings, integers, floats, booleans and nil are Python's own values. The printed form is canonical
and is valid EDN, so two terms are the same term exactly when they print the same.
"""

from __future__ import annotations

import math
import numbers
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from json.encoder import encode_basestring
from typing import Any, ClassVar, Self, TypeAlias

from contexts.errors import KoiniiError, excerpt
from contexts.limits import MAX_INTEGER_DIGITS, MAX_TERM_DEPTH, MAX_TERM_LENGTH

_INSIDE = r"""[^\s()\[\]{}",;@^`~\\/:]"""
# Clojure reads a digit of any script as the start of a number.
_PART = rf"(?![\d#']|[-+.]\d){_INSIDE}+(?::{_INSIDE}+)*"
_NAME = re.compile(rf"/|{_PART}(?:/{_PART})?")
_WORDS = frozenset({"nil", "true", "false"})
_JOINERS = str.maketrans("", "", "\u200c\u200d")
_LARGEST_INTEGER = 10**MAX_INTEGER_DIGITS
LARGEST_HANDLE = 2**63 - 1


def normal_text(text: str) -> str:
    """`text` in NFC, so that one word has one spelling."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        raise KoiniiError(
            "bad-text", f"{excerpt(ascii(text))} holds a lone surrogate; pass valid Unicode text."
        ) from None
    return unicodedata.normalize("NFC", text)


def is_symbol_name(name: str) -> bool:
    if name.isascii() and name.isidentifier():
        return name not in _WORDS
    return _NAME.fullmatch(name) is not None and name.translate(_JOINERS).isprintable()


class _Printed:
    """A term that carries its printed form and is compared by it."""

    __slots__ = ("text",)
    text: str

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Printed) and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __str__(self) -> str:
        return self.text

    __repr__ = __str__


class Symbol(_Printed):
    """A name, such as `Postgres`. One that starts with `?` is a variable."""

    __slots__ = ()

    def __init__(self, name: str) -> None:
        name = normal_text(name)
        if not is_symbol_name(name):
            raise KoiniiError(
                "syntax", f"{excerpt(name)!r} is not a symbol; write it as a string, in quotes."
            )
        self.text = name


class Keyword(_Printed):
    """A label, such as `:unit`. The name is given without its colon."""

    __slots__ = ()

    def __init__(self, name: str) -> None:
        name = normal_text(name)
        if name not in _WORDS and not is_symbol_name(name):
            raise KoiniiError(
                "syntax", f"{excerpt(':' + name)!r} is not a keyword; write it as a string."
            )
        self.text = ":" + name

    @property
    def name(self) -> str:
        return self.text[1:]


class Collection(_Printed):
    """A list, vector or map. Members may be Python values; see `to_term`."""

    __slots__ = ("depth", "ground", "handles", "items")
    brackets: ClassVar[str]
    items: tuple[Term, ...]
    depth: int
    ground: bool
    """Whether it holds no variable."""
    handles: tuple[int, ...]
    """Every sentex that it names, at any depth."""

    def __init__(self, members: Iterable[Any] = ()) -> None:
        items = []
        texts = []
        depth = length = 0
        ground = True
        handles: list[int] = []
        for item in members:
            if type(item) is Symbol:
                text = item.text
                if text[0] == "?":
                    ground = False
            else:
                if not isinstance(item, Collection):
                    item = to_term(item)
                if isinstance(item, Collection):
                    text = item.text
                    ground = ground and item.ground
                    handles += item.handles
                    if item.depth > depth:
                        depth = item.depth
                else:
                    text = show(item)
            # Checked as it grows, since a few shared members can print as gigabytes.
            length += len(text) + 1
            if length >= MAX_TERM_LENGTH:
                raise too_long()
            items.append(item)
            texts.append(text)
        if depth >= MAX_TERM_DEPTH:
            raise too_deep()
        self.items = tuple(items)
        self.text = self.brackets % " ".join(texts)
        self.depth = depth + 1
        self.ground = ground
        if len(texts) == 2 and texts[0] == "sentexHandle" and type(self) is List:
            number = items[1]
            if type(number) is int and 0 < number <= LARGEST_HANDLE:
                handles = [number]
        self.handles = tuple(handles)

    def with_items(self, items: Iterable[Term]) -> Self:
        return type(self)(items)

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Term]:
        return iter(self.items)

    def __getitem__(self, position: Any) -> Any:
        return self.items[position]


class List(Collection):
    """`(a b c)`. A sentence is a list that starts with a symbol."""

    __slots__ = ()
    brackets = "(%s)"


class Vector(Collection):
    """`[a b c]`."""

    __slots__ = ()
    brackets = "[%s]"


class Map(Collection):
    """`{k v k v}`. `items` alternates keys and values, in the order of the printed keys."""

    __slots__ = ()
    brackets = "{%s}"

    def __init__(self, entries: Mapping[Any, Any] | Iterable[tuple[Any, Any]] = ()) -> None:
        by_key: dict[str, tuple[Term, Any]] = {}
        for key, value in entries.items() if isinstance(entries, Mapping) else entries:
            key = to_term(key)
            printed = show(key)
            if printed in by_key:
                raise KoiniiError("syntax", f"The map has the key {excerpt(printed)} twice.")
            by_key[printed] = (key, value)
        super().__init__(member for key in sorted(by_key) for member in by_key[key])
        if self.depth > 1 or "-0.0" in by_key:
            _check_keys_differ_in_clojure(self.items[::2])

    def entries(self) -> Iterator[tuple[Term, Term]]:
        return zip(self.items[::2], self.items[1::2], strict=True)

    def with_items(self, items: Iterable[Term]) -> Self:
        members = list(items)
        return type(self)(zip(members[::2], members[1::2], strict=True))


Term: TypeAlias = Symbol | Keyword | Collection | str | int | float | bool | None


def _check_keys_differ_in_clojure(keys: Iterable[Term]) -> None:
    seen: dict[object, Term] = {}
    for key in keys:
        if (twin := seen.setdefault(_as_clojure_compares(key), key)) is not key:
            raise KoiniiError(
                "syntax",
                f"Clojure takes the map keys {excerpt(show(twin))} and {excerpt(show(key))} for "
                "one key; change one of them.",
            )


def _as_clojure_compares(term: Term) -> object:
    """There a list equals a vector, and 0.0 equals -0.0."""
    if not isinstance(term, Collection):
        return show(term + 0.0 if isinstance(term, float) else term)
    members = tuple(map(_as_clojure_compares, term.items))
    if type(term) is Map:
        return frozenset(zip(members[::2], members[1::2], strict=True))
    return members


def to_term(value: Any) -> Term:
    """A Python value as a term: a tuple is a list, a list a vector, a dict a map, a str text."""
    if isinstance(value, _Printed):
        return value  # type: ignore[return-value]
    if isinstance(value, str):
        if len(value) > MAX_TERM_LENGTH:
            raise too_long()
        return normal_text(str.__str__(value))
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | numbers.Integral):
        if abs(int(value)) >= _LARGEST_INTEGER:
            raise too_many_digits()
        return int(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise KoiniiError("bad-term", f"{value} is not a finite number; store it as a string.")
        return float(value)
    try:
        if isinstance(value, tuple):
            return List(value)
        if isinstance(value, list):
            return Vector(value)
        if isinstance(value, Mapping):
            return Map(value)
    except RecursionError:
        raise too_deep() from None
    raise KoiniiError(
        "bad-term",
        f"A {type(value).__name__} is not a term; use text, a number, a tuple, a list or a dict.",
    )


def show(term: Term) -> str:
    """The printed form, which `read` reads back equal."""
    if isinstance(term, _Printed):
        return term.text
    if isinstance(term, str):
        return encode_basestring(term)
    if term is None:
        return "nil"
    if isinstance(term, bool):
        return "true" if term else "false"
    return repr(term)


def is_variable(term: Term) -> bool:
    return type(term) is Symbol and term.text[0] == "?"


def is_ground(term: Term) -> bool:
    return term.ground if isinstance(term, Collection) else not is_variable(term)


_SENTEX_HANDLE = Symbol("sentexHandle")


def handle_term(handle: int) -> List:
    """`(sentexHandle 7)`. Every reply builds one, so the fields are set directly."""
    term = List.__new__(List)
    term.items = (_SENTEX_HANDLE, handle)
    term.text = f"(sentexHandle {handle})"
    term.depth = 1
    term.ground = True
    term.handles = (handle,)
    return term


def relation(predicate: Symbol, first: Symbol, second: Term) -> List:
    """`List` of the three. Most are all constant symbols, and then the fields are set directly."""
    items = predicate, first, second
    text = f"({predicate.text} {first.text} {second.text})" if type(second) is Symbol else "?"
    if "?" in text or len(text) >= MAX_TERM_LENGTH:
        return List(items)
    term = List.__new__(List)
    term.items, term.text, term.depth, term.ground, term.handles = items, text, 1, True, ()
    return term


def handle_of(term: Term) -> int | None:
    """The 7 of `(sentexHandle 7)`; None for any other term."""
    if type(term) is List and term.depth == 1 and term.handles:
        return term.handles[0]
    return None


def too_long() -> KoiniiError:
    return KoiniiError(
        "too-large", f"A term may print as at most {MAX_TERM_LENGTH:,} characters; split it."
    )


def too_deep() -> KoiniiError:
    return KoiniiError("too-deep", f"A term may nest at most {MAX_TERM_DEPTH} deep; flatten it.")


def too_many_digits() -> KoiniiError:
    return KoiniiError(
        "too-large", f"An integer may have at most {MAX_INTEGER_DIGITS:,} digits; use a string."
    )
