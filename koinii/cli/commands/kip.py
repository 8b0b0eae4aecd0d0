"""`koinii kip`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from koinii.cli.errors import usage_error
from koinii.cli.options import JsonOption, KbOption

Source = Annotated[
    str | None,
    typer.Argument(
        metavar="[COMMAND]",
        help="A command, a JSON request, a .kip or .json file, or - for standard input. "
        "Leave it out for a shell.",
    ),
]
File = Annotated[
    Path | None, typer.Option("--file", "-f", help="Read commands or a request from this file.")
]
Parameters = Annotated[
    list[str] | None,
    typer.Option(
        "--param",
        "-p",
        metavar="NAME=VALUE",
        help="The value of :NAME, as JSON or else as text. Repeat it for each.",
    ),
]


def command(
    source: Source = None,
    file: File = None,
    parameters: Parameters = None,
    kb: KbOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run KIP commands, or open a KIP shell.

    The commands of a file commit together or not at all.
    """
    start(source, file, parameters or [], kb, as_json=as_json, readonly=False)


def start(
    source: str | None,
    file: Path | None,
    assignments: list[str],
    location: str | None,
    *,
    as_json: bool,
    readonly: bool,
) -> None:
    from koinii.cli.commands.kip_script import read_parameter
    from koinii.cli.commands.kip_session import Session

    if source is not None and file is not None:
        raise usage_error("Give a command or --file, not both.")
    parameters = dict(map(read_parameter, assignments))
    with Session(location, parameters, as_json=as_json, readonly=readonly) as session:
        if source is None and file is None and sys.stdin.isatty():
            from koinii.cli.commands.kip_shell import interact

            interact(session)
        elif source and source != "-" and not source.lower().endswith((".kip", ".json")):
            session.run(source)
        elif source == "":
            raise usage_error("The command is empty; try 'DESCRIBE PRIMER'.")
        else:
            session.run_file(str(file or source or "-"))
