"""The four ways in. Each is a function from an operation or tool, and its fields, to a call."""

import compileall
import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from anyio.from_thread import start_blocking_portal
from cases import AGENT, FOR_THE_OWNER
from mcp import Client, StdioServerParameters
from workload import CHANNEL

import contexts
import kip_bridge
import koinii
from koinii import tokens
from koinii.operations import OPERATIONS, Caller, run
from koinii.operations.caller import ADMINISTER

KOINII = [sys.executable, "-m", "koinii"]
PERMISSIONS = ("rule", "classify", "export", "import")


def is_for_the_owner(name):
    return OPERATIONS[name].permission == ADMINISTER or name in FOR_THE_OWNER


def agent_token(kb):
    return tokens.create(kb, agent=AGENT, channel=CHANNEL, permit=PERMISSIONS)


@contextmanager
def python(kb, _location):
    """As the server calls it: checked, under an agent's token, and encoded."""
    agent = tokens.caller_for(kb, tokens.find(kb, agent_token(kb)))
    owner = Caller.owner(kb)
    yield lambda name, fields: partial(
        run, owner if is_for_the_owner(name) else agent, {"op": name, **fields}
    )


@contextmanager
def http(kb, location):
    secrets = agent_token(kb), tokens.create(kb, owner=True)
    serve = [*KOINII, "serve", "--kb", location, "--port", "0", "--query-seconds", "600"]
    with ExitStack() as stack:
        server = subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        stack.enter_context(server)
        stack.callback(server.terminate)
        url = server.stdout.readline().decode().strip()
        agent, owner = (
            stack.enter_context(koinii.open(url, token=secret, timeout=600)) for secret in secrets
        )
        yield lambda name, fields: partial(
            (owner if is_for_the_owner(name) else agent).send, name, fields
        )


@contextmanager
def mcp(_kb, location):
    launch = [*KOINII[1:], "mcp", "--kb", location, "--agent", AGENT, "--channel", CHANNEL]
    client = Client(StdioServerParameters(command=sys.executable, args=launch))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):

        def call(tool, fields):
            result = portal.call(client.call_tool, tool, fields)
            if result.is_error:
                raise RuntimeError(f"{tool}: {result.content[0].text}")

        yield lambda tool, fields: partial(call, tool, fields)


def in_a_new_process(words):
    subprocess.run([*KOINII, *words], check=True, stdout=subprocess.DEVNULL)


@contextmanager
def command_line(_kb, location, start=in_a_new_process):
    # As installing does. Python may have been told to keep no bytecode.
    for package in (contexts, kip_bridge, koinii):
        compileall.compile_dir(package.__path__[0], quiet=1)
    with TemporaryDirectory() as folder:
        yield lambda name, fields: partial(
            start, [*_words(name, fields, Path(folder, "input.json")), "--kb", location, "--json"]
        )


def _words(name, fields, file):
    command = name.replace("_", "-")
    if name in ("kip", "kip_readonly"):
        values = (f"--param={key}={_text(value)}" for key, value in fields["parameters"].items())
        return [command, fields["command"], *values]
    if name in ("temporal", "batch", "preview"):
        file.write_text(json.dumps(fields.get("operations", fields)))
        return [command, str(file)]
    operation, words = OPERATIONS[name], [command]
    fields = _who_and_where(operation) | fields
    for place in (place.removesuffix("?") for place in operation.positional):
        words += _texts(fields.pop(place, []))
    for field, value in fields.items():
        words += [f"--{field.replace('_', '-')}={text}" for text in _texts(value)]
    return words


def _who_and_where(operation):
    """What a token would have said. The command line is the owner, who must name them."""
    if is_for_the_owner(operation.name) or operation.name.startswith("capsule_"):
        return {}
    place = "channel" if "channel" in operation.arguments else "context"
    known = {place: CHANNEL, "arbiter": AGENT} | (
        {} if operation.name == "moves" else {"agent": AGENT}
    )
    return {field: value for field, value in known.items() if field in operation.arguments}


def _texts(value):
    return [_text(item) for item in (value if isinstance(value, list) else [value])]


def _text(value):
    return value if isinstance(value, str) else json.dumps(value)


FRONTS = {"Python": python, "HTTP": http, "MCP": mcp, "CLI": command_line}
