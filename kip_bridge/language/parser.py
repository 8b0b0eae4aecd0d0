"""Text in, checked syntax tree out."""

import os
import re
from contextlib import suppress
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import Path

from lark import Lark, UnexpectedInput

from contexts.errors import excerpt
from kip_bridge import limits
from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.language.builder import Builder
from kip_bridge.language.checks import check
from kip_bridge.language.walk import nodes

GRAMMAR = Path(__file__).with_name("kip.lark")
_GAP = r"(?:\s|\/\/[^\n]*+)++"
_BRACKET_OR_SKIPPED = re.compile(r'"(?:[^"\\]|\\.)*+"?|//[^\n]*|([\[\](){}])')
_TOKEN_NAMES = {
    "IDENTIFIER": "a name",
    "VARIABLE": "a ?variable",
    "PARAMETER": "a :parameter",
    "STRING": 'a "string"',
    "NUMBER": "a number",
    "COUNT": "a whole number",
    "CONSTANT": "true, false, null",
    "EQUALITY": "==, !=",
    "RELATION": "<, <=, >, >=",
    "$END": "the end of the command",
    "<END-OF-FILE>": "the end of the command",
}
# Longer commands are mostly data, and are seldom sent twice.
_CACHED_CHARACTERS = 10_000


def parse(text: str) -> ast.Command:
    """The command that `text` spells, or a KipError that says where it goes wrong."""
    return _parse_cached(text) if len(text) <= _CACHED_CHARACTERS else _parse(text)


def _parse(text: str) -> ast.Command:
    _check_size(text)
    try:
        tree: object = _parser().parse(text)
    except UnexpectedInput as problem:
        raise _syntax_error(text, problem) from None
    statement = ast.Mutation(tuple(tree), block=False) if isinstance(tree, list) else tree
    assert isinstance(statement, ast.Statement)
    check(statement)
    language = {ast.Find: "KQL", ast.Mutation: "KML"}.get(type(statement), "META")
    parameters = dict.fromkeys(parameter.name for parameter in nodes(statement, ast.Param))
    return ast.Command(text, language, statement, tuple(parameters))


_parse_cached = lru_cache(maxsize=512)(_parse)


def _check_size(text: str) -> None:
    if len(text) > limits.COMMAND_CHARACTERS:
        message = f"A command has at most {limits.COMMAND_CHARACTERS:,} characters."
        raise KipError("ResourceExhausted", f"{message} Pass large values as parameters.")
    if sum(map(text.count, "([{")) > limits.NESTING_DEPTH:
        steps = (1 if b in "([{" else -1 for b in _BRACKET_OR_SKIPPED.findall(text) if b)
        if max(accumulate(steps), default=0) > limits.NESTING_DEPTH:
            message = f"A command nests at most {limits.NESTING_DEPTH} brackets deep."
            raise KipError("ResourceExhausted", message)


@cache
def _parser() -> Lark:
    grammar = GRAMMAR.read_text(encoding="utf-8")
    rules, tokens = grammar.split("\nIDENTIFIER:")
    used = set(re.findall(r"\b_?[A-Z][A-Z_]+\b", re.sub(r"//.*", "", rules)))
    defined = {"IDENTIFIER", *re.findall(r"^[A-Z]+", tokens, re.MULTILINE)}
    for keyword in sorted(used - defined):
        words = keyword.strip("_").split("_")
        spelling = _GAP.join(f"(?ai:{word})" for word in words)
        grammar += f"{keyword}.{len(words) + 1}: /{spelling}(?![A-Za-z0-9_])/\n"
    return Lark(grammar, parser="lalr", transformer=Builder(), cache=_table_cache())


def _table_cache() -> str | bool:
    """Lark's cache is a pickle, so it is kept beside our bytecode and not in a shared folder."""
    folder = GRAMMAR.with_name("__pycache__")
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
    return os.access(folder, os.W_OK) and str(folder / "kip.lark.tables")


def _syntax_error(text: str, problem: UnexpectedInput) -> KipError:
    at_end = getattr(getattr(problem, "token", None), "type", None) == "$END"
    position = len(text) if at_end else problem.pos_in_stream or 0
    line = text.count("\n", 0, position) + 1
    column = position - text.rfind("\n", 0, position)
    rest = text[position : position + 80].split(None, 1)
    found = repr(excerpt(rest[0], 40)) if rest else _TOKEN_NAMES["$END"]
    names = getattr(problem, "accepts", None) or getattr(problem, "allowed", None) or ()
    expected = sorted({_spelling(name) for name in names if not name.startswith("__IGNORE")})
    message = f"Line {line}, column {column}: found {found}, expected {', '.join(expected)}."
    return KipError("InvalidSyntax", message, line=line, column=column, expected=expected)


def _spelling(terminal: str) -> str:
    if terminal in _TOKEN_NAMES:
        return _TOKEN_NAMES[terminal]
    pattern = _parser().get_terminal(terminal).pattern
    return f"'{pattern.value}'" if pattern.type == "str" else terminal.strip("_").replace("_", " ")
