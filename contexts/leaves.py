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
_OTHER_EDN = (
    (r"\\.*", "is a character", "write a string"),
    (r"#", "starts a set or a regular expression", "write a vector or a string"),
    (r"##(?:-?Inf|NaN)", "is an infinite or undefined number", "write a string"),
    (r"#_.*", "starts a discarded form", "remove it, or put it after a ;"),
    (r"#:.+", "starts a namespaced map", "write each key in full"),
    (r"#[A-Za-z].*", "starts a tagged value", "write a string"),
    (r"[-+]?[0-9]+/[0-9]+", "is a ratio", "write a decimal or a string"),
    (r"[-+]?[0-9][-+.eE0-9]*[NM]", "is a number with a suffix", "leave out the letter"),
)
# Clojure's escapes are JSON's, but a string may also hold a raw line break.
_unescape = json.JSONDecoder(strict=False).decode


def read_string(token: str) -> str:
    if "\\" not in token:
        return normal_text(token[1:-1])
    try:
        # Of JSON's escapes, Clojure lacks only \/.
        if "\\/" not in token or "\\/" not in token.replace("\\\\", ""):
            return normal_text(_unescape(token))
    except json.JSONDecodeError:
        pass
    raise KoiniiError(
        "syntax", f"The string {excerpt(token)} has an unknown escape; write \\\\ for a \\."
    )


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
    try:
        return Symbol(token)
    except KoiniiError:
        return _read_other_edn(token)


def _read_other_edn(token: str) -> Term:
    """Clojure prints an integer past 64 bits with an N. Its other atoms are not terms."""
    if re.fullmatch(r"-?[1-9][0-9]{18,}N", token):
        return read_atom(token[:-1])
    for pattern, what, cure in _OTHER_EDN:
        if re.fullmatch(pattern, token):
            raise KoiniiError("syntax", f"{excerpt(token)} {what}, which is not a term; {cure}.")
    return Symbol(token)
