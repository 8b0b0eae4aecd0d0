"""A channel: a context that sees the agents who have joined it."""

from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from contexts.access.permissions import ASSERT, EVERYWHERE, RULE
from contexts.checks import not_found
from contexts.commits import AsOf
from contexts.feed import Change, Cursor
from contexts.identity import agent_key, agent_name
from contexts.instants import When
from contexts.patterns import Bindings
from contexts.sentences import SentenceLike
from contexts.sentex import Sentex
from contexts.terms import Symbol
from koinii import speech_acts
from koinii.adjudication import lifecycle, positions, rulings
from koinii.adjudication.candidates import ConflictCandidate, conflict_candidates
from koinii.adjudication.disputes import Dispute
from koinii.adjudication.lifecycle import DisputeLike
from koinii.agent import Agent
from koinii.conversation.news import Subscription
from koinii.conversation.pages import Page
from koinii.conversation.threads import Thread

if TYPE_CHECKING:
    from koinii.adjudication.standing import Standing
    from koinii.knowledge_base import KnowledgeBase


class Channel:
    """Made by `kb.channel`. Its reads are those of the knowledge base, limited to what it sees."""

    def __init__(self, kb: "KnowledgeBase", name: str) -> None:
        self.kb = kb
        self.name = name
        with kb.engine.reading:
            if kb.engine.can_read(name):
                kb.directory.check_channel(name)
        if kb.engine.principal is None:
            kb.directory.reserved.add(name)

    def __repr__(self) -> str:
        return f"<Channel {self.name}>"

    def join(self, name: str | Symbol, *, share: bool = False) -> Agent:
        """The agent of this name, here. Joining again changes nothing.

        What it says here stays here. With `share`, it writes its home context instead, which
        every channel that shares that context sees.
        """
        if share:
            # It opens the agent's other channels to this one.
            self.kb.engine.require(ASSERT, EVERYWHERE)
        with self.kb.engine.permitted(ASSERT, self.name, agent_key(agent_name(name))):
            return Agent(self, *self.kb.directory.join(self.name, name, share=share))

    def agent(self, name: str | Symbol) -> Agent | None:
        """The agent, if it has joined. Unlike `join`, this never writes."""
        with self.kb.engine.reading:
            identity = self.kb.directory.find(name)
            context = identity and self.kb.directory.seat(identity, self.name)
            if identity and context and self.kb.sees(self.name, context):
                return Agent(self, identity, context)
        return None

    def members(self) -> list[str]:
        with self.kb.engine.reading:
            seen = self.kb.engine.present.theory.lattice.seen_by(self.name)
            seats = self.kb.directory.members(self.name)
            return [agent.name for agent, context in seats if context in seen]

    # Reading

    def match(
        self,
        pattern: SentenceLike,
        *,
        exact: bool = False,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> list[Sentex]:
        return self.kb.match(pattern, self.name, exact=exact, as_of=as_of, at=at)

    def ask(
        self, pattern: SentenceLike, *, as_of: AsOf | None = None, at: When | None = None
    ) -> list[Bindings]:
        return self.kb.ask(pattern, self.name, as_of=as_of, at=at)

    def answers_to(
        self, question: int, *, as_of: AsOf | None = None, at: When | None = None
    ) -> list[Sentex]:
        return speech_acts.answers_to(self.kb, question, self.name, as_of=as_of, at=at)

    def endorsements_of(
        self, claim: int, *, as_of: AsOf | None = None, at: When | None = None
    ) -> list[Sentex]:
        return speech_acts.endorsements_of(self.kb, claim, self.name, as_of=as_of, at=at)

    def thread(
        self,
        handle: int,
        *,
        as_of: AsOf | None = None,
        removed: bool = False,
        limit: int | None = None,
    ) -> Thread:
        return self.kb.thread(handle, self.name, as_of=as_of, removed=removed, limit=limit)

    def search(
        self,
        words: str,
        *,
        limit: int | None = 20,
        before: int | None = None,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Page[Sentex]:
        return self.kb.search(words, self.name, limit=limit, before=before, as_of=as_of, at=at)

    def moves(
        self, *, agent: str | None = None, since: AsOf = 0, as_of: AsOf | None = None
    ) -> list[dict[str, Any]]:
        return self.kb.moves(self.name, agent=agent, since=since, as_of=as_of)

    def changes(self, since: Cursor | When = 0, *, limit: int | None = None) -> Page[Change]:
        return self.kb.changes(since, self.name, limit=limit)

    def subscribe(
        self, callback: Callable[[Change], object] | None = None, *, since: Cursor | None = None
    ) -> Subscription:
        return self.kb.subscribe(callback, since=since, context=self.name)

    def held_by(
        self, agent: str | Symbol, *, as_of: AsOf | None = None, at: When | None = None
    ) -> list[Sentex]:
        return self.kb.held_by(agent, self.name, as_of=as_of, at=at)

    # Disagreement

    def disputes(
        self,
        *,
        limit: int | None = None,
        after: int = 0,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> Page[Dispute]:
        return self.kb.disputes(self.name, limit=limit, after=after, as_of=as_of, at=at)

    def argue(
        self, sentence: SentenceLike, *, as_of: AsOf | None = None, at: When | None = None
    ) -> str:
        return self.kb.argue(sentence, self.name, as_of=as_of, at=at)

    def disputed(
        self,
        sentence: SentenceLike | None = None,
        *,
        as_of: AsOf | None = None,
        at: When | None = None,
    ) -> bool:
        """Whether the channel sees both the sentence and its negation; or, with none, any clash."""
        return self.kb.disputed(sentence, self.name, as_of=as_of, at=at)

    def conflict_candidates(
        self, *, as_of: AsOf | None = None, at: When | None = None
    ) -> list[ConflictCandidate]:
        """The functional slots for which it sees different values at the same time."""
        with self.kb.engine.reading:
            return conflict_candidates(self.kb.engine.view(as_of, at), self.name)

    def contested_conclusions(self) -> list[positions.ContestedConclusion]:
        """The conclusions that it sees which have no proof free of a disputed premise."""
        return positions.contested_conclusions(self.kb, self.name)

    def standing(
        self, *, as_of: AsOf | None = None, at: When | None = None
    ) -> "dict[int, Standing]":
        """Whether each claim is accepted, rejected or undecided, and why. No belief changes."""
        from koinii.adjudication.standing import standing_in

        with self.kb.engine.reading:
            return standing_in(self.kb.engine.view(as_of, at), self.name)

    # Settling. A principal needs the permission to rule.

    def notify(self, *, most: int | None = None) -> list[Dispute]:
        """The disputes with a clash that no one has been told of. Each clash counts once.

        Those past the `most` stay open, for the next call.
        """
        with self.kb.engine.permitted(RULE, self.name):
            return lifecycle.notify_disputes(self.kb, self.name, most)

    def sweep_stale(
        self, after: timedelta = lifecycle.STALE_AFTER, *, most: int | None = None
    ) -> list[Dispute]:
        """Mark the clashes that have stood longer than `after`, and return their disputes."""
        with self.kb.engine.permitted(RULE, self.name):
            return lifecycle.sweep_disputes(self.kb, self.name, after, most)

    def rule(
        self, arbiter: str | Symbol, dispute: DisputeLike, upheld: SentenceLike | int
    ) -> rulings.Ruling:
        """Have `arbiter` uphold one side, which defeats the other until the ruling is retracted."""
        with self.kb.engine.permitted(RULE, self.name, agent_key(agent_name(arbiter))):
            self._check_sees(dispute)
            return rulings.rule(self.kb, arbiter, dispute, upheld, self.name, share=False)

    def reopen(self, dispute: DisputeLike) -> int:
        """Drop a dispute's notified and stale marks, and return how many there were."""
        with self.kb.engine.permitted(RULE, self.name):
            self._check_sees(dispute)
            return lifecycle.reopen(self.kb, dispute)

    def tally(self, target: int) -> rulings.Tally:
        return rulings.tally(self.kb, target, self.name)

    def resolve_by_majority(
        self, target: int, dispute: DisputeLike | None = None
    ) -> rulings.MajorityRuling:
        """Rule as this channel's votes on the claim `target` say. A tie settles nothing."""
        with self.kb.engine.permitted(RULE, self.name):
            dispute = target if dispute is None else dispute
            self._check_sees(dispute)
            return rulings.resolve_by_majority(self.kb, dispute, target, self.name, share=False)

    def _check_sees(self, dispute: DisputeLike) -> None:
        for side in lifecycle.sides_of(self.kb.engine.present, dispute, self.name):
            if not self.kb.sees(self.name, side.context):
                raise not_found(side.handle)
