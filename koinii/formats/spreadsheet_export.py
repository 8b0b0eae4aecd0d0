"""The rows of `kb.moves()` as CSV that a spreadsheet opens safely."""

import codecs
import csv
import io
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any, BinaryIO

from contexts.instants import to_iso
from koinii.conversation.moves import MOVE_COLUMNS, move_rows
from koinii.formats.selection import Selection

# A signed number is left as it is: a spreadsheet reads it as that number.
_starts_a_formula = re.compile(r"[\t\r]|\s*(?![-+][0-9.]+(?:e[-+]?[0-9]+)?\Z)[-=+@＝＋－＠]").match


def write_csv(selection: Selection, output: BinaryIO) -> int:
    # Without the mark, Excel reads the file in the local code page.
    output.write(codecs.BOM_UTF8 + csv_bytes([MOVE_COLUMNS]))
    written = 0
    for page in selection.pages():
        rows = move_rows(selection.engine, [sentex for sentex in page if sentex.is_move])
        output.write(
            csv_bytes([spreadsheet_cell(row[name]) for name in MOVE_COLUMNS] for row in rows)
        )
        written += len(rows)
    return written


def csv_bytes(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    # All text is quoted, so that a reader which also splits at ; or a tab keeps each cell whole.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()


def spreadsheet_cell(value: Any) -> Any:
    if type(value) is str:
        # Readers cut a cell short at a NUL. The sentence column has it, escaped.
        text = value.replace("\0", "␀")
        return "'" + text if _starts_a_formula(text) else text
    return to_iso(value) if type(value) is datetime else value
