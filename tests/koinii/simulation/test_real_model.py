"""The llm strategy against a real model: `pytest -m slow`, with llama-server on the PATH."""

import shutil
import socket
import subprocess
import time
from urllib.request import ProxyHandler, build_opener

import pytest

from koinii import simulation
from tests.koinii.simulation.small_model import write_gguf

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    program = shutil.which("llama-server")
    assert program, "Install llama.cpp, and put its llama-server on the PATH."
    model = tmp_path_factory.mktemp("model") / "small.gguf"
    write_gguf(model)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--host", "127.0.0.1", "--port", str(port), "--offline", "-t", "1", "-c", "4096"]
    with subprocess.Popen([program, "-m", model, "-np", "1", *options]) as server:
        try:
            _wait_until_ready(server, port)
            yield port
        finally:
            server.terminate()


def _wait_until_ready(server, port):
    for _ in range(240):
        assert server.poll() is None, "llama-server stopped"
        try:
            build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health").close()
            return
        except OSError:
            time.sleep(0.25)
    pytest.fail("llama-server did not get ready")


@pytest.mark.parametrize("structured", [True, False])
def test_whatever_a_small_model_says_is_a_move_or_not_understood(port, monkeypatch, structured):
    monkeypatch.setenv("OLLAMA_BASE_URL", f"http://127.0.0.1:{port}/v1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    looked_up, resolve = [], socket.getaddrinfo
    dialled, connect = [], socket.socket.connect

    def only_this_server(sock, address):
        dialled.append(address)
        assert address == ("127.0.0.1", port)
        return connect(sock, address)

    def only_loopback(host, *rest, **more):
        looked_up.append(host)
        assert host in ("127.0.0.1", b"127.0.0.1")
        return resolve(host, *rest, **more)

    monkeypatch.setattr(socket.socket, "connect", only_this_server)
    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    options = {"model": "ollama:small", "max_tokens": 80, "structured": structured}
    scenario = simulation.Scenario(
        rounds=2,
        agents=[
            {"name": "Ann", "strategy": "zealot", "claims": "(wet Road)", "asks": "Is it wet?"},
            {"name": "Model", "strategy": "llm", "options": options | {"temperature": 0.3}},
        ],
    )
    result = simulation.run(scenario, seed=1)
    made = result.channel.moves(agent="Model")
    print(*(move["sentence"] for move in made), *result.refusals, sep="\n")

    assert made
    assert bool(result.refusals) == any(move["op"] == "not_understood" for move in made)
    assert {move["context"] for move in made} == {"CxModel"}
    assert set(dialled) == {("127.0.0.1", port)}
    assert set(looked_up) <= {"127.0.0.1", b"127.0.0.1"}
