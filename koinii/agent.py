"""An agent in a channel."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from contexts.access.permissions import ASSERT
from contexts.commits import AsOf
from contexts.engine import Retraction
from contexts.errors import KoiniiError
from contexts.feed import Cursor, cursor_from
from contexts.identity import Identity, same_agent
from contexts.instants import When
from contexts.sentences import Literal
from contexts.sentex import Sentex
from contexts.terms import Collection, Term
from koinii import rights
from koinii.conversation.inbox import Inbox, read_inbox
from koinii.speaker import Speaker

if TYPE_CHECKING:
    from koinii.channel import Channel


class Agent(Speaker):
    """Made by `Channel.join`. It writes only its own context, replies only to what its channel
    sees, and retracts only its own moves."""

    __slots__ = ("_identity", "_in_sight", "channel", "context", "name")

    def __init__(self, channel: "Channel", identity: Identity, context: str) -> None:
        super().__init__(channel.kb, identity.name, context)
        self.channel = channel
        self.name = identity.name
        self.context = context
        self._identity = identity
        self._in_sight: frozenset[str] = frozenset()

    def __repr__(self) -> str:
        return f"<Agent {self.name} in {self.channel.name}>"

    def inbox(self, since: Cursor | When = 0, *, limit: int | None = None) -> Inbox:
        """Others' open questions and their replies to its moves, oldest first.

        `since` is a commit or an instant. Pass the result's `cursor` to get only what is new.
        """
        with self._engine.reading:
            cursor = cursor_from(self._engine.journal, since)
            return read_inbox(self._engine, self.channel.name, self.context, cursor, limit)

    def holds(self, *, as_of: AsOf | None = None, at: When | None = None) -> list[Sentex]:
        """What it has claimed or endorsed in this channel, and what follows in its context."""
        return self.channel.held_by(self.name, as_of=as_of, at=at)

    def _writing(self) -> AbstractContextManager[None]:
        return self._engine.permitted(ASSERT, self.channel.name, self._identity.key)

    def _identify(self) -> Identity:
        # Every move starts here, under the store's lock, so this is current for all of it.
        self._in_sight = self._engine.present.theory.lattice.seen_by(self.channel.name)
        if self.context not in self._in_sight:
            raise KoiniiError(
                "not-a-member", f"{self.name} is no longer in {self.channel.name}; join it again."
            )
        return self._identity

    def _sees(self, context: str) -> bool:
        return context in self._in_sight

    def _permit_content(self, content: Term) -> None:
        if isinstance(content, Collection):
            for handle in content.handles:
                self._target(handle, removed=True)

    def _permit_claim(self, literal: Literal) -> Literal:
        if literal.positive.handles:
            self._permit_content(literal.positive)
        return rights.permitted_claim(self._engine, literal)

    def _permit_rebuttal(self, rebuttal: Literal) -> Literal:
        # Disputing a denial restates what was denied, which could be another agent's move.
        return rebuttal if rebuttal.negated else rights.permitted_claim(self._engine, rebuttal)

    def _is_own(self, who: Identity, sentex: Sentex) -> bool:
        return same_agent(sentex.creator, who.name) and (
            sentex.context in (self.context, self.channel.name)
            or self.kb.directory.owner(sentex.context) == who.key
        )

    def _report(self, retraction: Retraction) -> Retraction:
        return retraction.only([s for s in retraction.removed if s.context in self._in_sight])
