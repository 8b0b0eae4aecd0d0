"""The knowledge base: the owner's way in."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, Self, Unpack

from contexts import retries, search
from contexts.access.permissions import forbidden
from contexts.access.restricted import RestrictedEngine
from contexts.checks import check_handle, not_found, require
from contexts.clashes import Clash, clashes, conflicts
from contexts.commits import AsOf, resolve_as_of
from contexts.engine import Engine, Retraction
from contexts.errors import KoiniiError
from contexts.feed import Change, Cursor, last_handle_before
from contexts.identity import Directory, agent_name
from contexts.instants import When
from contexts.names import AND, context_name, writable_context
from contexts.patterns import Bindings
from contexts.sentences import (
    Literal,
    SentenceLike,
    as_pattern,
    as_term,
    predicate_of,
    strip_negation,
)
from contexts.sentex import STRENGTHS, Sentex
from contexts.terms import Symbol, show
from contexts.view import View
from koinii.adjudication import lifecycle, positions, registry
from koinii.adjudication.disputes import Dispute, argue, disputes_in
from koinii.channel import Channel
from koinii.conversation.history import read_history
from koinii.conversation.moves import move_rows, pages_of
from koinii.conversation.news import Subscription, read_changes
from koinii.conversation.pages import Page, check_limit
from koinii.conversation.preview import Preview, rolled_back
from koinii.conversation.threads import Thread, read_thread
from koinii.details import Details, qualifiers_of
from koinii.governance import Governance

if TYPE_CHECKING:
    from contexts.integrity import CheckReport, Progress
    from contexts.proofs import Proof


def _optional(context: str | Symbol | None) -> str | None:
    return None if context is None else context_name(context)


class KnowledgeBase:
    """Made by `koinii.open`. Threads may share one; processes each open their own.

    Reads take `as_of`, a commit number or instant, for what was known then; and `at`, an instant
    or "any", for when it held in the world. `at` defaults to now, or to the time of `as_of`.
    """

    def __init__(self, engine: Engine, directory: Directory | None = None) -> None:
        self.engine = engine
        self.directory = directory or Directory(engine)

    def __repr__(self) -> str:
        return f"<KnowledgeBase {self.engine.store.location}>"

    def close(self) -> None:
        """Close the store. A view from `acting_as` leaves it open for its owner."""
        if self.engine.principal is None:
            self.engine.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def head(self) -> int:
        """The number of the latest commit. A write that changes nothing makes none."""
        with self.engine.reading:
            return self.engine.journal.head

    def channel(self, name: str | Symbol) -> Channel:
        """The channel of this name, such as "CxDeploy". Nothing is stored until an agent joins."""
        return Channel(self, context_name(name))

    def channels(self) -> list[str]:
        with self.engine.reading:
            return [name for name in self.directory.channels() if self.engine.can_read(name)]

    @property
    def governance(self) -> Governance:
        """Grants, bindings, clearances, classification and their audit trail."""
        return Governance(self.engine)

    def acting_as(self, principal: str) -> "KnowledgeBase":
        """The same knowledge base as a principal finds it: what it may not read looks absent,
        and what it was not granted is refused."""
        if self.engine.principal is not None:
            raise forbidden(f"{self.engine.principal} cannot act as another principal")
        return KnowledgeBase(RestrictedEngine(self.engine, agent_name(principal)), self.directory)

    def check(self, *, repair: bool = False, progress: "Progress | None" = None) -> "CheckReport":
        """Verify the store and name each fault. With `repair`, rebuild what is derived."""
        from koinii.checking import check

        return check(self.engine, repair, progress)

    # Writing

    def transaction(self) -> AbstractContextManager[None]:
        """`with kb.transaction():` makes its moves one commit, or none if it raises.

        A refusal that the block catches undoes only that move. Other writers wait meanwhile.
        """
        return self.engine.journal

    @contextmanager
    def preview(self) -> Iterator[Preview]:
        """`with kb.preview() as p:` makes moves, shows what they change, and commits nothing."""
        with rolled_back(self.engine):
            preview = Preview(self.engine)
            try:
                yield preview
            finally:
                preview.finish()

    def assert_(
        self,
        sentence: SentenceLike,
        context: str | Symbol,
        creator: str | Symbol | None = None,
        strength: str = "default",
        **details: Unpack[Details],
    ) -> int:
        """Store a fact, rule or declaration, and return its handle.

        Asserting it again returns the same handle and can raise its strength to "monotonic".
        """
        if strength not in STRENGTHS[1:]:
            raise KoiniiError(
                "bad-input", f'strength is "default" or "monotonic", not {strength!r}.'
            )
        literal, where = Literal(as_term(sentence)), writable_context(context)
        how, level = qualifiers_of(details), STRENGTHS.index(strength)
        with self.engine.writing:
            name = self._recorded_name(creator)
            return retries.once(
                self.engine.journal,
                "owner",
                details.get("key"),
                (literal, where, name, level, how),
                lambda: self.engine.assert_(literal, where, name, level, *how),
            )

    def retract(self, handle: int, *, by: str | Symbol | None = None) -> Retraction:
        """Withdraw an assertion, and with it its replies and the conclusions that needed it."""
        with self.engine.writing:
            return self.engine.retract(check_handle(handle), self._recorded_name(by))

    def retract_moves(
        self, *, agent: str | Symbol | None = None, since: AsOf = 0, context: str | None = None
    ) -> Retraction:
        """Withdraw, in one commit, all moves by `agent`, or after `since`, or seen by `context`."""
        if agent is None and since == 0 and context is None:
            raise KoiniiError(
                "bad-input", "Say which moves to retract: an agent, since or context."
            )
        with self.engine.writing:
            pages = self._move_pages(context, agent, since, None)
            live = (s for page in pages for s in page if s.removed is None)
            moves = list(filter(self.engine.is_retractable, live))
            return self.engine.retract_all(moves)

    def _recorded_name(self, name: str | Symbol | None) -> str | None:
        if name is None:
            return None
        known = self.directory.find(name)
        return known.name if known else agent_name(name)

    # Reading what is believed

    def sentex(self, handle: int, *, as_of: AsOf | None = None) -> Sentex | None:
        """The sentex, believed or not; None once it is removed."""
        with self.engine.reading:
            return self.engine.view(as_of).rows.get(check_handle(handle))

    def match(
        self,
        pattern: SentenceLike,
        context: str | Symbol | None = None,
        *,
        exact: bool = False,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> list[Sentex]:
        """The believed sentexes that fit a pattern such as "(usesDatabase ?cluster ?db)".

        It looks everywhere; or in all that `context` sees; or, with `exact`, in it alone.
        """
        term, engine = as_pattern(pattern), self.engine
        positive, negated = strip_negation(term)
        predicate = predicate_of(positive)
        if predicate == AND:
            raise KoiniiError(
                "not-well-formed", "match takes one sentence; use ask for an (and …) of several."
            )
        everywhere_now = context is None and as_of is None and at is None
        if predicate and everywhere_now and engine.principal is None:
            key = pattern if type(pattern) is str else show(term)
            return engine.recent.believed(key, engine.rows.matching, positive, negated)
        with engine.reading:
            return engine.view(as_of, at).match(term, _optional(context), exact=exact)

    def ask(
        self,
        pattern: SentenceLike,
        context: str | Symbol | None = None,
        *,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> list[Bindings]:
        """The distinct bindings, such as `{"?db": Postgres}`, for a pattern or an `(and …)`.

        Unlike `match` it follows `genl`. A pattern with no variables gives `[{}]` or `[]`.
        """
        term = as_pattern(pattern)
        with self.engine.reading:
            return self.engine.view(as_of, at).ask(term, _optional(context))

    def sees(self, viewer: str | Symbol, other: str | Symbol, *, as_of: AsOf | None = None) -> bool:
        with self.engine.reading:
            lattice = self.engine.view(as_of).theory.lattice
            return lattice.sees(context_name(viewer), context_name(other))

    def contradictions(
        self,
        context: str | Symbol | None = None,
        *,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> list[Clash]:
        """Each pair of default beliefs that clash where `context`, or else any, sees both."""
        with self.engine.reading:
            found = clashes(self.engine.view(as_of, at), _optional(context))
        return [c for c in found if not c.is_conflict]

    def conflicts(
        self,
        context: str | Symbol | None = None,
        *,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> list[Clash]:
        """As `contradictions`, for pairs that are both monotonic."""
        with self.engine.reading:
            return conflicts(self.engine.view(as_of, at), _optional(context))

    def why(self, handle: int, *, as_of: AsOf | None = None, at: When | None = None) -> "Proof":
        """The proof tree down to who said what, or what defeats it. Print it to see it drawn."""
        from contexts.proofs import explain

        with self.engine.reading:
            view = self.engine.view(as_of, at)
            return explain(view, require(view, handle, removed=True))

    # Disagreement

    def disputes(
        self,
        context: str | Symbol | None = None,
        *,
        limit: int | None = None,
        after: int = 0,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Page[Dispute]:
        """One for each disputed sentence, with who is on each side, oldest counterclaim first.

        Pass the result's `cursor` as `after` for the next page.
        """
        check_limit(limit)
        with self.engine.reading:
            view, start = self.engine.view(as_of, at), max(0, check_handle(after))
            return disputes_in(view, _optional(context), limit, start, self.engine)

    def argue(
        self,
        sentence: SentenceLike,
        context: str | Symbol | None = None,
        *,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> str:
        """Ask for a sentence and for its negation: "true", "false", "unknown", "contradiction"."""
        term = as_pattern(sentence)
        with self.engine.reading:
            return argue(self.engine.view(as_of, at), term, _optional(context))

    def disputed(
        self,
        sentence: SentenceLike | None = None,
        context: str | Symbol | None = None,
        *,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> bool:
        """Whether both the sentence and its negation hold; or, with none, whether any does."""
        if sentence is None:
            return bool(self.disputes(context, limit=1, as_of=as_of, at=at))
        positive = Literal(as_pattern(sentence)).positive
        with self.engine.reading:
            view, where = self.engine.view(as_of, at), _optional(context)
            # Few sentences are denied, so that is asked first.
            return view.holds(positive, True, where) and view.holds(positive, False, where)

    def dispute_state(self, dispute: lifecycle.DisputeLike) -> str:
        """The state of two sides' clash: "open", "notified", "stale" or "resolved"."""
        return lifecycle.dispute_state(self, dispute)

    def reopen(self, dispute: lifecycle.DisputeLike) -> int:
        """Drop a dispute's notified and stale marks, and return how many there were."""
        return lifecycle.reopen(self, dispute)

    def convene(self, *channels: str | Channel) -> list[Dispute]:
        """The disputes that would arise if the channels met. Nothing is stored."""
        return positions.convene(self, [c.name if isinstance(c, Channel) else c for c in channels])

    def held_by(
        self,
        agent: str | Symbol,
        context: str | Symbol | None = None,
        *,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> list[Sentex]:
        """What an agent has claimed, answered or endorsed, and what follows in its contexts."""
        with self.engine.reading:
            view, identity = self.engine.view(as_of, at), self.directory.find(agent)
            own = [] if identity is None else self.directory.contexts_of(identity)
            if not any(map(self.engine.can_read, own)):
                raise KoiniiError("unknown-agent", f"There is no agent {agent}; check the name.")
            if (seen := self._seen(view, context)) is not None:
                own = [name for name in own if name in seen]
            return view.believed(positions.held_in(view, own), _optional(context))

    def register(
        self, agent: str | Symbol, *, display_name: str | None = None, trust: float | None = None
    ) -> registry.AgentRecord:
        """Set an agent's display name, or its trust from 0 to 1. What is not given stays."""
        return registry.register(self, agent, display_name, trust)

    def agents(self) -> list[registry.AgentRecord]:
        return registry.agents(self)

    # Reading the conversation

    def thread(
        self,
        handle: int,
        context: str | Symbol | None = None,
        *,
        as_of: AsOf | None = None,
        removed: bool = False,
        limit: int | None = None,
    ) -> Thread:
        """A move and its replies to any depth; with `removed`, the swept ones too.

        With `limit`, only that many from the start are read.
        """
        with self.engine.reading:
            view = self.engine.view(as_of)
            seen = self._seen(view, context)
            if seen is not None and require(view, handle, removed=True).context not in seen:
                raise not_found(handle)
            rows = view.rows
            if removed:
                commit = self.engine.journal.commit if rows.as_of is None else rows.as_of
                rows = rows.at(commit, removed=True)
            return read_thread(rows, require(view, handle, removed=removed), seen, limit)

    def search(
        self,
        words: str,
        context: str | Symbol | None = None,
        *,
        limit: int | None = 20,
        before: int | None = None,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Page[Sentex]:
        """The believed moves that have all of `words`, newest first, whatever their case or
        accents. Pass the result's `cursor` as `before` for the next page."""
        check_limit(limit)
        page: Page[Sentex] = Page()
        with self.engine.reading:
            view, where = self.engine.view(as_of, at), _optional(context)
            below = None if before is None else max(0, check_handle(before))
            seen = self._seen(view, where)
            for batch in search.search(self.engine.journal, view.rows, words, below, seen):
                page += view.believed(batch, where)
                if limit is not None and len(page) > limit:
                    del page[limit:]
                    page.truncated = True
                    break
        page.cursor = page[-1].handle if page else 0
        return page

    def moves(
        self,
        context: str | Symbol | None = None,
        *,
        agent: str | Symbol | None = None,
        since: AsOf = 0,
        as_of: AsOf | None = None,
    ) -> list[dict[str, Any]]:
        """Every move, removed ones included, as flat rows: `pandas.DataFrame(kb.moves())`."""
        return list(self.iter_moves(context, agent=agent, since=since, as_of=as_of))

    def iter_moves(
        self,
        context: str | Symbol | None = None,
        *,
        agent: str | Symbol | None = None,
        since: AsOf = 0,
        as_of: AsOf | None = None,
        after: int = 0,
    ) -> Iterator[dict[str, Any]]:
        """The rows of `moves` whose handle is above `after`, in constant memory."""
        for page in self._move_pages(context, agent, since, as_of, after):
            for start in range(0, len(page), 64):
                yield from move_rows(self.engine, page[start : start + 64])

    def _move_pages(
        self,
        context: str | Symbol | None,
        agent: str | Symbol | None,
        since: AsOf,
        as_of: AsOf | None,
        after: int = 0,
    ) -> Iterator[list[Sentex]]:
        journal = self.engine.journal
        with self.engine.reading:
            view = self.engine.view(as_of)
            seen = self._seen(view, context)
            commit = view.rows.as_of
            if commit is None and not journal.depth:
                commit = journal.head
            after = max(after, last_handle_before(journal, resolve_as_of(journal, since)[0]))
            is_theirs = None if agent is None else self.directory.made_by(agent)
        for page in pages_of(self.engine, commit, seen, after):
            yield [s for s in page if s.is_move and (is_theirs is None or is_theirs(s))]

    def history(self, handle: int) -> list[Change]:
        """Every change to a sentex and to the claims that it corrected or that corrected it."""
        with self.engine.reading:
            return read_history(self.engine, require(self.engine.present, handle, removed=True))

    def changes(
        self,
        since: Cursor | When = 0,
        context: str | Symbol | None = None,
        *,
        limit: int | None = None,
    ) -> Page[Change]:
        """What was added, changed and removed after a commit, a cursor or an instant, in order."""
        return read_changes(self.engine, since, _optional(context), limit)

    def subscribe(
        self,
        callback: Callable[[Change], object] | None = None,
        *,
        since: Cursor | None = None,
        context: str | Symbol | None = None,
    ) -> Subscription:
        """Changes from now on, or from `since`. A `callback` gets each on a thread of its own."""
        return Subscription(self.engine, since, _optional(context), callback)

    @staticmethod
    def _seen(view: View, context: str | Symbol | None) -> frozenset[str] | None:
        return None if context is None else view.theory.lattice.seen_by(context_name(context))
