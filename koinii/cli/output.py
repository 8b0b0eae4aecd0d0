"""Printing. Whatever a user wrote is shown as text, never obeyed as markup or an escape."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console

# Controls, line separators, the marks that reorder text, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SHORT_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_ROWS_AT_ONCE = 200
_WIDEST_PADDING = 48
_NARROWEST_COLUMN = 8


def safe(text: str) -> str:
    """`text` on one line, with what a terminal would obey written as JSON escapes."""
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda c: _SHORT_ESCAPES.get(c[0]) or f"\\u{ord(c[0]):04x}", text)


def say(line: str = "") -> None:
    """One line of the result, on standard output."""
    _write(safe(line) + "\n")


def tell(line: str) -> None:
    """One line about the work, on standard error."""
    # So that the two keep their order when they go to one place.
    with suppress(OSError):
        sys.stdout.flush()
    print(safe(line), file=sys.stderr, flush=True)


def _write(text: str) -> None:
    try:
        sys.stdout.write(text)
    except UnicodeEncodeError:
        sys.stdout.write(text.encode("ascii", "backslashreplace").decode())


def json_text(value: Any) -> str:
    unicode = (sys.stdout.encoding or "").lower().startswith("utf")
    return safe(json.dumps(value, ensure_ascii=not unicode))


def print_json(value: Any) -> None:
    """One JSON value on one line."""
    _write(json_text(value) + "\n")


def print_json_listing(items: Iterable[Any], page: dict[str, Any]) -> None:
    """One JSON object, an item to a line. `page` is read last, when the items have run out."""
    _write('{"items": [')
    for number, item in enumerate(items):
        _write((",\n" if number else "\n") + json_text(item))
    _write("], " + json_text({name: page[name] for name in ("truncated", "cursor")})[1:] + "\n")


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def console(*, stderr: bool = False) -> "Console":
    """For drawing. Pass users' text through `safe` first."""
    from rich.console import Console

    class Plain(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError

    return Plain(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str = "Nothing found."
) -> None:
    """Print rows as they come. They wrap to fit a terminal; in a pipe, each is one line."""
    cells = (["" if cell is None else safe(str(cell)) for cell in row] for row in rows)
    first = list(islice(cells, _ROWS_AT_ONCE))
    if not first:
        tell(empty)
        return
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(headers, *first, strict=True)]
    titles = [safe(header) for header in headers]
    if sys.stdout.isatty():
        _draw(titles, widths, chain([first], iter(lambda: list(islice(cells, _ROWS_AT_ONCE)), [])))
        return
    widths = [min(width, _WIDEST_PADDING) for width in widths]
    for row in chain([titles], first, cells):
        padded = (cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True))
        _write("  ".join(padded).rstrip() + "\n")


def _draw(titles: list[str], widths: list[int], chunks: Iterable[list[list[str]]]) -> None:
    from rich.table import Table

    screen = console()
    for number, chunk in enumerate(chunks):
        # A column of numbers or names widens as they grow, rather than fold them.
        longest = [min(_NARROWEST_COLUMN, max(map(len, c))) for c in zip(*chunk, strict=True)]
        widths = _fitted(list(map(max, widths, longest)), screen.width - 2 * (len(widths) - 1))
        table = Table(box=None, pad_edge=False, show_header=number == 0, header_style="bold")
        for title, width in zip(titles, widths, strict=True):
            table.add_column(title, width=width, overflow="fold")
        for row in chunk:
            table.add_row(*row)
        screen.print(table)


def _fitted(widths: list[int], room: int) -> list[int]:
    """Narrow the widest columns until all fit."""
    most = min(max(widths), room)
    while most > 1 and sum(min(width, most) for width in widths) > room:
        most -= 1
    return [min(width, max(most, 1)) for width in widths]
