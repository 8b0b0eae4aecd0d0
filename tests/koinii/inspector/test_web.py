"""The routes: who may call them, and what they refuse."""

import re
import signal
import subprocess
import sys

import httpx
import pytest

import kip_bridge
import koinii
from koinii import tokens
from koinii.cli import main
from koinii.server.app import Application
from koinii.server.running import serving

ASSERTIONS = {"command": "FIND(?a) WHERE { ?a ASSERTION {} }"}


def test_the_page_is_public_and_its_data_is_not(client):
    anyone = client(None)
    page = anyone.get("/")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    assert page.headers["Referrer-Policy"] == "no-referrer"
    script = anyone.get(re.search(r'src="(static/\w+/main.js)"', page.text)[1])
    assert script.headers["Content-Type"].startswith("text/javascript")
    assert "immutable" in script.headers["Cache-Control"]
    assert client().get("/api/threads").headers["Cache-Control"] == "no-store"
    assert anyone.get("/static/%2e%2e/web.py").status_code == 404
    assert anyone.get("/static/%2e%2e/api/threads").status_code == 404
    for path in ("/api/threads", "/api/outline", "/api/news"):
        assert anyone.get(path).status_code == client("wrong").get(path).status_code == 401


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("sentex", "bad-input"),
        ("sentex?handle=x", "bad-input"),
        (f"sentex?handle={'9' * 30}", "bad-input"),
        ("sentex?handle=99999", "not-found"),
        ("threads?befor=3", "bad-input"),
        ("threads?as_of=99999", "bad-commit"),
        ("threads?context=deploy", "naming"),
        ("threads?context=CxDeplyo", "not-found"),
        ("positions?name=Nobody", "not-found"),
        ("contents?name=CxSystemKip", "not-found"),
        ("nothing", "not-found"),
    ],
)
def test_bad_requests_are_refused_by_name(atlas, client, path, code):
    assert client().get(f"/api/{path}").json()["error"]["code"] == code


def test_serve_mounts_it_for_each_space(kb, atlas):
    atlas.say("Hello")
    headers = {"Authorization": f"Bearer {tokens.create(kb, channel='CxDeploy')}"}
    with serving(Application({"team": kb})) as url, httpx.Client(trust_env=False) as http:
        page = http.get(f"{url}/spaces/team/inspect", follow_redirects=True)
        assert str(page.url) == f"{url}/spaces/team/inspect/"
        assert "Hello" in http.get(f"{page.url}api/threads", headers=headers).text


@pytest.mark.parametrize("holder", [{"channel": "CxDeploy"}, {"agent": "Boreas"}])
def test_a_token_never_sees_a_planted_secret(kb, atlas, boreas, client, holder):
    spy = kb.channel("CxZebra").join("Zebrafish")
    spy.say("zebra salaries")
    kb.channel("CxZebra").join("Atlas").say("zebra moonlighting")
    kb.assert_("(implies (launchCode ?x) (armed ?x))", "CxDeploy")
    public, code = atlas.say("Lunch is at noon"), atlas.claim("(launchCode Zebra)")
    boreas.dispute(code, reason="Not so")
    boreas.justify(public, koinii.cite(code))
    gone = atlas.say("zebra, retracted")
    boreas.endorse(gone)
    atlas.retract(gone)
    for handle in (code, gone):
        kb.governance.classify(handle, "secret")
    http = client(tokens.create(kb, **{"channel": "CxDeploy", **holder}))

    paths = ["outline?", "threads?", "threads?after=0", "latest?", "disputes?", "agents?"]
    paths += ["lattice?", "search?q=zebra", "search?q=lunch", "contents?name=CxUniverse"]
    paths += [f"{p}?name={n}" for p in ("positions", "agent-moves") for n in ("Atlas", "Boreas")]
    paths += [f"contents?name={name}" for name in ("CxAtlas", "CxBoreas", "CxDeploy")]
    paths += [f"sentex?handle={h}" for h in range(20, kb.engine.journal.last_handle + 1)]

    def all_seen(http):
        whens = ("", f"&as_of={kb.head - 4}&context=CxDeploy")
        answers = [http.get(f"/api/{path}{when}") for path in paths for when in whens]
        for kind in ("ASSERTION", "CONCEPT"):
            command = f"FIND(?x) WHERE {{ ?x {kind} {{}} }}"
            answers.append(http.post("/api/kip", json={"command": command}))
        assert {answer.status_code for answer in answers} <= {200, 404}
        return " ".join(answer.text for answer in answers).casefold()

    assert "zebra" in all_seen(client())
    seen = all_seen(http)
    assert "lunch is at noon" in seen and "zebra" not in seen
    for asked in ("contents?name=Cx{}", "lattice?name=Cx{}", "positions?name={}fish"):
        hidden, absent = (http.get("/api/" + asked.format(n)).text for n in ("Zebra", "Yak"))
        assert hidden.replace("Zebra", "Yak") == absent


def test_the_kip_console_reads_without_attaching_kip(kb, atlas, client, monkeypatch):
    http = client()
    for count, sentence in enumerate(("(uses Prod Postgres)", "(uses Test Sqlite)"), 1):
        atlas.claim(sentence)
        head = kb.head
        assert len(http.post("/api/kip", json=ASSERTIONS).json()["results"][0]["result"]) == count
    write = {"command": 'CREATE CONCEPT ?c { TYPE "Person" NAME "Eve" }'}
    assert http.post("/api/kip", json=write).json()["error"]["code"] == "ReadonlyViolation"
    monkeypatch.setattr("kip_bridge.limits.SENTEXES_READ_UNATTACHED", 5)
    assert http.post("/api/kip", json=ASSERTIONS).json()["error"]["code"] == "kip-not-attached"
    assert kb.head == head


def test_inspect_prints_a_link_and_leaves_the_file_as_it_was(tmp_path):
    path = tmp_path / "team.db"
    with koinii.open(path) as kb:
        kb.channel("CxDeploy").join("Atlas").say("Hello")
    before = path.read_bytes()
    command = [sys.executable, "-m", "koinii", "inspect", "--kb", str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            url, token = process.stdout.readline().decode().strip().split("#token=")
            assert url.startswith("http://127.0.0.1:")
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(headers=headers, trust_env=False, timeout=30) as http:
                assert "Hello" in http.get(f"{url}api/threads").text
                assert http.post(f"{url}api/kip", json=ASSERTIONS).status_code == 200
                root = url.removesuffix("inspect/")
                said = {"agent": "Eve", "channel": "CxDeploy", "text": "Hi"}
                assert http.post(f"{root}ops/say", json=said).status_code == 403
                http.post(f"{root}ops/kip_readonly", json=ASSERTIONS)
        finally:
            process.send_signal(signal.SIGINT)
        assert token.encode() not in process.communicate()[1] and process.returncode == 0
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("attached", [False, True])
def test_the_kip_console_works_under_inspect_on_postgres(postgres_url, attached):
    with koinii.open(postgres_url) as kb:
        kb.channel("CxDeploy").join("Atlas").claim("(uses Prod Postgres)")
        if attached:
            kip_bridge.Nexus(kb)
        head = kb.head
    command = [sys.executable, "-m", "koinii", "inspect", "--kb", postgres_url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            url, token = process.stdout.readline().decode().strip().split("#token=")
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(headers=headers, trust_env=False, timeout=30) as http:

                def ask(command, **parameters):
                    asked = {"command": command, "parameters": parameters}
                    response = http.post(f"{url}api/kip", json=asked).json()
                    return response.get("error") or response["results"][0]["result"]

                assert ask("FIND(?o.name) WHERE { (?s, ?p, ?o) }") == ["Postgres"]
                assert ask('SEARCH CONCEPT "prod"')[0]["name"] == "Prod"
                assert ask("HISTORY SPACE")[0]["space_seq"] == 1
                write = 'CREATE CONCEPT ?c { TYPE "Person" }'
                assert ask(write)["code"] == "ReadonlyViolation"
                tried = ask("PREVIEW KML :write", write=write)
                assert tried.get("would_commit") or "ReadonlyViolation" in str(tried)
                assert ask("DESCRIBE SPACE")["space_seq"] == 1
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    with koinii.open(postgres_url) as kb:
        assert kb.head == head


def test_inspect_creates_nothing(tmp_path, capsys):
    assert main(["inspect", "--kb", str(tmp_path / "absent.db")]) == 1
    assert "no knowledge base" in capsys.readouterr().err and not list(tmp_path.iterdir())
