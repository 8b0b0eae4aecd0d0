import pytest

PARTS = 'FIND(?p.name) WHERE { ?e STRUCTURAL (:carol, "parts", ?p) } ORDER BY ?e.index'


def test_assignment_is_a_shallow_merge_and_null_is_a_value(kip):
    kip('UPDATE :alice SET ATTRIBUTES {a: {x: 1, y: 2}, b: 1, "c-d": 1, e: 1}')
    kip(
        'UPDATE "C-1" SET ATTRIBUTES {a: {x: 3}, b: null, e: true} UNSET ATTRIBUTES {"c-d", absent}'
    )
    assert repr(kip.read("alice", ".attributes")) == "{'a': {'x': 3}, 'b': None, 'e': True}"


def test_only_a_real_change_makes_a_version(kip):
    kip("UPDATE :alice SET ATTRIBUTES {n: 1}")
    assert kip("UPDATE :alice SET ATTRIBUTES {n: 1.0}")["updated"] == 0
    assert kip("UPDATE :alice SET ATTRIBUTES {n: true}")["updated"] == 1
    kip('MUTATE { UPDATE :alice SET ATTRIBUTES {n: 2} UPDATE :alice SET FIELDS {name: "A"} }')
    assert kip.read("alice", "._system.version") == 4


def test_expressions_read_the_old_state_and_skip_what_is_not_a_number(kip):
    kip('UPDATE :alice SET ATTRIBUTES {a: 1, b: 10, text: "x"}')
    kip("""UPDATE ?c SET ATTRIBUTES {
        a: ADD(?c.attributes.b, -1), b: CLAMP(MUL(?c.attributes.a, 50), 0, 20),
        text: ADD(?c.attributes.text, 1), absent: MUL(?c.attributes.absent, 2),
        fresh: ADD(COALESCE(?c.attributes.fresh, 0.5), 1), copy: ?c.name
    } WHERE { ?c {id: :alice} }""")
    expected = {"a": 9, "b": 20, "text": "x", "fresh": 1.5, "copy": "Alice"}
    assert kip.read("alice", ".attributes") == expected


@pytest.mark.parametrize(
    "expression", ["ADD(9007199254740991, 1)", "MUL(1e-200, 1e-200)", "CLAMP(1, 2, 0)"]
)
def test_an_expression_with_no_portable_result_fails(kip, expression):
    kip.refuses("ConstraintViolation", f"UPDATE :alice SET ATTRIBUTES {{n: {expression}}}")


def test_limit_counts_elements_and_each_is_updated_once(kip):
    sweep = """UPDATE ?p SET ATTRIBUTES {n: ADD(COALESCE(?p.attributes.n, 0), 1)}
               WHERE { ?p {type: "Person"} ?t {type: "Thing"} } LIMIT :n"""
    assert [kip(sweep, n=n)["matched"] for n in (0, 2)] == [0, 2]
    assert kip('FIND(?p.attributes.n) WHERE { ?p {type: "Person"} }') == [1, 1, None]


def test_where_guards_a_direct_target_and_can_supply_references(kip):
    rename = 'UPDATE :bob SET FIELDS {name: "Rob"} WHERE { ?x {name: :n} }'
    assert [kip(rename, n=name)["updated"] for name in ("Nobody", "Tea")] == [0, 1]
    kip('UPDATE :carol SET STRUCTURAL { ("parts", ?t) } WHERE { ?t {type: "Thing"} }')
    assert kip(PARTS) == ["Tea", "Coffee"]
    competing = 'UPDATE :carol SET ATTRIBUTES {n: ?n} WHERE { ?t {type: "Thing", name: ?n} }'
    kip.refuses("DuplicateMutationTarget", competing)


def test_ordered_fields_stay_dense(kip):
    kip('UPDATE :carol SET STRUCTURAL { ("parts", :tea) {index: 1} ("parts", :coffee) {index: 0} }')
    assert kip(PARTS) == ["Coffee", "Tea"]
    kip('UPDATE :carol SET STRUCTURAL { ("parts", :bob) {index: 1} ("parts", :alice) }')
    assert kip(PARTS) == ["Coffee", "Bob", "Tea", "Alice"]
    kip('UPDATE :carol UNSET STRUCTURAL { ("parts", :coffee) }')
    assert kip(PARTS.replace("?p.name", "?e.index")) == [0, 1, 2]
    for links in (
        '("parts", :coffee) {index: 4}',
        '("parts", :coffee) {index: 0} ("parts", :tea) {index: 0}',
        '("tags", :coffee) {index: 0}',
    ):
        kip.refuses("ConstraintViolation", f"UPDATE :carol SET STRUCTURAL {{ {links} }}")
    both = 'UPDATE :carol SET STRUCTURAL { ("parts", :tea) } UNSET STRUCTURAL { ("parts", :tea) }'
    kip.refuses("DuplicateMutationTarget", both)


@pytest.mark.parametrize("order", [1, -1])
def test_an_index_is_a_place_in_the_order_that_the_whole_statement_leaves(kip, order):
    def block(*edits):
        return f"MUTATE {{ {' '.join(f'UPDATE :carol {each}' for each in edits[::order])} }}"

    def at(name, index):
        return f'SET STRUCTURAL {{ ("parts", :{name}) {{index: {index}}} }}'

    kip(block(at("tea", 0), at("coffee", 1), at("bob", 2)))
    assert kip(PARTS) == ["Tea", "Coffee", "Bob"]
    kip(block(at("alice", 1), 'UNSET STRUCTURAL { ("parts", :tea) }'))
    assert kip(PARTS) == ["Coffee", "Alice", "Bob"]
    kip(block(at("bob", 0), at("coffee", 1)))
    assert kip(PARTS) == ["Bob", "Coffee", "Alice"]
    for edits in (
        (at("tea", 3), 'UNSET STRUCTURAL { ("parts", :bob) }'),
        (at("tea", 0), at("alice", 0)),
        (at("tea", 0), at("tea", 1)),
    ):
        kip.refuses("ConstraintViolation", block(*edits))


def test_a_later_clause_fills_a_gap_in_a_new_element(kip):
    kip("""MUTATE {
        CREATE CONCEPT ?new { TYPE "Thing" SET STRUCTURAL { ("parts", :tea) {index: 1} } }
        UPDATE ?new SET STRUCTURAL { ("parts", :coffee) } }""")
    assert kip.read("new", '.structural["parts"]') == [{"id": "C-5"}, {"id": "C-4"}]


def test_a_single_valued_field_is_replaced(kip):
    for owner in ("alice", "bob"):
        kip(f'UPDATE :tea SET STRUCTURAL {{ ("owner", :{owner}) }}')
    assert kip.read("tea", '.structural["owner"]') == [{"id": "C-2"}]


def test_each_plane_has_its_own_version(kip):
    kip('UPDATE :alice SET FACET "Notes" {a: 1} EXPECT VERSION 0 OF FACET "Notes"')
    kip('UPDATE :alice SET FACET "Notes" {a: 2}')
    kip("""UPDATE :alice SET FIELDS {name: "A"} SET STRUCTURAL { ("tags", :tea) }
           EXPECT VERSION 1 OF ATTRIBUTES EXPECT VERSION 0 OF STRUCTURAL EXPECT VERSION 3""")
    kip('SET RETENTION :alice {retention_class: "short"} EXPECT VERSION 0 OF RETENTION')
    planes = {"attributes": 2, "structural": 1, "retention": 1, "facets": {"Notes": 2}}
    assert kip.read("alice", "._system.plane_versions") == planes
    stale = 'UPDATE :alice SET ATTRIBUTES {a: 1} EXPECT VERSION 1 OF FACET "Notes"'
    assert kip.refuses("VersionConflict", stale)["details"]["plane"] == "facets.Notes"


def test_what_update_cannot_touch(kip):
    kip("""MUTATE { ENSURE PROPOSITION ?p (:alice, "likes", :tea)
        ASSERT ?a (:alice, "likes", :tea) {by: :alice, mode: "stated"}
        CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "message"} }
        CREATE ACTIVITY ?x { SET FIELDS {activity_class: "review"} } }""")
    kip.refuses("ImmutableField", 'UPDATE :p SET FIELDS {object: "x"}')
    kip.refuses("EpistemicRevisionRequired", "UPDATE :a SET FIELDS {confidence: 0.1}")
    kip.refuses("EpistemicRevisionRequired", 'UPDATE :a SET STRUCTURAL { ("evidence", :e) }')
    kip.refuses("EvidenceCorrectionRequired", 'UPDATE :e SET FIELDS {payload: "x"}')
    kip.refuses("ImmutableField", 'UPDATE :x SET STRUCTURAL { ("outputs", :a) }')
    kip.refuses("ImmutableField", 'UPDATE :alice SET FIELDS {key: "other"}')
    kip.refuses("NotFoundOrNotVisible", 'UPDATE "C-99" SET FIELDS {name: "x"}')
    unbound = 'UPDATE ?o SET FIELDS {name: "x"} WHERE { ?s {} OPTIONAL { (?s, "likes", ?o) } }'
    kip.refuses("ReferenceError", unbound)
    assert kip('UPDATE :a SET FACET "Notes" {seen: true}')["updated"] == 1


def test_retention(kip):
    sweep = (
        'SET RETENTION ?t {legal_hold: true, expires_at: :t} WHERE { ?t {type: "Thing"} } LIMIT 1'
    )
    assert kip(sweep, t="2027-01-01T00:00:00.000Z")["changes"][0]["op"] == "retention"
    kip('SET RETENTION :tea {retention_class: "standard", expires_at: null}')
    assert kip.read("tea", ".retention") == {"legal_hold": True, "retention_class": "standard"}
    kip.refuses("SchemaFieldNotFound", "SET RETENTION :tea {forever: true}")
    kip.refuses("TypeMismatch", 'SET RETENTION :tea {legal_hold: "no"}')
