"""One agent's server, on standard input and output."""

from mcp.server.stdio import stdio_server

from koinii.knowledge_base import KnowledgeBase
from koinii.mcp.server import build_server
from koinii.operations import Caller
from koinii.server.limits import Limits
from koinii.server.sessions import Session, Space
from koinii.tokens import admit_agent


class _LaunchedSession(Session):
    """Its caller was fixed by whoever launched it, so it has no token."""

    def __init__(self, space: Space, caller: Caller) -> None:
        super().__init__(space, "")
        self.caller = caller

    def _current(self) -> Caller:
        return self.caller


def launched_caller(kb: KnowledgeBase, agent: str, channel: str, *, read_only: bool) -> Caller:
    """The agent, under the principal `mcp:NAME@CHANNEL`, to which the owner can grant more."""
    with kb.transaction():
        name = kb.channel(channel).join(agent).name
        principal = f"mcp:{name[:120]}@{channel[:120]}"
        admit_agent(kb, principal, name, channel)
        member = kb.acting_as(principal).channel(channel).join(name)
    return Caller.fixed(member, ("read",) if read_only else ("read", "speak"))


async def serve(kb: KnowledgeBase, caller: Caller) -> None:
    space = Space("default", kb, Limits(), None)
    try:
        session = _LaunchedSession(space, caller)
        server = build_server(lambda _: session)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        space.close()
