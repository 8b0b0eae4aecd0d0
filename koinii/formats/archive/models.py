"""The shape of each kind of entry."""

import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from contexts.identity import agent_name
from contexts.instants import to_instant
from contexts.names import context_name
from contexts.spans import DAWN, DOOM


def _check_spans(bounds: Any) -> None:
    if not (
        type(bounds) is list
        and len(bounds) % 2 == 0
        and all(type(bound) is int and DAWN <= bound <= DOOM for bound in bounds)
        and bounds == sorted(set(bounds))
    ):
        raise ValueError("it should hold the ascending bounds of intervals")


def _spans(text: str) -> str:
    _check_spans(json.loads(text))
    return text


def _label(text: str) -> str:
    label = json.loads(text)
    if type(label) is not list or len(label) != 2:
        raise ValueError("it should hold two lists of bounds")
    for bounds in label:
        _check_spans(bounds)
    return text


Number = Annotated[int, Field(ge=1, lt=2**62)]
Count = Annotated[int, Field(ge=0, lt=2**62)]
Level = Annotated[int, Field(ge=0, le=2)]
Instant = Annotated[int, BeforeValidator(to_instant)]
Context = Annotated[str, AfterValidator(lambda name: context_name(name))]
Name = Annotated[str, AfterValidator(lambda name: agent_name(name))]


class _Entry(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Header(_Entry):
    type: Literal["koinii-archive"]
    version: Number
    head: Count
    context: Context | None
    layers: dict[str, Number]


class Agent(_Entry):
    type: Literal["agent"]
    key: Name
    name: Name
    home: Context


class Owner(_Entry):
    type: Literal["owner"]
    context: Context
    agent: Name | None


class Seat(_Entry):
    type: Literal["seat"]
    channel: Context
    agent: Name
    context: Context


class Commit(_Entry):
    type: Literal["commit"]
    number: Number
    at: Instant
    last_handle: Count


class _State(_Entry):
    creator: Name | None = None
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    stated: Level
    belief: Level
    patches: Annotated[str, AfterValidator(_label)] | None = None
    defeasible: Annotated[int, Field(ge=0, le=1)] = 0

    @property
    def state(self) -> tuple[Any, ...]:
        """In the order of `table.STATE`."""
        return (
            self.creator,
            self.confidence,
            self.stated,
            self.belief,
            self.patches,
            self.defeasible,
        )


class Revision(_State):
    revised: Number
    revised_by: Name | None = None


class Support(_Entry):
    id: Number
    rule: Number | None = None
    facts: list[Number]
    edges: list[Number]
    during: Annotated[str, AfterValidator(_spans)] | None = None
    added: Number
    removed: Number | None = None


class SentexEntry(_State):
    type: Literal["sentex"]
    handle: Number
    sentence: str
    context: Context
    added: Number
    created_at: Instant
    valid_from: Instant | None = None
    valid_until: Instant | None = None
    removed: Number | None = None
    removed_by: Name | None = None
    removal: Annotated[str, Field(pattern=r"^[a-z_-]{1,40}$")] | None = None
    revisions: list[Revision] | None = None
    supports: list[Support] | None = None
    classification: str | None = None
    quotes: list[Number] | None = None


class Retry(_Entry):
    type: Literal["retry"]
    scope: str
    key: str
    request: str
    result: str
    added: Number


class SideRow(_Entry):
    type: Literal["row"]
    table: str
    values: dict[str, str | Annotated[int, Field(ge=-(2**63), lt=2**63)] | float]


class End(_Entry):
    type: Literal["end"]
    sentexes: Count
    notes: list[str]


SECTIONS = (Header, Agent, Owner, Seat, Commit, SentexEntry, Retry, SideRow, End)
"""In the order in which they stand."""
AnyEntry = Header | Agent | Owner | Seat | Commit | SentexEntry | Retry | SideRow | End
to_model = TypeAdapter[AnyEntry](Annotated[AnyEntry, Field(discriminator="type")]).validate_python
