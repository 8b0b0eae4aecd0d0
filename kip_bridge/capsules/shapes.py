"""The portable shapes of a Capsule's payload. An export need not load this, nor pydantic."""

from functools import cache
from typing import Annotated, Any, Literal, NotRequired, Required

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    with_config,
)
from typing_extensions import TypedDict

from kip_bridge.capsules.references import invalid
from kip_bridge.schema.values import Json, brief, is_timestamp

_CLOSED = with_config(ConfigDict(extra="forbid", strict=True))
_OPEN = with_config(ConfigDict(extra="ignore", strict=True))


def _real_time(text: str) -> str:
    if not is_timestamp(text):
        raise ValueError("should be a real UTC time written like 2026-08-16T01:00:00.000Z")
    return text


Text = Annotated[str, Field(min_length=1)]
Id = Annotated[str, Field(min_length=1, max_length=1024)]
Count = Annotated[int, Field(ge=0)]
Positive = Annotated[int, Field(ge=1)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Time = Annotated[str, AfterValidator(_real_time)]
Digest = Annotated[str, Field(pattern="^sha256:[0-9a-f]{64}$")]
SymbolRef = Annotated[str, Field(pattern="^kip://[^@]+@[^/]+/.+$")]
Kind = Literal["concept", "proposition", "assertion", "evidence", "activity"]


@_CLOSED
class Ref(TypedDict):
    id: Id


@_CLOSED
class Citation(Ref):
    role: Literal["support", "challenge", "context"]


@_OPEN
class System(TypedDict):
    version: Positive
    state: Literal["active", "archived", "tombstoned", "merged", "purged", "quarantined"]
    origin: Json
    created_at: NotRequired[Time]


@_CLOSED
class Retention(TypedDict, total=False):
    retention_class: Text
    expires_at: Time | None
    legal_hold: bool


@_OPEN
class Governance(TypedDict, total=False):
    classification: Text


@_CLOSED
class Record(TypedDict):
    id: Id
    space_id: Text
    _system: System
    governance: NotRequired[Governance]
    retention: NotRequired[Retention]
    facets: NotRequired[dict[Text, Json]]


@_CLOSED
class Concept(Record, total=False):
    kind: Required[Literal["concept"]]
    schema_ref: Required[SymbolRef]
    key: Text
    name: str
    canonical_id: Text | None
    aliases: list[Text]
    attributes: Json
    structural: dict[Text, list[Ref]]
    merged_into: Ref | None


@_CLOSED
class Proposition(Record):
    kind: Literal["proposition"]
    subject: Ref
    predicate_ref: SymbolRef
    object: Ref | str | float | bool | None


Period = _CLOSED(TypedDict("Period", {"from": Time | None, "until": Time | None}, total=False))  # type: ignore[operator]


@_CLOSED
class Lifecycle(TypedDict, total=False):
    status: Required[Literal["active", "retracted", "superseded", "expired", "corrected"]]
    supersedes: list[Ref]
    superseded_by: list[Ref]
    corrects: list[Ref]
    corrected_by: list[Ref]
    retracted_at: Time | None


@_CLOSED
class Assertion(Record):
    kind: Literal["assertion"]
    proposition: Ref
    asserted_by: Ref
    stance: Literal["support", "reject", "uncertain"]
    mode: Literal["observed", "stated", "inferred", "predicted", "hypothetical", "imported"]
    asserted_at: Time
    lifecycle: Lifecycle
    confidence: NotRequired[Fraction]
    valid_time: NotRequired[Period]  # type: ignore[valid-type]
    context_refs: NotRequired[list[Ref]]
    evidence: NotRequired[list[Citation]]


@_CLOSED
class Inline(TypedDict):
    mode: Literal["inline"]
    inline: Any


@_CLOSED
class External(TypedDict):
    mode: Literal["external"]
    content_ref: Text


@_CLOSED
class Purged(TypedDict):
    status: Literal["purged"]


@_CLOSED
class Evidence(Record):
    kind: Literal["evidence"]
    evidence_class: Text
    payload: Inline | External | Purged
    content_digest: Digest
    observed_at: Time
    media_type: NotRequired[Text]
    source: NotRequired[list[Ref]]
    generated_by: NotRequired[Ref | None]
    lifecycle: NotRequired[Lifecycle]


@_CLOSED
class Activity(Record):
    kind: Literal["activity"]
    activity_class: Text
    status: Literal["pending", "running", "completed", "failed", "cancelled"]
    inputs: list[Ref]
    outputs: list[Ref]
    associated_actors: NotRequired[list[Ref]]
    started_at: NotRequired[Time | None]
    ended_at: NotRequired[Time | None]
    parameters_digest: NotRequired[Digest]


@_CLOSED
class Manifest(TypedDict):
    kind: Literal["snapshot", "delta"]
    closure: Literal["closed", "referential", "selective"]
    roots: list[Id]
    base_seq: NotRequired[Count]
    target_seq: NotRequired[Count]


@_CLOSED
class Source(TypedDict):
    space_id: Text
    snapshot_seq: Count


@_CLOSED
class Dependency(TypedDict):
    package_ref: Text
    content_digest: NotRequired[Digest]


@_CLOSED
class ExternalRef(Ref):
    kind: Literal[
        "source_element",
        "canonical_identity",
        "semantic_locator",
        "external_artifact",
        "redacted",
        "unavailable",
    ]
    locator: NotRequired[Json]


@_OPEN
class ChangeEntry(Ref):
    op: Literal["create", "update", "lifecycle", "retention", "merge", "purge", "payload_purge"]
    kind: Kind


@_OPEN
class Envelope(TypedDict):
    space_seq: Positive
    changes: list[ChangeEntry]


@_CLOSED
class ExtraFields(TypedDict, total=False):
    client_key: Text
    content_digest: Text
    parameters_digest: Text
    structural: dict[Text, list[Ref]]


@_CLOSED
class Move(TypedDict, total=False):
    handle: Required[Positive]
    sentence: Required[Text]
    context: Required[Text]
    agent: Text
    assertion: Id
    confidence: Fraction
    valid_from: Text
    valid_until: Text
    quotes: list[Positive]
    classification: Text


@_CLOSED
class Conversation(TypedDict):
    moves: list[Move]
    agents: dict[Text, Id]
    channels: dict[Text, Annotated[list[Text], Field(max_length=1000)]]
    withdrawn: list[Positive]


Handling = _OPEN(
    TypedDict(  # type: ignore[operator]
        "Handling",
        {
            "koinii/lineage": Id,
            "koinii/fields": dict[Id, ExtraFields],
            "koinii/conversation": Conversation,
        },
        total=False,
    )
)


@_CLOSED
class Payload(TypedDict):
    manifest: Manifest
    source: Source
    schema_dependencies: list[Dependency]
    records: list[Any]
    external_refs: list[ExternalRef]
    blobs: dict[str, str]
    handling: Handling  # type: ignore[valid-type]
    changes: NotRequired[list[Envelope]]


@cache
def _adapters() -> tuple[TypeAdapter[Any], TypeAdapter[Any]]:
    record = Concept | Proposition | Assertion | Evidence | Activity
    return TypeAdapter(Payload), TypeAdapter(Annotated[record, Field(discriminator="kind")])


def check_shapes(capsule: Json) -> None:
    """Records are checked one by one, so that no second copy of them all is built."""
    if unknown := capsule.keys() - {"format", "format_version", "payload", "integrity"}:
        raise invalid(f"it has the unknown member {brief(min(unknown))}")
    (whole, single), where = _adapters(), "payload"
    try:
        whole.validate_python(capsule["payload"])
        for position, record in enumerate(capsule["payload"]["records"]):
            where = f"payload.records.{position}"
            single.validate_python(record)
    except ValidationError as error:
        fault = error.errors()[0]
        steps = fault["loc"] if where == "payload" else fault["loc"][1:]
        path = brief(".".join([where, *map(str, steps)]))
        given = "" if fault["type"] == "missing" else f", but is {brief(fault['input'])}"
        rule = fault["msg"].removeprefix("Value error, ")
        raise invalid(f"at {path}: {rule[0].lower()}{rule[1:]}{given}") from None
