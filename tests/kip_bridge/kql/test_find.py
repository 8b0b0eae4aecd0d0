import pytest


@pytest.fixture
def rated(kip):
    for by, thing, confidence in [
        ("alice", "tea", 0.9),
        ("bob", "tea", 0.5),
        ("carol", "tea", None),
        ("alice", "coffee", 0.25),
    ]:
        members = f'{{by: :{by}, mode: "stated", confidence: :c}}'
        kip(f'ASSERT (:alice, "likes", :{thing}) {members}', c=confidence)


RATINGS = 'WHERE { ?p (?s, "likes", ?t) ?a ASSERTION {proposition: ?p} }'


def test_aggregates_group_by_the_other_columns_and_ignore_nulls(kip, rated):
    columns = ", ".join(f"{f}(?a.confidence)" for f in ("COUNT", "SUM", "AVG", "MIN", "MAX"))
    assert kip(f"FIND(?t.name, {columns}) {RATINGS} ORDER BY COUNT(?a.confidence)") == [
        ["Coffee", 1, 0.25, 0.25, 0.25, 0.25],
        ["Tea", 2, 1.4, 0.7, 0.5, 0.9],
    ]
    assert kip(f"FIND(COUNT(?t), COUNT(DISTINCT ?t), MIN(?t.name)) {RATINGS}") == [[4, 2, "Coffee"]]


def test_aggregates_of_nothing(kip):
    assert kip(f"FIND(COUNT(?a), SUM(?a.confidence), MAX(?t.name)) {RATINGS}") == [[0, None, None]]
    assert kip(f"FIND(?t.name, COUNT(?a)) {RATINGS}") == []


def test_an_aggregate_of_the_wrong_type_is_refused(kip, rated):
    kip.refuses("TypeMismatch", f"FIND(SUM(?t.name)) {RATINGS}")
    kip.refuses("TypeMismatch", f"FIND(MIN(?t)) {RATINGS}")


@pytest.mark.parametrize(
    "where",
    [
        '?a ASSERTION {mode: "stated"}',
        "?a ASSERTION {asserted_by: :alice}",
        "?a ASSERTION {} FILTER(?a.confidence >= 0.5 && 0.9 > ?a.confidence)",
        '?a ASSERTION {} FILTER(?a.confidence > "0")',
        '?a ASSERTION {} FILTER(?a.lifecycle.status == "active")',
        '?a ASSERTION {} FILTER(?a.status == "active")',
        '?a {} FILTER(?a.name == "Tea")',
        '?a {type: "Person", key: "bob"}',
        '?a {} FILTER(IN(?a.name, ["Tea", "Bob", 7]))',
        '?a {type: "Person"} FILTER(IN(?a.id, [:bob, :tea, "C-1", "junk"]))',
        '?a {} FILTER(?a.id == "C-2")',
        '?a (?s, "likes", ?o)',
        '?a (?s, "likes", ?s)',
        "?a (:alice, ?p, :tea)",
    ],
)
def test_a_count_by_the_store_equals_the_number_of_rows(kip, rated, where):
    rows = kip(f"FIND(?a.id) WHERE {{ {where} }}")
    assert kip(f"FIND(COUNT(?a)) WHERE {{ {where} }}") == [len(rows)]
    unhinted = where.replace("FILTER", "OPTIONAL { } FILTER")
    assert kip(f"FIND(?a.id) WHERE {{ {unhinted} }}") == rows


def test_order_by_several_keys_with_nulls_last(kip, rated):
    query = f"FIND(?a.confidence) {RATINGS} ORDER BY"
    assert kip(f"{query} ?a.confidence") == [0.25, 0.5, 0.9, None]
    assert kip(f"{query} ?a.confidence DESC") == [0.9, 0.5, 0.25, None]
    assert kip(f"{query} ?t.name DESC, ?a.confidence ASC LIMIT 3") == [0.5, 0.9, None]
    assert kip(f"{query} ?a.confidence LIMIT 0") == []
    kip.refuses("TypeMismatch", f"{query} ?a.confidence LIMIT -1")
    kip.refuses("TypeMismatch", f"{query} ?a.confidence LIMIT :n", n="2")


@pytest.mark.parametrize("tail", ["", "ORDER BY ?x.schema_ref DESC"])
@pytest.mark.parametrize("limit", [1, 2, 3, 7])
def test_pages_keep_their_snapshot(kip, monkeypatch, tail, limit):
    monkeypatch.setattr("kip_bridge.kql.find._BATCH", 2)
    query = (
        f'FIND(?x.name, ?y.name) WHERE {{ ?x {{}} ?y {{type: "Person"}} FILTER(?x != ?y) }} {tail}'
    )
    whole = kip(query)

    def meddle():
        kip('CREATE CONCEPT ?new { TYPE "Person" NAME "Late" }')
        kip('TRANSITION :coffee TO "archived"')

    pages = kip.pages(f"{query} LIMIT {limit}", meddle)
    assert sorted(row for page in pages for row in page) == sorted(whole)
    assert all(len(page) == limit for page in pages[:-1])
    assert pages[-1]


def test_a_cursor_belongs_to_its_query(kip):
    query = "FIND(?x.name) WHERE { ?x {type: :type} } LIMIT 1"
    _, cursor = kip.page(query, type="Person")
    continued = query + " CURSOR :c"
    assert kip(continued.replace("1", "5"), type="Person", c=cursor) == ["Bob", "Carol"]
    kip.refuses("CursorMismatch", continued, type="Thing", c=cursor)
    kip.refuses("CursorMismatch", continued.replace(".name", ".key"), type="Person", c=cursor)
    kip.refuses("CursorTypeMismatch", "LIST TYPES CURSOR :c", c=cursor)
    for damaged in (cursor[:-4], "A" + cursor, cursor.swapcase(), "", None, "é"):
        kip.refuses("CursorInvalid", continued, type="Person", c=damaged)


def test_as_of_reads_what_was_held_then(kip):
    seq = kip('UPDATE :alice SET FIELDS {name: "Alicia"}')["space_seq"]
    query = 'FIND(?x.key) WHERE { ?x {name: "Alice"} } AS OF SEQ :seq'
    assert (kip(query, seq=seq - 1), kip(query, seq=seq), kip(query, seq=0)) == (["alice"], [], [])
    kip.refuses("HistoricalSnapshotUnavailable", query, seq=seq + 1)
    outcome = kip.send(query, parameters={"seq": 2})["results"][0]
    assert outcome["context"]["snapshot_seq"] == 2
