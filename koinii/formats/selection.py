"""What an export covers: one commit, and perhaps only what one context sees."""

from collections.abc import Iterator

from contexts.commits import AsOf, commit_record
from contexts.engine import Engine
from contexts.errors import KoiniiError
from contexts.names import context_name, is_built_in
from contexts.sentex import Sentex
from contexts.terms import Symbol
from contexts.theory import Theory
from contexts.view import View
from koinii.conversation.moves import pages_of
from koinii.formats.report import Progress


def is_in_use(view: View, context: str) -> bool:
    """Whether it is built in, sees or is seen by another context, or holds a sentex."""
    lattice = view.theory.lattice
    if is_built_in(context) or len(lattice.seen_by(context) | lattice.viewers_of(context)) > 1:
        return True
    return view.rows.handles_in(frozenset({context}), most=0) != []


class Selection:
    """Pinned when it is made, so that later commits do not show and no lock need be held."""

    def __init__(
        self,
        engine: Engine,
        context: str | Symbol | None,
        as_of: AsOf | None,
        progress: Progress | None = None,
    ) -> None:
        self.engine = engine
        self.context = None if context is None else context_name(context)
        self._progress = progress
        journal = engine.journal
        with engine.reading:
            asked = engine.view(as_of)
            present = journal.commit if journal.changed else journal.head
            self.commit = present if asked.rows.as_of is None else asked.rows.as_of
            self.last_handle = journal.last_handle
            if self.commit <= journal.head:
                self.last_handle = commit_record(engine.store, self.commit).last_handle
            rows = engine.rows.at(self.commit)
            # A theory of its own, since the engine's changes with each commit.
            self.view = View(rows, Theory(rows), asked.at)
            self.seen = None if self.context is None else self._seen_by(self.context)

    def _seen_by(self, context: str) -> frozenset[str]:
        if not is_in_use(self.view, context) and not is_in_use(self.engine.present, context):
            raise KoiniiError("not-found", f"There is no context {context}; check the name.")
        return self.view.theory.lattice.seen_by(context)

    def pages(self, *, everywhere: bool = False) -> Iterator[list[Sentex]]:
        """The sentexes by handle, removed ones included, each as it then stood."""
        for page in pages_of(self.engine, self.commit, None if everywhere else self.seen):
            if page:
                yield page
                self._tell(page[-1].handle)
        self._tell(self.last_handle)

    def _tell(self, done: int) -> None:
        if self._progress is not None:
            self._progress(done, self.last_handle)
