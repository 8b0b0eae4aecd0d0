"""Copying a whole knowledge base from one store to another."""

from typing import TYPE_CHECKING

from contexts.errors import KoiniiError
from koinii import tokens
from koinii.formats.archive.entries import entries_of
from koinii.formats.archive.loading import holds_only_vocabulary, load_entries
from koinii.formats.report import ImportReport, Progress

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase


def copy(
    source: "KnowledgeBase", target: "KnowledgeBase", *, progress: Progress | None = None
) -> ImportReport:
    """Make a new `target` equal to `source` at its latest commit, handles and history included.

    Others may go on writing to `source` meanwhile. Unlike an archive, a copy keeps the tokens.
    """
    with target.engine.writing:
        if not holds_only_vocabulary(target.engine):
            raise KoiniiError(
                "not-empty",
                f"{target.engine.store.location} already holds a knowledge base; copy to a new "
                "one, or merge with export and import.",
            )
        entries = enumerate(entries_of(source, progress=progress), 1)
        report = load_entries(target, entries, source.engine.store.location)
        tokens.carry(source, target)
    report.skipped = [note for note in report.skipped if "tokens" not in note.reason]
    return report
