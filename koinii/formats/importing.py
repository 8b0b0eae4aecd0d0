"""Importing files and folders of any kind, as one commit."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from contexts.errors import KoiniiError
from contexts.names import is_context_name, writable_context
from contexts.terms import normal_text
from koinii.formats.knowledge_files import load
from koinii.formats.report import ImportReport, Progress, Skipped
from koinii.formats.transcripts import import_transcript, open_text

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

_SNIFFED_LENGTH = 16_384
# An "op" among the fields of the first object, which may stand in an array.
_OPERATION = re.compile(r'\s*\[?\s*\{(?:"(?:[^"\\]|\\.)*+"|[^{}"])*?"op"\s*:')


class Job(NamedTuple):
    kb: "KnowledgeBase"
    context: str | None
    progress: Progress | None
    date_order: str | None


class Importer(NamedTuple):
    suffixes: tuple[str, ...]
    run: Callable[[Job, list[Path]], Iterator[ImportReport]]
    recognises: Callable[[Path], bool] = lambda path: True
    """For kinds that share a suffix."""


def import_files(
    kb: "KnowledgeBase",
    paths: Iterable[str | os.PathLike[str]] | str | os.PathLike[str],
    *,
    context: str | None = None,
    progress: Progress | None = None,
    date_order: str | None = None,
) -> ImportReport:
    """Import all of it or nothing. Kinds go in the order of `IMPORTERS`, files in that given.

    `context` is the context or channel for whatever names none. `date_order`, "dmy" or "mdy",
    settles a spreadsheet's dates.
    """
    job = Job(kb, None if context is None else writable_context(context), progress, date_order)
    report = ImportReport()
    files: dict[Importer, dict[Path, Path]] = defaultdict(dict)
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        for path, importer in _files_at(Path(given).expanduser(), report):
            files[importer].setdefault(path.resolve(), path)
    with kb.transaction():
        for importer in filter(files.__contains__, IMPORTERS):
            for part in importer.run(job, list(files[importer].values())):
                report.merge(part)
    return report


def _files_at(given: Path, report: ImportReport) -> list[tuple[Path, Importer]]:
    if str(given) == "-" or given.is_fifo():
        raise KoiniiError(
            "cannot-read",
            "An import reads each file twice, so it cannot take a pipe; save it to a file, or "
            "pipe operations to `koinii batch -`.",
        )
    if not given.exists():
        raise KoiniiError("cannot-read", f"There is no file or folder {given}; check the path.")
    if not given.is_dir():
        importer = _importer_for(given)
        if importer is None:
            raise KoiniiError("bad-format", f"Cannot tell what {given} holds. {_known_suffixes()}")
        return [(given, importer)]
    found = []
    for path in _walk(given):
        importer = _importer_for(path)
        if importer is None or _is_prose(path):
            report.skipped.append(Skipped("file", str(path), "it is not a kind that is imported"))
        else:
            found.append((path, importer))
    if not found:
        raise KoiniiError("bad-format", f"{given} has nothing to import. {_known_suffixes()}")
    return found


def _walk(folder: Path) -> Iterator[Path]:
    """Its files by name, with day2 before day10. Hidden files and folders are left out."""

    def unreadable(error: OSError) -> None:
        raise KoiniiError("cannot-read", f"Cannot read {error.filename}: {error.strerror}.")

    def visible(names: list[str]) -> list[str]:
        shown = (name for name in names if not name.startswith((".", "__MACOSX")))
        return sorted(shown, key=lambda name: re.sub("[0-9]+", lambda n: n[0].zfill(20), name))

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = visible(folders)
        yield from (Path(parent, name) for name in visible(names))


def _importer_for(path: Path) -> Importer | None:
    suffix = path.suffix.lower()
    fitting = (importer for importer in IMPORTERS if suffix in importer.suffixes)
    return next((importer for importer in fitting if importer.recognises(path)), None)


def _known_suffixes() -> str:
    suffixes = dict.fromkeys(suffix for importer in IMPORTERS for suffix in importer.suffixes)
    return f"A file's name must end in one of {' '.join(suffixes)}."


def _start_of(path: Path) -> str:
    with open_text(path) as file:
        return file.read(_SNIFFED_LENGTH)


def _is_prose(path: Path) -> bool:
    """Such as the README.txt of a folder of maps."""
    return path.suffix.lower() == ".txt" and not _start_of(path).lstrip().startswith(("(", ";"))


def _is_archive(path: Path) -> bool:
    from koinii.formats.archive import is_archive

    return is_archive(path)


def _is_transcript(path: Path) -> bool:
    return path.suffix.lower() != ".json" or _OPERATION.match(_start_of(path)) is not None


def _archives(job: Job, paths: list[Path]) -> Iterator[ImportReport]:
    from koinii.formats.archive import import_archive

    for path in paths:
        yield import_archive(job.kb, path, progress=job.progress)


def _knowledge_files(job: Job, paths: list[Path]) -> Iterator[ImportReport]:
    engine = job.kb.engine
    for done, path in enumerate(paths, 1):
        stem = path.stem if is_context_name(path.stem) else None
        report, before = ImportReport(files=1), engine.journal.last_handle
        with open_text(path) as file:
            if all(line.isspace() for line in file):
                message = f"{path} holds no sentence; check that it was saved."
                raise KoiniiError("empty-file", message)
            file.seek(0)
            try:
                context = job.context or (stem and normal_text(stem))
                report.counts["sentences"] = load(engine, file, context)
            except KoiniiError as error:
                message = error.message
                if "has no context" in message:
                    message = message.rstrip(".") + ", or give the import a --context."
                raise KoiniiError(error.code, f"{path}, {message}") from None
        report.added = engine.journal.last_handle - before
        if job.progress:
            job.progress(done, len(paths))
        yield report


def _transcripts(job: Job, paths: list[Path]) -> Iterator[ImportReport]:
    for path in paths:
        yield import_transcript(job.kb, path, channel=job.context, progress=job.progress)


def _maps(job: Job, paths: list[Path]) -> Iterator[ImportReport]:
    from koinii.formats.aif import import_maps

    yield import_maps(job.kb, paths, channel=job.context, progress=job.progress)


def _spreadsheets(job: Job, paths: list[Path]) -> Iterator[ImportReport]:
    from koinii.temporal.spreadsheet import import_facts

    for path in paths:
        yield import_facts(
            job.kb, path, progress=job.progress, date_order=job.date_order, channel=job.context
        )


_JSON = (".jsonl", ".ndjson", ".json")
IMPORTERS = (
    Importer(_JSON, _archives, _is_archive),
    Importer((".kb", ".edn", ".txt", ".lisp", ".sexp"), _knowledge_files),
    Importer(_JSON, _transcripts, _is_transcript),
    Importer((".json",), _maps),
    Importer((".csv", ".tsv"), _spreadsheets),
)
"""An archive comes first, since only a new knowledge base can take its history."""
