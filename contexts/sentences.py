"""Sentences in canonical form, with the keys that index them."""

from functools import lru_cache
from hashlib import blake2b
from typing import Any, TypeAlias

from contexts.errors import KoiniiError, excerpt
from contexts.names import NOT
from contexts.reader import read
from contexts.terms import List, Symbol, Term, show, to_term

SentenceLike: TypeAlias = str | List | tuple[Any, ...]
"""Text to parse, a term, or a tuple of terms."""

_NOT = Symbol(NOT)
_LONGEST_PLAIN_KEY = 64
# Only so many leading members are spelled in a key, which keeps any key short enough to index.
KEYED_MEMBERS = 6
_LONGEST_KEPT_PATTERN = 500
_read_pattern = lru_cache(maxsize=4096)(read)


def as_term(sentence: SentenceLike | Term) -> Term:
    return read(sentence) if isinstance(sentence, str) else to_term(sentence)


def as_pattern(pattern: SentenceLike | Term) -> Term:
    """As `as_term`, for a read: programs ask the same few things again and again."""
    if type(pattern) is str and len(pattern) <= _LONGEST_KEPT_PATTERN:
        return _read_pattern(pattern)
    return as_term(pattern)


def strip_negation(term: Term) -> tuple[Term, bool]:
    """`term` less its leading negations, and whether an odd number of them stood there."""
    negated = False
    while type(term) is List and len(term.items) == 2 and term.text.startswith("(not "):
        term, negated = term.items[1], not negated
    return term, negated


def negate(sentence: List) -> List:
    positive, negated = strip_negation(sentence)
    return positive if negated and type(positive) is List else List((_NOT, positive))


def predicate_of(term: Term) -> str | None:
    if type(term) is List and term.items:
        head = term.items[0]
        if type(head) is Symbol and head.text[0] != "?":
            return head.text
    return None


def digest(text: str) -> str:
    return "#" + blake2b(text.encode(), digest_size=16).hexdigest()


def key_of(term: Term) -> str:
    """The printed term, or its digest if that is long."""
    return key_of_text(show(term))


def key_of_text(text: str) -> str:
    return text if len(text) <= _LONGEST_PLAIN_KEY else digest(text)


def key_prefix(members: tuple[Term, ...]) -> str:
    """How the key of every sentence that starts with `members`, and has more, begins."""
    return "(" + " ".join(map(key_of, members)) + " "


class Literal:
    """A sentence or pattern, split into its sign and its positive part."""

    __slots__ = ("key", "negated", "positive", "predicate")

    def __init__(self, term: Term) -> None:
        positive, self.negated = strip_negation(term)
        predicate = predicate_of(positive)
        if predicate is None or type(positive) is not List:
            raise not_a_sentence(term)
        self.positive = positive
        self.predicate = predicate
        items = positive.items
        if len(items) > KEYED_MEMBERS:
            self.key = key_prefix(items[:KEYED_MEMBERS]) + digest(positive.text) + ")"
        elif len(positive.text) > _LONGEST_PLAIN_KEY:
            self.key = key_prefix(items)[:-1] + ")"
        else:
            self.key = positive.text

    @property
    def sentence(self) -> List:
        return List((_NOT, self.positive)) if self.negated else self.positive

    @property
    def text(self) -> str:
        return self.sentence.text

    def __repr__(self) -> str:
        return self.text


def not_a_sentence(term: Term) -> KoiniiError:
    return KoiniiError(
        "not-well-formed",
        f"{excerpt(show(term))} is not a sentence; write a list that starts with a predicate, as "
        'in (usesDatabase Prod Postgres), or plain language as (statement "…").',
    )
