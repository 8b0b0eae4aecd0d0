import pytest

import koinii

SECRET = "zebrafish"
PURGE = 'PURGE :%s REFERENCE POLICY "%s" CONFIRM "PURGE"'


@pytest.fixture
def on_disk(tmp_path, kip_on):
    with koinii.open(tmp_path / "kb.db") as kb:
        kip = kip_on(kb)
        kip.concepts("Person", "Alice")
        kip.leaks = lambda: [
            path.name for path in tmp_path.iterdir() if SECRET.encode() in path.read_bytes().lower()
        ]
        yield kip


def test_purged_text_is_in_neither_the_file_nor_its_log(on_disk):
    kip = on_disk
    kip(
        """CREATE CONCEPT ?c { TYPE "Person" NAME :s CLIENT KEY :s SET FIELDS {key: :s}
           SET STRUCTURAL { ("tags", :alice) } }""",
        s=SECRET,
    )
    kip(f"UPDATE :c SET ATTRIBUTES {{{SECRET}: :long}}", long=f"{SECRET} " * 2000)
    kip(f'UPDATE :c SET FIELDS {{name: "Plain"}} UNSET ATTRIBUTES {{{SECRET}}}')
    kip('ASSERT (:c, "nickname", :s) {by: :c, mode: "stated"}', s=SECRET)
    batch = ['UPDATE :c SET FACET "Notes" {a: 1}', "FIND(?x) WHERE { ?x {} }"]
    execution = {"mode": "atomic", "idempotency_key": "k"}
    assert SECRET in str(kip.send(*batch, execution=execution))
    kip.concepts("Thing", *(f"T{number}" for number in range(30)))
    assert kip.leaks()

    kip(PURGE % ("c", "authorized_cascade"))
    assert kip.leaks() == []
    replayed = kip.send(*batch, execution=execution)
    assert replayed["status"] == "succeeded"
    assert SECRET not in str(replayed)
    assert [each["changes"][0]["op"] for each in kip("HISTORY ELEMENT :c")] == [
        *("create", "update", "update", "update", "purge")
    ]


def test_a_payload_goes_from_every_version_and_the_record_stays(on_disk):
    kip = on_disk
    made = kip(
        'CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "message", payload: :s} }', s=SECRET
    )
    kip('UPDATE :e SET FACET "Notes" {a: 1}')
    digest = kip.read("e", ".content_digest")
    assert kip.leaks()
    sweep = 'PURGE PAYLOAD ?e WHERE { ?e EVIDENCE {} } LIMIT 1 EXPECT VERSION 2 CONFIRM "PURGE"'
    assert kip(sweep)["changes"][0]["op"] == "payload_purge"
    assert kip.leaks() == []
    past = "FIND(?e.payload, ?e.content_digest, ?e._system.version) WHERE { ?e EVIDENCE {} }"
    assert kip(past + " AS OF SEQ :s", s=made["space_seq"]) == [[{"mode": "purged"}, digest, 1]]
    kip('UPDATE :e SET FACET "Notes" {a: 2}')
    assert kip(past) == [[{"mode": "purged"}, digest, 4]]
    kip('PURGE :e CONFIRM "PURGE"')
    assert kip(past + " AS OF SEQ :s", s=made["space_seq"]) == []


@pytest.fixture
def claimed(kip):
    kip('ASSERT ?a (:alice, "likes", :tea) {by: :bob, mode: "stated"}')


def states(kip):
    return [kip.read(name, "._system.state") for name in ("tea", "a", "alice")]


def test_by_default_a_reference_denies_a_purge(kip, claimed):
    kip('UPDATE :carol SET STRUCTURAL { ("tags", :coffee) }')
    for name in ("tea", "alice", "bob", "coffee"):
        kip.refuses("PurgeDenied", f'PURGE :{name} CONFIRM "PURGE"')
    kip(
        """MUTATE { UPDATE :carol UNSET STRUCTURAL { ("tags", :coffee) }
                    PURGE :coffee CONFIRM "PURGE" }"""
    )
    assert kip.read("coffee", ".name") is None
    fresh = 'MUTATE { PURGE :carol CONFIRM "PURGE" ENSURE PROPOSITION (:alice, "knows", :carol) }'
    kip.refuses("PurgeDenied", fresh)


def test_tombstone_reference_keeps_the_referrers_as_tombstones(kip, claimed):
    kip(PURGE % ("tea", "tombstone_reference"))
    assert states(kip) == ["purged", "active", "active"]
    assert kip('FIND(?p) WHERE { ?p (:alice, "likes", ?o) }') == []


def test_a_cascade_purges_what_refers_and_nothing_else(kip, claimed):
    kip(PURGE % ("tea", "authorized_cascade"))
    assert states(kip) == ["purged", "purged", "active"]
    assert kip(PURGE % ("tea", "authorized_cascade"))["changes"] == []
    assert kip('UPSERT CONCEPT ?t { MATCH {type: "Thing", key: "tea"} }')["handles"] == {"t": "C-6"}


def test_a_legal_hold_stops_every_erasure(kip, claimed):
    kip('CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "message", payload: "x"} }')
    kip("MUTATE { SET RETENTION :a {legal_hold: true} SET RETENTION :e {legal_hold: true} }")
    kip.refuses("LegalHoldConflict", 'PURGE :a CONFIRM "PURGE"')
    kip.refuses("LegalHoldConflict", PURGE % ("tea", "authorized_cascade"))
    kip.refuses("LegalHoldConflict", 'PURGE PAYLOAD :e CONFIRM "PURGE"')
    lifted = 'MUTATE { SET RETENTION :e {legal_hold: false} PURGE :e CONFIRM "PURGE" }'
    kip.refuses("LegalHoldConflict", lifted)
