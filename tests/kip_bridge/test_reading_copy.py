"""One who may only read leaves the store as it is, whether or not KIP is attached."""

import pytest

import kip_bridge
import koinii
from koinii.operations import Caller, run

OBJECTS = "FIND(?o.name) WHERE { (?s, ?p, ?o) }"
WRITE = 'CREATE CONCEPT ?c { TYPE "Person" }'


@pytest.fixture(autouse=True)
def moves(kb, atlas):
    atlas.claim("(runsOn Web Linux)")
    kb.channel("CxOps").join("Dune").claim("(runsOn Vault Plan9)")
    kb.governance.grant("reader", "read", channel="CxDeploy")


def contents(kb):
    store = kb.engine.store
    with kb.engine.reading:
        names = store.names()
        kept = {"kip_outcomes", "kip_actors", "extensions", "commits"} & names
        return names, [store.rows(f"SELECT * FROM {table}") for table in sorted(kept)]


def send(nexus, command, **parameters):
    return nexus.execute(
        {"kip": "2.0", "operations": [{"command": command}], "parameters": parameters}
    )


def code_of(call, *arguments, **options):
    with pytest.raises(koinii.KoiniiError) as caught:
        call(*arguments, **options)
    return caught.value.code


def test_a_reader_is_answered_as_it_will_be_once_kip_is_attached(kb, atlas, fits_schemas):
    reader = kip_bridge.Nexus(kb.acting_as("reader"))
    assert reader.run(OBJECTS) == ["Linux"]
    claim = atlas.claim("(runsOn Db Bsd)")
    before = contents(kb)
    reads = [OBJECTS, 'SEARCH CONCEPT "db"', "FIND(?a.id) WHERE { ?a ASSERTION {} }", "LIST TYPES"]
    answers = [reader.run(each) for each in reads]
    response = send(reader, OBJECTS)
    fits_schemas(response)
    assert response["warnings"][0]["code"] == "ProvisionalIds"
    assert answers[0] == ["Linux", "Bsd"]
    assert reader.claim_of(reader.assertions_of(claim)[0]) == claim
    assert code_of(reader.run, WRITE) == "NotAuthorized"
    assert contents(kb) == before
    kip_bridge.Nexus(kb)
    assert [reader.run(each) for each in reads] == answers
    assert "warnings" not in send(reader, OBJECTS)


def test_the_copy_follows_grants_and_levels(kb, atlas):
    reader = kip_bridge.Nexus(kb.acting_as("reader"))
    kb.governance.classify(atlas.claim("(runsOn Db Bsd)"), "secret")
    assert reader.run(OBJECTS) == ["Linux"]
    kb.governance.grant("reader", "read", channel="CxOps")
    assert reader.run(OBJECTS) == ["Linux", "Plan9"]
    kb.governance.grant("reader", "assert", channel="CxOps")
    reader.run(WRITE)
    assert kip_bridge.Nexus(kb).run('FIND(COUNT(?p)) WHERE { ?p {type: "Person"} }') == [1]


@pytest.mark.parametrize("attached", [False, True])
def test_a_read_only_nexus_changes_nothing(kb, attached):
    kb.governance.grant("writer", "read", "assert", channel="CxDeploy")
    kb.governance.bind("writer", "Newcomer")
    if attached:
        kip_bridge.Nexus(kb)
    before = contents(kb)
    for view in (kb.acting_as("writer"), kb):
        nexus = kip_bridge.Nexus(view, read_only=True)
        assert nexus.run(OBJECTS)[0] == "Linux"
        assert nexus.run("PREVIEW KML :write", write=WRITE)["would_commit"]
        assert code_of(nexus.run, WRITE) == "ReadonlyViolation"
        assert send(nexus, WRITE)["results"][0]["error"]["code"] == "ReadonlyViolation"
    assert code_of(nexus.classify, "C-1", "secret") == "ReadonlyViolation"
    assert code_of(nexus.install_package, {}) == "ReadonlyViolation"
    empty = {"command": "MUTATE { }", "idempotency_key": "k"}
    kip_bridge.Nexus(kb.acting_as("reader")).execute({"kip": "2.0", "operations": [empty]})
    for view in (kb, kb.acting_as("writer")):
        run(Caller.owner(view, ["read"]), {"op": "kip_readonly", "command": "DESCRIBE PRIMER"})
    assert contents(kb) == before


def test_a_cursor_into_a_copy_ends_with_it(kb, atlas):
    nexus = kip_bridge.Nexus(kb, read_only=True)
    cursor = send(nexus, f"{OBJECTS} LIMIT 1")["results"][0]["next_cursor"]
    assert nexus.run(f"{OBJECTS} CURSOR :c", c=cursor) == ["Plan9"]
    atlas.claim("(runsOn Db Bsd)")
    assert code_of(nexus.run, f"{OBJECTS} CURSOR :c", c=cursor) == "CursorExpired"


def test_what_a_copy_cannot_serve_is_refused(kb, monkeypatch, fits_schemas):
    nexus, before = kip_bridge.Nexus(kb, read_only=True), contents(kb)
    assert code_of(nexus.run, "EXPORT CAPSULE ?c WHERE { ?c {} }") == "kip-not-attached"
    assert code_of(run, Caller.owner(kb, ["read"]), {"op": "capsule_export"}) == "kip-not-attached"
    monkeypatch.setattr("kip_bridge.limits.SENTEXES_READ_UNATTACHED", 5)
    response = send(nexus, OBJECTS)
    fits_schemas(response)
    assert response["error"]["retry"] == {"class": "requires_authority"}
    assert "DESCRIBE PRIMER" in response["error"]["hint"] and contents(kb) == before


def test_a_store_that_cannot_be_written_is_read_through_a_copy(tmp_path):
    with koinii.open(tmp_path / "kb.db") as kb:
        kb.channel("CxDeploy").join("Atlas").claim("(runsOn Web Linux)")
        kb.engine.store.rows("PRAGMA query_only = ON")
        nexus = kip_bridge.Nexus(kb)
        assert nexus.run(OBJECTS) == ["Linux"]
        assert code_of(nexus.run, WRITE) == "ReadonlyViolation"
