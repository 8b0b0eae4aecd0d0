"""The options that several subcommands share."""

from typing import Annotated

import typer

KbOption = Annotated[
    str | None,
    typer.Option("--kb", envvar="KOINII_KB", metavar="PATH", help="The knowledge base."),
]
TokenOption = Annotated[
    str | None,
    typer.Option(
        "--token", metavar="TOKEN", help="For a --kb that is a server; by default KOINII_TOKEN."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
ContextOption = Annotated[
    str | None,
    typer.Option(
        "--context", "--channel", metavar="CX", help="Only what this channel or context sees."
    ),
]
AsOfOption = Annotated[
    str | None,
    typer.Option(metavar="WHEN", help="What was known at this commit number or ISO time."),
]
"""Text; `koinii.operations.fields.commit_or_time` makes it what the API takes."""
