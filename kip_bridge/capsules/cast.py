"""Who speaks an imported move here, and where."""

from collections.abc import Mapping
from itertools import count

from contexts import names
from contexts.identity import Identity, agent_key, agent_name
from contexts.limits import MAX_NAME_LENGTH
from kip_bridge.bridge.bridge import Bridge
from kip_bridge.capsules.ledger import Source


class Cast:
    """The agents and channels that stand here for those of the source."""

    def __init__(
        self,
        bridge: Bridge,
        source: Source,
        agents: Mapping[str, str],
        channels: Mapping[str, str] | str,
        *,
        restoring: bool,
    ) -> None:
        """`channels` is the owner's mapping, or the one channel that stands for them all."""
        self._actors, self._directory = bridge.actors, bridge.actors.directory
        self._agents = {agent_key(name): local for name, local in agents.items()}
        self._channels, self.restoring = channels, restoring
        self._number = "" if source.number == 1 else str(source.number)
        self._seats: dict[tuple[str | None, tuple[str, ...]], str] = {}

    def agent(self, name: str, concept_id: str) -> Identity:
        """The agent of a Concept. A new one never has the bare name, which may be another's."""
        actors, directory = self._actors, self._directory
        if known := actors.agents_of(concept_id):
            return directory.enrol(known[0][0])
        own = self._agents.get(agent_key(name), name if self.restoring else None)
        if own is not None and actors.concept_of(own) is None:
            agent = directory.enrol(own)
            actors.add(agent.name, concept_id)
            return agent
        base = agent_name(name)[: MAX_NAME_LENGTH - 30]
        spellings = (f"{base} (imported{f' {n}' * (n > 1)})" for n in count(1))
        free = next(n for n in spellings if not directory.find(n) and not actors.concept_of(n))
        actors.add(free, concept_id, made=True)
        return directory.enrol(free)

    def channel(self, name: str) -> str:
        if isinstance(self._channels, str):
            return self._channels
        if name in self._channels or self.restoring:
            return names.writable_context(self._channels.get(name, name))
        base = f"CxImported{self._number}{names.context_name(name)[2:] if name else ''}"
        return base[:MAX_NAME_LENGTH]

    def context(self, agent: Identity | None, channels: list[str]) -> str:
        """Where the agent writes, so that these channels see it. Unsigned moves go in the first."""
        seat = agent.key if agent else None, tuple(channels)
        if seat not in self._seats:
            self._seats[seat] = self._take_seat(agent, channels)
        return self._seats[seat]

    def _take_seat(self, agent: Identity | None, channels: list[str]) -> str:
        directory = self._directory
        if self.restoring and not channels:
            if agent:
                return agent.home
            channels = ["CxRestored"]
        first, *others = map(self.channel, channels or [""])
        if agent:
            context = directory.join(first, agent.name, share=False)[1]
        else:
            directory.open_channel(context := first)
            directory.lift(first, names.SPEECH_ACTS)
        for other in others:
            if other != first:
                directory.open_channel(other)
                directory.lift(other, context)
        return context

    @property
    def channels(self) -> list[str]:
        """The channels that were written to."""
        used = {channels[0] if channels else "" for _, channels in self._seats}
        return sorted({self.channel(name) for name in used if name or not self.restoring})
