"""`koinii copy`."""

from typing import Annotated

import typer

from koinii.cli.options import JsonOption
from koinii.cli.output import counted, print_json, say, tell
from koinii.cli.progress import progress_bar
from koinii.cli.storage import open_existing, write_to


def command(
    source: Annotated[str, typer.Argument(help="A file or a postgresql:// URL.")],
    target: Annotated[str, typer.Argument(help="A new file, or the URL of an empty schema.")],
    as_json: JsonOption = False,
) -> None:
    """Copy or back up a knowledge base, even while in use.

    Handles, commits, history and tokens stay the same.
    """
    from koinii.formats.copying import copy

    with open_existing(source) as original, progress_bar("Copying") as progress:
        report = write_to(target, lambda new: copy(original, new, progress=progress))
    commits, notes = report.counts["commits restored"], [note.reason for note in report.skipped]
    if as_json:
        print_json({"sentexes": report.added, "commits": commits, "notes": notes})
        return
    say(f"Copied {counted(report.added, 'sentex', 'sentexes')} in {counted(commits, 'commit')}.")
    for note in notes:
        tell(note)
