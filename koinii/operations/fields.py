"""The typed, described fields that several operations share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

DEFAULT_LIMIT = 100


@dataclass(frozen=True)
class Field:
    """What an operation's parameter says of itself: `Annotated[int, Field("The move.")]`."""

    text: str
    holds: Literal["handles", "sentence", "content", "handle or sentence"] | None = None
    """Tells a batch where labels may stand."""
    convert: Callable[[Any], Any] | None = None
    """From the value as it is sent to the value that the function takes."""


def commit_or_time(value: int | str | None) -> int | str | None:
    """Digits are a number even as text, since shells and query strings have nothing else."""
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 20:
        return int(value)
    return value


def _lone_handle(handles: list[int] | int | None) -> list[int] | int | None:
    return handles[0] if isinstance(handles, list) and len(handles) == 1 else handles


AgentName = Annotated[
    str | None, Field("The agent. A caller who is a fixed agent may leave it out.")
]
MoveChannel = Annotated[
    str | None,
    Field("Act in this channel, such as CxDeploy, with an agent's rights, joining it if need be."),
]
ChannelName = Annotated[
    str | None, Field("The channel, such as CxDeploy. A fixed agent may leave it out.")
]
Scope = Annotated[str | None, Field("Read only what this channel or context sees.")]
Exact = Annotated[bool, Field("Read the context alone, without the contexts that it sees.")]

Target = Annotated[int, Field("The handle of the move that this is about.", "handles")]
Handle = Annotated[int, Field("The handle that a move returned.", "handles")]
_SIDES = Field(
    "The handles of the dispute's two sides, or of one side or a dispute move.",
    "handles",
    _lone_handle,
)
Sides = Annotated[list[int] | int, _SIDES]
OptionalSides = Annotated[list[int] | int | None, _SIDES]

Sentence = Annotated[str, Field("A sentence, such as (usesDatabase Prod Postgres).", "sentence")]
Pattern = Annotated[
    str, Field("A sentence with variables, such as (usesDatabase ?cluster ?db).", "sentence")
]
IsTerm = Annotated[
    bool, Field("Read the text as a term, such as 16 or (version 16), rather than keep it as text.")
]

AsOf = Annotated[
    int | str | None,
    Field("What was known at this commit number or ISO time.", convert=commit_or_time),
]
At = Annotated[
    str | None, Field("What held in the world at this ISO time, or at any time given 'any'.")
]
Since = Annotated[
    int | str, Field("Only what came after this commit number or ISO time.", convert=commit_or_time)
]
Limit = Annotated[int | None, Field("The most items to return; null for all of them.")]
Cursor = Annotated[str | None, Field("The cursor of an earlier result, to go on from its end.")]


class Times(TypedDict, total=False):
    as_of: AsOf
    at: At


class Details(TypedDict, total=False):
    confidence: Annotated[float | None, Field("From 0 to 1. It is recorded, and decides nothing.")]
    valid_from: Annotated[str | None, Field("The ISO time from which it holds.")]
    valid_until: Annotated[str | None, Field("The ISO time at which it stops holding.")]
    key: Annotated[
        str | None, Field("Makes a retry safe: the same move and key give the first handle.")
    ]
