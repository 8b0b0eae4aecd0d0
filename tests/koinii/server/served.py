"""Servers for tests: on a thread, or as `koinii serve` in a process. All are on loopback."""

import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager

import httpx
import pytest

import koinii
from koinii import tokens
from koinii.server.app import Application
from koinii.server.limits import Limits
from koinii.server.running import serving


class Served:
    def __init__(self, stack, spaces, **options):
        self._stack = stack
        self.kb = spaces if isinstance(spaces, koinii.KnowledgeBase) else None
        self.app = Application(spaces, **{"mounts": []} | options)
        self.url = stack.enter_context(serving(self.app))

    def token(self, agent="Atlas", channel="CxDeploy", **options):
        if options.get("owner") or options.get("principal"):
            agent = channel = None
        return tokens.create(self.kb, agent=agent, channel=channel, **options)

    def http(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        options = {"base_url": self.url, "trust_env": False, "verify": False, "timeout": 30}
        return self._stack.enter_context(httpx.Client(headers=headers, **options))

    def open(self, token, **options):
        return self._stack.enter_context(koinii.open(self.url, token=token, **options))

    def agent(self, name="Atlas", channel="CxDeploy", **options):
        return self.open(self.token(name, channel, **options)).channel(channel).join(name)


@pytest.fixture
def serve(kb):
    """`serve(rows=3)` starts a server with other limits."""
    with ExitStack() as stack:

        def start(spaces=kb, *, hosts=(), **limits):
            return Served(stack, spaces, limits=Limits(**limits), hosts=hosts)

        yield start


@pytest.fixture
def server(serve):
    return serve()


@contextmanager
def server_process(location, port=0, *options):
    """The process and its URL."""
    command = [sys.executable, "-m", "koinii", "serve", "--kb", str(location), "--port", str(port)]
    # Its log is a file, since a pipe that filled would stop it.
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen([*command, *options], stdout=subprocess.PIPE, stderr=log) as process,
    ):
        process.log = lambda: log.seek(0) or log.read()
        try:
            url = process.stdout.readline().decode().strip()
            assert url, process.log()
            yield process, url
        finally:
            process.kill()


def code_of(response):
    return response.status_code, response.json()["error"]["code"]


def refusal(call, *arguments, **options):
    with pytest.raises(koinii.KoiniiError) as caught:
        call(*arguments, **options)
    return caught.value.code
