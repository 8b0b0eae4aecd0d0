import csv
import io
import json
import socket
import time

import pytest
from pyoxigraph import RdfFormat, parse

import koinii
from kip_bridge import Nexus
from koinii import tokens
from koinii.formats.exporting import export
from tests.koinii.server.served import code_of, refusal

CREATE = {"command": 'CREATE CONCEPT ?who { TYPE "Person" NAME "Zebra" }'}
PEOPLE = {"command": 'FIND(?p.name) WHERE { ?p {type: "Person"} }'}


def envelope(*operations):
    return {"kip": "2.0", "operations": list(operations)}


def events(response):
    event = {}
    for line in response.iter_lines():
        if line:
            event.update([line.split(": ", 1)])
        else:
            yield event["event"], event.get("id"), json.loads(event["data"])
            event = {}


def test_an_idempotency_key_repeats_the_answer_and_not_the_write(server, kb, atlas):
    http, other = server.http(server.token()), server.http(server.token("Boreas"))
    claim, key = atlas.claim("(p a)"), {"Idempotency-Key": "one"}
    first = http.post("/ops/retract", json={"target": claim}, headers=key)
    head = kb.head
    again = http.post("/ops/retract", json={"target": claim}, headers=key)
    assert (again.status_code, again.text, kb.head) == (200, first.text, head)
    assert code_of(http.post("/ops/say", json={"text": "a"}, headers=key)) == (409, "key-conflict")
    assert other.post("/ops/say", json={"text": "a"}, headers=key).status_code == 200


def test_a_purge_leaves_no_copy_in_kept_answers(serve, tmp_path):
    with koinii.open(tmp_path / "kb.db") as kb:
        server = serve(kb)
        remote = server.open(server.token(owner=True))
        remote.call("kip", **CREATE)
        assert "Zebra" in str(remote.call("kip", **PEOPLE))
        remote.call("kip", command='PURGE "C-1" CONFIRM "PURGE"')
        assert not any(b"Zebra" in path.read_bytes() for path in tmp_path.iterdir())


def test_kip_and_its_read_only_twin(server, kb):
    owner = server.http(server.token(owner=True))
    reader = server.http(server.token(owner=True, read_only=True))
    for refused in (
        owner.post("/kip/readonly", json=envelope(CREATE)),
        reader.post("/kip", json=envelope(CREATE)),
    ):
        assert refused.json()["results"][0]["error"]["code"] == "ReadonlyViolation"
    assert owner.post("/kip", json=envelope(CREATE)).json()["status"] == "succeeded"
    found = reader.post("/kip/readonly", json=envelope(PEOPLE)).json()
    assert found == Nexus(kb).execute(envelope(PEOPLE))
    assert code_of(owner.post("/kip", content=b"{")) == (400, "InvalidRequestEnvelope")


def test_kip_shows_an_agents_token_only_its_channel(server, kb, atlas):
    (
        atlas.claim("(uses Prod Postgres)"),
        kb.channel("CxBoard").join("Zed").claim("(uses Prod Zebra)"),
    )
    http = server.http(server.token())
    everything = {"command": "FIND(?c) WHERE { ?c CONCEPT {} }"}
    for path in ("/kip", "/kip/readonly"):
        response = http.post(path, json=envelope(everything))
        assert "Postgres" in response.text and "Zebra" not in response.text
    made = http.post("/kip", json=envelope(CREATE)).json()["results"][0]["receipt"]
    own = made["change_summary"]["handles"]["who"]
    purge = http.post("/kip", json=envelope({"command": f'PURGE "{own}" CONFIRM "PURGE"'}))
    assert purge.json()["results"][0]["error"]["code"] == "NotAuthorized"


def test_a_slow_operation_is_stopped(serve, kb, atlas):
    with kb.transaction():
        for number in range(1400):
            atlas.claim(f"(p n{number})")
    remote = serve(query_seconds=0.3).agent()
    assert refusal(remote.kb.ask, "(and (p ?a) (p ?b))") == "timeout"
    assert remote.say("Still here.")


def test_a_slow_sparql_query_is_stopped(serve):
    server = serve(query_seconds=1.5)
    http = server.http(server.token(owner=True))
    names = "VALUES ?%s { " + " ".join(map(str, range(300))) + " }"
    endless = "SELECT (COUNT(*) AS ?n) { " + " ".join(names % v for v in "abcde") + " }"
    assert code_of(http.post("/sparql", json={"query": endless})) == (422, "timeout")
    assert http.get("/healthz").status_code == 200


def test_the_temporal_protocol(server, kb):
    http = server.http(server.token())
    fact = {"entity": "Ferry", "attribute": "berth", "value": 10**30, "source": "Atlas"}
    request = {"operation": "assert", "assertions": [fact]}
    assert http.post("/temporal", json=request).json()["current_assertions"][0]["value"] == 10**30
    forged = request | {"assertions": [fact | {"source": "Boreas"}]}
    assert code_of(http.post("/temporal", json=forged)) == (403, "forbidden")
    query = {"operation": "query-current", "assertions": []}
    reader = server.http(server.token(None, read_only=True))
    assert reader.post("/temporal", json=query).json() == koinii.temporal.execute(kb, query)
    assert code_of(reader.post("/temporal", json=request)) == (403, "forbidden")


def test_export_streams_what_the_token_may_read(server, kb, atlas):
    kb.channel("CxBoard").join("Zed").say("A zebra.")
    with kb.transaction():
        for number in range(1200):
            atlas.say(f"Note {number}, 李雷.")
    assert code_of(server.http(server.token()).get("/export?format=csv")) == (403, "forbidden")
    http = server.http(server.token(permit=["export"]))
    rows = list(csv.DictReader(io.StringIO(http.get("/export?format=csv").text)))
    assert len(rows) == 1200 and "zebra" not in str(rows)
    quads = http.get("/export?format=nquads")
    assert "content-length" not in quads.headers and "zebra" not in quads.text
    trig = parse(http.get("/export?format=trig").content, RdfFormat.TRIG)
    assert set(trig) == set(parse(quads.content, RdfFormat.N_QUADS))
    whole = server.http(server.token(owner=True)).get("/export?format=nquads")
    export(kb, local := io.BytesIO(), "nquads")
    assert whole.content == local.getvalue()
    assert code_of(http.get("/export?format=csv&context=CxBoard")) == (403, "forbidden")
    assert code_of(http.get("/export?format=jsonl")) == (400, "bad-format")


def test_sparql_reads_what_the_token_may_and_nothing_else(server, kb, atlas):
    (
        atlas.claim("(uses Prod Postgres)"),
        kb.channel("CxBoard").join("Zed").claim("(uses Prod Zebra)"),
    )
    http, query = server.http(server.token()), "SELECT ?o { GRAPH ?g { symbol:Prod ?p ?o } }"
    found = http.post(
        "/sparql", content=query, headers={"Content-Type": "application/sparql-query"}
    )
    (row,) = found.json()["results"]["bindings"]
    assert row["o"]["value"].endswith("Postgres")
    graph = http.get("/sparql", params={"query": "CONSTRUCT WHERE { ?s ?p symbol:Postgres }"})
    assert graph.json()["results"]["bindings"][0]["object"] == row["o"]
    service = f"SELECT * {{ SERVICE <{server.url}/sparql> {{ ?s ?p ?o }} }}"
    assert code_of(http.post("/sparql", data={"query": service})) == (400, "no-network")
    assert code_of(http.post("/sparql", json={"query": 7})) == (400, "bad-input")


class TestEvents:
    def test_they_resume_and_stay_in_the_channel(self, server, kb, atlas):
        http = server.http(server.token())
        with http.stream("GET", "/events") as response:
            feed = events(response)
            assert next(feed)[:2] == ("position", str(kb.head))
            kb.assert_("(p elsewhere)", "CxOther")
            with kb.transaction():
                first, second = atlas.say("One\n\ndata: two"), atlas.claim("(p b)")
            kind, cursor, change = next(feed)
            assert (kind, change["sentex"]["handle"]) == ("change", first)
        atlas.retract(second)
        resumed = http.get("/events?since=0&wait=0", headers={"Last-Event-ID": cursor})
        changes = [data for kind, _, data in events(resumed) if kind == "change"]
        assert [(c["kind"], c["sentex"]["handle"]) for c in changes] == [
            ("added", second),
            ("removed", second),
        ]
        assert code_of(http.get("/events?since=soon")) == (400, "bad-cursor")
        assert code_of(http.get("/events?context=CxOther")) == (403, "forbidden")

    def test_revocation_ends_an_open_stream(self, server, kb):
        token = server.token()
        with server.http(token).stream("GET", "/events", timeout=10) as response:
            feed = events(response)
            next(feed)
            tokens.revoke(kb, token)
            assert [(kind, data["error"]["code"]) for kind, _, data in feed] == [
                ("error", "unauthorized")
            ]

    @pytest.mark.parametrize("path", ["/events?since=0", "/export?format=nquads"])
    def test_a_reader_who_takes_nothing_stalls_no_one(self, serve, kb, atlas, path):
        server = serve(streams=1, long_jobs=1)
        token = server.token(permit=["export"])
        with kb.transaction():
            for number in range(1100):
                atlas.say(f"{number} " + "long " * 800)
        with socket.socket() as stuck:
            stuck.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            stuck.connect(("127.0.0.1", int(server.url.rpartition(":")[2])))
            request = f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}"
            stuck.sendall(f"{request}\r\n\r\n".encode())
            assert b" 200 " in stuck.recv(20)
            assert server.agent("Boreas").say("Still here.")
            assert server.http(token).head(path).status_code in (429, 503)
        deadline, http = time.monotonic() + 10, server.http(token)
        while http.head(path).status_code != 200:
            assert time.monotonic() < deadline
