"""The OpenAPI document, made from the operations table."""

from functools import cache
from importlib.metadata import version
from typing import Any

from koinii.operations import FAMILIES, OPERATIONS, Operation
from koinii.operations.results.result import Json
from koinii.server.events import LONGEST_WAIT
from koinii.server.exports import MEDIA_TYPES

_OBJECT: Json = {"type": "object"}
_TEXT: Json = {"type": "string"}
_REFUSAL = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message"],
            "properties": {"code": _TEXT, "message": _TEXT},
        }
    },
}
_ENVELOPE = {
    "type": "object",
    "required": ["kip", "operations"],
    "properties": {
        "kip": {"const": "2.0"},
        "operations": {
            "type": "array",
            "items": {"type": "object", "properties": {"command": _TEXT, "parameters": _OBJECT}},
        },
    },
    "examples": [{"kip": "2.0", "operations": [{"command": "DESCRIBE PRIMER"}]}],
}


def _parameter(name: str, about: str, place: str = "query", **schema: Any) -> Json:
    required = schema.pop("required", False)
    described = {"name": name, "in": place, "description": about, "required": required}
    return described | {"schema": _TEXT | schema}


_KEY = _parameter(
    "Idempotency-Key",
    "Sent again within a day, the same request and key get the first answer and change nothing.",
    "header",
    minLength=1,
    maxLength=256,
)
_CONTEXT = _parameter("context", "Only what this channel or context sees.")
_AS_OF = _parameter("as_of", "What was known at this commit number or ISO time.")


def _route(
    name: str,
    tag: str,
    description: str,
    *parameters: Json,
    body: Json | None = None,
    gives: tuple[str, ...] = ("application/json",),
) -> Json:
    summary, _, more = description.partition("\n\n")
    refused = {"$ref": "#/components/responses/Refusal"}
    content = {kind: {"schema": _OBJECT} if kind == "application/json" else {} for kind in gives}
    route: Json = {
        "operationId": name,
        "tags": [tag],
        "summary": summary,
        "description": more,
        "parameters": list(parameters),
        "responses": {
            "200": {"description": "The result.", "content": content},
            "4XX": refused,
            "503": refused,
        },
    }
    if body is not None:
        route["requestBody"] = {"required": True, "content": {"application/json": {"schema": body}}}
    return route


def _operation(operation: Operation, tag: str) -> Json:
    keys = [_KEY] if operation.writes else []
    body = operation.model.model_json_schema()
    return {"post": _route(operation.name, tag, operation.description, *keys, body=body)}


def _protocols() -> Json:
    fields = OPERATIONS["temporal"].model.model_json_schema()
    fields["properties"] = {n: fields["properties"][n] for n in (*fields["required"], "as_of")}
    at = _parameter("at", "What held in the world at this ISO time, or at any time given 'any'.")
    channel = _parameter("channel", "Speak in this channel, and read only it.")
    about = {
        "kip": "Run a KIP 2.0 request envelope.",
        "readonly": "Run a KIP 2.0 request envelope that only reads.",
        "temporal": "Run a request of the Temporal Knowledge protocol.",
    }
    temporal = _route(
        "temporal_request", "Dated facts", about["temporal"], _KEY, at, channel, body=fields
    )
    return {
        "/kip": {"post": _route("kip_envelope", "KIP", about["kip"], _KEY, body=_ENVELOPE)},
        "/kip/readonly": {
            "post": _route("kip_readonly_envelope", "KIP", about["readonly"], body=_ENVELOPE)
        },
        "/temporal": {"post": temporal},
    }


def _feeds() -> Json:
    tag, results = "Feeds and RDF", ("application/sparql-results+json", "application/n-triples")
    events = _route(
        "events",
        tag,
        "Stream changes as server-sent events.\n\nEach event's id is a cursor to resume from.",
        _parameter("since", "Start after this commit number or cursor, not from now."),
        _parameter(
            "wait",
            "End after the first changes, or after so many seconds without any.",
            type="number",
            minimum=0,
            maximum=LONGEST_WAIT,
        ),
        _parameter("Last-Event-ID", "Wins over since.", "header"),
        _CONTEXT,
        gives=("text/event-stream",),
    )
    export = _route(
        "export",
        tag,
        "Stream the knowledge base as RDF or CSV.\n\nIt needs the permission to export.",
        _parameter("format", "The format.", enum=list(MEDIA_TYPES), required=True),
        _CONTEXT,
        _AS_OF,
        gives=tuple(MEDIA_TYPES.values()),
    )
    example = {"examples": ["SELECT * { ?s ?p ?o } LIMIT 10"]}
    fields = {"query": _TEXT | example, "context": _TEXT, "as_of": {"type": ["string", "integer"]}}
    body = _OBJECT | {"required": ["query"], "properties": fields, "additionalProperties": False}
    query, about = _parameter("query", "The query.", required=True), "Answer a SPARQL query."
    return {
        "/events": {"get": events},
        "/export": {"get": export},
        "/sparql": {
            "get": _route("sparql_get", tag, about, query, _CONTEXT, _AS_OF, gives=results),
            "post": _route("sparql", tag, about, body=body, gives=results),
        },
    }


def _status() -> Json:
    tag = "The server"
    health: Json = _route("healthz", tag, "Say whether every store answers.") | {"security": []}
    health["responses"]["503"] = {"description": "A store does not answer."}
    metrics = _route("metrics", tag, "Give metrics for Prometheus.", gives=("text/plain",))
    return {
        "/whoami": {"get": _route("whoami", tag, "Say who the token stands for.")},
        "/healthz": {"get": health},
        "/metrics": {"get": metrics},
    }


@cache
def document() -> Json:
    operations = {
        f"/ops/{operation.name}": _operation(operation, family.title)
        for family in FAMILIES
        for operation in family.operations
    }
    refusal = {
        "description": "A refusal, which changed nothing. Send a 429 or 503 again.",
        "content": {"application/json": {"schema": _REFUSAL}},
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Koinii",
            "version": version("koinii"),
            "description": "A knowledge base that several agents share. `koinii token create` "
            "makes a token, and the token decides who speaks.",
        },
        "paths": operations | _protocols() | _feeds() | _status(),
        "security": [{"token": []}],
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Refusal": refusal},
        },
    }
