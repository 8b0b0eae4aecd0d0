"""A channel on a server. `koinii.channel` says what each method does."""

from collections.abc import Callable
from datetime import timedelta
from numbers import Integral
from typing import TYPE_CHECKING, Any

from contexts.commits import AsOf
from contexts.errors import KoiniiError
from contexts.feed import Change, Cursor
from contexts.instants import When
from contexts.patterns import Bindings
from contexts.sentences import SentenceLike
from contexts.sentex import Sentex
from contexts.terms import Symbol
from koinii.adjudication.candidates import ConflictCandidate
from koinii.adjudication.disputes import Dispute
from koinii.adjudication.lifecycle import STALE_AFTER, DisputeLike
from koinii.adjudication.positions import ContestedConclusion
from koinii.adjudication.rulings import MajorityRuling, Ruling, Tally
from koinii.conversation.pages import Page
from koinii.conversation.threads import Thread
from koinii.remote.agent import RemoteAgent
from koinii.remote.calls import call, call_all
from koinii.remote.fields import dispute_fields, handle_field, sentence_field
from koinii.remote.pending import Pending
from koinii.remote.plans import Mode, Plan, Remote, planned
from koinii.remote.subscription import RemoteSubscription, subscribe

if TYPE_CHECKING:
    from koinii.adjudication.standing import Standing
    from koinii.remote.knowledge_base import RemoteKnowledgeBase


class RemoteChannel(Remote[Mode]):
    def __init__(self, kb: "RemoteKnowledgeBase[Mode]", name: str) -> None:
        self.kb, self._link, self.name = kb, kb._link, name
        # On the class, each method of the knowledge base is its bare plan.
        self._plans: Any = type(kb)

    def __repr__(self) -> str:
        return f"<Channel {self.name} at {self._link.url}>"

    def _here(self, name: str, **fields: Any) -> Plan[Any]:
        return call(self._link, name, {"channel": self.name, **fields})

    def _all_here(self, name: str, **fields: Any) -> Plan[Any]:
        return call_all(self._link, name, {"channel": self.name, **fields})

    def _seen(self, name: str, **fields: Any) -> Plan[Any]:
        return call_all(self._link, name, {"context": self.name, **fields})

    @planned
    def join(self, name: str | Symbol, *, share: bool = False) -> Plan[RemoteAgent[Mode]]:
        return RemoteAgent(self, name, (yield from self._here("join", agent=name, share=share)))

    @planned
    def agent(self, name: str | Symbol) -> Plan[RemoteAgent[Mode] | None]:
        try:
            return RemoteAgent(self, name, (yield from self._here("member", agent=name)))
        except KoiniiError as error:
            if error.code != "not-a-member":
                raise
            return None

    @planned
    def members(self) -> Plan[list[str]]:
        return self._all_here("members")

    # Reading

    @planned
    def match(
        self,
        pattern: SentenceLike,
        *,
        exact: bool = False,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Plan[list[Sentex]]:
        return self._seen("match", pattern=sentence_field(pattern), exact=exact, as_of=as_of, at=at)

    @planned
    def ask(
        self, pattern: SentenceLike, *, as_of: AsOf | None = None, at: When | None = None
    ) -> Plan[list[Bindings]]:
        return self._seen("ask", pattern=sentence_field(pattern), as_of=as_of, at=at)

    @planned
    def answers_to(
        self, question: int, *, as_of: AsOf | None = None, at: When | None = None
    ) -> Plan[list[Sentex]]:
        return self._seen("answers_to", target=handle_field(question), as_of=as_of, at=at)

    @planned
    def endorsements_of(
        self, claim: int, *, as_of: AsOf | None = None, at: When | None = None
    ) -> Plan[list[Sentex]]:
        return self._seen("endorsements_of", target=handle_field(claim), as_of=as_of, at=at)

    @planned
    def thread(
        self,
        handle: int,
        *,
        as_of: AsOf | None = None,
        removed: bool = False,
        limit: int | None = None,
    ) -> Plan[Thread]:
        options = {"as_of": as_of, "removed": removed, "limit": limit}
        found: Plan[Thread] = self._plans.thread(self.kb, handle, self.name, **options)
        return found

    @planned
    def search(
        self,
        words: str,
        *,
        limit: int | None = 20,
        before: int | None = None,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Plan[Page[Sentex]]:
        options = {"limit": limit, "before": before, "as_of": as_of, "at": at}
        found: Plan[Page[Sentex]] = self._plans.search(self.kb, words, self.name, **options)
        return found

    @planned
    def moves(
        self, *, agent: str | None = None, since: AsOf = 0, as_of: AsOf | None = None
    ) -> Plan[list[dict[str, Any]]]:
        return self._seen("moves", agent=agent, since=since, as_of=as_of)

    @planned
    def changes(self, since: Cursor | When = 0, *, limit: int | None = None) -> Plan[Page[Change]]:
        return call_all(self._link, "changes", {"cursor": str(since), "context": self.name}, limit)

    @planned
    def subscribe(
        self, callback: Callable[[Change], object] | None = None, *, since: Cursor | None = None
    ) -> Plan[RemoteSubscription[Mode]]:
        return subscribe(self._link, callback, since, self.name)

    @planned
    def held_by(
        self, agent: str | Symbol, *, as_of: AsOf | None = None, at: When | None = None
    ) -> Plan[list[Sentex]]:
        return self._seen("held_by", agent=agent, as_of=as_of, at=at)

    # Disagreement

    @planned
    def disputes(
        self,
        *,
        limit: int | None = None,
        after: int = 0,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Plan[Page[Dispute]]:
        options = {"limit": limit, "after": after, "as_of": as_of, "at": at}
        found: Plan[Page[Dispute]] = self._plans.disputes(self.kb, self.name, **options)
        return found

    @planned
    def argue(
        self, sentence: SentenceLike, *, as_of: AsOf | None = None, at: When | None = None
    ) -> Plan[str]:
        verdict: Plan[str] = self._plans.argue(self.kb, sentence, self.name, as_of=as_of, at=at)
        return verdict

    @planned
    def disputed(
        self,
        sentence: SentenceLike | None = None,
        *,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Plan[bool]:
        verdict: Plan[bool] = self._plans.disputed(self.kb, sentence, self.name, as_of=as_of, at=at)
        return verdict

    @planned
    def conflict_candidates(
        self, *, as_of: AsOf | None = None, at: When | None = None
    ) -> Plan[list[ConflictCandidate]]:
        return self._all_here("conflict_candidates", as_of=as_of, at=at)

    @planned
    def contested_conclusions(self) -> Plan[list[ContestedConclusion]]:
        return self._all_here("contested_conclusions")

    @planned
    def standing(
        self, *, as_of: AsOf | None = None, at: When | None = None
    ) -> "Plan[dict[int, Standing]]":
        found = yield from self._all_here("standing", as_of=as_of, at=at)
        return {standing.sentex.handle: standing for standing in found}

    # Settling

    @planned
    def notify(self, *, most: int | None = None) -> Plan[list[Dispute]]:
        return self._here("notify", most=most)

    @planned
    def sweep_stale(
        self, after: timedelta = STALE_AFTER, *, most: int | None = None
    ) -> Plan[list[Dispute]]:
        if not isinstance(after, timedelta):
            raise KoiniiError("bad-input", f"after is a timedelta, not {after!r}.")
        return self._here("sweep_stale", after_seconds=after.total_seconds(), most=most)

    @planned
    def rule(
        self, arbiter: str | Symbol, dispute: DisputeLike, upheld: SentenceLike | int
    ) -> Plan[Ruling]:
        by_handle = isinstance(upheld, Integral | Sentex | Pending)
        side = handle_field(upheld) if by_handle else sentence_field(upheld)
        return self._here("rule", arbiter=arbiter, upheld=side, **dispute_fields(dispute))

    @planned
    def reopen(self, dispute: DisputeLike) -> Plan[int]:
        return self._here("reopen", **dispute_fields(dispute))

    @planned
    def tally(self, target: int) -> Plan[Tally]:
        return call(self._link, "tally", {"target": handle_field(target), "context": self.name})

    @planned
    def resolve_by_majority(
        self, target: int, dispute: DisputeLike | None = None
    ) -> Plan[MajorityRuling]:
        return self._here(
            "resolve_by_majority", target=handle_field(target), **dispute_fields(dispute)
        )
