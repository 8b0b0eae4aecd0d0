"""The way in to KIP."""

from typing import Any, Protocol

from contexts.access.permissions import READ, forbidden
from contexts.checks import check_handle
from contexts.engine import Engine
from contexts.errors import KoiniiError
from contexts.names import context_name
from kip_bridge.bridge.bridge import Bridge
from kip_bridge.call import Call, bind
from kip_bridge.dispatch import answer, takes_write_lock
from kip_bridge.entry import Entry, Visitor
from kip_bridge.errors import KipError
from kip_bridge.governance.labels import classify
from kip_bridge.kml.mutate import mutate
from kip_bridge.language.parser import parse
from kip_bridge.naming import DEFAULT_NAME, space_id_for
from kip_bridge.operands import need_text
from kip_bridge.schema import read_package
from kip_bridge.store.elements import OWNER
from kip_bridge.store.snapshot import Principal
from kip_bridge.store.space import Space
from kip_bridge.store.transaction import Transaction


class HasEngine(Protocol):
    @property
    def engine(self) -> Engine: ...


class Nexus:
    """A knowledge base as a KIP 2.0 Space, with the Cognitive Memory Profile active.

    Given `kb.acting_as(principal)`, it obeys that principal's grants. `channel` is where the
    principal writes, if it may in several, and `agent` keeps it to one of its agents. Responses
    call the Space `kip:space:NAME`. With `read_only`, it leaves the store exactly as it is.
    """

    def __init__(
        self,
        kb: HasEngine,
        *,
        channel: str | None = None,
        agent: str | None = None,
        name: str = DEFAULT_NAME,
        read_only: bool = False,
    ) -> None:
        engine = kb.engine
        engine.require_somewhere(READ)
        if engine.principal is None and (channel is not None or agent is not None):
            message = "The owner writes in CxCommons; channel and agent are for kb.acting_as."
            raise KoiniiError("bad-input", message)
        principal = Principal(OWNER, None, space_id_for(name), read_only)
        named = None if channel is None else context_name(channel)
        self._visitor = Visitor(engine, principal, named, agent)
        self._entry = self._visitor.enter()

    def _enter(self) -> Entry:
        self._entry = self._entry or self._visitor.enter()
        return self._entry or self._visitor.enter_a_copy()

    @property
    def space(self) -> Space:
        return self._enter().bridge.space

    @property
    def principal(self) -> Principal:
        return self._enter().principal

    def _as_owner(self, action: str) -> Bridge:
        bridge, principal = self._enter()
        if principal.id != OWNER:
            raise forbidden(f"{principal.id} cannot {action}")
        if principal.read_only:
            raise KipError("ReadonlyViolation", f"This Nexus only reads, so it cannot {action}.")
        bridge.catch_up()
        return bridge

    def install_package(self, document: dict[str, Any]) -> str:
        """Activate a Schema Package and return its ref. Installing it again changes nothing."""
        space = self._as_owner("install a package").space
        package = read_package(document)
        with space.write() as tx:
            tx.install(package)
        return package.ref

    def run(self, command: str, /, **parameters: Any) -> Any:
        """Run one command and return its result, or raise a `KoiniiError`.

        FIND gives a list of rows, or of values if it projects one. A write gives its summary,
        whose `handles` has the id of each `?handle`. Cursors and receipts need `execute`.
        """
        bridge, principal = self._entry or self._enter()
        parsed, space = parse(need_text(command, "A command")), bridge.space
        bound = bind(parsed, parameters)
        bridge.catch_up()
        if parsed.language == "KML":
            if principal.read_only:
                raise KipError(
                    "ReadonlyViolation", "This Nexus only reads, and the command writes."
                )
            with space.journal:
                tx = Transaction(space, principal, hands_on=True)
                summary = mutate(Call(space, tx.snapshot, parsed, bound, parameters), tx)
                tx.finish()
            summary["space_seq"] = tx.seq if tx.entries else None
            return summary
        with space.journal if takes_write_lock(parsed) else space.journal.reading:
            found = answer(Call(space, space.snapshot(principal), parsed, bound, parameters))
        space.finish_reading()
        return found.result

    def execute(self, request: Any, *, readonly: bool = False) -> dict[str, Any]:
        """Answer a request envelope with a response envelope. It never raises."""
        from kip_bridge.envelope.batch import execute  # Only envelopes need pydantic.

        return execute(self._enter, request, readonly)

    def claim_of(self, assertion_id: str) -> int | None:
        """The handle of the claim that an Assertion supports, or of the move that it mirrors.

        None once it is retracted or superseded, and for the stance `uncertain`.
        """
        bridge, principal = self._enter()
        bridge.catch_up()
        with bridge.space.journal.reading:
            snapshot = bridge.space.snapshot(principal)
            return bridge.claim_of(snapshot, need_text(assertion_id, "An Assertion's id"))

    def assertions_of(self, handle: int) -> list[str]:
        """The ids of the Assertions that stand behind a claim or move; once it has gone, did."""
        bridge, principal = self._enter()
        bridge.catch_up()
        with bridge.space.journal.reading:
            sentex = bridge.space.engine.rows.ever(check_handle(handle))
            snapshot = bridge.space.snapshot(principal)
            return [] if sentex is None else bridge.assertions_of(snapshot, sentex)

    def bind(self, concept_id: str, agent: str) -> None:
        """From now on, Assertions by the Concept are the agent's claims, and the reverse."""
        self._as_owner("bind a Concept to an agent").bind(concept_id, agent)

    def classify(self, element_id: str, level: str) -> None:
        """Hide an element, and all that is made of it, from principals with a lower clearance.

        To keep a new element from ever being seen, create and classify it in one transaction.
        """
        bridge = self._as_owner("classify an element")
        classify(bridge, need_text(element_id, "An element's id"), level)
