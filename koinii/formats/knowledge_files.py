"""Importing a knowledge file, a piece at a time."""

import re
from collections.abc import Iterable, Iterator

from contexts.engine import Engine
from contexts.errors import KoiniiError
from contexts.knowledge_files import at_line, read_entries

PIECE_LENGTH = 2**16
# A string that does not end on its line leaves its opening quote behind.
_string_or_comment = re.compile(r'"(?:[^"\\]++|\\[\s\S])*+"|(")[\s\S]*|;.*')
_line_number = re.compile(r"^Line (\d+)")


def load(engine: Engine, lines: Iterable[str], context: str | None) -> int:
    """Assert the sentences and return their number. A refusal begins with "line N"."""
    count = 0
    for before, piece in _pieces(lines):
        try:
            for line, literal, context, level in read_entries(piece, context):  # noqa: B020
                try:
                    engine.assert_(literal, context, None, level)
                except KoiniiError as error:
                    raise at_line(line, error) from None
                count += 1
        except KoiniiError as error:
            found = _line_number.match(error.message)
            place = f"line {before + int(found[1])}" if found else ""
            raise KoiniiError(error.code, _line_number.sub(place, error.message)) from None
    return count


def _pieces(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Runs of whole terms, each after the number of lines before it.

    None but the last ends in an `inContext`, so its last sentence says where the next begins.
    """
    piece: list[str] = []
    before = length = depth = 0
    in_string = ends_in_context = False
    for line in lines:
        piece.append(line)
        length += len(line)
        bare = _string_or_comment.sub(_open_quote, '"' + line if in_string else line)
        in_string = bare.endswith('"')
        if "inContext" in bare or (not depth and "(" in bare):
            ends_in_context = "inContext" in bare
        depth += bare.count("(") - bare.count(")")
        if length >= PIECE_LENGTH and not (depth > 0 or in_string or ends_in_context):
            yield before, "".join(piece)
            before, piece, length, depth = before + len(piece), [], 0, 0
    yield before, "".join(piece)


def _open_quote(found: re.Match[str]) -> str:
    return found[1] or ""
