"""Speakers that find their place inside the move's own transaction.

So a refused move leaves no new member behind, and no second transaction is paid for.
"""

from contextlib import AbstractContextManager

from contexts.access.permissions import ASSERT
from contexts.identity import Identity, agent_key, agent_name
from koinii.agent import Agent
from koinii.channel import Channel
from koinii.speaker import Speaker


class SeatedSpeaker(Speaker):
    """Writes where the agent sits, if that is one channel; otherwise in its home context."""

    __slots__ = ()

    def _identify(self) -> Identity:
        who = self.kb.directory.enrol(self._name)
        seat = self.kb.directory.only_seat(who)
        self._context = seat[1] if seat else None
        return who


class JoiningAgent(Agent):
    """Joins its channel, if it has not, as part of its move."""

    __slots__ = ()

    def __init__(self, channel: Channel, name: str) -> None:
        Speaker.__init__(self, channel.kb, name)
        self.channel = channel
        self.name = name

    def _writing(self) -> AbstractContextManager[None]:
        return self._engine.permitted(ASSERT, self.channel.name, agent_key(agent_name(self.name)))

    def _identify(self) -> Identity:
        directory, channel = self.kb.directory, self.channel.name
        who = directory.find(self._name)
        context = who and directory.seat(who, channel)
        lattice = self._engine.present.theory.lattice
        if who is None or context is None or not lattice.sees(channel, context):
            who, context = directory.join(channel, self._name, share=False)
        self._identity, self.name = who, who.name
        self._context = self.context = context
        return super()._identify()
