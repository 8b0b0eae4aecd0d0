"""How a caller comes to a Space: as whom, and to the knowledge base itself or to a copy."""

from dataclasses import dataclass
from typing import NamedTuple

from contexts.access.restricted import RestrictedEngine
from contexts.engine import Engine
from contexts.errors import KoiniiError
from kip_bridge.bridge import tables
from kip_bridge.bridge.bridge import Bridge
from kip_bridge.governance.gate import Gate, only_reads
from kip_bridge.opening import bridge_of
from kip_bridge.reading_copy import edition_of, reading_copy
from kip_bridge.store.snapshot import Principal


class Entry(NamedTuple):
    bridge: Bridge
    principal: Principal

    @property
    def lasts(self) -> bool:
        """A copy serves for one call only."""
        return not edition_of(self.bridge.space.engine)


@dataclass(frozen=True, slots=True)
class Visitor:
    engine: Engine
    principal: Principal
    """All but the id and gate of one who is not the owner."""
    channel: str | None
    agent: str | None

    def needs_a_copy(self) -> bool:
        engine = self.engine
        with engine.reading:
            if engine.extension_version(tables.EXTENSION):
                return False
            return self.principal.read_only or only_reads(engine)

    def enter(self) -> Entry:
        """The first who may write attaches KIP, unless the store itself cannot be written."""
        engine, principal = self.engine, self.principal
        if not self.needs_a_copy():
            try:
                return self._at(bridge_of(engine), principal)
            except KoiniiError as error:
                if error.code != "read-only":
                    raise
            principal = principal._replace(read_only=True)
        with engine.reading:
            bridge = bridge_of(reading_copy(engine.owner))
        return self._at(bridge, principal)

    def _at(self, bridge: Bridge, principal: Principal) -> Entry:
        engine = self.engine
        if not isinstance(engine, RestrictedEngine):
            return Entry(bridge, principal)
        if engine.owner is not bridge.space.engine:
            engine = RestrictedEngine(bridge.space.engine, engine.principal)
        gate = Gate(bridge, engine, self.channel, self.agent, principal)
        if not principal.read_only:
            gate.introduce()
        return Entry(bridge, gate.principal)
