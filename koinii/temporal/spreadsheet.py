"""Importing assertions from a CSV file, as spreadsheets save it."""

import csv
import os
import unicodedata
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from contexts.errors import KoiniiError, excerpt
from contexts.instants import to_instant, to_period
from contexts.sentences import Literal
from contexts.sentex import DEFAULT
from contexts.spans import ALWAYS, DAWN, DOOM, Spans
from koinii.formats.report import ImportReport, Progress, Skipped
from koinii.temporal.dates import DATE_ORDERS, iso_date
from koinii.temporal.request import FIELD_SPELLINGS, fold_field
from koinii.temporal.slots import Reader
from koinii.temporal.sources import Seats
from koinii.temporal.spelling import claim_for
from koinii.vocabulary import SUPERSEDES

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

_REQUIRED = ("entity", "attribute", "value", "source")
_COLUMNS = (*_REQUIRED, "valid_from", "valid_until")
_LIKE_BOUNDS = frozenset({"from", "until", "to", "since", "start", "end", "startdate", "enddate"})
_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 50
_PROGRESS_EVERY = 1000


def import_facts(
    kb: "KnowledgeBase",
    path: str | os.PathLike[str],
    *,
    progress: Progress | None = None,
    date_order: str | None = None,
    channel: str | None = None,
) -> ImportReport:
    """Add each row as its source's claim, all in one commit. Values stay text.

    An import corrects nothing, so files may come in any order and any number of times.
    `date_order`, "dmy" or "mdy", settles dates such as 03/04/2026, which are otherwise refused.
    """
    if date_order not in (None, *DATE_ORDERS):
        raise KoiniiError("bad-input", f'date_order is "dmy" or "mdy", not {date_order!r}.')
    report = ImportReport(files=1)
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            _import(kb, _Sheet(Path(path), file, date_order, report), channel, progress, report)
    except UnicodeDecodeError:
        raise KoiniiError("bad-text", f"{path} is not UTF-8; save it as CSV UTF-8.") from None
    except OSError as error:
        raise KoiniiError("bad-file", f"Cannot read {path}: {error.strerror or error}.") from None
    return report


def _import(
    kb: "KnowledgeBase",
    sheet: "_Sheet",
    channel: str | None,
    progress: Progress | None,
    report: ImportReport,
) -> None:
    engine, journal = kb.engine, kb.engine.journal
    rows = added = 0
    sources = set()
    seats = Seats(kb, channel and kb.channel(channel).name)
    with seats.writing():
        before = journal.last_handle
        ever = Reader(engine.present, None).with_removed(engine)
        any_corrections = engine.rows.ever_used(SUPERSEDES)
        try:
            for entity, attribute, value, source, period in sheet.facts():
                agent, context = seats.of(source)
                literal = claim_for(entity, attribute, value)
                rows += 1
                sources.add(source)
                if any_corrections and _corrected(ever, literal, context, period):
                    sheet.skip("row", "its source has since corrected it")
                    continue
                last = journal.last_handle
                added += engine.assert_(literal, context, agent.name, DEFAULT, period) > last
                if progress and not rows % _PROGRESS_EVERY:
                    progress(sheet.row, sheet.lines)
        except KoiniiError as error:
            raise KoiniiError(error.code, f"{sheet.place}: {error.message}") from None
        report.added = journal.last_handle - before
    if progress:
        progress(sheet.lines, sheet.lines)
    report.counts.update({"rows": rows, "sources": len(sources), "new assertions": added})


def _corrected(ever: Reader, literal: Literal, context: str, period: Spans) -> bool:
    versions = ever.view.rows.with_key(literal.key, False)
    same = [sentex for sentex in versions if (sentex.context, sentex.period) == (context, period)]
    return bool(same) and same[-1].removal == "superseded"


def _column(heading: str) -> str | None:
    name = FIELD_SPELLINGS.get(fold_field(unicodedata.normalize("NFKC", heading)))
    return name if name in _COLUMNS else None


class _Sheet:
    """A file's rows, numbered as a spreadsheet shows them."""

    def __init__(
        self, path: Path, file: TextIO, date_order: str | None, report: ImportReport
    ) -> None:
        self._path = path
        self._report = report
        self._file = file
        self.lines = sum(part.count("\n") for part in iter(partial(file.read, 2**16), "")) + 1
        self.row = 0
        self._iso = partial(iso_date, order=date_order)
        self._instant = lru_cache(maxsize=65536)(lambda cell: to_instant(self._iso(cell)))
        self._separator, self._header_row = self._find_header()

    @property
    def place(self) -> str:
        return f"{self._path}, row {self.row}"

    def skip(self, kind: str, reason: str) -> None:
        self._report.skipped.append(Skipped(kind, self.place, reason))

    def facts(self) -> Iterator[tuple[str, str, str, str, Spans]]:
        rows = self._rows()
        header = next(rows)
        in_order = itemgetter(*self._places(header))
        width = len(header)
        for cells in rows:
            if not any(cells) or cells == header:
                continue
            if any(cells[width:]):
                raise KoiniiError(
                    "bad-csv",
                    f"It has more cells than the header; put quotes around a cell that holds "
                    f"{self._separator!r}.",
                )
            # The last, blank cell stands in for a column that the file lacks.
            cells += [""] * (width + 1 - len(cells))
            entity, attribute, value, source, start, end = in_order(cells)
            if not (entity and attribute and source):
                if cells[0].startswith("#") and not any(cells[1:]):
                    self.skip("row", "it is a comment")
                    continue
                blank = "source" if entity and attribute else "attribute" if entity else "entity"
                raise KoiniiError("bad-csv", f"The {blank} is blank; fill it in or delete the row.")
            period = self._period(start, end) if start or end else ALWAYS
            if value:
                yield entity, attribute, value, source, period
            else:
                self.skip("row", "its value is blank")

    def _period(self, start: str, end: str) -> Spans:
        first, last = self._instant(start) if start else DAWN, self._instant(end) if end else DOOM
        return (first, last) if first < last else to_period(self._iso(start), self._iso(end))

    def _rows(self) -> Iterator[list[str]]:
        """From the header on."""
        stream = self._file
        stream.seek(0)
        self.row = self._header_row
        list(islice(_cells(stream, self._separator), self._header_row - 1))
        try:
            for cells in _cells(stream, self._separator, strict=True):
                yield list(map(str.strip, cells))
                self.row += 1
        except csv.Error as error:
            raise KoiniiError("bad-csv", f"{error}; check the row's quotes.") from None

    def _find_header(self) -> tuple[str, int]:
        closest: set[str] = set()
        for separator in _SEPARATORS:
            self._file.seek(0)
            rows = islice(_cells(self._file, separator), _MOST_TITLE_ROWS)
            try:
                for number, cells in enumerate(rows, 1):
                    found = set(_REQUIRED).intersection(map(_column, cells))
                    if len(found) == len(_REQUIRED):
                        return separator, number
                    closest = max(closest, found, key=len)
            except csv.Error:
                continue
        missing = ", ".join(name for name in _REQUIRED if name not in closest)
        raise KoiniiError(
            "bad-csv",
            f"{self._path} has no column for {missing}; its header must name entity, attribute, "
            "value and source, and may name valid_from and valid_until.",
        )

    def _places(self, header: list[str]) -> list[int]:
        places: dict[str, int] = {}
        for place, heading in enumerate(header):
            column = _column(heading)
            if column in places:
                raise KoiniiError("bad-csv", f"Two columns are {column}; rename or delete one.")
            if column:
                places[column] = place
            elif heading:
                self._ignore(heading, header)
        return [places.get(column, -1) for column in _COLUMNS]

    def _ignore(self, heading: str, header: list[str]) -> None:
        # Ignoring a bound under another name would store its claims for all time.
        dated = set(map(_column, header)) >= set(_COLUMNS)
        name = fold_field(heading)
        if not dated and (name.startswith(("validf", "validu", "validt")) or name in _LIKE_BOUNDS):
            raise KoiniiError(
                "bad-csv",
                f"The column {excerpt(heading)!r} looks like a bound of the period; name it "
                "valid_from or valid_until, or delete it.",
            )
        self.skip("column", f"{excerpt(heading)!r} is not one of {', '.join(_COLUMNS)}")


def _cells(stream: TextIO, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)
