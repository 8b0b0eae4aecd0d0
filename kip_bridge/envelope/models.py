"""The request envelope."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from contexts.errors import excerpt
from kip_bridge import limits
from kip_bridge.errors import KipError

Short = Annotated[str, Field(min_length=1, max_length=256)]
Key = Annotated[str, Field(min_length=1, max_length=1024)]
Token = Annotated[str, Field(min_length=1, max_length=8192)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Count = Annotated[int, Field(ge=0, le=2**53 - 1)]
ExtensionName = Annotated[
    str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*/[A-Za-z0-9][A-Za-z0-9._/-]*$")
]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Extension(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True)
    critical: bool = False


class Extensible(Strict):
    extensions: dict[ExtensionName, Extension] | None = None


class SpaceSelector(Strict):
    id: Key | None = None
    uri: Token | None = None

    @model_validator(mode="after")
    def _names_a_space(self) -> Self:
        if not (self.id or self.uri):
            raise ValueError("give an id or a uri")
        return self


class Execution(Extensible):
    mode: Literal["independent", "sequence", "atomic"]
    on_error: Literal["stop", "continue"] | None = None
    isolation: Annotated[str, Field(min_length=1, max_length=64)] | None = None
    idempotency_key: Key | None = None

    @model_validator(mode="after")
    def _atomic_stops(self) -> Self:
        if self.mode == "atomic" and self.on_error == "continue":
            raise ValueError("an atomic request cannot continue after an error")
        return self


class Read(Extensible):
    snapshot_token: Token | None = None


class Preconditions(Extensible):
    space_seq: Count | None = None
    schema_environment_version: Count | None = None


class Reference(Strict):
    id: Key | None = None
    type: Key | None = None
    key: Key | None = None

    @model_validator(mode="after")
    def _one_identity(self) -> Self:
        if bool(self.key) if self.id else not (self.type and self.key):
            raise ValueError("give an id, or a type and a key")
        return self


class IngestedEvidence(Extensible):
    key: Name
    evidence_class: Short
    payload: Any = None
    payload_artifact: Token | None = None
    media_type: Short | None = None
    observed_at: Any = None
    """Checked later, because a bad timestamp has error codes of its own."""
    source_actor: Reference | None = None
    client_key: Key | None = None
    facets: dict[Key, dict[str, Any]] | None = None

    @model_validator(mode="after")
    def _one_payload(self) -> Self:
        if ("payload" in self.model_fields_set) == (self.payload_artifact is not None):
            raise ValueError("give exactly one of payload and payload_artifact")
        return self


class Ingest(Extensible):
    evidence: Annotated[list[IngestedEvidence], Field(min_length=1)] | None = None


class Operation(Extensible):
    op_id: Short | None = None
    language: Literal["KQL", "KML", "META"] | None = None
    command: Annotated[str, Field(min_length=1)] | None = None
    ast: dict[str, Any] | None = None
    parameters: dict[Name, Any] | None = None
    idempotency_key: Key | None = None
    options: Extensible | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.command is None) == (self.ast is None):
            raise ValueError("give exactly one of command and ast")
        return self


class Context(Extensible):
    purpose: Short | None = None
    risk: Short | None = None
    locale: Short | None = None
    client: Short | None = None


class Options(Extensible):
    dry_run: bool = False
    deadline_ms: Annotated[Count, Field(ge=1)] | None = None


class Request(Extensible):
    kip: Literal["2.0"]
    request_id: Short | None = None
    space: SpaceSelector | None = None
    compatibility_profile: Short | None = None
    execution: Execution | None = None
    read: Read | None = None
    ingest: Ingest | None = None
    preconditions: Preconditions | None = None
    operations: Annotated[
        list[Operation], Field(min_length=1, max_length=limits.OPERATIONS_PER_REQUEST)
    ]
    parameters: dict[Name, Any] | None = None
    context: Context | None = None
    requires: dict[str, Any] | None = None
    options: Options | None = None

    @model_validator(mode="after")
    def _is_a_whole_batch(self) -> Self:
        if len(self.operations) > 1:
            if self.execution is None:
                raise ValueError("several operations need execution.mode")
            ids = [operation.op_id for operation in self.operations if operation.op_id]
            if len(set(ids)) < len(ids):
                raise ValueError("two operations have the same op_id")
        return self

    @property
    def evidence(self) -> list[IngestedEvidence]:
        return (self.ingest and self.ingest.evidence) or []

    def critical_extensions(self) -> Iterator[str]:
        parts: list[Extensible | None] = [
            self, self.execution, self.read, self.ingest, self.preconditions, self.context,
            self.options, *self.evidence, *self.operations,
            *(operation.options for operation in self.operations),
        ]  # fmt: skip
        for part in parts:
            if part is not None and part.extensions:
                yield from (name for name, each in part.extensions.items() if each.critical)


def read_request(document: Any) -> Request:
    version = document.get("kip") if isinstance(document, dict) else None
    if isinstance(version, str) and version != "2.0":
        message = f"This is KIP 2.0, not {excerpt(version, 20)!a}."
        raise KipError("UnsupportedProtocolVersion", message)
    try:
        return Request.model_validate(document)
    except ValidationError as invalid:
        problems = [
            f"{'.'.join(map(str, error['loc'])) or 'request'}: "
            + error["msg"].removeprefix("Value error, ")
            for error in invalid.errors(include_input=False)[:5]
        ]
        raise KipError("InvalidRequestEnvelope", excerpt("; ".join(problems), 600)) from None
