"""Reading s-expressions."""

import re

from contexts.errors import KoiniiError
from contexts.leaves import ATOM, STRING, read_atom, read_string
from contexts.limits import MAX_TERM_DEPTH, MAX_TERM_LENGTH
from contexts.terms import List, Term, too_long

_tokens = re.compile(rf"{ATOM}|{STRING}|[^\s,]").findall
_NEEDS_GRAMMAR = frozenset('[]{};"')


def read(text: str) -> Term:
    """The one term that `text` spells.

    >>> read('(answers Atlas "Postgres 16" (sentexHandle 7))')[2]
    'Postgres 16'
    """
    if not isinstance(text, str):
        raise KoiniiError("bad-input", f"Expected text to read, not a {type(text).__name__}.")
    if len(text) > MAX_TERM_LENGTH + 1:
        raise too_long()
    plain = _read_plain(text)
    if plain is not None and len(plain) == 1:
        return plain[0]
    found = read_all(text)
    if not found:
        raise KoiniiError("syntax", "Line 1, column 1: There is nothing to read.")
    if len(found) > 1:
        line, column, _ = found[1]
        raise KoiniiError(
            "syntax",
            f"Line {line}, column {column}: Expected one term but found more. "
            'A sentence goes in parentheses, and plain language in (statement "…").',
        )
    return found[0][2]


def read_all(text: str) -> list[tuple[int, int, Term]]:
    """Each top-level term of `text`, after the line and column where it starts."""
    from contexts.grammar import parse

    return parse(text)


def _read_plain(text: str) -> list[Term] | None:
    """Well-formed lists of atoms and strings, which is nearly every move; otherwise None.

    The grammar takes longer over such a sentence than the store takes to commit it.
    """
    items: list[Term] = []
    enclosing: list[list[Term]] = []
    try:
        for token in _tokens(text):
            if token == "(":
                enclosing.append(items)
                items = []
                if len(enclosing) > MAX_TERM_DEPTH:
                    return None
            elif token == ")":
                closed = List(items)
                items = enclosing.pop()
                items.append(closed)
            elif token in _NEEDS_GRAMMAR:
                return None
            else:
                items.append(read_string(token) if token[0] == '"' else read_atom(token))
    except (KoiniiError, IndexError):
        return None
    return None if enclosing else items
