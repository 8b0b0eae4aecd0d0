"""The form of a scenario, once its parameters are filled in."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)

from contexts.errors import KoiniiError, excerpt
from contexts.terms import List
from koinii.simulation.limits import MAX_AGENTS, MAX_ROUNDS
from koinii.simulation.situation import sentence_of


def _sentence(value: Any) -> List:
    try:
        return sentence_of(value)
    except KoiniiError as error:
        raise ValueError(error.message) from None


def _closed_sentence(value: Any) -> List:
    sentence = _sentence(value)
    if not sentence.ground:
        raise ValueError(f"{excerpt(sentence)} has a variable; give its value.")
    return sentence


def _strategy(value: Any) -> Any:
    if not isinstance(value, str) and not callable(value):
        raise ValueError('Give the name of a strategy, such as "expert".')
    return value


def _listed(value: Any) -> Any:
    """One item may stand for a list of one."""
    if isinstance(value, str | List | dict):
        return [value]
    return list(value) if isinstance(value, tuple) else value


Sentence = Annotated[List, PlainValidator(_closed_sentence)]
Chance = Annotated[float, Field(ge=0, le=1)]
Listed = BeforeValidator(_listed)


class _Form(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Known(_Form):
    """A fact or rule, with the ground that its holder can give for it."""

    sentence: Annotated[List, PlainValidator(_sentence)]
    because: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"sentence": value}


class Group(_Form):
    """One agent or, with `count`, several alike."""

    name: str
    strategy: Annotated[str | Callable[..., Any], PlainValidator(_strategy)]
    count: Annotated[int, Field(ge=0, le=MAX_AGENTS)] | None = None
    options: dict[str, Any] = {}
    knows: Annotated[list[Known], Listed] = []
    claims: Annotated[list[Known], Listed] = []
    asks: Annotated[list[str], Listed] = []
    hears: Annotated[list[str] | None, Listed] = None
    activity: Annotated[float, Field(gt=0, le=1)] = 1.0

    @property
    def names(self) -> list[str]:
        if self.count is None:
            return [self.name]
        return [f"{self.name}{number}" for number in range(1, self.count + 1)]


class Network(_Form):
    kind: Literal["complete", "line", "ring", "star", "random", "small-world", "scale-free"] = (
        "complete"
    )
    degree: Annotated[int, Field(ge=1)] = 4
    rewire: Chance = 0.1
    shuffle: bool = False
    graph: Any = None
    """A networkx graph, in Python."""

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, value: Any) -> Any:
        if hasattr(value, "edges"):
            return {"graph": value}
        return {"kind": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_a_graph(self) -> Self:
        if self.graph is not None and not hasattr(self.graph, "edges"):
            raise ValueError("graph takes a networkx graph; in a file, give kind or hears.")
        return self


class Adjudication(_Form):
    by: Literal["none", "vote", "arbiter"] = "none"
    arbiter: str | None = None
    after: Annotated[int, Field(ge=1)] = 3

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, value: Any) -> Any:
        return {"by": value} if isinstance(value, str) else value


class Settings(_Form):
    name: Annotated[str, Field(min_length=1, max_length=100)] = "simulation"
    description: str = ""
    rounds: Annotated[int, Field(ge=0, le=MAX_ROUNDS)] = 100
    order: Literal["turns", "shuffled", "simultaneous"] = "turns"
    issues: Annotated[list[Sentence] | None, Listed] = None
    truth: Annotated[list[Sentence], Listed] = []
    background: Annotated[list[Known], Listed] = []
    wording: dict[str, str] = {}
    network: Network = Network()
    adjudication: Adjudication = Adjudication()
    agents: Annotated[list[Group], Listed]


def explain(error: ValidationError, data: Any) -> str:
    """The first fault, after the place where it is. A misspelt key explains a missing one."""
    faults = error.errors(include_url=False)
    fault = next((f for f in faults if f["type"].startswith(("extra", "unexpected"))), faults[0])
    steps, part = [], data
    for step in fault["loc"]:
        if isinstance(step, int):
            part = part[step] if isinstance(part, list | tuple) and step < len(part) else None
            name = part.get("name") if isinstance(part, dict) else None
            steps.append(f"[{excerpt(name) if isinstance(name, str) else step + 1}]")
        else:
            part = part.get(step) if isinstance(part, dict) else None
            steps.append(f".{excerpt(step)}")
    place = "".join(steps).lstrip(".")
    if fault["type"].startswith(("extra", "unexpected")):
        return (
            f"{place} is not a known key. Check its spelling, and that it stands under the right "
            "heading."
        )
    if fault["type"].startswith("missing"):
        return f"{place} is missing."
    if fault["type"] == "value_error":
        return f"{place}: {fault['msg'].removeprefix('Value error, ')}"
    wanted = "Input should be a table" if fault["type"] == "model_type" else fault["msg"]
    return f"{place}: {wanted}, not {excerpt(repr(fault['input']))}."
