"""Reading what people give to `koinii kip`: several commands in one text, and parameters."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from contexts.errors import excerpt
from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.language.parser import parse
from kip_bridge.operands import read_number
from koinii.cli.errors import usage_error
from koinii.temporal.json_text import read_json

_VERBS = (
    r"FIND|MUTATE|CREATE|UPSERT|ENSURE|ASSERT|UPDATE|TRANSITION|SET\s+RETENTION|PURGE|MERGE"
    "|DESCRIBE|LIST|SEARCH|VERIFY|VALIDATE|PREVIEW|HISTORY|CHANGES|EXPORT"
)
_tokens = re.compile(
    rf'(?P<comment>//[^\n]*)|"(?:[^"\\\n]|\\.)*+"?|(?P<verb>(?:{_VERBS})\b)|[?:.]?\w+|\S',
    re.IGNORECASE,
).finditer
_is_name = re.compile(r"[A-Za-z_][A-Za-z0-9_]*").fullmatch


class Piece(NamedTuple):
    text: str
    line: int
    column: int

    def parsed(self) -> ast.Command:
        try:
            return parse(self.text)
        except KipError as error:
            if "line" not in error.details:
                raise
        # It fails again, now with its position in the whole text.
        return parse("\n" * (self.line - 1) + " " * (self.column - 1) + self.text)


def split(text: str) -> list[Piece]:
    pieces, line, counted = [], 1, 0
    for start, end in _spans(text):
        line, counted = line + text.count("\n", counted, start), start
        pieces.append(Piece(text[start:end], line, start - text.rfind("\n", 0, start)))
    return pieces


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Outside brackets, a command ends at a semicolon or before a line that starts another."""
    start: int | None = None
    depth = end = 0
    for token in _tokens(text):
        if token["comment"]:
            continue
        is_stop = depth <= 0 and token[0] == ";"
        is_next = depth <= 0 and token["verb"] and "\n" in text[end : token.start()]
        if start is not None and (is_stop or is_next):
            yield start, end
            start, depth = None, 0
        if not is_stop:
            start, end = token.start() if start is None else start, token.end()
            depth += (token[0] in "([{") - (token[0] in ")]}")
    if start is not None:
        yield start, end


def read_strict_json(text: str, name: str) -> Any:
    read_json(text.encode(errors="surrogateescape"), name)
    # KIP also refuses a number that reading would change.
    return json.loads(text, parse_float=read_number)


def read_parameter(assignment: str) -> tuple[str, Any]:
    name, equals, value = assignment.partition("=")
    name = name.strip().removeprefix(":")
    if not equals or not _is_name(name):
        raise usage_error(f"A parameter is NAME=VALUE, not {excerpt(assignment)!r}.")
    # Python's reader would take NaN and Infinity, which are plain words here.
    if not value.lstrip().startswith(("{", "[", '"')) and not _is_json_scalar(value):
        return name, value
    return name, read_strict_json(value, f"The value of :{name}")


def _is_json_scalar(text: str) -> bool:
    try:
        json.loads(text, parse_int=str, parse_constant=int)
    except ValueError:
        return False
    return True
