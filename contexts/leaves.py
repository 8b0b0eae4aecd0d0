"""What the text of one string or atom means."""

import json
import re
from functools import lru_cache

from contexts.errors import KoiniiError, excerpt
from contexts.limits import MAX_INTEGER_DIGITS
from contexts.terms import Keyword, Symbol, Term, normal_text, to_term, too_many_digits

STRING = r'"(?:[^"\\]++|\\[\s\S])*+"'
ATOM = r'[^\s,()\[\]{}";]++'

# No leading zeros: Clojure would read them as octal.
_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]*)((?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?)")
_CONSTANTS = {"nil": None, "true": True, "false": False}
# Clojure's escapes are JSON's, but a string may also hold a raw line break.
_unescape = json.JSONDecoder(strict=False).decode


def read_string(token: str) -> str:
    if "\\" not in token:
        return normal_text(token[1:-1])
    try:
        return normal_text(_unescape(token))
    except json.JSONDecodeError:
        raise KoiniiError(
            "syntax", f"The string {excerpt(token)} has an unknown escape; write \\\\ for a \\."
        ) from None


@lru_cache(maxsize=8192)
def read_atom(token: str) -> Term:
    if token in _CONSTANTS:
        return _CONSTANTS[token]
    first = token[0]
    if first == ":":
        return Keyword(token[1:])
    if first in "0123456789+-" and (number := _NUMBER.fullmatch(token)):
        if number[1]:
            return to_term(float(token))
        if len(token.lstrip("+-")) > MAX_INTEGER_DIGITS:
            raise too_many_digits()
        return int(token)
    return Symbol(token)
