"""The archive as a file: one JSON object a line, each with a running checksum."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO
from zlib import crc32

import orjson

from contexts.commits import AsOf
from contexts.errors import KoiniiError
from contexts.terms import Symbol
from koinii.formats.archive.entries import HEADER, Entry, entries_of
from koinii.formats.report import ImportReport, Progress

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

MAX_LINE_LENGTH = 100_000_000
_has_header = re.compile(rf'\s*\{{[^\n]*"type"\s*:\s*"{HEADER}"').match
_LINES_AT_ONCE = 1024


def _checksum(entry: Entry, so_far: int) -> int:
    # Over the values and not their spelling, so that spacing and key order do not matter.
    return crc32(orjson.dumps(entry, option=orjson.OPT_SORT_KEYS), so_far)


def write_archive(
    kb: "KnowledgeBase",
    output: BinaryIO,
    context: str | Symbol | None,
    as_of: AsOf | None,
    progress: Progress | None,
) -> int:
    check = 0
    lines = []
    for entry in entries_of(kb, context=context, as_of=as_of, progress=progress):
        check = _checksum(entry, check)
        entry["check"] = f"{check:08x}"
        lines.append(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))
        if len(lines) == _LINES_AT_ONCE:
            output.write(b"".join(lines))
            lines.clear()
    output.write(b"".join(lines))
    return int(entry["sentexes"])


def _open(path: str | os.PathLike[str]) -> TextIO:
    # The checksum finds the line of any byte that is not UTF-8.
    return Path(path).open(encoding="utf-8-sig", errors="replace")


def is_archive(path: str | os.PathLike[str]) -> bool:
    """Whether the file starts as an archive does, as against a transcript."""
    try:
        with _open(path) as file:
            return _has_header(file.read(16_384)) is not None
    except OSError:
        return False


def import_archive(
    kb: "KnowledgeBase", path: str | os.PathLike[str], *, progress: Progress | None = None
) -> ImportReport:
    """Restore an archive into a new knowledge base, or merge it into one that has moves.

    It is all or nothing, and repeating it adds nothing. `progress` counts bytes.
    """
    from koinii.formats.archive.loading import load_entries

    try:
        with _open(path) as file:
            return load_entries(kb, _read(file, os.fspath(path), progress), os.fspath(path))
    except OSError as error:
        raise KoiniiError(
            "cannot-read", f"Cannot read {path}: {error.strerror}; check the path."
        ) from error


def _read(file: TextIO, name: str, progress: Progress | None) -> Iterator[tuple[int, Any]]:
    size = os.fstat(file.fileno()).st_size
    check = 0
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH), ""), 1):
        if line.isspace():
            continue
        try:
            entry = orjson.loads(line)
            given = entry.pop("check")
            check = _checksum(entry, check)
        except (ValueError, TypeError, AttributeError, KeyError):
            fault = "is cut short, or is not a line of a Koinii archive in UTF-8"
            raise _damaged(name, number, fault) from None
        if given != f"{check:08x}":
            raise _damaged(name, number, "was changed, or the line before it is missing")
        yield number, entry
        if progress is not None and size and not number % _LINES_AT_ONCE:
            progress(file.buffer.tell(), size)
    if progress is not None:
        progress(size, size)


def _damaged(name: str, number: int, fault: str) -> KoiniiError:
    return KoiniiError("bad-archive", f"{name}, line {number} {fault}; export it again.")
