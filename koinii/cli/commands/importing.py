"""`koinii import`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from koinii.cli.options import JsonOption, KbOption
from koinii.cli.output import counted, print_json, say
from koinii.cli.progress import progress_bar
from koinii.cli.storage import write_to
from koinii.formats.report import ImportReport


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    context: Annotated[
        str | None,
        typer.Option(
            "--context", "--channel", metavar="CX", help="Where whatever names no place goes."
        ),
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None,
        typer.Option(help="How to read a spreadsheet's dates, such as 03/04/2026."),
    ] = None,
    kb: KbOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import transcripts, knowledge, maps, archives and CSV.

    A file's kind is told by its suffix and, for .json and .jsonl, its content. An import is all
    or nothing, and repeating it adds nothing.
    """
    from koinii.formats.importing import import_files

    with progress_bar("Importing") as progress:
        report = write_to(
            kb,
            lambda into: import_files(
                into, paths, context=context, progress=progress, date_order=date_order
            ),
        )
    if as_json:
        print_json(vars(report) | {"skipped": [skipped._asdict() for skipped in report.skipped]})
    else:
        _show(report)


def _show(report: ImportReport) -> None:
    added = counted(report.added, "new sentex", "new sentexes")
    say(f"Imported {counted(report.files, 'file')}: {added}.")
    width = max((len(f"{count:,}") for count in report.counts.values()), default=0)
    for name, count in report.counts.items():
        say(f"  {count:{width},}  {name}")
    if report.skipped:
        say(f"Skipped {len(report.skipped):,}; --json lists each:")
        first = {(kind, reason): where for kind, where, reason in reversed(report.skipped)}
        for (kind, reason), count in Counter((s.kind, s.reason) for s in report.skipped).items():
            say(f"  {counted(count, kind)}: {reason}")
            say(f"    {'first ' * (count > 1)}at {first[kind, reason]}")
