"""`koinii watch`."""

import sys
from itertools import islice
from typing import Annotated, Any, cast

import typer

from koinii.cli.options import ContextOption, JsonOption, KbOption, TokenOption
from koinii.cli.output import print_json, say, tell
from koinii.cli.storage import open_existing
from koinii.cli.views import change_line
from koinii.opening import is_server
from koinii.operations import Caller
from koinii.operations.fields import commit_or_time
from koinii.operations.results.sentexes import CHANGES


def command(
    context: ContextOption = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="CURSOR", help="Start after this commit or cursor, not from now."),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Stop after so many changes.")] = None,
    kb: KbOption = None,
    token: TokenOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print each change as any process commits it.

    With --json, each line is one change, whose cursor --since can resume from.
    """
    start = commit_or_time(since)
    with open_existing(kb, token) as watched:
        if is_server(kb):
            feed = items = cast(Any, watched).watch(start, context)
        else:
            feed, owner = watched.subscribe(since=start, context=context), Caller.owner(watched)
            items = (CHANGES.encode(owner, [change])["items"][0] for change in feed)
        with feed:
            if sys.stderr.isatty():
                where = context or "everything"
                tell(f"Watching {where} after commit {feed.cursor}. Ctrl-C stops.")
            for item in islice(items, limit):
                if as_json:
                    print_json(item)
                else:
                    say(change_line(item))
                sys.stdout.flush()
