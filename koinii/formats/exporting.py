"""Writing a knowledge base out, in any format, to a file or a stream."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOBase
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from contexts.access.permissions import EVERYWHERE, EXPORT
from contexts.commits import AsOf
from contexts.errors import KoiniiError, excerpt
from contexts.names import context_name
from contexts.store import Store
from contexts.store.sqlite import SqliteStore
from contexts.terms import Symbol
from koinii.formats.report import Progress

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

FORMATS = ("nquads", "trig", "jsonld", "turtle", "csv", "html", "jsonl")
_BY_SUFFIX = {f".{name}": name for name in FORMATS} | {
    ".nq": "nquads",
    ".ttl": "turtle",
    ".ndjson": "jsonl",
}


def format_for(path: str | os.PathLike[str]) -> str:
    """The format that a file's name implies, such as "turtle" for team.ttl."""
    found = _BY_SUFFIX.get(Path(path).suffix.lower())
    if found is None:
        raise KoiniiError(
            "bad-format",
            f"The name {os.fspath(path)} implies no format; end it in .nq, .trig, .jsonld, .ttl, "
            ".csv, .html or .jsonl, or name the format.",
        )
    return found


def export(
    kb: "KnowledgeBase",
    destination: str | os.PathLike[str] | BinaryIO,
    format: str | None = None,
    *,
    context: str | Symbol | None = None,
    as_of: AsOf | None = None,
    progress: Progress | None = None,
) -> int:
    """Write one commit's state, and return how many sentexes (for CSV and HTML, moves) it has.

    `context` limits it to all that the context sees. A file appears whole or not at all.
    """
    if isinstance(destination, TextIOBase):
        raise KoiniiError("bad-input", 'An export is bytes; give a path, or open it with "wb".')
    if format is None and isinstance(destination, str | os.PathLike):
        format = format_for(destination)
    if format is None or format not in FORMATS:
        raise KoiniiError(
            "bad-format", f"{excerpt(repr(format))} is not a format; use {', '.join(FORMATS)}."
        )
    kb.engine.require(EXPORT, EVERYWHERE if context is None else context_name(context))
    with opened_for_output(destination, kb.engine.store) as output:
        if format == "jsonl":
            from koinii.formats.archive.lines import write_archive

            return write_archive(kb, output, context, as_of, progress)

        from koinii.formats.selection import Selection

        selection = Selection(kb.engine, context, as_of, progress)
        if format == "csv":
            from koinii.formats.spreadsheet_export import write_csv

            return write_csv(selection, output)
        if format == "html":
            from koinii.inspector.report import write_report

            return write_report(kb, selection, output, progress)

        from koinii.formats.rdf.syntaxes import write_rdf

        return write_rdf(selection, output, format)


@contextmanager
def opened_for_output(
    destination: str | os.PathLike[str] | BinaryIO, store: Store
) -> Iterator[BinaryIO]:
    if not isinstance(destination, str | os.PathLike):
        yield destination
        return
    path = Path(destination).expanduser()
    try:
        _check_not_the_store(path, store)
        if path.exists() and not path.is_file():
            # A pipe or a device cannot be replaced.
            with path.open("wb") as output:
                yield output
        else:
            with _replacing(path.resolve()) as output:
                yield output
    except OSError as error:
        raise KoiniiError(
            "cannot-write",
            f"Cannot write {path}: {error.strerror or error}. Name a file in an existing, "
            "writable folder that has room.",
        ) from error


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".koinii-{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as output:
            if path.exists():
                shutil.copymode(path, draft)
            yield output
            output.flush()
            os.fsync(output.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _check_not_the_store(path: Path, store: Store) -> None:
    if not (isinstance(store, SqliteStore) and store.shared):
        return
    with store.lock:
        database = store.rows("PRAGMA database_list")[0][2]
    for suffix in ("", "-wal", "-shm", "-journal"):
        own = Path(database + suffix)
        if path.resolve() == own or (path.exists() and own.exists() and path.samefile(own)):
            raise KoiniiError(
                "would-overwrite",
                f"{path} is the knowledge base's own file; export to another name.",
            )
