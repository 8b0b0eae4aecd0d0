"""`koinii temporal`: one request of the Temporal Knowledge protocol."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from koinii.cli.errors import usage_error
from koinii.cli.options import JsonOption, KbOption
from koinii.cli.output import print_json, print_table, say
from koinii.cli.storage import open_existing, write_to

_FACT = ("entity", "attribute", "value", "source", "from", "until")


def command(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="The request as JSON; - reads stdin.")
    ] = None,
    kb: KbOption = None,
    at: Annotated[
        str | None, typer.Option(metavar="WHEN", help='The world time to read, or "any".')
    ] = None,
    policy: Annotated[
        str | None, typer.Option(metavar="FILE", help="JSON that changes the default policy.")
    ] = None,
    channel: Annotated[
        str | None, typer.Option(metavar="CX", help="Speak in this channel and read only it.")
    ] = None,
    trends: Annotated[
        bool, typer.Option("--trends", help="Add each weight's history; flag fast changes.")
    ] = False,
    show_policy: Annotated[
        bool, typer.Option("--show-policy", help="Print the policy in force, and stop.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Assert, corroborate, retract or query sourced, dated facts."""
    from koinii.temporal.policy import read_policy
    from koinii.temporal.protocol import execute
    from koinii.temporal.request import read_request

    rules = read_policy(None if policy is None else _load(policy))
    if show_policy:
        for line in rules.model_dump_json(indent=2).split("\n"):
            say(line)
        return
    if file is None:
        raise usage_error("Give the request: a JSON file, or - for standard input.")
    request = read_request(_load(file))
    if request.writes:
        reply = write_to(
            kb, lambda base: execute(base, request, rules, at, channel=channel, trends=trends)
        )
    else:
        with open_existing(kb) as base:
            reply = execute(base, request, rules, at, channel=channel, trends=trends)
    if as_json:
        print_json(reply)
    else:
        _show(reply)


def _load(name: str) -> Any:
    from koinii.temporal.json_text import read_json

    if name == "-":
        return read_json(sys.stdin.buffer.read(), "Standard input")
    return read_json(Path(name).read_bytes(), name)


def _show(reply: dict[str, Any]) -> None:
    current = reply["current_assertions"]
    say(f"{reply['transaction']['id']}, recorded {reply['transaction']['recorded_at']}")
    say()
    print_table(
        ("handle", *_FACT, "weight", "flags"),
        ((a["handle"], *_fact(a), f"{a['weight']:.2f}", ", ".join(a["flags"])) for a in current),
        empty="No assertion holds at that time.",
    )
    _section(
        "Weights over time",
        ("handle", "transaction", "time", "weight", "flags"),
        [
            (a["handle"], p["transaction"], p["time"], f"{p['weight']:.2f}", ", ".join(p["flags"]))
            for a in current
            for p in a.get("weight_history", ())
        ],
    )
    _section(
        "Conflict candidates",
        ("entity", "attribute", "value", "sources"),
        [
            (c["entity"], c["attribute"], _value(side["value"]), ", ".join(side["sources"]))
            for c in reply["conflicts"]
            for side in c["values"]
        ],
    )
    _section(
        "History",
        ("transaction", "event", "handle", *_FACT),
        [(e["transaction"], _event(e), e["handle"], *_fact(e)) for e in reply["history"]],
    )
    if current:
        say()
        say("Weights are the policy's heuristics, not probabilities of truth.")


def _section(title: str, headers: tuple[str, ...], rows: list[tuple[Any, ...]]) -> None:
    if rows:
        say()
        say(title)
        print_table(headers, rows)


def _fact(record: dict[str, Any]) -> tuple[str, ...]:
    bounds = (record["valid_from"] or "", record["valid_until"] or "")
    return (
        record["entity"],
        record["attribute"],
        _value(record["value"]),
        record["source"],
        *(bound.removesuffix("T00:00:00Z") for bound in bounds),
    )


def _value(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _event(event: dict[str, Any]) -> str:
    successors = ", ".join(map(str, event.get("superseded_by", ())))
    return f"{event['event']} by {successors}" if successors else str(event["event"])
