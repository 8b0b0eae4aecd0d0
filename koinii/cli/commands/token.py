"""`koinii token`."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from contexts.instants import to_iso
from koinii import tokens
from koinii.cli.options import JsonOption, KbOption
from koinii.cli.output import print_json, print_table, say
from koinii.cli.storage import open_existing, write_to

app = typer.Typer(help="Create, list and revoke a server's tokens.", add_completion=False)

_DURATION = re.compile(r"([0-9]{1,6})\s*([smhdw])")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@app.command()
def create(
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Who it speaks as.")] = None,
    channel: Annotated[
        str | None,
        typer.Option(metavar="CX", help="Where. Without an agent it only reads; * is everywhere."),
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Refuse every write.")] = False,
    permit: Annotated[
        list[str] | None,
        typer.Option(metavar="PERMISSION", help="Also grant this there, such as rule or export."),
    ] = None,
    principal: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use this principal, not a new one.")
    ] = None,
    expires: Annotated[
        str | None, typer.Option(metavar="WHEN", help="An ISO time, or a span such as 12h or 30d.")
    ] = None,
    owner: Annotated[
        bool, typer.Option("--owner", help="It may do anything, and speak as anyone.")
    ] = False,
    kb: KbOption = None,
) -> None:
    """Make a token and print it. It cannot be shown again."""
    span = _DURATION.fullmatch(expires or "")
    secret = write_to(
        kb,
        lambda base: tokens.create(
            base,
            agent=agent,
            channel=channel,
            read_only=read_only,
            permit=permit or (),
            principal=principal,
            expires=timedelta(**{_UNITS[span[2]]: int(span[1])}) if span else expires,
            owner=owner,
        ),
    )
    say(secret)


@app.command("list")
def list_tokens(kb: KbOption = None, as_json: JsonOption = False) -> None:
    """List the tokens, without their secrets."""
    with open_existing(kb) as base:
        found = tokens.listed(base)
    if as_json:
        print_json({"items": [_plain(token) for token in found]})
        return
    print_table(
        ("id", "principal", "agent", "channel", "created", "expires", "state"),
        (
            (t.id, t.principal or "(owner)", t.agent, t.channel, *_times(t), _state(t))
            for t in found
        ),
        empty="There are no tokens.",
    )


@app.command()
def revoke(
    token: Annotated[str, typer.Argument(metavar="ID", help="The token's id, or the token.")],
    kb: KbOption = None,
    as_json: JsonOption = False,
) -> None:
    """Revoke a token. Running servers refuse it at once."""
    with open_existing(kb) as base:
        revoked = tokens.revoke(base, token)
    if as_json:
        print_json(_plain(revoked))
    else:
        say(f"Revoked {revoked.id}.")


def _plain(token: tokens.Token) -> dict[str, object]:
    fields = token._asdict().items()
    return {name: to_iso(v) if isinstance(v, datetime) else v for name, v in fields}


def _times(token: tokens.Token) -> list[str]:
    moments = (token.created_at, token.expires_at)
    return [to_iso(moment.replace(microsecond=0)) if moment else "" for moment in moments]


def _state(token: tokens.Token) -> str:
    if token.revoked_at:
        return "revoked"
    if token.expires_at and token.expires_at <= datetime.now(UTC):
        return "expired"
    return "read-only" if token.read_only else "active"
