"""One reader's look at one commit, from one context."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self, TypeAlias

from contexts.access.restricted import RestrictedEngine
from contexts.commits import AsOf, commit_record
from contexts.errors import KoiniiError
from contexts.instants import to_datetime, to_iso
from contexts.names import RECORDS_PREFIX, context_name, is_built_in
from contexts.rows import Rows
from contexts.sentex import Sentex
from contexts.view import View
from koinii.knowledge_base import KnowledgeBase
from koinii.operations.caller import Caller

Json: TypeAlias = dict[str, Any]
_FEW = 1500


class Lens:
    """SQL in this package only finds handles. They become sentexes here, through guarded rows."""

    def __init__(
        self,
        kb: KnowledgeBase,
        view: View,
        context: str | None,
        reach: frozenset[str] | None = None,
    ) -> None:
        """`reach` is what the reader is confined to, beyond what its rows already hide."""
        self.kb, self.view, self.context, self.reach = kb, view, context, reach
        self.store, self.lattice = kb.engine.store, view.theory.lattice
        self.seen = reach if context is None else self.lattice.seen_by(context)
        if reach is not None and self.seen is not None:
            self.seen &= reach
        journal = kb.engine.journal
        self.commit = journal.head if view.rows.as_of is None else view.rows.as_of
        self.is_past = view.rows.as_of is not None
        self.last_handle = journal.last_handle
        if self.commit < journal.head:
            self.last_handle = commit_record(self.store, self.commit).last_handle

    @classmethod
    def of(cls, caller: Caller, context: str | None, as_of: AsOf | None) -> Self:
        scope = caller.scope(None if context is None else context_name(context))
        engine, reach = caller.kb.engine, caller.sight()
        if reach is None and isinstance(engine, RestrictedEngine):
            # Its rows hide the rest anyway, but only after reading it.
            reach = engine.sight.contexts
        lens = cls(caller.kb, engine.view(as_of), scope, reach)
        if scope is not None:
            lens.require_context(scope)
        return lens

    def require_context(self, name: str) -> None:
        """One that is hidden is refused as one that has never existed is."""
        lattice = self.kb.engine.present.theory.lattice
        exists = self.may_name(name) and (
            is_built_in(name)
            or len(lattice.seen_by(name) | lattice.viewers_of(name)) > 1
            or self.rows.handles_in([name], most=0) is None
        )
        if not exists:
            raise KoiniiError("not-found", f"There is no context {name}; check the name.")

    def from_context(self, context: str | None) -> "Lens":
        return self if context == self.context else Lens(self.kb, self.view, context, self.reach)

    @property
    def rows(self) -> Rows:
        return self.view.rows

    def may_name(self, context: str) -> bool:
        in_reach = self.reach is None or context in self.reach
        is_record = context.startswith(RECORDS_PREFIX)
        return in_reach and not is_record and self.kb.engine.can_read(context)

    def sees(self, context: str) -> bool:
        return not context.startswith(RECORDS_PREFIX) if self.seen is None else context in self.seen

    def load(self, handles: Iterable[int]) -> dict[int, Sentex]:
        """Those in sight, oldest first, each as it then stood, even if it had been removed."""
        found = sorted(self.rows.many(handles, removed=True).values())
        return {sentex.handle: sentex for sentex in found if self.sees(sentex.context)}

    def handles(self, condition: str, values: Iterable[Any], most: int) -> list[int]:
        """Of stored sentexes that meet a condition with `IN ({})`; `most` or more if cut short."""
        values = list(values)
        states = ["removed IS NULL"]
        if self.is_past:
            states.append(f"removed IS NOT NULL AND removed + 0 > {self.commit}")
        return [
            handle
            for state in states
            for (handle,) in self.store.rows_in(
                f"SELECT handle FROM sentexes WHERE {condition} AND {state} "
                f"AND handle + 0 <= {self.last_handle} LIMIT {most}",
                values,
            )
        ]

    @cached_property
    def few_handles(self) -> list[int] | None:
        """All that were ever in sight, if they are few enough to look through."""
        return None if self.seen is None else self.rows.handles_in(self.seen, _FEW)

    def is_linked(self, context: str) -> bool:
        """Whether the lattice had it by then."""
        return len(self.lattice.seen_by(context)) > 1 or len(self.lattice.viewers_of(context)) > 1

    @cached_property
    def channels(self) -> list[str]:
        names = filter(self.may_name, self.kb.directory.channels())
        return [name for name in names if not self.is_past or self.is_linked(name)]

    def channel_of(self, sentex: Sentex) -> str:
        """Where its standing is judged: this lens's context, or else a channel that sees it."""
        viewers = self.lattice.viewers_of(sentex.context)
        if self.context in viewers:
            return self.context
        return next((name for name in self.channels if name in viewers), sentex.context)

    def time_of(self, commit: int) -> str | None:
        return iso(commit_record(self.store, commit).at or None)


def iso(instant: int | None) -> str | None:
    return None if instant is None else to_iso(to_datetime(instant))
