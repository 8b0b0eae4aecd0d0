"""`koinii watch`."""

import sys
from itertools import islice
from typing import Annotated

import typer

from koinii.cli.options import ContextOption, JsonOption, KbOption
from koinii.cli.output import print_json, say, tell
from koinii.cli.storage import open_existing
from koinii.cli.views import change_line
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
    as_json: JsonOption = False,
) -> None:
    """Print each change as any process commits it.

    With --json, each line is one change, whose cursor --since can resume from.
    """
    with (
        open_existing(kb) as watched,
        watched.subscribe(since=commit_or_time(since), context=context) as feed,
    ):
        if sys.stderr.isatty():
            tell(f"Watching {context or 'everything'} after commit {feed.cursor}. Ctrl-C stops.")
        owner = Caller.owner(watched)
        for change in islice(feed, limit):
            (item,) = CHANGES.encode(owner, [change])["items"]
            if as_json:
                print_json(item)
            else:
                say(change_line(item))
            sys.stdout.flush()
