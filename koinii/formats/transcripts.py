"""Transcripts: JSON Lines of operations, which name each other's handles by label."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import orjson

from contexts.errors import KoiniiError, excerpt
from contexts.limits import MAX_TERM_LENGTH
from koinii.formats.bookmarks import Bookmark
from koinii.formats.report import ImportReport, Progress, Skipped
from koinii.formats.scratch import Scratch
from koinii.operations.caller import Caller
from koinii.operations.labels import Script
from koinii.operations.table import split

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

# Room for the longest term with every character escaped.
MAX_LINE_LENGTH = 8 * MAX_TERM_LENGTH
_PROGRESS_EVERY = 256


def import_transcript(
    kb: "KnowledgeBase",
    path: str | os.PathLike[str],
    *,
    channel: str | None = None,
    progress: Progress | None = None,
) -> ImportReport:
    """Run a transcript as the owner, in one commit, but for the lines imported before.

    `channel` is where the lines that name no channel or context take place.
    """
    report, journal = ImportReport(files=1), kb.engine.journal
    with open_text(Path(path)) as file, kb.transaction():
        # Replaying would not do: a claim that a later line retracts would be made afresh.
        bookmark = Bookmark(journal, channel, read_operations(file, str(path)))
        done, total = bookmark.imported, bookmark.total
        if not total:
            raise KoiniiError("empty-file", f"{path} holds no operation; check that it was saved.")
        if done == total:
            report.counts["transcripts already imported"] += 1
            return report
        if done:
            report.counts["lines already imported"] = done
        report.counts["transcript lines"] = total - done
        before, script = journal.last_handle, Script(Caller.owner(kb))
        script.labels = Scratch[str]()
        script.labels.update(bookmark.labels)
        file.seek(0)
        # Lines that its writer has added since they were counted wait for the next import.
        for where, body in islice(read_operations(file, str(path)), done, total):
            try:
                _run(script, body, channel, where, report)
            except KoiniiError as error:
                raise KoiniiError(error.code, f"{where}: {error.message}") from None
            if progress and not done % _PROGRESS_EVERY:
                progress(done, total)
            done += 1
        bookmark.move_to_end(script.labels)
        report.added = journal.last_handle - before
    if progress:
        progress(total, total)
    return report


def _run(script: Script, body: Any, channel: str | None, where: str, report: ImportReport) -> None:
    operation, arguments = split(body)
    placed = arguments.get("channel") or arguments.get("context")
    by_the_owner = operation.name == "retract" and "agent" not in arguments
    if channel and "channel" in operation.arguments and not placed and not by_the_owner:
        arguments["channel"] = channel
    script.run_fields(operation, arguments)
    if operation.writes:
        report.counts[operation.name] += 1
    else:
        report.skipped.append(Skipped("read", where, "a read changes nothing"))


def read_operations(file: TextIO, name: str) -> Iterator[tuple[str, Any]]:
    """Each operation after its place: one to a line or, read whole, one JSON array of them."""
    first = True
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH), ""), 1):
        if line.isspace():
            continue
        if first and line.lstrip().startswith("["):
            items = _parse(line + file.read(MAX_LINE_LENGTH), name, number)
            yield from ((f"{name}, item {place}", item) for place, item in enumerate(items, 1))
            return
        first = False
        yield f"{name}, line {number}", _parse(line.rstrip("\n"), name, number)


def _parse(text: str, name: str, number: int) -> Any:
    if len(text) >= MAX_LINE_LENGTH:
        raise KoiniiError(
            "too-large",
            f"{name}, line {number}: A line or array holds at most {MAX_LINE_LENGTH:,} "
            "characters; write one operation to a line.",
        )
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise KoiniiError(
            "syntax",
            f"{name}, line {number + error.lineno - 1}, column {error.colno}: "
            f"{excerpt(text.strip(), 40)!r} is not JSON ({error.msg}); write one whole "
            '{"op": …} to a line.',
        ) from None


@contextmanager
def open_text(path: Path | int) -> Iterator[TextIO]:
    """A UTF-8 file or descriptor, whatever its line ends. Failing to read it is a refusal."""
    name = "The input" if isinstance(path, int) else path
    try:
        with open(path, encoding="utf-8-sig", closefd=name is path) as file:
            yield file
    except UnicodeDecodeError:
        raise KoiniiError("bad-text", f"{name} is not UTF-8 text; save it as UTF-8.") from None
    except OSError as error:
        raise KoiniiError(
            "cannot-read", f"Cannot read {path}: {error.strerror or error}; check the path."
        ) from None
