import socket

import koinii
from koinii import tokens
from koinii.operations import OPERATIONS
from tests.koinii.server.served import code_of, refusal


def test_every_route_but_the_public_ones_needs_a_token(server):
    anyone, stranger = server.http(), server.http("koinii_00000000_guess")
    paths = anyone.get("/openapi.json").json()["paths"]
    assert {f"/ops/{name}" for name in OPERATIONS} < paths.keys()
    for path in paths.keys() - {"/healthz"}:
        for method in paths[path]:
            assert anyone.request(method, path).status_code == 401, path
    assert code_of(stranger.post("/ops/head")) == (401, "unauthorized")
    assert code_of(anyone.post("/kip")) == (401, "Unauthenticated")
    assert anyone.get("/healthz").json() == {"status": "ok"}
    page = anyone.get("/", follow_redirects=True).text
    assert "://" not in page and anyone.get("/docs/static/swagger-ui.css").status_code == 200


def test_host_and_origin(serve):
    server = serve(hosts=["kb.example"])
    http = server.http(server.token())
    for host in ("other.example", "localhost.other.example", "a@localhost", "[", ""):
        assert code_of(http.get("/healthz", headers={"Host": host})) == (421, "bad-host")
    for origin in ("http://other.example", "null", "http://127.0.0.1:1"):
        assert code_of(http.post("/ops/head", headers={"Origin": origin})) == (403, "bad-origin")
    assert http.post("/ops/head", headers={"Origin": server.url}).status_code == 200
    assert http.post("/ops/head", headers={"Host": "KB.example:443"}).status_code == 200


def test_the_token_alone_decides_who_speaks_and_what_is_there(server, kb):
    hidden = kb.channel("CxBoard").join("Zed").claim("(sells Company)")
    http = server.http(server.token())
    made = http.post("/ops/claim", json={"sentence": "(up Prod)"}).json()["handle"]
    assert kb.sentex(made).creator == "Atlas"
    for fields in ({"agent": "Zed"}, {"channel": "CxBoard"}, {"context": "CxZed"}):
        response = http.post("/ops/claim", json={"sentence": "(p a)"} | fields)
        assert code_of(response) == (403, "forbidden")
    assert code_of(http.post("/ops/retract_moves", json={"agent": "Zed"})) == (403, "forbidden")
    absent, there = (http.post("/ops/endorse", json={"target": h}) for h in (9999, hidden))
    assert there.status_code == absent.status_code
    assert there.text.replace(str(hidden), "9999") == absent.text


def test_a_change_of_token_or_grants_by_another_process_counts_at_once(serve, tmp_path):
    with koinii.open(tmp_path / "kb.db") as served, koinii.open(tmp_path / "kb.db") as other:
        server = serve(served)
        secret = tokens.create(other, agent="Atlas", channel="CxDeploy")
        atlas = server.open(secret).channel("CxDeploy").join("Atlas")
        atlas.say("One.")
        other.governance.revoke(tokens.find(other, secret).principal, "assert")
        assert refusal(atlas.say, "Two.") == "forbidden" and len(atlas.holds()) == 1
        tokens.revoke(other, secret)
        assert refusal(atlas.holds) == refusal(atlas.holds) == "unauthorized"


def test_a_token_expires_while_in_use(server, clock):
    atlas = server.agent(expires="2026-06-02")
    atlas.say("In time.")
    clock.advance(days=1)
    assert refusal(atlas.say, "Too late.") == "unauthorized"


def test_bad_bodies_are_refused_and_change_nothing(serve, kb):
    server = serve(body_bytes=300_000, depth=20)
    http = server.http(server.token())
    head = kb.head
    for body, expected in (
        (b"{", (400, "syntax")),
        (b"[]", (400, "bad-input")),
        (b'{"text": "a", "text": "b"}', (400, "syntax")),
        (b'{"text": "\xff"}', (400, "bad-text")),
        (b'{"text": "\\ud800"}', (400, "bad-text")),
        (b'{"text": "a", "confidence": NaN}', (400, "bad-input")),
        (b'{"txet": "a"}', (400, "bad-input")),
        (b'{"text": ' + b"[" * 21 + b"]" * 21 + b"}", (400, "too-deep")),
        (b"[" * 200_000, (400, "too-deep")),
        (b" " * 300_001, (413, "too-large")),
        (iter([b" " * 200_000] * 2), (413, "too-large")),
    ):
        assert code_of(http.post("/ops/say", content=body)) == expected
    assert code_of(http.post("/ops/fly")) == (404, "unknown-operation")
    assert code_of(http.get("/ops/say")) == code_of(http.put("/events")) == (405, "bad-method")
    assert code_of(http.get("/nowhere")) == (404, "not-found") and kb.head == head


def test_a_large_or_late_body_is_not_waited_for(serve):
    server = serve(body_seconds=0.05)
    for length, status in ((10**12, b"413"), (10, b"408")):
        with socket.create_connection(("127.0.0.1", server.url.rpartition(":")[2]), 10) as peer:
            peer.sendall(
                f"POST /ops/say HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
                f"Authorization: Bearer {server.token()}\r\n\r\n".encode()
            )
            assert peer.recv(100).split()[1] == status


def test_rates_are_for_each_token_and_guessing_is_slowed(serve):
    server = serve(rate=0.01, failures=0.01)
    one, other, guesser = (server.http(t) for t in (server.token(), server.token(), "guess"))
    assert one.post("/ops/head").status_code == 200
    refused = one.post("/ops/head")
    assert code_of(refused) == (429, "rate-limited") and refused.headers["Retry-After"]
    assert other.post("/ops/head").status_code == 200
    assert [guesser.post("/ops/head").status_code for _ in range(2)] == [401, 429]


def test_metrics_need_a_token_and_quote_no_one(server):
    http = server.http(server.token("Zebra"))
    http.post("/ops/say", json={"text": "zebra"}), http.post("/ops/zebra"), http.get("/zebra")
    text = http.get("/metrics").text
    assert 'koinii_requests_total{route="/ops/say",status="200"} 1\n' in text
    assert 'koinii_requests_total{route="other",status="404"} 2\n' in text
    assert "zebra" not in text.lower()


def test_spaces_are_kept_apart_and_chosen_by_token(serve):
    with koinii.open() as red, koinii.open() as blue:
        server = serve({"red": red, "blue": blue})
        token = tokens.create(blue, owner=True)
        http = server.http(token)
        server.open(token).assert_("(colour Blue)", "CxPaint")
        assert blue.match("(colour ?c)") and not red.match("(colour ?c)")
        assert http.get("/spaces/blue/whoami").json()["space"] == "blue"
        assert http.get("/spaces/red/whoami").text == http.get("/spaces/none/whoami").text
        assert http.get("/spaces/red/whoami").status_code == 401
        for name, status in (("kip:space:blue", "succeeded"), ("kip:space:red", "failed")):
            envelope = {"kip": "2.0", "operations": [{"command": "DESCRIBE PRIMER"}]}
            response = http.post("/kip", json=envelope | {"space": {"id": name}})
            assert response.json()["status"] == status


def test_health_fails_with_the_store(serve, tmp_path):
    with koinii.open(tmp_path / "kb.db") as kb:
        http = serve(kb).http()
        assert http.get("/healthz").status_code == 200
    assert http.get("/healthz").status_code == 503
