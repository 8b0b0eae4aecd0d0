"""Running a request in one of the three execution modes."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from contexts.errors import KoiniiError
from kip_bridge.call import Call
from kip_bridge.cursors import Issuer, Position
from kip_bridge.digests import digest
from kip_bridge.dispatch import answer, scope_for
from kip_bridge.entry import Entry
from kip_bridge.envelope.admission import admit
from kip_bridge.envelope.ingestion import Ingestion
from kip_bridge.envelope.models import Execution, Options, Request, read_request
from kip_bridge.envelope.operations import (
    Prepared,
    context_of,
    prepare,
    read_members,
    wire_error,
    write_result,
)
from kip_bridge.envelope.receipts import receipt_for
from kip_bridge.errors import KipError
from kip_bridge.governance.gate import may_write
from kip_bridge.kml.mutate import mutate
from kip_bridge.reading_copy import PROVISIONAL
from kip_bridge.schema.values import Json
from kip_bridge.store import outcomes
from kip_bridge.store.outcomes import Intent
from kip_bridge.store.snapshot import Principal, Snapshot
from kip_bridge.store.space import Space
from kip_bridge.store.transaction import Transaction

_ALONE = Execution(mode="independent")
_DEFAULT_OPTIONS = Options()
_DONE = ("succeeded", "no_effect")


def execute(enter: Callable[[], Entry], document: Any, readonly: bool) -> Json:
    response: Json = {"kip": "2.0"}
    request_id = document.get("request_id") if isinstance(document, dict) else None
    if isinstance(request_id, str) and 0 < len(request_id) <= 256:
        response["request_id"] = request_id
    try:
        request = read_request(document)
        if request.execution:
            response["execution"] = request.execution.model_dump(
                exclude_none=True, exclude={"extensions"}
            )
        bridge, principal = enter()
        admit(request, principal)
        bridge.catch_up()
        try:
            return response | Batch(bridge.space, principal, request, readonly).run()
        finally:
            bridge.space.finish_reading()
    except Exception as problem:
        return response | {"status": "failed", "results": [], "error": wire_error(problem)}


class Batch:
    def __init__(self, space: Space, principal: Principal, request: Request, readonly: bool):
        self._space, self._principal = space, principal
        self._execution = request.execution or _ALONE
        self._options = options = request.options or _DEFAULT_OPTIONS
        self._deadline = options.deadline_ms and time.monotonic() + options.deadline_ms / 1000
        self._context = request.context.model_dump() if request.context else None
        self._issuer = Issuer.of(space, principal)
        token = request.read and request.read.snapshot_token
        self._pinned = self._issuer.unseal("snapshot", token).seq if token else None
        self._unconfirmed = request.preconditions
        """The preconditions, until a write has committed under them."""
        self._ingestion = Ingestion(request)
        shared = {**(request.parameters or {}), **self._ingestion.references}
        readonly = readonly or principal.read_only
        self._operations = [
            prepare(position, source, shared | (source.parameters or {}), readonly)
            for position, source in enumerate(request.operations)
        ]
        self._whole_digest: str | None = None
        self._last_seen: Json | None = None
        self._warnings: list[Any] = [dict(PROVISIONAL)] if self._issuer.edition else []
        self._running = 0

    def run(self) -> Json:
        atomic = self._execution.mode == "atomic"
        writes = sum(operation.writes for operation in self._operations)
        if writes or not any(operation.error for operation in self._operations):
            self._ingestion.check_scope(min(writes, 1) if atomic else writes)
        with self._space.rehearsal() if self._options.dry_run else nullcontext():
            response: Json = self._together() if atomic else {"results": self._one_by_one()}
        results = response["results"]
        if self._options.dry_run:
            self._as_dry_run(response)
        done = sum(result["status"] in _DONE for result in results)
        response["status"] = (
            "succeeded" if done == len(results) else "partial" if done else "failed"
        )
        if any(map(_is_in_doubt, results)):
            response["status"] = "outcome_unknown"
        response["context"] = {"space_id": self._principal.space_id}
        if self._last_seen:
            token = self._issuer.seal("snapshot", Position(self._last_seen["snapshot_seq"]))
            response["snapshot"] = {**self._last_seen, "snapshot_token": token}
        return response | ({"warnings": self._warnings} if self._warnings else {})

    def _as_dry_run(self, response: Json) -> None:
        """Only a commit has a receipt, so the summaries become the results."""
        for holder in (response, *response["results"]):
            receipt = holder.pop("receipt", None)
            if receipt and holder is not response:
                holder["result"] = receipt["change_summary"]
        self._last_seen = None
        self._warnings.append({"code": "DryRun", "message": "Nothing was committed."})

    def _one_by_one(self) -> list[Json]:
        execution = self._execution
        stops = execution.mode == "sequence" and execution.on_error != "continue"
        results: list[Json] = []
        for operation in self._operations:
            if stops and results and results[-1]["status"] not in _DONE:
                results.append(operation.outcome("skipped"))
                continue
            response = self._attempt([operation])
            receipt = response.get("receipt")
            results.append(response["results"][0] | ({"receipt": receipt} if receipt else {}))
        return results

    def _together(self) -> Json:
        response = self._attempt(self._operations)
        if response["results"][-1]["status"] not in _DONE:
            status = "unknown" if _is_in_doubt(response["results"][-1]) else "aborted"
            response["receipt"] = {"status": status, "space_id": self._principal.space_id}
        return response

    def _attempt(self, operations: list[Prepared]) -> Json:
        """Run operations in one transaction, or on one snapshot if none of them writes."""
        for operation in operations:
            if operation.error:
                return _failure(operations, operation.position, operation.error, "skipped")
        response: Json = {}
        self._running, minted = operations[0].position, dict(self._ingestion.references)
        try:
            if any(operation.writes for operation in operations):
                with self._space.write(self._principal) as tx:
                    response = self._write(operations, tx)
            else:
                with scope_for(self._space, *(operation.command for operation in operations)):
                    snapshot = self._space.snapshot(self._principal, self._pinned)
                    self._check_preconditions(snapshot)
                    response = {"results": [self._read(each, snapshot) for each in operations]}
                    self._last_seen = context_of(snapshot)
                return response
        except Exception as problem:
            if not (isinstance(problem, KoiniiError) and problem.code == "purge-unfinished"):
                self._ingestion.references = minted
                return _failure(operations, self._running, wire_error(problem), "rolled_back")
            self._warnings.append({"code": "PurgeUnfinished", "message": problem.message})
        self._unconfirmed = self._pinned = None
        self._last_seen = context_of(tx.snapshot)
        self._ingestion.bind(response["receipt"]["change_summary"].get("ingested", {}))
        return response

    def _check_preconditions(self, snapshot: Snapshot) -> None:
        wanted = self._unconfirmed
        if wanted and wanted.space_seq not in (None, snapshot.seq):
            message = f"The Space is at sequence {snapshot.seq}, not {wanted.space_seq}."
            raise KipError("PreconditionFailed", message)
        if wanted and wanted.schema_environment_version not in (None, snapshot.schema_version):
            message = f"The Schema Environment is at version {snapshot.schema_version}."
            raise KipError("PreconditionFailed", message)
        if self._pinned not in (None, snapshot.seq):
            message = "A write cannot use a snapshot_token that the Space has moved past."
            raise KipError("PreconditionFailed", message)

    def _call(self, operation: Prepared, snapshot: Snapshot) -> Call:
        self._running = operation.position
        parameters, given = operation.parameters, operation.given
        if minted := self._ingestion.references:
            parameters, given = parameters | minted, {**given, **minted}
        call = Call(
            self._space,
            snapshot,
            operation.command,
            parameters,
            given,
            self._deadline,
            self._context,
        )
        call.check_deadline()
        return call

    def _read(self, operation: Prepared, snapshot: Snapshot) -> Json:
        members = read_members(answer(self._call(operation, snapshot)), snapshot)
        return operation.outcome("succeeded", **members)

    def _digest(self, operations: list[Prepared]) -> str:
        return digest([self._ingestion.content, [operation.content for operation in operations]])

    def _intent(self, operations: list[Prepared], own_digest: str) -> Intent | None:
        first, shared_key = operations[0], self._execution.idempotency_key
        if first.source.idempotency_key:
            return Intent(first.source.idempotency_key, 0, own_digest)
        if shared_key is None:
            return None
        if len(operations) == len(self._operations):
            return Intent(shared_key, 0, own_digest)
        self._whole_digest = self._whole_digest or digest([self._digest(self._operations)])
        return Intent(shared_key, first.position, self._whole_digest)

    def _write(self, operations: list[Prepared], tx: Transaction) -> Json:
        tx.hands_on = all(operation.writes for operation in operations)
        tx.request_digest = self._digest(operations)
        intent = self._intent(operations, tx.request_digest)
        if intent and (kept := outcomes.recall(tx.snapshot, intent)):
            return _replay(operations, *kept)
        self._check_preconditions(tx.snapshot)
        ingested = self._ingestion.mint(self._call(operations[0], tx.snapshot), tx)
        self._ingestion.bind(ingested)
        writes, reads, summaries = {}, {}, []
        for index, operation in enumerate(operations):
            if not operation.writes:
                tx.finish()
                reads[str(index)] = self._read(operation, tx.snapshot)
                continue
            summary = mutate(self._call(operation, tx.snapshot), tx)
            summaries.append(summary)
            writes[str(index)] = operation.outcome(
                "succeeded" if summary["changes"] else "no_effect",
                result=write_result(operation.command, summary),
                context=context_of(tx.snapshot, tx.seq - 1),
            )
        total: Json = (
            {"operations": summaries} if self._execution.mode == "atomic" else dict(summaries[0])
        )
        total["changes"] = list(tx.entries.values())
        if ingested:
            total["ingested"] = ingested
        outcome = {"writes": writes, "receipt": receipt_for(tx, total)}
        if intent and may_write(self._principal):
            # What was read beside a purge may be what it erased.
            purged = any(entry["op"].endswith("purge") for entry in total["changes"])
            outcomes.keep(tx.snapshot, intent, outcome, None if purged else reads)
        return _replay(operations, outcome, reads)


def _replay(operations: list[Prepared], outcome: Json, reads: Json | None) -> Json:
    """The response to `operations`, from the form in which it is kept."""
    known = outcome["writes"] | (reads or {})
    erased = {"status": "succeeded", "warnings": ["This read's result is no longer kept."]}
    results = []
    for index, operation in enumerate(operations):
        members = dict(known.get(str(index), erased))
        members.pop("op_id", None)
        results.append(operation.outcome(**members))
    return {"results": results, "receipt": outcome["receipt"]}


def _is_in_doubt(result: Json) -> bool:
    return "error" in result and result["error"]["code"] == "OutcomeUnknown"


def _failure(operations: list[Prepared], position: int, error: Json, earlier: str) -> Json:
    if _is_in_doubt({"error": error}):
        # The commit may have gone through, so none can be said to have been rolled back.
        return {"results": [operation.outcome("failed", error=error) for operation in operations]}
    results = [
        operation.outcome("failed", error=error)
        if operation.position == position
        else operation.outcome(earlier if operation.position < position else "skipped")
        for operation in operations
    ]
    return {"results": results}
