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
from kip_bridge.reading_copy import reading_copy
from kip_bridge.store.snapshot import Principal


class Entry(NamedTuple):
    bridge: Bridge
    principal: Principal


@dataclass(frozen=True, slots=True)
class Visitor:
    engine: Engine
    principal: Principal
    """All but the id and gate of one who is not the owner."""
    channel: str | None
    agent: str | None

    def enter(self) -> Entry | None:
        """The first who may write attaches KIP. None if it is still not attached."""
        engine = self.engine
        with engine.reading:
            bridge = bridge_of(engine) if engine.extension_version(tables.EXTENSION) else None
            if bridge is None and not self._may_write():
                return None
        try:
            return self._at(bridge or bridge_of(engine), self.principal)
        except KoiniiError as error:
            if error.code != "read-only":
                raise
            return None

    def enter_a_copy(self) -> Entry:
        """It serves for one call only."""
        with self.engine.reading:
            bridge, principal = bridge_of(reading_copy(self.engine.owner)), self.principal
            # Then it is the store that cannot be written, and no write must go to the copy.
            if self._may_write():
                principal = principal._replace(read_only=True)
        return self._at(bridge, principal)

    def _may_write(self) -> bool:
        return not (self.principal.read_only or only_reads(self.engine))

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
