"""The way in to KIP."""

from contextlib import suppress
from typing import Any, Protocol

from contexts.access.permissions import READ, forbidden
from contexts.access.restricted import RestrictedEngine
from contexts.checks import check_handle
from contexts.engine import Engine
from contexts.errors import KoiniiError
from contexts.names import context_name
from kip_bridge.call import Call, bind
from kip_bridge.dispatch import answer, takes_write_lock
from kip_bridge.governance.gate import Gate
from kip_bridge.governance.labels import classify
from kip_bridge.kml.mutate import mutate
from kip_bridge.language.parser import parse
from kip_bridge.opening import bridge_of
from kip_bridge.operands import need_text
from kip_bridge.schema import read_package
from kip_bridge.store.space import THE_OWNER


class HasEngine(Protocol):
    @property
    def engine(self) -> Engine: ...


class Nexus:
    """A knowledge base as a KIP 2.0 Space, with the Cognitive Memory Profile active.

    Given `kb.acting_as(principal)`, it obeys that principal's grants. `channel` is where the
    principal writes, if it may in several, and `agent` keeps it to one of its agents.
    """

    def __init__(
        self,
        kb: HasEngine,
        *,
        channel: str | None = None,
        agent: str | None = None,
    ) -> None:
        engine, self.principal = kb.engine, THE_OWNER
        engine.require_somewhere(READ)
        if engine.principal is None and (channel is not None or agent is not None):
            message = "The owner writes in CxCommons; channel and agent are for kb.acting_as."
            raise KoiniiError("bad-input", message)
        self._bridge = bridge_of(engine)
        self.space = self._bridge.space
        if isinstance(engine, RestrictedEngine):
            named = None if channel is None else context_name(channel)
            gate = Gate(self._bridge, engine, named, agent)
            self.principal = gate.principal
            gate.introduce()

    def _require_owner(self, action: str) -> None:
        if self.principal.id != THE_OWNER.id:
            raise forbidden(f"{self.principal.id} cannot {action}")

    def install_package(self, document: dict[str, Any]) -> str:
        """Activate a Schema Package and return its ref. Installing it again changes nothing."""
        self._require_owner("install a package")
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
                tx.hands_on = True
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
        self._require_owner("bind a Concept to an agent")
        self._bridge.catch_up()
        self._bridge.bind(concept_id, agent)

    def classify(self, element_id: str, level: str) -> None:
        """Hide an element, and all that is made of it, from principals with a lower clearance.

        To keep a new element from ever being seen, create and classify it in one transaction.
        """
        self._require_owner("classify an element")
        self._bridge.catch_up()
        classify(self._bridge, need_text(element_id, "An element's id"), level)
