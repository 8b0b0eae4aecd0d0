"""The local API's own tests, run again with each in-memory knowledge base behind a server."""

from contextlib import ExitStack

import pytest

import koinii
from koinii import tokens
from koinii.server.app import Application
from koinii.server.running import serving
from tests.koinii.adjudication.conftest import scene  # noqa: F401
from tests.koinii.temporal.conftest import desk  # noqa: F401

# The differences that docs/serving.md states.
DIFFERENT = {
    "test_different_names_never_share_a_context": "kb.channel asks the server nothing",
    "test_a_channel_is_neither_an_agent_nor_built_in": "kb.channel asks the server nothing",
    "test_a_fixed_agent_speaks_only_as_itself": "the token fixes the agent",
}
LOCAL_ONLY = ("not-remote", "in-transaction")


class Switchboard:
    """One listener for all tests, since stopping one takes longer than a test."""

    def __init__(self):
        self.apps = {}

    async def __call__(self, scope, receive, send):
        if scope["type"] == "lifespan":
            for phase in ("startup", "shutdown"):
                await receive()
                await send({"type": f"lifespan.{phase}.complete"})
        else:
            token = dict(scope["headers"])[b"authorization"].decode().split()[1]
            await self.apps[token](scope, receive, send)

    def end_streams(self):
        pass


@pytest.fixture(scope="module")
def switchboard():
    with serving(board := Switchboard()) as url:
        yield board, url


@pytest.fixture(autouse=True)
def _over_http(request, switchboard, monkeypatch):
    if reason := DIFFERENT.get(request.node.originalname):
        pytest.skip(reason)
    (board, url), really_open = switchboard, koinii.open

    def open_served(location=None, **options):
        local = really_open(location, **options)
        if location is not None:
            return local
        token = tokens.create(stack.enter_context(local), owner=True)
        board.apps[token] = Application(local, mounts=[])
        stack.callback(board.apps[token].spaces[0].close)
        return stack.enter_context(really_open(url, token=token))

    monkeypatch.setattr(koinii, "open", open_served)
    with ExitStack() as stack:
        yield


@pytest.fixture
def kb(_over_http, clock):
    return koinii.open(clock=clock)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except koinii.KoiniiError as error:
        if error.code in LOCAL_ONLY:
            pytest.skip(f"only for a local knowledge base: {error.code}")
        raise
