import json
import re
import threading

import pytest

import kip_bridge
import koinii
from contexts.store.sqlite import SqliteStore

MAKE = 'CREATE CONCEPT ?c { TYPE "Thing" NAME "New" }'


def test_each_version_is_a_record_sentex_that_no_channel_sees(kip, deploy):
    kip('UPDATE :tea SET FIELDS {name: "Chai"}')
    with kip.kb.engine.reading:
        old, new = (kip.nexus.space.snapshot(seq=seq).record_of("C-4") for seq in (5, 6))
    assert kip.kb.sentex(old) is None
    assert json.loads(kip.kb.sentex(new).sentence[1])["name"] == "Chai"
    assert deploy.match("(kipRecord ?json)") == []


def test_a_rolled_back_transaction_takes_its_elements_and_schema_with_it(kip):
    package = {
        "format": "KIP-Schema-Package",
        "manifest": {"package_id": "kip://test/extra", "version": "1.0.0"},
        "definitions": {"concept_types": {"Extra": {}}},
    }
    with pytest.raises(ZeroDivisionError), kip.kb.transaction():
        kip.nexus.install_package(package)
        kip.concepts("Extra", "One")
        raise ZeroDivisionError
    kip.refuses("SchemaSymbolNotFound", 'DESCRIBE TYPE "Extra"')
    summary = kip(MAKE)
    assert (summary["handles"], summary["space_seq"]) == ({"c": "C-6"}, 6)


def test_writers_on_two_connections_take_turns(tmp_path, kip_on):
    path = tmp_path / "kb.db"
    bump = (
        "UPDATE ?c SET ATTRIBUTES {n: ADD(COALESCE(?c.attributes.n, 0), 1)} WHERE { ?c {id: :c} }"
    )

    def work():
        with koinii.open(path, durability="process") as own:
            nexus = kip_bridge.Nexus(own)
            for _ in range(20):
                nexus.run(bump, c="C-1")
                nexus.run('ENSURE PROPOSITION ("C-1", "likes", 1)')

    with koinii.open(path, durability="process") as kb:
        kip = kip_on(kb)
        kip(MAKE)
        threads = [threading.Thread(target=work) for _ in range(2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert kip.read("c", ".attributes.n") == 40
        assert kip("FIND(COUNT(?p)) WHERE { ?p (?s, ?q, ?o) }") == [1]


def test_an_observer_sees_each_change_and_can_refuse_it(kip):
    seen = []

    def observe(tx, changes):
        seen.extend(
            (change.op, change.after.element["id"], len(change.erased)) for change in changes
        )
        if changes[0].op == "lifecycle":
            raise kip_bridge.KipError("NotAuthorized", "No.")

    kip.nexus.space.observers.append(observe)
    kip('UPDATE :tea SET FIELDS {name: "Chai"}')
    kip('PURGE :tea CONFIRM "PURGE"')
    kip.refuses("NotAuthorized", 'TRANSITION :bob TO "archived"')
    assert seen == [("update", "C-4", 0), ("purge", "C-4", 2), ("lifecycle", "C-2", 0)]


@pytest.mark.parametrize(
    "command",
    [
        "FIND(?x) WHERE { ?x {} }",
        "FIND(?x) WHERE { ?x {} } LIMIT 9",
        "FIND(?x) WHERE { ?x {} } AS OF SEQ 5",
        'FIND(?x, ?x.name) WHERE { (:alice, "likes", ?x) }',
        'FIND(?x) WHERE { STRUCTURAL (:alice, "tags", ?x) }',
        'EXPORT CAPSULE ?p WHERE { ?p (:alice, "likes", ?x) }',
    ],
)
def test_every_read_passes_the_access_check(kip, command):
    kip(
        """MUTATE { ENSURE PROPOSITION (:alice, "likes", :tea)
                    UPDATE :alice SET STRUCTURAL { ("tags", :tea) } }"""
    )
    assert "Tea" in str(kip(command))
    kip.nexus = kip.guest("C-4")
    assert "Tea" not in str(kip(command))
    assert kip('FIND(COUNT(?x)) WHERE { ?x {type: "Thing"} }') == [1]
    assert [each["space_seq"] for each in kip("HISTORY SPACE TO SEQ 5")] == [1, 2, 3, 5]
    kip(MAKE)
    assert kip.read("c", "._system.origin.principal_id") == "guest"


@pytest.mark.parametrize(
    "command",
    [
        'FIND(?x) WHERE { ?x {type: "Person", key: "alice"} }',
        'FIND(?x) WHERE { ?x {type: "Person", name: "Alice"} }',
        'FIND(?x) WHERE { ?x {type: "Person", canonical_id: "urn:a"} }',
        'FIND(?x) WHERE { ?x {type: "Person"} FILTER(?x.name == "Alice") }',
        'FIND(?a) WHERE { ?a ASSERTION {proposition: ?p} ?p (?s, "likes", ?o) ?s {key: "alice"} }',
        'FIND(?a) WHERE { ?p (?s, "likes", :tea) ?a ASSERTION {proposition: ?p, mode: "stated"} }',
        'FIND(?x) WHERE { (:alice, "likes"{1,3}, ?x) }',
        'FIND(?s) WHERE { ?s BELIEF SLOT (:alice, "likes") }',
        'FIND(?b.status) WHERE { ?b BELIEF (:alice, "likes", :tea) }',
        'FIND(?x) WHERE { STRUCTURAL (?x, "tags", :tea) }',
        'FIND(?x) WHERE { ?x {type: "Person"} FILTER(IN(?x.key, ["alice", "bob"])) }',
        "FIND(?x) WHERE { ?x {} FILTER(IN(?x, [:alice, :bob])) }",
        "HISTORY ELEMENT :alice",
        'ASSERT (:alice, "likes", :tea) {by: :alice, mode: "stated", key: "k"} SUPERSEDING :a',
        'PURGE :carol CONFIRM "PURGE"',
    ],
)
def test_a_narrow_command_uses_only_narrow_indexes(kip, monkeypatch, command):
    if not isinstance(kip.kb.engine.store, SqliteStore):
        pytest.skip("reads SQLite's query plans")
    for thing in ("coffee", "tea"):
        kip(f'ASSERT ?a (:alice, "likes", :{thing}) {{by: :alice, mode: "stated"}}')
    store, asked = kip.kb.engine.store, []
    rows = store.rows
    monkeypatch.setattr(store, "rows", lambda *query: asked.append(query) or rows(*query))
    kip(command)
    ours = [query for query in asked if re.match(r"(SELECT|UPDATE|DELETE) .*\bkip_", query[0])]
    steps = [row[-1] for sql, *values in ours for row in rows(f"EXPLAIN QUERY PLAN {sql}", *values)]
    assert steps
    broad = r"^SCAN (e|kip_(concepts|propositions|assertions|links))\b|_by_(type|predicate)"
    assert [step for step in steps if re.search(broad, step)] == []
