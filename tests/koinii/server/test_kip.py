"""KIP as a server's Spaces and tokens find it."""

import koinii
from koinii import tokens


def envelope(command):
    return {"kip": "2.0", "operations": [{"command": command}]}


def test_responses_name_the_space(serve):
    with koinii.open() as red, koinii.open() as blue:
        http = serve({"red": red, "blue": blue}).http(tokens.create(blue, owner=True))
        made = http.post("/kip", json=envelope('CREATE CONCEPT ?c { TYPE "Person" }')).json()
        assert made["results"][0]["receipt"]["tx_id"] == "kip:space:blue#1"
        found = http.post("/kip/readonly", json=envelope("FIND(?c.space_id) WHERE { ?c {} }"))
        assert found.json()["results"][0]["result"] == ["kip:space:blue"]
        assert '"kip:space:blue"' in http.post("/ops/capsule_export", json={}).text


def test_a_read_only_token_does_not_attach_kip(kb, atlas, serve):
    atlas.claim("(runsOn Web Linux)")
    readers = [
        tokens.create(kb, agent="Atlas", channel="CxDeploy", read_only=True),
        tokens.create(kb, owner=True, read_only=True),
    ]
    server, head = serve(kb), kb.head
    for http in map(server.http, readers):
        for path in ("/kip", "/kip/readonly"):
            found = http.post(path, json=envelope("FIND(?o.name) WHERE { (?s, ?p, ?o) }")).json()
            assert found["results"][0]["result"] == ["Linux"]
    assert http.post("/ops/capsule_export", json={}).json()["error"]["code"] == "kip-not-attached"
    assert kb.head == head
