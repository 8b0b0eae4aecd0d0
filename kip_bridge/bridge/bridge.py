"""When each direction runs: KIP's changes as they are written, moves as their commit ends."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Self

from contexts.access.sight import Sight
from contexts.sentex import Sentex
from contexts.supports import Support
from kip_bridge.bridge import tables
from kip_bridge.bridge.actors import Actors
from kip_bridge.bridge.claims import Claims
from kip_bridge.bridge.mirrors import Mirrors, MirrorTransaction
from kip_bridge.bridge.pairs import Pairs, source_of
from kip_bridge.bridge.predicates import Predicates
from kip_bridge.bridge.propositions import Propositions
from kip_bridge.bridge.purging import Purging
from kip_bridge.bridge.sentences import Sentences
from kip_bridge.bridge.symbols import Symbols
from kip_bridge.capsules import ledger
from kip_bridge.governance import visibility
from kip_bridge.store.changes import Change
from kip_bridge.store.elements import is_id, state_of, status_of
from kip_bridge.store.records import read_record
from kip_bridge.store.references import need_element
from kip_bridge.store.snapshot import Snapshot, not_found
from kip_bridge.store.space import Space
from kip_bridge.store.transaction import Transaction

_PAGE = 500
"""So many moves share a `space_seq`, which bounds the memory that a large commit takes."""
_SAID = "SELECT handle FROM sentexes WHERE handle > ? AND stated > 0 AND creator IS NOT NULL"
_CHANGED = (
    f"{_SAID} UNION ALL SELECT handle FROM sentexes WHERE removed = ? AND creator IS NOT NULL "
    "UNION ALL SELECT handle FROM revisions WHERE revised = ?"
)


class Bridge:
    """One for each open knowledge base, from `kip_bridge.opening.bridge_of`."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._engine = engine = space.engine
        self.pairs = pairs = Pairs(engine.journal)
        self.symbols = symbols = Symbols(engine)
        self.actors = actors = Actors(engine)
        predicates = Predicates(engine)
        sentences = Sentences(engine, symbols, predicates)
        self._claims = Claims(engine, pairs, actors, sentences)
        self._propositions = Propositions(pairs, symbols, predicates, actors)
        self._mirrors = Mirrors(space, pairs, self._propositions)
        self._purging = Purging(engine, pairs, symbols, actors, sentences)
        self._retracted: set[int] = set()
        """Handles to look at again. One that a rollback has restored does no harm."""
        self._caught_up = 0
        self._changes_seen = 0
        space.observers.append(self._observe)
        engine.journal.on_rollback(self._rewind)

    def if_attached(self) -> Self | None:
        return self if self._engine.extension_version(tables.EXTENSION) else None

    def attach(self) -> None:
        """Make the tables, and on first use mirror the moves so far. That needs a write."""
        self._engine.keeps_parsed = True
        self.space.create_tables()
        ledger.create_tables(self._engine)
        if not self._engine.extend(tables.EXTENSION, [tables.VERSION_1]):
            self._mirror_after(0)

    # KIP's changes

    def _observe(self, tx: Transaction, changes: list[Change]) -> None:
        purged, assertions, quoting = [], [], []
        for change in changes:
            element = change.after.element
            source = source_of(element)
            if source:
                quoting.append((change.after.record, source))
            if state_of(element) == "purged":
                purged.append(change)
            elif element["kind"] == "assertion":
                assertions.append(change)
            elif element["kind"] == "concept" and change.before is None and not source:
                self.symbols.assign(element)
        for record, source in quoting:
            self._engine.quote(record, source)
        if isinstance(tx, MirrorTransaction):
            return
        if assertions:
            self._claims.follow(tx, assertions)
        if purged:
            self._purging.follow(tx, purged)

    # The engine's calls

    def supports_of(self, sentexes: Sequence[Sentex]) -> list[Support]:
        """The supports that Assertions give to these, which a retraction takes away."""
        supports = self._engine.supports.of([sentex.handle for sentex in sentexes])
        return [s for s in supports if s.rule is None and self.pairs.of_sentex(s.conclusion)]

    def readable_records(self, sight: Sight, records: Sequence[Sentex]) -> list[int]:
        seen = visibility.visibility_for(self, sight)
        elements = {record.handle: read_record(record.text) for record in records}
        seen.prepare(each["id"] for each in elements.values() if not source_of(each))
        # A mirror's record supports only its own move, which is judged by itself.
        return [h for h, each in elements.items() if source_of(each) or seen.of(each["id"])]

    def retracted(self, sentexes: Sequence[Sentex]) -> None:
        self._retracted.update(sentex.handle for sentex in sentexes if sentex.creator is not None)

    def finish_commit(self) -> None:
        journal, table = self._engine.journal, self._engine.table
        settled = self._claims.settle()
        handles = {*self._retracted, *self._claims.endorsements_narrowed()}
        self._retracted, self._caught_up = set(), 0
        if changes := table.changes - self._changes_seen - len(settled):
            said = [sentex for sentex in table.latest_said if sentex.added == journal.commit]
            if changes == len(said) and not handles:
                # Most commits only say something, and then nothing need be read back.
                self._mirrors.update(said, join=True)
            else:
                bounds = journal.head_handle, journal.commit, journal.commit
                handles |= {row[0] for row in self._engine.store.rows(_CHANGED, bounds)} - settled
        if handles:
            self._mirror(sorted(handles), join=True)
        self._changes_seen = table.changes

    # Moves

    def catch_up(self) -> None:
        """Let KIP see the moves that the caller's open transaction has made so far."""
        journal = self._engine.journal
        if not journal.depth:
            return
        # Under the lock, an open transaction can only be this thread's.
        with journal.reading:
            if journal.depth and journal.changed:
                with journal:
                    self._mirror_after(max(self._caught_up, journal.head_handle))
                    self._mirror(sorted(self._retracted), join=False)
                self._retracted, self._caught_up = set(), journal.last_handle

    def _rewind(self) -> None:
        self._engine.journal.cache.pop(visibility.CACHE, None)
        if self._caught_up > self._engine.journal.last_handle:
            self._caught_up = 0

    def _mirror_after(self, handle: int) -> None:
        sql = f"{_SAID} AND handle <= ? ORDER BY handle LIMIT {_PAGE}"
        last = self._engine.journal.last_handle
        while page := self._engine.store.rows(sql, (handle, last)):
            self._mirror([row[0] for row in page], join=False)
            handle = page[-1][0]

    def _mirror(self, handles: Iterable[int], *, join: bool) -> None:
        rest = iter(handles)
        while page := list(islice(rest, _PAGE)):
            sentexes = self._engine.rows.many(page, removed=True)
            self._mirrors.update(sorted(sentexes.values()), join=join)
            join = False

    # The calls of a Nexus

    def claim_of(self, snapshot: Snapshot, assertion_id: str) -> int | None:
        assertion = snapshot.get(assertion_id) if is_id(assertion_id) else None
        if assertion is None or assertion["kind"] != "assertion":
            return None
        claim = self.pairs.claim_of(assertion_id) if status_of(assertion) == "active" else None
        return claim.handle if claim else None

    def assertions_of(self, snapshot: Snapshot, sentex: Sentex) -> list[str]:
        found = snapshot.get_many([pair.assertion for pair in self.pairs.of_sentex(sentex.handle)])
        return [a["id"] for a in found if sentex.removed is not None or status_of(a) == "active"]

    def introduce(self, channel: str, name: str) -> None:
        """Inside a write: make the Concept of an agent that has made no move, as of its joining."""
        actor, tx = self.actors.seated(name, channel), MirrorTransaction(self.space, join=False)
        joining = self.actors.directory.lift(channel, actor.context)
        self._propositions.actor_for(tx, actor.name, joining)
        tx.finish()

    def bind(self, concept_id: str, agent: str) -> None:
        with self.space.write() as tx:
            concept = need_element(tx.snapshot, concept_id, "What is bound", "concept")
            if state_of(concept) != "active":
                raise not_found(concept_id)
            self.actors.bind(tx, concept, agent)
