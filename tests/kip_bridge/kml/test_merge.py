import pytest


@pytest.fixture
def merged(kip):
    """Bob, who likes tea, is merged into Alice. Returns the sequence before that."""
    kip('ASSERT ?a (:bob, "likes", :tea) {by: :bob, mode: "stated"}')
    kip('UPDATE :carol SET STRUCTURAL { ("tags", :bob) }')
    return kip("MERGE CONCEPT :bob INTO :alice EXPECT VERSION 1")["space_seq"] - 1


def test_reads_follow_a_merge_and_nothing_is_rewritten(kip, merged):
    ends = 'FIND(?p.subject.id, ?p.canonical_subject.id) WHERE { ?p (:who, "likes", :tea) }'
    assert kip(ends, who="C-1") == kip(ends, who="C-2") == [["C-2", "C-1"]]
    assert kip(ends + " AS OF SEQ :s", who="C-1", s=merged) == []
    assert kip('FIND(?s.name) WHERE { (?s, "likes", :tea) ?s {type: "Person"} }') == ["Alice"]
    assert kip("FIND(COUNT(?a)) WHERE { ?a ASSERTION {asserted_by: :alice} }") == [1]
    assert kip('FIND(?s.name) WHERE { STRUCTURAL (?s, "tags", :alice) }') == ["Carol"]


def test_the_source_leaves_recall_and_stays_addressable(kip, merged):
    assert kip('FIND(?p.name) WHERE { ?p {type: "Person"} }') == ["Alice", "Carol"]
    assert kip("FIND(?p.name, ?p.merged_into.id) WHERE { ?p {id: :bob} }") == [["Bob", "C-1"]]
    assert kip('FIND(?t.name) WHERE { (?p, "likes", ?t) ?p {state: "merged"} }') == ["Tea"]


def test_writes_go_to_the_target_and_remember_what_was_supplied(kip, merged):
    assert kip('ENSURE PROPOSITION ?p (:alice, "likes", :tea)')["changes"] == []
    kip('ASSERT ?b (:bob, "likes", :coffee) {by: :bob, mode: "stated"}')
    assert kip.read("b", ".asserted_by") == {"id": "C-1"}
    assert kip.read("b", "._system.input_references")[0]["supplied"] == "C-2"
    assert kip('UPSERT CONCEPT ?c { MATCH {key: "bob"} }')["handles"] == {"c": "C-1"}


def test_chains_repeats_and_cycles(kip, merged):
    assert kip("MERGE CONCEPT :bob INTO :alice")["changes"] == []
    assert kip("MERGE CONCEPT :alice INTO :alice")["changes"] == []
    kip.refuses("IdentityMergeConflict", "MERGE CONCEPT :alice INTO :bob")
    kip.refuses("IdentityMergeConflict", "MERGE CONCEPT :bob INTO :carol")
    kip('MERGE CONCEPT ?s INTO ?t WHERE { ?s {key: "alice"} ?t {key: "carol"} }')
    assert kip('FIND(?t.name) WHERE { (:carol, "likes", ?t) }') == ["Tea"]


@pytest.mark.parametrize(
    ("code", "command"),
    [
        ("IdentityMergeConflict", "MERGE CONCEPT :tea INTO :alice"),
        ("IdentityMergeConflict", 'MERGE CONCEPT ?s INTO :alice WHERE { ?s {type: "Person"} }'),
        (
            "IdentityMergeConflict",
            "MUTATE { MERGE CONCEPT :bob INTO :alice MERGE CONCEPT :alice INTO :bob }",
        ),
        ("NotFoundOrNotVisible", 'MERGE CONCEPT ?s INTO :alice WHERE { ?s {key: "nobody"} }'),
    ],
)
def test_refusals(kip, code, command):
    kip.refuses(code, command)


def test_a_where_that_selects_no_end_is_an_error_and_one_that_only_guards_is_not(kip):
    nobody = 'WHERE { ?x {name: "Nobody"} }'
    kip.refuses("NotFoundOrNotVisible", f"MERGE CONCEPT :bob INTO ?x {nobody}")
    kip.refuses("NotFoundOrNotVisible", f"MERGE CONCEPT ?x INTO :bob {nobody}")
    assert kip(f"MERGE CONCEPT :bob INTO :alice {nobody}")["changes"] == []
