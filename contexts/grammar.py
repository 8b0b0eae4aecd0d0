"""The s-expression grammar, and syntax errors that say where and why."""

from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters

from contexts.errors import KoiniiError
from contexts.leaves import ATOM, STRING, read_atom, read_string
from contexts.limits import MAX_TERM_DEPTH
from contexts.terms import List, Map, Term, Vector, too_deep

_GRAMMAR = rf"""
start: term*
?term: list | vector | map | string | atom
list: "(" term* ")"
vector: "[" term* "]"
map: "{{" term* "}}"
string: STRING
atom: ATOM

STRING: /{STRING}/
ATOM: /{ATOM}/
%ignore /[\s,]+/
%ignore /;[^\r\n]*/
"""
_CLOSER = {"(": ")", "[": "]", "{": "}"}


def _placed(error: KoiniiError, line: int | None, column: int | None) -> KoiniiError:
    return KoiniiError(error.code, f"Line {line}, column {column}: {error.message}")


def _syntax(message: str, token: Token) -> KoiniiError:
    return _placed(KoiniiError("syntax", message), token.line, token.column)


class _Build(Transformer[Token, Any]):
    start = list
    list = List
    vector = Vector

    def map(self, members: Any) -> Map:
        if len(members) % 2:
            raise KoiniiError("syntax", "A map needs a value for each key.")
        return Map(zip(members[::2], members[1::2], strict=True))

    def string(self, tokens: Any) -> Term:
        return read_string(str(tokens[0]))

    def atom(self, tokens: Any) -> Term:
        return read_atom(str(tokens[0]))


_PARSER = Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Build())


def parse(text: str) -> list[tuple[int, int, Term]]:
    """Each top-level term of `text`, after the line and column where it starts."""
    parser = _PARSER.parse_interactive(text)
    starts: list[tuple[int, int]] = []
    unclosed: list[Token] = []
    # A term is built when the token after it arrives, so its error belongs to the one before.
    previous = Token("", "", line=1, column=1)
    try:
        for token in parser.lexer_thread.lex(parser.parser_state):  # type: ignore[no-untyped-call]
            if not unclosed:
                starts.append((token.line or 1, token.column or 1))
            _track_brackets(token, unclosed)
            try:
                parser.feed_token(token)
            except KoiniiError as error:
                raise _placed(error, previous.line, previous.column) from None
            previous = token
    except UnexpectedCharacters as error:
        unfinished = KoiniiError("syntax", 'This string is never closed; add its last ".')
        raise _placed(unfinished, error.line, error.column) from None
    if unclosed:
        opener = unclosed[-1]
        raise _syntax(f"This {opener} is never closed; add {_CLOSER[opener]}.", opener)
    try:
        terms = parser.feed_eof(previous)  # type: ignore[no-untyped-call]
    except KoiniiError as error:
        raise _placed(error, previous.line, previous.column) from None
    return [(*start, term) for start, term in zip(starts, terms, strict=True)]


def _track_brackets(token: Token, unclosed: list[Token]) -> None:
    if token in _CLOSER:
        unclosed.append(token)
        if len(unclosed) > MAX_TERM_DEPTH:
            raise _placed(too_deep(), token.line, token.column)
    elif token in (")", "]", "}"):
        if not unclosed:
            raise _syntax(f"This {token} closes nothing; remove it.", token)
        wanted = _CLOSER[unclosed.pop()]
        if token != wanted:
            raise _syntax(f"Expected {wanted} but found {token}.", token)
