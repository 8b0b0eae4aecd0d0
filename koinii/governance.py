"""Deciding who may see and say what. `kb.acting_as` applies it."""

from contexts.access import grants
from contexts.access.grants import BINDING, CLEARANCE, AuditEntry
from contexts.access.permissions import (
    CLASSIFY,
    EVERYWHERE,
    LEVELS,
    UNLABELLED,
    Access,
    forbidden,
    level_of,
    permission_name,
)
from contexts.checks import require
from contexts.engine import Engine
from contexts.errors import KoiniiError
from contexts.identity import agent_key, agent_name
from contexts.names import context_name


class Governance:
    """A principal is any name. It starts with no permission and the clearance "internal".

    Only the owner grants, binds and clears. Each change is a commit, and applies at once.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def grant(self, principal: str, *permissions: str, channel: str) -> Access:
        """Give permissions in one channel or, with `channel="*"`, everywhere."""
        who, scope = agent_name(principal), _scope(channel)
        if not permissions:
            raise KoiniiError("bad-input", "Name at least one permission, such as read.")
        with self._engine.writing:
            for permission in permissions:
                grants.add_grant(self._engine.journal, who, permission_name(permission), scope)
            return self.access(who)

    def revoke(self, principal: str, *permissions: str, channel: str | None = None) -> Access:
        """Take permissions back: all of them if none is named, in every channel if none is."""
        who, named = agent_name(principal), set(map(permission_name, permissions))
        scope = None if channel is None else _scope(channel)
        with self._engine.writing:
            for permission, where in sorted(self.access(who).grants):
                if named and permission not in named:
                    continue
                if where == EVERYWHERE and scope not in (None, EVERYWHERE):
                    raise KoiniiError(
                        "bad-input",
                        f"{who} holds {permission} everywhere, so it would keep it in {scope}; "
                        "revoke that, then grant the channels that it should keep.",
                    )
                if scope in (None, where):
                    grants.remove_grant(self._engine.journal, who, permission, where)
            return self.access(who)

    def bind(self, principal: str, agent: str) -> Access:
        """Let the principal speak as an agent, in the channels where it may assert."""
        who = agent_name(principal)
        with self._engine.writing:
            grants.add_grant(self._engine.journal, who, BINDING, agent_key(agent_name(agent)))
            return self.access(who)

    def unbind(self, principal: str, agent: str) -> Access:
        who = agent_name(principal)
        with self._engine.writing:
            grants.remove_grant(self._engine.journal, who, BINDING, agent_key(agent_name(agent)))
            return self.access(who)

    def set_clearance(self, principal: str, level: str) -> Access:
        """Let the principal read up to a level: public, internal, private, sensitive or secret."""
        who, wanted = agent_name(principal), level_of(level)
        with self._engine.writing:
            held = self.access(who).clearance
            if held != wanted:
                grants.remove_grant(self._engine.journal, who, CLEARANCE, LEVELS[held])
                grants.add_grant(self._engine.journal, who, CLEARANCE, level)
            return self.access(who)

    def classify(self, handle: int, level: str) -> None:
        """Set a sentex's level. Its replies, rebuttals, corrections and conclusions are hidden
        from whoever it is hidden from.

        To keep a new move from ever being seen, make and classify it in one transaction.
        """
        engine = self._engine
        with engine.journal:
            sentex = require(engine.present, handle, removed=True)
            if engine.principal is not None:
                channels = self.access(engine.principal).channels(CLASSIFY)
                sees = engine.present.theory.lattice.sees
                if not sentex.is_move or not any(
                    channel == EVERYWHERE or sees(channel, sentex.context) for channel in channels
                ):
                    raise forbidden(f"{engine.principal} may not classify handle {sentex.handle}")
            grants.set_level(engine.journal, sentex.handle, level_of(level), engine.principal)

    def classification(self, handle: int) -> str:
        """The level given to this sentex itself; "internal" if none was."""
        with self._engine.reading:
            handle = require(self._engine.present, handle, removed=True).handle
            return LEVELS[grants.levels_of(self._engine.store, [handle]).get(handle, UNLABELLED)]

    def access(self, principal: str) -> Access:
        """What a principal holds. A principal may ask this only about itself."""
        who = agent_name(principal)
        if self._engine.principal != who:
            self._require_owner()
        with self._engine.reading:
            return grants.load_access(self._engine.store, who)

    def principals(self) -> list[Access]:
        self._require_owner()
        with self._engine.reading:
            return grants.load_all_access(self._engine.store)

    def audit(self) -> list[AuditEntry]:
        """Every grant, revocation, classification, legal hold and purge, in order."""
        self._require_owner()
        with self._engine.reading:
            return grants.audit_trail(self._engine.store)

    def _require_owner(self) -> None:
        if self._engine.principal is not None:
            raise forbidden(f"{self._engine.principal} cannot read others' permissions")


def _scope(channel: str) -> str:
    return EVERYWHERE if channel == EVERYWHERE else context_name(channel)
