"""Knowledge files: sentences one after another, as s-expressions.

`(inContext CxName)` says where the sentences after it go, and `(set/monotonic S)` asserts S at
monotonic strength.
"""

from collections.abc import Iterator
from typing import NamedTuple

from contexts.errors import KoiniiError
from contexts.names import context_name
from contexts.reader import read_all
from contexts.sentences import Literal
from contexts.sentex import DEFAULT, MONOTONIC


class Entry(NamedTuple):
    line: int
    literal: Literal
    context: str
    level: int


def at_line(line: int, error: KoiniiError) -> KoiniiError:
    return KoiniiError(error.code, f"Line {line}: {error.message}")


def read_entries(text: str, context: str | None = None) -> Iterator[Entry]:
    """The file's sentences. `context` is where they go until the file names one."""
    for line, _, term in read_all(text):
        try:
            literal, level = Literal(term), DEFAULT
            items = literal.positive.items
            if literal.predicate == "inContext" and len(items) == 2 and not literal.negated:
                context = context_name(str(items[1]))
                continue
            if literal.predicate == "set/monotonic" and len(items) == 2 and not literal.negated:
                literal, level = Literal(items[1]), MONOTONIC
            if context is None:
                raise KoiniiError(
                    "naming", "This sentence has no context; put (inContext CxName) above it."
                )
        except KoiniiError as error:
            raise at_line(line, error) from None
        yield Entry(line, literal, context, level)
