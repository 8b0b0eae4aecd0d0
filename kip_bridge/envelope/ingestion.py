"""Minting Evidence from the envelope, so that what was observed never passes through a command."""

from dataclasses import replace
from typing import Any

from kip_bridge.call import Call
from kip_bridge.envelope.models import IngestedEvidence, Request
from kip_bridge.errors import KipError
from kip_bridge.kml.mutate import mutate
from kip_bridge.language import ast
from kip_bridge.schema import check_timestamp, portable
from kip_bridge.schema.values import Json
from kip_bridge.store.transaction import Transaction


def _invalid(message: str) -> KipError:
    return KipError("InvalidRequestEnvelope", message)


class Ingestion:
    """A request's `ingest` block, as the CREATE EVIDENCE statements that it amounts to."""

    def __init__(self, request: Request) -> None:
        self._entries = request.evidence
        self.content = [_content(entry) for entry in self._entries]
        self.references: Json = {}
        """What each key is bound to. It names nothing until a write has minted it."""
        holders = [request.parameters, *(each.parameters for each in request.operations)]
        for entry in self._entries:
            if entry.key in self.references or any(entry.key in (each or ()) for each in holders):
                raise _invalid(f"The ingest key {entry.key} is also another key or parameter.")
            self.references[entry.key] = {"id": f":{entry.key}"}

    def check_scope(self, transactions: int) -> None:
        if self._entries and not transactions:
            raise _invalid("Evidence is ingested inside a write, and this request has none.")
        if transactions > 1 and not all(entry.client_key for entry in self._entries):
            raise _invalid(
                "Each write would mint the ingested Evidence again; give every entry a "
                "client_key, or make the request atomic."
            )

    def bind(self, ids: Json) -> None:
        self.references.update((key, {"id": element_id}) for key, element_id in ids.items())

    def mint(self, call: Call, tx: Transaction) -> Json:
        """Returns the new Evidence's ids by key."""
        if not self.content:
            return {}
        statement = ast.Mutation(tuple(map(_clause, self.content)), block=True)
        command = ast.Command("", "KML", statement, ())
        ids: Json = mutate(replace(call, command=command), tx)["handles"]
        return ids


def _content(entry: IngestedEvidence) -> Json:
    fields: Json = {"evidence_class": entry.evidence_class}
    fields["payload"] = {"mode": "inline", "inline": entry.payload}
    if entry.media_type:
        fields["media_type"] = entry.media_type
    if "observed_at" in entry.model_fields_set:
        fields["observed_at"] = check_timestamp(entry.observed_at, "observed_at")
    if actor := entry.source_actor:
        fields["source"] = {"id": actor.id} if actor.id else {"type": actor.type, "key": actor.key}
    content = {"key": entry.key, "client_key": entry.client_key, "facets": entry.facets or {}}
    checked: Json = portable({**content, "fields": fields}, f"the ingested {entry.key}")
    return checked


def _constants(members: dict[str, Any]) -> dict[str, ast.Value]:
    return {name: ast.Const(value) for name, value in members.items()}


def _clause(content: Json) -> ast.Create:
    edits = ast.Edits(
        fields=list(_constants(content["fields"]).items()),
        facets=[(ast.Const(n), ast.Object(_constants(v))) for n, v in content["facets"].items()],
    )
    client_key = ast.Const(content["client_key"]) if content["client_key"] else None
    return ast.Create("evidence", content["key"], None, client_key, edits)
