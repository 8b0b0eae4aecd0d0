"""A principal in KIP: the channel that it writes in, the actors that it is, and its grants."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from contexts.access.permissions import ASSERT, EVERYWHERE, EXPORT, READ
from contexts.access.restricted import RestrictedEngine
from contexts.engine import Engine
from contexts.errors import KoiniiError
from contexts.identity import Identity, agent_key
from contexts.sentences import Literal, negate
from contexts.terms import List, Symbol, is_symbol_name
from kip_bridge.bridge.actors import Actor, side_context
from kip_bridge.bridge.symbols import NAMESPACE
from kip_bridge.errors import KipError
from kip_bridge.governance.snapshot import RestrictedSnapshot
from kip_bridge.governance.writes import authorise
from kip_bridge.schema import SYMBOL_TYPE, Environment
from kip_bridge.store.elements import HOME, OWNER, Element
from kip_bridge.store.snapshot import Head, Principal, Snapshot
from kip_bridge.store.transaction import Transaction

if TYPE_CHECKING:
    from kip_bridge.bridge.bridge import Bridge

_PREFIX = "principal:"


def only_reads(engine: Engine) -> bool:
    """Whether it is that of a principal who holds no permission but `read`."""
    return isinstance(engine, RestrictedEngine) and all(
        permission == READ for permission, _ in engine.access.grants
    )


def may_write(principal: Principal) -> bool:
    """If not, even what the engine keeps for its own convenience is not stored."""
    return not (principal.read_only or (principal.gate and only_reads(principal.gate.engine)))


class Gate:
    """It asks for the grants each time, so a change to them applies at once."""

    def __init__(
        self,
        bridge: Bridge,
        engine: RestrictedEngine,
        channel: str | None,
        agent: str | None,
        like: Principal,
    ) -> None:
        """`like` has the Space's id, and says whether the caller must only read."""
        self.bridge, self.engine = bridge, engine
        self._channel, self._agent = channel, agent
        name = engine.principal
        # No principal's name may pass for the owner's in an origin or an idempotency key.
        escaped = name == OWNER or name.startswith(_PREFIX)
        self.principal = like._replace(id=_PREFIX * escaped + name, gate=self)

    def snapshot(self, head: Head, schema: Environment, version: int) -> Snapshot:
        sight = self.engine.sight
        if sight.complete:
            return Snapshot(self.engine.store, head, schema, version, self.principal)
        return RestrictedSnapshot(self.bridge, sight, head, schema, version, self.principal)

    def for_export(self) -> Gate:
        """The same principal, reading only the channels that it may export."""
        if not self.engine.access.readable_for(EXPORT):
            raise self._lacking(EXPORT)
        engine = RestrictedEngine(self.engine.owner, self.engine.principal, EXPORT)
        return Gate(self.bridge, engine, self._channel, self._agent, self.principal)

    def authorise(self, tx: Transaction, before: Element | None, draft: Element) -> None:
        authorise(self, tx, before, draft)

    # Where it writes

    def channel(self, permission: str = ASSERT) -> str:
        """The channel that was named, or else the only one in which it holds the permission."""
        held = self.engine.access.channels(permission)
        if self._channel is None and (len(held) > 1 or EVERYWHERE in held):
            message = f"{self.engine.principal} holds {permission} in several channels; name one."
            raise KipError("NotAuthorized", message)
        channel = self._channel or next(iter(held), None)
        if channel is None:
            raise self._lacking(permission)
        self.require(permission, channel)
        return channel

    def allows(self, permission: str, channel: str) -> bool:
        access = self.engine.access
        return access.allows(permission, channel) and access.allows(READ, channel)

    def require(self, permission: str, channel: str) -> None:
        for needed in (permission, READ):
            if not self.engine.access.allows(needed, channel):
                where = " everywhere" if channel == EVERYWHERE else f" in {channel}"
                raise self._lacking(needed, where)

    def _lacking(self, permission: str, where: str = "") -> KipError:
        message = f"{self.engine.principal} lacks the permission {permission}{where}."
        return KipError("NotAuthorized", message)

    # Who it is

    def _keys(self) -> list[str]:
        keys = self.engine.access.agents
        return sorted(keys if self._agent is None else keys & {agent_key(self._agent)})

    def actors(self, snapshot: Snapshot) -> dict[str, Identity]:
        """The agents that it is bound to, by the id of the Concept that each one is."""
        actors, found = self.bridge.actors, {}
        for key in self._keys():
            agent, concept = actors.directory.find(key), actors.concept_of(key)
            if agent and concept and snapshot.get(concept):
                found[snapshot.canonical(concept)] = agent
        return found

    def introduce(self) -> None:
        """Give each of its agents a Concept, so that it can name itself before its first move."""
        bridge, journal = self.bridge, self.engine.journal
        with journal.reading:
            try:
                channel = self.channel()
            except KipError:
                return
            if all(map(bridge.actors.concept_of, self._keys())):
                return
        # A file that is only being read stays as it is.
        with suppress(KoiniiError), journal:
            self.require(ASSERT, channel)
            for key in self._keys():
                bridge.introduce(channel, key)

    def speaker(self, tx: Transaction, assertion: Element) -> Actor:
        """Whose claim a new Assertion is, and in what context."""
        actors, concept = self.bridge.actors, assertion["asserted_by"]["id"]
        own = None if "import_id" in tx.origin else self.actors(tx.snapshot).get(concept)
        name = own.name if own else actors.made_for(tx.need(concept))
        if side := side_context(assertion):
            return Actor(name, side)
        return actors.seated(name, assertion["_system"][HOME])

    def worded(self, tx: Transaction, literal: Literal, proposition: Element) -> Literal:
        """A new claim calls a hidden Concept what the principal knows it by, not by its symbol."""
        items = list(literal.positive.items)
        for place, end in enumerate((proposition["subject"], proposition["object"]), 1):
            if type(end) is dict and tx.snapshot.is_bare(end.get("id", "")):
                shown = tx.need(end["id"])
                if shown.get("schema_ref") == SYMBOL_TYPE and len(items) == 3:
                    name = shown.get("name", NAMESPACE + shown["id"])
                    items[place] = Symbol(name) if is_symbol_name(name) and name[0] != "?" else name
        positive = List(tuple(items))
        return Literal(negate(positive) if literal.negated else positive)
