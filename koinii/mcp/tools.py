"""The tools. Each is an operation of the table, less the fields that say who and where."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from contexts.errors import KoiniiError, excerpt
from koinii.operations import OPERATIONS, Caller, run
from koinii.operations.fields import Field
from koinii.operations.operation import Argument
from koinii.operations.results.result import Json
from koinii.speaker import statement

DEFAULT_ITEMS, MOST_ITEMS = 20, 100
LONGEST_WAIT = 55
PART_LENGTH = 20_000


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    operation: str
    borrowed: str
    """The operation's fields that the tool takes. One that ends in ? may be left out."""
    own: tuple[Argument, ...] = ()
    """Further optional fields, which `perform` deals with."""
    perform: Callable[[Caller, Json], Json] | None = None
    fields: dict[str, Argument] = field(init=False)

    def __post_init__(self) -> None:
        arguments = OPERATIONS[self.operation].arguments
        borrowed = [arguments[name.removesuffix("?")] for name in self.borrowed.split()]
        object.__setattr__(self, "fields", {a.name: a for a in (*self.own, *borrowed)})

    @property
    def required(self) -> list[str]:
        return [name for name in self.borrowed.split() if not name.endswith("?")]

    @property
    def writes(self) -> bool:
        return OPERATIONS[self.operation].writes

    def checked(self, given: Json) -> Json:
        """The arguments, less the nulls that models send for what they leave out."""
        known = ", ".join(self.fields)
        for name in given.keys() - self.fields.keys():
            raise _bad(f"{self.name} has no argument {excerpt(name)!r}; it takes {known}.")
        arguments = {name: value for name, value in given.items() if value is not None}
        for name in self.required:
            if name not in arguments:
                raise _bad(f"{self.name} needs {name}. {self.fields[name].field.text}")
        for name, kind, _, about in self.own:
            if name in arguments and type(arguments[name]) is not kind:
                value = excerpt(repr(arguments[name]))
                raise _bad(f"{self.name} cannot take {value} as {name}. {about.text}")
        if "limit" in self.fields:
            limit = arguments.setdefault("limit", DEFAULT_ITEMS)
            arguments["limit"] = min(limit, MOST_ITEMS) if type(limit) is int else limit
        return arguments

    def call(self, caller: Caller, arguments: Json) -> Json:
        if self.perform is not None:
            return self.perform(caller, dict(arguments))
        return run(caller, {"op": self.operation, **arguments})


def _bad(message: str) -> KoiniiError:
    return KoiniiError("bad-input", message)


def _optional(name: str, kind: Any, text: str) -> Argument:
    return Argument(name, kind, None, Field(text))


def _one_of(arguments: Json, one: str, other: str) -> str:
    if (one in arguments) == (other in arguments):
        raise _bad(f"Give either {one} or {other}.")
    return one if one in arguments else other


def _with_sentence(operation: str) -> Callable[[Caller, Json], Json]:
    def perform(caller: Caller, arguments: Json) -> Json:
        if _one_of(arguments, "text", "sentence") == "text":
            arguments["sentence"] = statement(arguments.pop("text")).text
        return run(caller, {"op": operation, **arguments})

    return perform


def _retract(caller: Caller, arguments: Json) -> Json:
    """To take back a dispute but go on claiming the opposite is not what a model means."""
    found = run(caller, {"op": "sentex", "handle": arguments["target"]})["sentex"]
    operation = "withdraw_dispute" if found and found["op"] == "dispute" else "retract"
    return run(caller, {"op": operation, **arguments})


def _search(caller: Caller, arguments: Json) -> Json:
    operation = "search" if _one_of(arguments, "words", "pattern") == "words" else "match"
    return run(caller, {"op": operation, **arguments})


def _read_move(caller: Caller, arguments: Json) -> Json:
    start = max(0, arguments.pop("offset", 0))
    move = run(caller, {"op": "thread", "removed": True, "limit": 1, **arguments})["items"][0]
    text = move.get("content") or move["sentence"]
    end = start + PART_LENGTH
    return {
        "part": text[start:end],
        "length": len(text),
        "next_offset": end if end < len(text) else None,
    }


_TEXT = _optional("text", str, "The claim in plain language. Give this or sentence.")
_DETAILS = "confidence? valid_from? valid_until? key?"
_PAGE = "limit? cursor?"

WAIT = Tool(
    "wait_for_news",
    "Wait until another agent adds or retracts something in the channel, and return it. Pass the "
    "cursor from your last inbox or wait_for_news call, so that you miss nothing; without one it "
    "waits from now. An empty result means that nothing happened in time.",
    "changes",
    _PAGE,
    (_optional("seconds", int, f"How long to wait: 25 by default, at most {LONGEST_WAIT}."),),
)

TOOLS = (
    Tool(
        "claim",
        "Tell the team something that you hold to be true. Give text in plain language, or a "
        "sentence such as (usesDatabase Prod Postgres), which others can match by pattern; reuse "
        "the predicates that they use. Returns its handle. Search first: to agree with an "
        "existing claim use endorse, and to correct your own use revise.",
        "claim",
        f"sentence? {_DETAILS}",
        (_TEXT,),
        _with_sentence("claim"),
    ),
    Tool(
        "query",
        "Ask the other agents a question. It stays in their inboxes until one answers, and the "
        "answer comes to yours. To look something up yourself, use search.",
        "query",
        "question key?",
    ),
    Tool(
        "answer",
        "Answer the question whose handle is target.",
        "answer",
        "target content confidence? key?",
    ),
    Tool(
        "endorse",
        "Say that you agree with another agent's claim or answer.",
        "endorse",
        "target confidence? key?",
    ),
    Tool(
        "dispute",
        "Say that a claim or answer is wrong, and why. Both sides are kept and listed by disputes. "
        "Returns the dispute's handle, and that of your rebuttal, which you can justify further.",
        "dispute",
        "target reason? confidence? key?",
    ),
    Tool(
        "justify",
        "Give a reason for a move: a ground in plain language, or in cites the handles of the "
        "claims that it rests on. The reason goes if one of those is retracted.",
        "justify",
        "target ground? cites? key?",
    ),
    Tool(
        "vote",
        "Vote for or against a disputed claim. To change your vote, retract it first: voting both "
        "ways counts for neither.",
        "vote",
        "target stance key?",
    ),
    Tool(
        "revise",
        "Replace one of your own claims with a corrected one, given as text or as a sentence. The "
        "replies to the old claim go with it, and history keeps both.",
        "revise",
        f"target sentence? {_DETAILS}",
        (_TEXT,),
        _with_sentence("revise"),
    ),
    Tool(
        "retract",
        "Take back one of your own moves, and with it all replies to it. Taking back a dispute "
        "takes back its rebuttal too. Returns what went.",
        "retract",
        "target",
        perform=_retract,
    ),
    Tool(
        "inbox",
        "List others' unanswered questions and their replies to your moves, oldest first. Start "
        "here. Pass the result's cursor next time to get only what is new.",
        "inbox",
        _PAGE,
    ),
    WAIT,
    Tool(
        "search",
        "Find what the team holds now. Give words, all of which must be there (newest first), or "
        "a pattern such as (usesDatabase ?cluster ?db); the pattern (statement ?text) lists the "
        "plain-language claims. Finding nothing does not mean that something is false.",
        "search",
        f"words? as_of? at? {_PAGE}",
        (_optional("pattern", str, "A sentence with variables. Give this or words."),),
        _search,
    ),
    Tool(
        "thread",
        "Show a move with its replies, and theirs, in reading order. depth is how far down.",
        "thread",
        f"handle removed? as_of? {_PAGE}",
    ),
    Tool(
        "disputes",
        "List what the channel disagrees about, with who is on each side. Use thread on a claim's "
        "handle to see the reasons.",
        "disputes",
        _PAGE,
    ),
    Tool(
        "why",
        "Explain a belief: who said it, or the rule and premises from which it follows, or what "
        "defeats it.",
        "why",
        f"handle {_PAGE}",
    ),
    Tool(
        "read_move",
        "Read the whole text of a move that another result cut short, a part at a time.",
        "thread",
        "handle",
        (_optional("offset", int, "Where to start: the next_offset of the last part."),),
        _read_move,
    ),
    Tool(
        "execute_kip",
        "Run a KIP 2.0 command that may write, such as ASSERT or MUTATE, on the same memory. Run "
        "DESCRIBE PRIMER first to learn the schema and who you are. Pass values as parameters.",
        "kip",
        "command? parameters? request?",
    ),
    Tool(
        "execute_kip_readonly",
        "Run a KIP 2.0 command that only reads: FIND, SEARCH, DESCRIBE, LIST, HISTORY, VALIDATE or "
        "PREVIEW. Start with DESCRIBE PRIMER, and give every FIND a LIMIT.",
        "kip_readonly",
        "command? parameters? request?",
    ),
)
BY_NAME = {tool.name: tool for tool in TOOLS}
