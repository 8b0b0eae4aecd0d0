"""`koinii export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from koinii.cli.errors import usage_error
from koinii.cli.options import AsOfOption, ContextOption, JsonOption, KbOption
from koinii.cli.output import counted, print_json, say
from koinii.cli.progress import progress_bar
from koinii.cli.storage import open_existing
from koinii.formats.exporting import FORMATS, export, format_for
from koinii.operations.fields import commit_or_time


def command(
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="FILE", help="The file; - for standard output."),
    ] = "-",
    format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help=f"One of {', '.join(FORMATS)}. By default, the file's name says.",
        ),
    ] = None,
    context: ContextOption = None,
    as_of: AsOfOption = None,
    kb: KbOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write RDF, CSV, an HTML report, or an archive."""
    piped = output == "-"
    if piped and (format is None or sys.stdout.isatty()):
        raise usage_error("Give -o FILE; or give --format and send the output to a pipe or file.")
    format = format or format_for(output)
    with open_existing(kb) as source, progress_bar("Exporting") as progress:
        written = export(
            source,
            sys.stdout.buffer if piped else Path(output),
            format,
            context=context,
            as_of=commit_or_time(as_of),
            progress=progress,
        )
    if piped:
        return
    if as_json:
        print_json({"file": output, "format": format, "written": written})
    else:
        noun = ("move", "moves") if format in ("csv", "html") else ("sentex", "sentexes")
        say(f"Wrote {counted(written, *noun)} to {output} as {format}.")
