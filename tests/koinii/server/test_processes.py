"""`koinii serve` as users run it, and what survives when it or its database is killed."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest

import koinii
from koinii import tokens
from koinii.cli import main
from tests.koinii.server.served import server_process

POSTGRES = Path(__file__).parents[3] / ".ci" / "postgres"


def test_the_command_line_end_to_end(tmp_path, capsys, monkeypatch):
    def koinii_says(*arguments, status=0):
        assert main([*map(str, arguments)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    path = tmp_path / "team.db"
    create = ("token", "create", "--kb", path, "--agent", "Atlas", "--channel", "CxDeploy")
    (token,) = koinii_says(*create, "--expires", "30d").splitlines()
    with server_process(path) as (process, url):
        assert "KOINII_TOKEN" in koinii_says("moves", "--kb", url, status=1)
        said = koinii_says("say", "Atlas", "Zoë 🙂", "--kb", url, "--token", token, "--json")
        monkeypatch.setenv("KOINII_TOKEN", token)
        assert koinii_says("moves", "--kb", url) == koinii_says("moves", "--kb", path)
        watched = koinii_says("watch", "--kb", url, "--since", "2", "--limit", "1", "--json")
        assert json.loads(watched)["sentex"]["handle"] == json.loads(said)["handle"]
        assert "[not-remote]" in koinii_says("sparql", "ASK {}", "--kb", url, status=1)
        port = url.rpartition(":")[2]
        assert "[cannot-listen]" in koinii_says("serve", "--kb", path, "--port", port, status=1)

        (listed,) = json.loads(koinii_says("token", "list", "--kb", path, "--json"))["items"]
        headers = {"Authorization": f"Bearer {koinii_says(*create).strip()}"}
        koinii_says("token", "revoke", listed["id"], "--kb", path)
        assert "revoked" in koinii_says("token", "list", "--kb", path)
        assert "revoked" in koinii_says("moves", "--kb", url, status=1)
        with httpx.stream("GET", f"{url}/events", headers=headers, trust_env=False) as stream:
            process.send_signal(signal.SIGTERM)
            assert b"position" in stream.read() and process.wait(20) == 0
        log = process.log()
    assert token not in log and "Traceback" not in log
    assert [file.name for file in tmp_path.iterdir()] == ["team.db"]


@contextmanager
def under_load(location, url):
    """Clients claim, revise and retract until the block ends. Gives a way to wait for progress.

    A revision or retraction that ran twice would be refused, and a claim would leave a row.
    """
    with koinii.open(location) as kb:
        secrets = [tokens.create(kb, agent=f"Client{n}", channel="CxLoad") for n in range(6)]
        start = kb.head
    stop, rounds = threading.Event(), []

    def work(agent):
        while not stop.is_set():
            first = agent.claim(f"(step n{time.monotonic_ns()})")
            second = agent.revise(first, f"(step r{first})")
            assert second in agent.retract(second).handles
            rounds.append((first, second))

    def progress():
        wanted, deadline = len(rounds) + 12, time.monotonic() + 60
        while len(rounds) < wanted and not any(job.done() for job in jobs):
            assert time.monotonic() < deadline
            time.sleep(0.01)

    clients = [koinii.open(url, token=secret) for secret in secrets]
    with ThreadPoolExecutor(len(secrets)) as pool:
        agents = [c.channel("CxLoad").join(f"Client{n}") for n, c in enumerate(clients)]
        jobs = [pool.submit(work, agent) for agent in agents]
        try:
            yield progress
        finally:
            stop.set()
    for job, client in zip(jobs, clients, strict=True):
        job.result(), client.close()
    with koinii.open(location) as kb:
        stored = [row["handle"] for row in kb.moves() if row["sentence"].startswith("(step")]
        assert stored == sorted(handle for pair in rounds for handle in pair)
        assert kb.head == start + 3 * len(rounds) and not kb.match("(step ?n)")


def test_killing_the_server_loses_and_duplicates_nothing(tmp_path):
    path = tmp_path / "kb.db"
    with ExitStack() as servers:
        process, url = servers.enter_context(server_process(path))
        with under_load(path, url) as progress:
            for _ in range(2):
                progress()
                process.kill(), process.wait()
                process, _ = servers.enter_context(server_process(path, url.rpartition(":")[2]))
            progress()


@pytest.mark.skipif(not os.path.isdir("/usr/lib/postgresql"), reason="needs Debian's PostgreSQL")
def test_killing_the_database_loses_and_duplicates_nothing():
    folder = tempfile.mkdtemp()

    def postgres(action):
        return subprocess.check_output([POSTGRES, action, folder], text=True).strip()

    location = postgres("start")
    try:
        with server_process(location) as (_, url), under_load(location, url) as progress:
            for _ in range(2):
                progress()
                postgres("stop")
                assert httpx.get(f"{url}/healthz", trust_env=False).status_code == 503
                postgres("start")
            progress()
    finally:
        postgres("stop")
        shutil.rmtree(folder)


def test_two_servers_on_one_database_show_each_others_moves(postgres_url):
    with koinii.open(postgres_url) as kb:
        first, second = (tokens.create(kb, agent=a, channel="CxDeploy") for a in ("Atlas", "Cyra"))
    with (
        server_process(postgres_url) as (_, east),
        server_process(postgres_url) as (_, west),
        koinii.open(east, token=first) as one,
        koinii.open(west, token=second) as other,
        other.subscribe() as news,
    ):
        claim = one.channel("CxDeploy").join("Atlas").claim("(up Prod)")
        assert news.poll(10)[0].sentex.handle == claim
        other.channel("CxDeploy").join("Cyra").dispute(claim)
        assert one.disputes() == other.disputes() != []

        headers = {"Authorization": f"Bearer {first}", "Idempotency-Key": "once"}
        options = {"json": {"target": claim}, "headers": headers, "trust_env": False}
        answers = [httpx.post(f"{url}/ops/retract", **options).json() for url in (east, west)]
        assert answers[0] == answers[1] and answers[0]["handle"] == claim
