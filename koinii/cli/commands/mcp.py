"""`koinii mcp`."""

from typing import Annotated

import typer

import koinii
from koinii.cli.errors import usage_error
from koinii.cli.options import KbOption


def command(
    agent: Annotated[str, typer.Option(metavar="NAME", help="Who the client speaks as.")],
    channel: Annotated[str, typer.Option(metavar="CX", help="Where, such as CxTeam.")],
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Offer no tool that writes.")
    ] = False,
    kb: KbOption = None,
) -> None:
    """Serve one agent's MCP client on standard input and output."""
    import asyncio

    from contexts.identity import agent_name
    from contexts.names import context_name
    from koinii.mcp.stdio import launched_caller, serve

    if not kb or kb.startswith(("http://", "https://")):
        raise usage_error("Give --kb a file or a postgresql:// URL. A server has MCP at its /mcp.")
    # Checked first, so that a mistake leaves no new file.
    agent, channel = agent_name(agent), context_name(channel)
    with koinii.open(kb) as base:
        asyncio.run(serve(base, launched_caller(base, agent, channel, read_only=read_only)))
