"""The way in to KIP."""

from contextlib import suppress
from typing import Any, Protocol

from contexts.access.permissions import forbidden
from contexts.checks import check_handle
from contexts.engine import Engine
from contexts.errors import KoiniiError
from kip_bridge.call import Call, bind
from kip_bridge.dispatch import answer, takes_write_lock
from kip_bridge.kml.mutate import mutate
from kip_bridge.language.parser import parse
from kip_bridge.opening import bridge_of, space_of
from kip_bridge.operands import need_text
from kip_bridge.schema import read_package
from kip_bridge.store.snapshot import Principal
from kip_bridge.store.space import THE_OWNER


class HasEngine(Protocol):
    @property
    def engine(self) -> Engine: ...


class Nexus:
    """A knowledge base as a KIP 2.0 Space, with the Cognitive Memory Profile active."""

    def __init__(self, kb: HasEngine, principal: Principal = THE_OWNER) -> None:
        self.space = space_of(kb.engine)
        self.principal = principal
        self._bridge = bridge_of(kb.engine)

    def install_package(self, document: dict[str, Any]) -> str:
        """Activate a Schema Package and return its ref. Installing it again changes nothing."""
        package = read_package(document)
        with self.space.journal:
            self.space.install(package)
        return package.ref

    def run(self, command: str, /, **parameters: Any) -> Any:
        """Run one command and return its result, or raise a `KoiniiError`.

        FIND gives a list of rows, or of values if it projects one. A write gives its summary,
        whose `handles` has the id of each `?handle`. Cursors and receipts need `execute`.
        """
        parsed, space = parse(need_text(command, "A command")), self.space
        bound = bind(parsed, parameters)
        self._bridge.catch_up()
        if parsed.language == "KML":
            with space.write(self.principal) as tx:
                summary = mutate(Call(space, tx.snapshot, parsed, bound, parameters), tx)
            return summary | {"space_seq": tx.seq if tx.entries else None}
        with space.journal if takes_write_lock(parsed) else space.journal.reading:
            found = answer(Call(space, space.snapshot(self.principal), parsed, bound, parameters))
        space.finish_reading()
        return found.result

    def execute(self, request: Any, *, readonly: bool = False) -> dict[str, Any]:
        """Answer a request envelope with a response envelope. It never raises."""
        from kip_bridge.envelope.batch import execute  # Only envelopes need pydantic.

        # After a storage error, the request meets the same one and reports it.
        with suppress(KoiniiError):
            self._bridge.catch_up()
        try:
            return execute(self.space, self.principal, request, readonly)
        finally:
            self.space.finish_reading()

    def claim_of(self, assertion_id: str) -> int | None:
        """The handle of the claim that an Assertion supports, or of the move that it mirrors.

        None once it is retracted or superseded, and for the stance `uncertain`.
        """
        self._bridge.catch_up()
        with self.space.journal.reading:
            snapshot = self.space.snapshot(self.principal)
            return self._bridge.claim_of(snapshot, need_text(assertion_id, "An Assertion's id"))

    def assertions_of(self, handle: int) -> list[str]:
        """The ids of the Assertions that stand behind a claim or move; once it has gone, did."""
        self._bridge.catch_up()
        with self.space.journal.reading:
            sentex = self.space.engine.rows.ever(check_handle(handle))
            snapshot = self.space.snapshot(self.principal)
            return [] if sentex is None else self._bridge.assertions_of(snapshot, sentex)

    def bind(self, concept_id: str, agent: str) -> None:
        """From now on, Assertions by the Concept are the agent's claims, and the reverse."""
        if self.principal.id != THE_OWNER.id:
            raise forbidden(f"{self.principal.id} cannot bind a Concept to an agent")
        self._bridge.catch_up()
        self._bridge.bind(concept_id, agent)
