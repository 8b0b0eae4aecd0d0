"""`koinii demo`."""

import shlex
import sys
from contextlib import redirect_stderr
from typing import Any

import koinii
from koinii.cli import views
from koinii.cli.output import say
from koinii.operations import OPERATIONS, Caller

_CHANNEL = "CxDeploy"
_DATABASE = "(usesDatabase ProdCluster ?db)"


def command() -> None:
    """Watch a dispute, a cascade and a look back in time.

    It runs in memory, and shows each step as the command that would make it.
    """
    with koinii.open() as kb, redirect_stderr(sys.stdout):
        _converse(Caller.owner(kb))


def _converse(owner: Caller) -> None:
    def do(name: str, **fields: Any) -> Any:
        return _step(owner, name, fields)

    say("1. Three agents talk in a channel. Each move prints its handle.")
    say()
    for agent in ("Atlas", "Boreas", "Cyra"):
        do("join", agent=agent, channel=_CHANNEL)
    claim = do("claim", agent="Atlas", sentence="(usesDatabase ProdCluster Postgres)")
    do("endorse", agent="Boreas", target=claim)
    question = do("query", agent="Boreas", question="Which version?")
    do("answer", agent="Atlas", target=question, content="Postgres 16")

    _heading("2. Cyra disagrees. Nothing is overwritten: both sides stay, with their names.")
    do("dispute", agent="Cyra", target=claim, reason="We moved in May.")
    do("disputes", context=_CHANNEL)
    do("thread", handle=claim)

    _heading("3. Atlas retracts the claim, and the replies to it go in the same commit.")
    before = do("head")
    do("retract", target=claim, agent="Atlas")
    do("match", pattern=_DATABASE)

    _heading("4. The past is still there to be read.")
    do("match", pattern=_DATABASE, as_of=before)
    do("history", handle=claim)

    say()
    say("To try these commands on a file of your own, first `export KOINII_KB=team.db`.")


def _heading(text: str) -> None:
    say()
    say(text)
    say()


def _step(owner: Caller, name: str, fields: dict[str, Any]) -> Any:
    """Show the command line, run its operation, and show the result as that command does."""
    operation = OPERATIONS[name]
    words = ["koinii", name]
    for field, value in fields.items():
        words += [] if field in operation.positional else ["--" + field.replace("_", "-")]
        words.append(str(value))
    say("$ " + shlex.join(words))
    value = operation.perform(owner, fields)
    views.show(operation.returns.name, operation.returns.encode(owner, value))
    return value
