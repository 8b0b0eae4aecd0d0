"""Who an operation runs for, and so what it may do, whom it may speak as and what it may see."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Self

from contexts.checks import not_found, require
from contexts.commits import AsOf
from contexts.errors import KoiniiError, excerpt
from contexts.identity import agent_name, same_agent
from contexts.names import context_name, writable_context
from contexts.sentex import Sentex
from koinii.agent import Agent
from koinii.channel import Channel
from koinii.knowledge_base import KnowledgeBase
from koinii.operations.speakers import JoiningAgent, SeatedSpeaker
from koinii.speaker import Speaker

READ, SPEAK, RULE, ADMINISTER = "read", "speak", "rule", "administer"


class Caller:
    """The owner, whose operations name any agent; or one agent, fixed in one channel."""

    def __init__(
        self, kb: KnowledgeBase, agent: Agent | None, permissions: frozenset[str] | None
    ) -> None:
        self.kb = kb
        self.agent = agent
        self.permissions = permissions
        """None stands for all."""
        self.space = "default"
        """The name under which its knowledge base is served."""
        self._channel_named = lru_cache(maxsize=256)(kb.channel)

    @classmethod
    def owner(cls, kb: KnowledgeBase, permissions: Iterable[str] | None = None) -> Self:
        return cls(kb, None, None if permissions is None else frozenset(permissions))

    @classmethod
    def fixed(cls, agent: Agent, permissions: Iterable[str] = (READ, SPEAK)) -> Self:
        """`agent` comes from `channel.join`. It has an agent's rights and reads its channel."""
        granted = frozenset(permissions)
        if ADMINISTER in granted:
            raise KoiniiError("bad-input", "A fixed agent cannot administer; use Caller.owner.")
        return cls(agent.kb, agent, granted)

    def permit(self, permission: str, operation: str) -> None:
        """Every operation passes through here, those inside a batch included."""
        if self.permissions is not None and permission not in self.permissions:
            raise _forbidden(f"{operation} needs the permission to {permission}; ask the owner.")

    # Who speaks

    def name(self, name: str | None, field: str = "agent") -> str:
        """The agent that acts."""
        if self.agent is None:
            if name is None:
                raise KoiniiError("bad-input", f"Say who acts: give {field}.")
            return name
        if name is not None and not same_agent(agent_name(name), self.agent.name):
            raise _forbidden(f"You are {self.agent.name}, not {excerpt(name)}; leave {field} out.")
        return self.agent.name

    def channel(self, name: str | None) -> Channel:
        if self.agent is None:
            if name is None:
                raise KoiniiError("bad-input", "Say where: give channel, such as CxDeploy.")
            return self._channel_named(name)
        own = self.agent.channel
        if name is not None and context_name(name) != own.name:
            raise _forbidden(f"You are in {own.name}, not {name}; leave channel out.")
        return own

    def speaker(
        self, agent: str | None, channel: str | None, context: str | None = None
    ) -> Speaker:
        """In a channel it has an agent's rights; outside one, the owner's."""
        name = self.name(agent)
        if self.agent is not None:
            self.channel(channel)
            if context is not None and context_name(context) != self.agent.context:
                raise _forbidden(f"You write only {self.agent.context}; leave context out.")
            return self.agent
        if channel is None:
            if context is None:
                return SeatedSpeaker(self.kb, name)
            return Speaker(self.kb, name, writable_context(context))
        if context is not None:
            raise KoiniiError("bad-input", "Give a channel or a context, not both.")
        return JoiningAgent(self._channel_named(channel), name)

    def member(self, agent: str | None, channel: str | None) -> Agent:
        """An agent that has already joined, for a read."""
        name = self.name(agent)
        if self.agent is not None:
            self.channel(channel)
            return self.agent
        if channel is None:
            with self.kb.engine.reading:
                identity = self.kb.directory.find(name)
                seat = identity and self.kb.directory.only_seat(identity)
            if not seat:
                raise KoiniiError(
                    "not-a-member", f"{name} is in no channel, or in several; give channel."
                )
            channel = seat[0]
        found = self.channel(channel).agent(name)
        if found is None:
            raise KoiniiError("not-a-member", f"{name} is not in {channel}; join it first.")
        return found

    # What it sees

    def scope(self, context: str | None) -> str | None:
        """The context to read from."""
        if self.agent is None:
            return context
        channel = self.agent.channel.name
        if context is not None and not self.kb.sees(channel, context):
            raise _forbidden(f"You read only what {channel} sees; leave context out.")
        return channel if context is None else context

    def sight(self) -> frozenset[str] | None:
        """The contexts that it may read; None for all."""
        if self.agent is None:
            return None
        with self.kb.engine.reading:
            return self.kb.engine.present.theory.lattice.seen_by(self.agent.channel.name)

    def sees(self, context: str) -> bool:
        sight = self.sight()
        return sight is None or context in sight

    def sentex(self, handle: int, as_of: AsOf | None = None) -> Sentex | None:
        """The sentex, unless it is gone or out of sight."""
        found = self.kb.sentex(handle, as_of=as_of)
        return found if found and self.sees(found.context) else None

    def check_sees(self, handles: Iterable[int]) -> None:
        """What is in another channel looks absent."""
        if self.agent is not None:
            with self.kb.engine.reading:
                for handle in handles:
                    if not self.sees(require(self.kb.engine.present, handle, removed=True).context):
                        raise not_found(handle)


def _forbidden(message: str) -> KoiniiError:
    return KoiniiError("forbidden", message)
