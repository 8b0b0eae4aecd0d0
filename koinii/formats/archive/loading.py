"""Putting a stream of entries into a knowledge base, all or nothing."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from contexts.access.permissions import forbidden
from contexts.engine import Engine
from contexts.errors import KoiniiError
from koinii.formats.archive import models
from koinii.formats.archive.checking import Checker
from koinii.formats.archive.merging import Merge
from koinii.formats.archive.restoring import Restore
from koinii.formats.report import ImportReport, Skipped

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

_STORE_FAULTS = ("busy", "closed", "damaged", "disk-full", "read-only", "transaction-lost")


def load_entries(
    kb: "KnowledgeBase", entries: Iterable[tuple[int, Any]], source: str
) -> ImportReport:
    """`entries` pairs each with its line, which a refusal names, as it does `source`."""
    report = ImportReport(files=1)
    if kb.engine.principal is not None:
        raise forbidden(f"{kb.engine.principal} cannot import an archive, which speaks for anyone")
    with kb.engine.writing:
        checker = Checker(kb.engine.store, entries)
        try:
            checked = iter(checker)
            header = next(checked)
            assert isinstance(header, models.Header)
            loader: Restore | Merge
            if header.head and holds_only_vocabulary(kb.engine):
                loader = Restore(kb.engine, header, checker, report)
            else:
                loader = Merge(kb, checker, report, source)
            for entry in checked:
                loader.take(entry)
                if type(entry) is models.End:
                    report.skipped += [Skipped("left out", source, note) for note in entry.notes]
            loader.finish()
        except KoiniiError as error:
            if checker.line is None or error.code in _STORE_FAULTS:
                raise
            raise KoiniiError(error.code, f"{source}, line {checker.line}: {error}") from error
    return report


def holds_only_vocabulary(engine: Engine) -> bool:
    journal = engine.journal
    used = engine.store.rows("SELECT 1 FROM owners UNION ALL SELECT 1 FROM extensions LIMIT 1")
    return journal.head == 1 and not journal.changed and not used
