"""The engine: every write, and the way in for every read."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from contexts import names, search
from contexts.checks import check_form, check_governing, check_targets, check_unopposed, require
from contexts.clashes import defeated_during
from contexts.commits import AsOf, resolve_as_of
from contexts.errors import KoiniiError, excerpt
from contexts.instants import Clock, When, instant_source, to_instant
from contexts.journal import Journal
from contexts.limits import MAX_FIRINGS
from contexts.reasoning.settlement import Settlement
from contexts.recent import RecentReads
from contexts.rows import Rows
from contexts.rules import exemption_for, unwrap_rule
from contexts.sentences import Literal
from contexts.sentex import DEFAULT, MONOTONIC, Sentex, keep_parsed
from contexts.spans import ALWAYS, NEVER, Spans, both, without
from contexts.store import Store
from contexts.supports import Support, SupportTable
from contexts.table import SentexTable
from contexts.terms import List
from contexts.theory import Theory, Traits, governs
from contexts.view import View

ANY_TIME = "any"
_SPECIAL = names.THEORY_PREDICATES | {names.DEFAULT_RULE, names.AND, names.NOT}
_MOST_PROBED = 8
_Cached = TypeVar("_Cached")


@dataclass(frozen=True)
class Retraction:
    """Everything that one retraction removed, each with its `removal`."""

    handle: int
    removed: list[Sentex]
    removed_sentexes: int
    """How many went in the first sweep: the target and the conclusions that rested on it."""

    @property
    def handles(self) -> list[int]:
        return [sentex.handle for sentex in self.removed]

    @property
    def swept(self) -> list[Sentex]:
        """The replies that went with their targets."""
        return [sentex for sentex in self.removed if sentex.removal == "swept"]

    def only(self, seen: list[Sentex]) -> "Retraction":
        """The report for a reader who can see just these of the removed."""
        if len(seen) == len(self.removed):
            return self
        first_sweep = set(self.removed[: self.removed_sentexes])
        return Retraction(self.handle, seen, len(first_sweep.intersection(seen)))


class Mirror(Protocol):
    """A layer that keeps records of its own in step with moves."""

    def supports_of(self, sentexes: Sequence[Sentex]) -> list[Support]:
        """Its supports of these that stand for someone's assertion, and so can be retracted."""

    def readable_records(self, sight: Any, records: Sequence[Sentex]) -> list[int]:
        """The handles of those of its records that pass a `contexts.access.sight.Sight`."""

    def retracted(self, sentexes: Sequence[Sentex]) -> None: ...

    def finish_commit(self) -> None: ...


class Engine:
    """Writes are made inside `with engine.writing:`, and reads inside it or `engine.reading`."""

    principal: str | None = None
    """None for the owner. See `contexts.access` for the engine that others get."""

    def __init__(
        self, store: Store, clock: Clock | None = None, max_firings: int = MAX_FIRINGS
    ) -> None:
        self.owner = self
        self.store = store
        self.journal = journal = Journal(store, instant_source(clock))
        self.reading = journal.reading
        self.rows = Rows(store)
        self.recent = RecentReads(store, self._holding_now)
        self._views = journal.cache
        self.table = SentexTable(journal)
        self.supports = SupportTable(journal)
        self._max_firings = max_firings
        self.find_mirror: Callable[[], Mirror | None] = lambda: None
        """Asked in each write, since another process may attach one at any time."""
        self.keeps_parsed = False
        """Set by a layer that reads each new sentence again before the commit."""
        journal.each_block.append(partial(search.index_new_moves, journal))
        journal.before_commit.append(self._finish_mirror)

    def _finish_mirror(self) -> None:
        if mirror := self.find_mirror():
            mirror.finish_commit()

    # Permission. The owner has it all.

    @property
    def writing(self) -> AbstractContextManager[None]:
        return self.journal

    def permitted(
        self, permission: str, channel: str, agent: str | None = None
    ) -> AbstractContextManager[None]:
        """A transaction for a write that needs a permission, and a binding to the agent's key."""
        return self.journal

    def require(self, permission: str, channel: str) -> None:
        """Refuse a caller who lacks the permission."""

    def require_somewhere(self, permission: str) -> None:
        """Refuse a caller who has the permission in no channel."""

    def can_read(self, context: str) -> bool:
        return True

    # Reading

    @property
    def present(self) -> View:
        """The knowledge base as it stands, over all of world time."""
        view: View | None = self._views.get(View)
        if view is None:
            view = self._views[View] = View(self.rows, Theory(self.rows))
        return view

    def view(self, as_of: AsOf | None = None, at: When | None = None) -> View:
        """What was known at `as_of` about the world at `at`, which may be "any"."""
        if as_of is None:
            rows, theory, default = self.rows, self.present.theory, self.now()
        else:
            commit, default = resolve_as_of(self.journal, as_of)
            rows = self.rows.at(commit)
            kept, theory = self._views.get("past theory", (None, None))
            if kept != commit:
                theory = Theory(rows)
                self._views["past theory"] = (commit, theory)
        if at is None:
            return View(rows, theory, default)
        return View(rows, theory, None if at == ANY_TIME else to_instant(at))

    def now(self) -> int:
        """The present instant, which is never before the last commit."""
        return max(self.journal.clock(), self.journal.head_time)

    def _holding_now(self, sentexes: list[Sentex]) -> list[Sentex]:
        """Those believed at present. The clock is read only if one of them needs it."""
        for sentex in sentexes:
            if not sentex.timeless:
                now = self.now()
                return [sentex for sentex in sentexes if sentex.holds_at(now)]
        return sentexes[:]

    def cached(self, key: Any, load: Callable[[], _Cached]) -> _Cached:
        """A value kept until a transaction that calls `journal.cache_changed` makes it stale."""
        cache = self.journal.cache
        if key not in cache:
            cache[key] = load()
        value: _Cached = cache[key]
        return value

    def extend(self, name: str, versions: Sequence[Sequence[str]]) -> bool:
        """Bring a layer's side tables up to date, and say whether it was here already."""
        found = self.extension_version(name)
        if found > len(versions):
            raise KoiniiError(
                "newer-format", f"The {name} tables are from a newer Koinii; upgrade Koinii."
            )
        if found < len(versions):
            for statements in versions[found:]:
                for statement in statements:
                    self.store.rows(statement)
            self.store.rows(
                "INSERT INTO extensions VALUES (?, ?) "
                "ON CONFLICT (name) DO UPDATE SET version = excluded.version",
                (name, len(versions)),
            )
            self.journal.cache.pop("extensions", None)
            self.journal.cache_changed()
        return found > 0

    def extension_version(self, name: str) -> int:
        """0 for a layer that has never been used here."""
        versions: dict[str, int] | None = self.journal.cache.get("extensions")
        if versions is None:
            rows = self.store.rows("SELECT name, version FROM extensions")
            versions = self.journal.cache["extensions"] = {row[0]: row[1] for row in rows}
        return versions.get(name, 0)

    # Asserting

    def assert_(
        self,
        literal: Literal,
        context: str,
        creator: str | None = None,
        level: int = DEFAULT,
        period: Spans = ALWAYS,
        confidence: float | None = None,
        *,
        checked: int | None = None,
    ) -> int:
        """Assert a sentence and return its handle. `checked` is a handle known to be live."""
        view = self.present
        if literal.predicate in _SPECIAL:
            return self._assert_special(literal, context, creator, level, period, confidence)
        traits = check_form(view, literal)
        if traits.following and literal.positive.handles != (checked,):
            check_targets(view, literal)
        if traits.constrained:
            check_unopposed(view, literal, context, period)
        return self._state(
            view, literal, traits, context, creator, level, period, confidence
        ).handle

    def _assert_special(
        self,
        literal: Literal,
        context: str,
        creator: str | None,
        level: int,
        period: Spans,
        confidence: float | None,
    ) -> int:
        view, predicate = self.present, literal.predicate
        if predicate in (names.AND, names.NOT) or (
            literal.negated and predicate in (names.DEFAULT_RULE, names.EXCEPT_WHEN)
        ):
            raise KoiniiError(
                "not-well-formed",
                f"{excerpt(literal.text)} cannot be stored. (not …) takes one fact or rule, and "
                "the parts of (and …) are asserted one by one.",
            )
        if predicate in (names.IMPLIES, names.DEFAULT_RULE, names.EXCEPT_WHEN):
            conditions, rule, defeasible = unwrap_rule(literal)
            stated = (context, creator, level, period, confidence)
            known = self.journal.last_handle
            sentex = self._state(
                view, rule, view.theory.traits(rule), *stated, defeasible, settle=not conditions
            )
            for condition in conditions:
                exemption = exemption_for(condition, rule.positive, sentex)
                last = self._state(
                    view, exemption, view.theory.traits(exemption), *stated, settle=False
                )
            if not conditions:
                return sentex.handle
            # Only now does the rule fire, so that it never does without its exceptions.
            settlement = self._settlement(creator)
            sentex = require(view, sentex.handle)
            settlement.changed(sentex if sentex.handle <= known else None, sentex)
            settlement.run()
            return last.handle
        traits = check_form(view, literal)
        if not literal.negated:
            check_governing(view, literal, period)
            if predicate == names.GENL_CX:
                context = names.UNIVERSE
        return self._state(
            view, literal, traits, context, creator, level, period, confidence
        ).handle

    def _state(
        self,
        view: View,
        literal: Literal,
        traits: Traits,
        context: str,
        creator: str | None,
        level: int,
        period: Spans,
        confidence: float | None,
        defeasible: int = 0,
        *,
        settle: bool = True,
    ) -> Sentex:
        handle, negated_strongly = self.table.find(literal, context, period)
        if handle is not None:
            return self._restate(require(view, handle), creator, level, confidence, defeasible)
        if level == MONOTONIC:
            label = (period, period)
        elif negated_strongly or traits.constrained:
            label = (without(period, defeated_during(view, literal, context)), NEVER)
        else:
            label = (period, NEVER)
        new = self.table.insert(
            literal, context, period, label, level, creator, confidence, defeasible
        )
        if self.keeps_parsed:
            keep_parsed(literal.positive)
        if not settle:
            view.theory.update(new)
            self.journal.cache_changed()
        elif (
            level == MONOTONIC
            or literal.predicate in names.THEORY_PREDICATES
            or (traits.watchers and traits.concern_rules(literal))
        ):
            keep_parsed(literal.positive)
            settlement = self._settlement(creator)
            settlement.changed(None, new)
            settlement.run()
        return new

    def _restate(
        self,
        old: Sentex,
        creator: str | None,
        level: int,
        confidence: float | None,
        defeasible: int,
    ) -> Sentex:
        """Saying it again can only strengthen it. The first to assert it stays its creator."""
        new = old._replace(stated=max(old.stated, level), defeasible=old.defeasible & defeasible)
        if old.creator is None and not old.stated:
            new = new._replace(creator=creator)
        if confidence is not None and creator == new.creator:
            new = new._replace(confidence=confidence)
        if new == old:
            return old
        new = self.table.revise(old, new, creator)
        settlement = self._settlement(creator)
        if governs(new):
            settlement.changed(old, new)
        settlement.dirty.add(new.handle)
        settlement.run()
        return new

    def support(
        self,
        literal: Literal,
        context: str,
        record: int,
        *,
        creator: str | None = None,
        period: Spans = ALWAYS,
        during: Spans = ALWAYS,
        confidence: float | None = None,
    ) -> int:
        """Hold a fact at default strength, by a direct support from `record`; return its handle.

        It is believed only within `during`, so NEVER keeps it stored but out of sight.
        """
        view = self.present
        if literal.predicate in _SPECIAL:
            raise KoiniiError("not-well-formed", f"{literal.predicate} can only be asserted.")
        traits = check_form(view, literal)
        if traits.following:
            check_targets(view, literal)
        # A record is believed at all times, so it narrows nothing.
        label = period if during is ALWAYS else both(during, period), NEVER
        settlement = self._settlement(creator)
        handle = settlement.hold(literal, traits, context, period, label, creator, confidence)
        self.supports.add_direct(handle, record, during)
        settlement.run()
        return handle

    def quote(self, handle: int, source: int, *, if_after: int = 0) -> None:
        """Record that a sentex repeats the words of `source`, so that it is as secret.

        `if_after` is the last handle before the write: what was already stored quotes nothing.
        """
        if handle > if_after:
            self.store.rows(
                "INSERT INTO quotations VALUES (?, ?) ON CONFLICT DO NOTHING", (handle, source)
            )

    def add_record(self, sentence: List, context: str) -> int:
        """Store a layer's record: always a new sentex, on which no rule fires.

        `context` starts with RECORDS_PREFIX. `replace_records` ends one.
        """
        literal = Literal(sentence)
        return self.table.insert(literal, context, ALWAYS, (ALWAYS, NEVER), DEFAULT).handle

    # Retracting

    def retract(
        self, target: int | Sentex, by: str | None = None, removal: str = "retracted"
    ) -> Retraction:
        """Withdraw an assertion, given its handle or its sentex as read in this transaction.

        The sentex stays if it also follows from others.
        """
        sentex = target if isinstance(target, Sentex) else require(self.present, target)
        if self.is_retractable(sentex):
            return self.retract_all([sentex], by, removal)
        if sentex.context.startswith(names.RECORDS_PREFIX):
            raise KoiniiError(
                "reserved",
                f"Handle {sentex.handle} is a record of {sentex.context}; change it through the "
                "protocol that wrote it.",
            )
        raise KoiniiError(
            "not-asserted",
            f"Handle {sentex.handle} follows from others and was not asserted; retract one "
            "of the premises that `why` lists.",
        )

    def is_retractable(self, sentex: Sentex) -> bool:
        """Whether someone asserts a live sentex, directly or through the mirror's records."""
        if sentex.stated:
            return not sentex.context.startswith(names.RECORDS_PREFIX)
        mirror = self.owner.find_mirror()
        return mirror is not None and bool(mirror.supports_of([sentex]))

    def retract_all(
        self, sentexes: Sequence[Sentex], by: str | None = None, removal: str = "retracted"
    ) -> Retraction:
        """Withdraw several live, retractable sentexes as one change."""
        mirror = self.find_mirror()
        if mirror is None:
            return self.withdraw(sentexes, by, removal)
        self.supports.close(mirror.supports_of(sentexes))
        retraction = self.withdraw(sentexes, by, removal)
        mirror.retracted([*sentexes, *retraction.removed])
        return retraction

    def withdraw(self, sentexes: Sequence[Sentex], by: str | None, removal: str) -> Retraction:
        """As `retract_all`, but the mirror's records go on supporting what they support."""
        settlement = self._settlement(by)
        return Retraction(
            sentexes[0].handle if sentexes else 0,
            settlement.removed,
            settlement.withdraw(sentexes, removal),
        )

    def withdraw_supports(
        self, conclusion: int, premises: Collection[int], by: str | None = None
    ) -> list[Sentex]:
        """Take back the direct supports of `conclusion` that rest on any of `premises`."""
        supports = self.supports.of([conclusion])
        self.supports.close([s for s in supports if s.rule is None and s.premises & {*premises}])
        settlement = self._settlement(by)
        settlement.dirty.add(conclusion)
        settlement.doubtful.add(conclusion)
        settlement.sweep(settlement.prune())
        settlement.run()
        return settlement.removed

    def remove(self, handles: Iterable[int], by: str | None, removal: str) -> list[Sentex]:
        """Remove sentexes whatever supports them, with their replies and conclusions."""
        settlement = self._settlement(by)
        gone = settlement.remove(list(self.rows.many(handles).values()), removal)
        settlement.sweep(gone + settlement.prune())
        settlement.run()
        return settlement.removed

    def replace_records(self, handles: Collection[int], by: str | None) -> None:
        """As `remove`, for live text records. No rule sees one, so only a reply can follow it."""
        if len(handles) > _MOST_PROBED:
            self.remove(handles, by, "superseded")
            return
        for handle in handles:
            if self.supports.is_named(handle):
                self.remove([handle], by, "superseded")
            else:
                self.table.close_row(handle, by, "superseded")

    def drop_unsupported(self, handle: int, removal: str) -> bool:
        """Remove a fact that has lost its supports, in its creator's name, if nothing follows.

        Otherwise nothing changes, and the answer is False.
        """
        loose = self.supports.loose(handle)
        if loose is None or self.present.theory.rulebook.conditions:
            return False
        stated, belief, predicate, creator = loose
        if stated or belief == MONOTONIC or predicate in names.THEORY_PREDICATES:
            return False
        self.table.close_row(handle, creator, removal)
        self.table.changes += 1
        return True

    def _settlement(self, by: str | None) -> Settlement:
        return Settlement(
            self.journal, self.present, self.table, self.supports, self._max_firings, by
        )
