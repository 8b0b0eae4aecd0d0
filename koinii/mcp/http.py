"""Streamable HTTP under `koinii serve`, where the token says who calls."""

from typing import Any

from mcp.server import ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from koinii.mcp.server import build_server
from koinii.server.mounts import Mount
from koinii.server.sessions import Session, session_of


def _session(context: ServerRequestContext[Any]) -> Session:
    assert context.request is not None
    return session_of(context.request.scope)


def mount() -> Mount:
    # Stateless, so that no MCP session can outlive its token or pass to another, and any server
    # of several can answer. The gate has checked Host, Origin and the body's size.
    manager = StreamableHTTPSessionManager(
        build_server(_session), json_response=True, stateless=True, max_request_body_size=2**31
    )
    return Mount("/mcp", manager.handle_request, lifespan=manager.run)
