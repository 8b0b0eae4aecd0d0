"""Merging an archive into a knowledge base that already has moves, as one commit.

What stands in the archive is asserted again, and the rules draw their own conclusions. What had
gone is stored as already gone, so that it can neither clash with nor take away a move made here.
"""

import re
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from contexts import names, retries
from contexts.access.grants import levels_of, set_level
from contexts.access.permissions import UNLABELLED
from contexts.edges import ends_of
from contexts.errors import KoiniiError, excerpt
from contexts.identity import Identity, agent_key
from contexts.purge import STUB
from contexts.sentences import Literal, digest
from contexts.sentex import Sentex
from contexts.terms import Collection, List, Symbol, handle_of, handle_term
from koinii.formats.archive import models
from koinii.formats.archive.checking import Archived, Checker
from koinii.formats.archive.excerpts import as_plain_assertion, strictest
from koinii.formats.report import ImportReport, Skipped
from koinii.formats.scratch import Scratch

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

_SCOPE = "archive"
_IMPORTERS = ("aif", "transcript")
_WITHDRAWALS = ("retracted", "superseded", "purged")
_NOT_KEPT = (
    "A merge is one new commit, so the archive's handles, commit numbers, times, belief changes "
    "and retry keys are not kept. Import into a new file to keep them."
)
_is_handle = re.compile(r"[0-9]{1,19}").fullmatch
_Shape = TypeVar("_Shape", bound=Collection)


class _Counterpart(NamedTuple):
    handle: int
    ours: bool
    """Whether it was said here independently, so that the archive may not take it back."""


def _renumbered(term: _Shape, handles: Mapping[int, int]) -> _Shape | List:
    if not term.handles:
        return term
    if (handle := handle_of(term)) is not None:
        return handle_term(handles.get(handle, handle))
    return term.with_items(
        _renumbered(item, handles) if isinstance(item, Collection) else item for item in term.items
    )


class Merge:
    def __init__(
        self, kb: "KnowledgeBase", checker: Checker, report: ImportReport, source: str
    ) -> None:
        self._engine, self._directory = kb.engine, kb.directory
        self._checker, self._report, self._source = checker, report, source
        self._first_handle = kb.engine.journal.last_handle
        self._agents: dict[str, Identity] = {}
        self._names: list[models.Agent] = []
        self._owners: list[models.Owner] = []
        self._seats: list[models.Seat] = []
        self._contexts: dict[str, str] | None = None
        self._handles = Scratch[int]()
        self._waiting: list[tuple[int | None, Archived]] = []
        self._records = 0
        self._has_grants = False
        self._levels: dict[int, int] = {}
        self._sources: dict[int, list[int]] = {}

    def take(self, entry: models.AnyEntry | Archived) -> None:
        match entry:
            case Archived():
                if self._contexts is None:
                    self._contexts = self._seat_agents()
                self._note_secrecy(entry)
                if not self._merge(entry):
                    self._waiting.append((self._checker.line, entry))
            case models.Agent():
                self._names.append(entry)
            case models.Owner():
                self._owners.append(entry)
            case models.Seat():
                self._seats.append(entry)
            case models.Retry() if entry.scope.partition(" ")[0] in _IMPORTERS:
                self._remember_import(entry)
            case models.SideRow(table="grants"):
                self._has_grants = True

    def _remember_import(self, entry: models.Retry) -> None:
        """So that importing the same map or transcript here adds nothing either."""
        result = self._handles.get(int(entry.result)) if _is_handle(entry.result) else entry.result
        if result is not None:
            self._engine.store.rows(
                "INSERT INTO retry_keys VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                (entry.scope, entry.key, entry.request, str(result), self._engine.journal.commit),
            )

    def _note_secrecy(self, archived: Archived) -> None:
        sentex = archived.sentex
        if archived.level is not None:
            self._levels[sentex.handle] = archived.level
        direct = [s for s in archived.supports if s.rule is None and not sentex.stated]
        if sources := archived.quotes + [handle for s in direct for handle in s.facts]:
            self._sources[sentex.handle] = sources

    def _keep_secrets(self) -> None:
        """Make each sentex at least as secret as it was there."""
        engine, here, levels = self._engine, self._handles, self._levels
        for handle in filter(here.__contains__, sorted(levels.keys() | self._sources.keys())):
            local, sources = here[handle], self._sources.get(handle, [])
            is_new = local > self._first_handle
            for source in sources if is_new else ():
                if source in here:
                    engine.quote(local, here[source])
            parted = (
                levels[source] for source in sources if source in levels and source not in here
            )
            level = strictest(levels.get(handle), parted)
            # Only once, so that the owner here has the last word.
            if level is not None and self._first_time(f"level {local} {level}"):
                current = levels_of(engine.store, [local]).get(local, UNLABELLED)
                if is_new or level > current:
                    set_level(engine.journal, local, level, None)

    def _seat_agents(self) -> dict[str, str]:
        """The context here for each agent's context there. Channels stay as apart as they were."""
        directory, contexts = self._directory, {}
        for owner in self._owners:
            if owner.agent is None:
                directory.open_channel(owner.context)
        self._agents = {agent.key: directory.enrol(agent.name) for agent in self._names}
        for owner in self._owners:
            if owner.agent is not None:
                contexts[owner.context] = self._agents[owner.agent].home
        uses = Counter(seat.context for seat in self._seats)
        homes = {agent.home for agent in self._names}
        # Homes first, since the first seat that an agent takes is in its home.
        for seat in sorted(self._seats, key=lambda seat: seat.context not in homes):
            agent, shared = self._agents[seat.agent], uses[seat.context] > 1
            seated = directory.seat(agent, seat.channel)
            seated = seated or directory.take_seat(agent, seat.channel, share=shared)
            contexts[seat.context] = agent.home if shared else seated
        return contexts

    def _translated(self, archived: Archived) -> tuple[Sentex, Literal]:
        """The sentex with the handles, contexts and names that it has here."""
        sentex, literal, contexts = archived.sentex, archived.literal, self._contexts or {}
        if literal.predicate == names.GENL_CX and not literal.negated:
            ends = (contexts.get(end, end) for end in ends_of(sentex))
            literal = Literal(List(map(Symbol, (names.GENL_CX, *ends))))
        elif literal.positive.handles:
            literal = Literal(_renumbered(literal.sentence, self._handles))
        context = contexts.get(sentex.context, sentex.context)
        here = sentex._replace(
            text=literal.text,
            context=context,
            creator=self._name(sentex.creator),
            removed_by=self._name(sentex.removed_by),
        )
        return here, literal

    def _name(self, name: str | None) -> str | None:
        agent = None if name is None else self._agents.get(agent_key(name))
        return name if agent is None else agent.name

    def _merge(self, archived: Archived) -> bool:
        """Says whether it is settled, or must wait for a sentex that is not here yet."""
        sentex, literal = self._translated(archived)
        if sentex.removed is None and not sentex.stated:
            direct = [s for s in archived.supports if s.rule is None and s.removed is None]
            plain = as_plain_assertion(sentex, direct)
        else:
            plain = None
        if (twin := self._twin(sentex)) is not None:
            if self._changed_since(sentex, twin):
                self._update(twin, archived, sentex, literal)
            self._handles[sentex.handle] = twin.handle
            self._count("already here", sentex)
            return True
        if sentex.context.startswith(names.RECORDS_PREFIX):
            self._records += 1
            return True
        if not all(handle in self._handles for handle in archived.literal.positive.handles):
            return False
        handle = self._merge_foreign(archived, plain or sentex, literal)
        if handle is not None:
            self._handles[sentex.handle] = handle
        return handle is not None

    def _twin(self, sentex: Sentex) -> Sentex | None:
        """The same row, if this knowledge base was restored from the archive's or wrote it."""
        twin = (
            self._engine.rows.ever(sentex.handle) if sentex.handle <= self._first_handle else None
        )
        if twin is None or (twin.created, twin.context) != (sentex.created, sentex.context):
            return None
        return twin if twin.text == sentex.text or STUB in (twin.text, sentex.text) else None

    def _changed_since(self, sentex: Sentex, twin: Sentex) -> bool:
        """Whether the archive has a change to the twin that has not been taken in."""
        if sentex.removed is None and (sentex.revised or 0) <= (twin.revised or 0):
            return False
        return twin.removed is None and self._is_news(sentex)

    def _is_news(self, sentex: Sentex) -> bool:
        """True only the first time that this state of the sentex is met."""
        return self._first_time(f"{_origin(sentex)} {sentex.revised} {sentex.removed}")

    def _first_time(self, event: str) -> bool:
        key = digest(event)
        if retries.recall(self._engine.journal, _SCOPE, key, "") is not None:
            return False
        retries.remember(self._engine.journal, _SCOPE, key, "", "")
        return True

    def _merge_foreign(self, archived: Archived, sentex: Sentex, literal: Literal) -> int | None:
        engine, key = self._engine, digest(_origin(sentex))
        changed = sentex.revised is not None or sentex.removed is not None
        # A retry key remembers where it went: the handle, negative if that was here before.
        if (earlier := retries.recall(engine.journal, _SCOPE, key, "")) is not None:
            known = _Counterpart(abs(int(earlier)), int(earlier) < 0)
            local = engine.rows.get(known.handle) if changed and not known.ours else None
            if local is not None and self._is_news(sentex):
                self._update(local, archived, sentex, literal)
            self._count("already here", sentex)
            return known.handle
        if sentex.removed is None and not sentex.stated:
            return engine.table.find(literal, sentex.context, sentex.period)[0]
        before = engine.journal.last_handle
        if sentex.removed is None:
            handle = self._assert(archived, sentex, literal)
        else:
            handle = self._store_as_gone(sentex, literal, sentex.removal or "retracted")
        if handle <= before:
            self._count("already here", sentex)
        else:
            self._count("merged" if sentex.removed is None else "merged as history", sentex)
        if sentex.stated and not archived.sentex.stated:
            self._report.counts["KIP claims kept as plain assertions"] += 1
        result = handle if handle > self._first_handle else -handle
        retries.remember(engine.journal, _SCOPE, key, "", str(result))
        if changed:
            self._is_news(sentex)
        return handle

    def _update(self, local: Sentex, archived: Archived, sentex: Sentex, literal: Literal) -> None:
        """Take in what has happened in the archive to a sentex that stands here."""
        if local.context.startswith(names.RECORDS_PREFIX):
            self._records += 1
        elif sentex.removed is None and sentex.stated:
            self._assert(archived, sentex, literal)
        elif local.stated and (
            sentex.removal in _WITHDRAWALS
            or (not sentex.stated and any(revision.stated for revision in archived.revisions))
        ):
            removal = "superseded" if sentex.removal == "superseded" else "retracted"
            self._engine.retract(local.handle, sentex.removed_by, removal)
            self._report.counts["retractions applied"] += 1

    def _assert(self, archived: Archived, sentex: Sentex, literal: Literal) -> int:
        written = literal.sentence
        if literal.predicate == names.IMPLIES:
            written = _as_written(written, sentex)
        elif literal.predicate == names.EXCEPT_WHEN:
            rule = self._checker.rules.get(archived.literal.positive.handles[-1])
            local = self._engine.rows.get(literal.positive.handles[-1])
            if rule is None or local is None:
                return self._store_as_gone(sentex, literal, "swept")
            # In the archive's variables, which the rule here may spell otherwise.
            body = _as_written(_renumbered(rule.sentence, self._handles), local)
            written = List((*written.items[:2], body))
        try:
            return self._engine.assert_(
                literal if written is literal.positive else Literal(written),
                sentex.context,
                sentex.creator,
                sentex.stated,
                sentex.period,
                sentex.confidence,
            )
        except KoiniiError as error:
            # Raised before anything is written.
            if error.code != "retracted":
                raise
        self._skip(sentex, "What it replies to has been retracted here, so it is kept as swept.")
        return self._store_as_gone(sentex, literal, "swept")

    def _store_as_gone(self, sentex: Sentex, literal: Literal, removal: str) -> int:
        table = self._engine.table
        stated = (sentex.stated, sentex.creator, sentex.confidence, sentex.defeasible)
        row = table.insert(literal, sentex.context, sentex.period, sentex.label, *stated)
        table.close([row], sentex.removed_by, removal)
        return row.handle

    def _count(self, outcome: str, sentex: Sentex) -> None:
        if sentex.is_move:
            self._report.counts[f"moves {outcome}"] += 1

    def _skip(self, sentex: Sentex, reason: str) -> None:
        where = f"{self._source}, line {self._checker.line}"
        self._report.skipped.append(Skipped("sentex", where, f"{excerpt(sentex.text)}: {reason}"))

    def finish(self) -> None:
        report, checker = self._report, self._checker
        settled = True
        while settled:
            waiting, self._waiting = self._waiting, []
            for checker.line, archived in waiting:
                if not self._merge(archived):
                    self._waiting.append((checker.line, archived))
            settled = len(self._waiting) < len(waiting)
        for checker.line, archived in self._waiting:
            if archived.sentex.is_move:
                self._skip(archived.sentex, "It names or needs a sentex that cannot be merged.")
        self._keep_secrets()
        if self._has_grants:
            reason = "A merge gives no one a permission; grant them again here."
            report.skipped.append(Skipped("grants", self._source, reason))
        report.added = self._engine.journal.last_handle - self._first_handle
        if self._records:
            reason = (
                f"{self._records:,} records of KIP or another layer cannot be merged. The claims "
                "that they supported are kept as plain assertions."
            )
            report.skipped.append(Skipped("records", self._source, reason))
        if report.added:
            report.skipped.append(Skipped("history", self._source, _NOT_KEPT))


def _origin(sentex: Sentex) -> str:
    """What tells one archived sentex from any other, in every archive of its knowledge base."""
    return f"{sentex.handle} {sentex.created} {sentex.context} {sentex.text}"


def _as_written(rule: List, stored: Sentex) -> List:
    return List((Symbol(names.DEFAULT_RULE), rule)) if stored.defeasible else rule
