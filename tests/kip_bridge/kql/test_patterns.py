import pytest

WORLD = "kip://test/world@1.0.0"


@pytest.fixture(autouse=True)
def facts(kip):
    kip("""MUTATE {
        UPDATE :alice SET ATTRIBUTES {age: 30, home: {city: "Oslo", floor: 2}, tags: ["a", "b"]}
            SET FACET "Notes" {mood: "calm"} SET FIELDS {canonical_id: "urn:alice"}
        UPDATE :bob SET ATTRIBUTES {age: true, friend: "Alice", gap: null}
        ENSURE PROPOSITION ?tea_p (:alice, "likes", :tea)
        ENSURE PROPOSITION (:bob, "likes", :coffee)
        ENSURE PROPOSITION (:alice, "knows", :bob)
        ENSURE PROPOSITION (:carol, "knows", :carol)
        ENSURE PROPOSITION (:bob, "stated", (:alice, "likes", :tea))
        CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "message", payload: "hi"} }
        ASSERT ?a (:alice, "likes", :tea) {by: :bob, mode: "stated", confidence: 0.8, evidence: ?e}
        CREATE ACTIVITY ?x { SET FIELDS {activity_class: "inference", status: "completed"} }
    }""")


@pytest.mark.parametrize(
    ("where", "names"),
    [
        ('?x {type: "Person"}', ["Alice", "Bob", "Carol"]),
        (f'?x CONCEPT {{type: "{WORLD}/Thing", name: "Tea"}}', ["Tea"]),
        ('?x {key: "bob"}', ["Bob"]),
        ('?x {id: "C-2"}', ["Bob"]),
        ("?x {id: :bob}", ["Bob"]),
        ('?x {id: "C-2", name: "Alice"}', []),
        ('?x {id: "P-1"}', []),
        ('?x {id: "nonsense"}', []),
        ("?x {name: 7}", []),
        ('?x {attributes: {home: {city: "Oslo"}}}', ["Alice"]),
        ('?x {attributes: {tags: ["a", ?second]}}', ["Alice"]),
        ('?x {attributes: {tags: ["a"]}}', []),
        ("?x {attributes: {age: 30.0}}", ["Alice"]),
        ("?x {attributes: {age: 1}}", []),
        ("?x {attributes: {gap: null}}", ["Bob"]),
        ('?x {facets: {Notes: {mood: "calm"}}}', ["Alice"]),
        ("?x {name: ?n} ?y {attributes: {friend: ?n}}", ["Alice"]),
        ('?y {key: "tea", type: ?t} ?x {type: ?t}', ["Tea", "Coffee"]),
        ('(?x, "likes", :tea)', ["Alice"]),
        ('?p PROPOSITION (?x, "likes", {type: "Thing", name: "Coffee"})', ["Bob"]),
        ('({name: "Alice"}, "knows", ?x)', ["Bob"]),
        ('({type: "Person", key: "alice"}, "knows", ?x)', ["Bob"]),
        ('({canonical_id: "urn:alice"}, "knows", ?x)', ["Bob"]),
        ('(?x, "knows", ?x)', ["Carol"]),
        ('(:alice, "likes" | "knows", ?x)', ["Tea", "Bob"]),
        ('(?x, "stated", (?who, "likes", :tea))', ["Bob"]),
        ('(:bob, "stated", (?x, "likes", ?what))', ["Alice"]),
        ('(?x, "stated", (id: :tea_p))', ["Bob"]),
        ('?p (id: :tea_p) ?p (?x, "likes", ?o)', ["Alice"]),
        ('?p (id: :tea_p) ?p (?x, "knows", ?o)', []),
        ('?a ASSERTION {asserted_by: ?x, stance: "support", mode: "stated"}', ["Bob"]),
        ('?a ASSERTION {proposition: (?x, "likes", :tea), asserted_by: "C-2"}', ["Alice"]),
        ('?a ASSERTION {asserted_by: {name: "Bob"}, proposition: ?p} ?p (?x, ?q, ?o)', ["Alice"]),
        ("?a ASSERTION {proposition: :tea_p, asserted_by: :alice} ?x {}", []),
        ('?a ASSERTION {lifecycle: {status: "active"}, confidence: 0.8, asserted_by: ?x}', ["Bob"]),
        ('?a ASSERTION {status: "retracted", asserted_by: ?x}', []),
        ('?x {key: "tea"} ?e EVIDENCE {evidence_class: "message"}', ["Tea"]),
        ('?x {key: "tea"} ?y ACTIVITY {activity_class: "inference", status: "completed"}', ["Tea"]),
        ('?x {key: "tea"} ?y ACTIVITY {status: "running"}', []),
    ],
)
def test_what_a_pattern_matches(kip, where, names):
    assert kip(f"FIND(?x.name) WHERE {{ {where} }}") == names


def test_a_predicate_variable_binds_the_exact_ref_and_joins(kip):
    assert kip("FIND(?p) WHERE { (:alice, ?p, ?o) }") == [f"{WORLD}/likes", f"{WORLD}/knows"]
    shared = "FIND(?o.name) WHERE { (:alice, ?p, :tea) (:bob, ?p, ?o) }"
    assert kip(shared) == ["Coffee"]
    named = "FIND(?o.name) WHERE { (:alice, ?p, ?o) FILTER(?p == :ref) }"
    assert kip(named, ref=f"{WORLD}/knows") == ["Bob"]


def test_literals_are_matched_by_type_and_canonical_form(kip):
    for value in (1, True, "1", "C-4", "e\u0301", "x" * 500, "a\0b"):
        kip('ENSURE PROPOSITION (:carol, "likes", :value)', value=value)
    query = 'FIND(?p.object) WHERE { ?p (:carol, "likes", :value) }'
    for asked, stored in [(1.0, 1), (True, True), ("1", "1"), ("é", "é"), ("x" * 500, "x" * 500)]:
        assert [repr(each) for each in kip(query, value=asked)] == [repr(stored)]
    assert kip(query, value="a\0b") == ["a\0b"]
    assert kip(query, value={"id": "C-4"}) == []
    assert kip(query, value={"id": "1"}) == []


def test_parameters_are_data(kip):
    assert kip("FIND(?x) WHERE { ?x {name: :n} }", n='" } UNION { ?x {} } //') == []
    kip.refuses("ReferenceError", "FIND(?x) WHERE { ?x {name: :unbound} }")
    kip.refuses("ConstraintViolation", "FIND(?x) WHERE { ?x {name: :n} }", n=2**53)


def test_paths_into_elements(kip):
    assert kip.read("alice", '.attributes["home"].city') == "Oslo"
    assert kip.read("alice", ".attributes.nothing.deeper") is None
    assert kip.read("alice", '.facets["Notes"]') == {"mood": "calm"}
    assert kip.read("alice", f'.facets["{WORLD}/Notes"].mood') == "calm"
    assert kip.read("carol", '.facets["Notes"].mood') is None
    assert kip.read("carol", ".attributes") == {}
    assert kip.read("alice", "._system.version") == 2
    assert kip.read("a", ".lifecycle.status") == "active"


def test_whole_elements_fit_the_element_schema(kip, fits_schema):
    for handle in ("alice", "tea_p", "a", "e", "x"):
        element = kip.read(handle)
        assert element["id"] == kip.ids[handle]
        fits_schema("element", element)


@pytest.mark.parametrize(
    "rest",
    ['?y {type: "Martian"}', '(?x, "haunts", ?y)', 'FILTER(?x.facets["Aura"].hue == 1)'],
)
def test_an_unknown_symbol_is_an_error_even_with_no_solutions(kip, rest):
    query = f'FIND(?x) WHERE {{ ?x {{name: "Nobody"}} OPTIONAL {{ {rest} }} }}'
    kip.refuses("SchemaSymbolNotFound", query)


def test_structural_edges(kip):
    kip('UPDATE :carol SET STRUCTURAL { ("parts", :tea) ("parts", :coffee) ("tags", :tea) }')
    steps = 'FIND(?edge.index, ?p.name) WHERE { ?edge STRUCTURAL (:carol, "parts", ?p) }'
    assert kip(steps + " ORDER BY ?edge.index DESC") == [[1, "Coffee"], [0, "Tea"]]
    assert kip('FIND(?s.name) WHERE { STRUCTURAL (?s, "tags", {key: "tea"}) }') == ["Carol"]
    assert kip('FIND(?edge) WHERE { ?edge STRUCTURAL (?a, "evidence", :e) }') == [
        {
            "field": "evidence",
            "source": {"id": "A-1"},
            "target": {"id": "E-1"},
            "index": None,
            "role": "support",
        }
    ]
    before = kip('UPDATE :carol UNSET STRUCTURAL { ("tags", :tea) }')["space_seq"] - 1
    tagged = 'FIND(?s.name) WHERE { STRUCTURAL (?s, "tags", ?t) }'
    assert kip(tagged) == []
    assert kip(tagged + " AS OF SEQ :seq", seq=before) == ["Carol"]


def test_a_package_upgrade_does_not_split_memory(kip):
    document = kip('DESCRIBE PACKAGE "kip://test/world"')
    upgraded = {name: document[name] for name in ("format", "definitions")}
    upgraded["manifest"] = {"package_id": "kip://test/world", "version": "2.0.0"}
    kip.nexus.install_package(upgraded)
    kip.concepts("Thing", "Milk")
    refs = kip('FIND(?x.schema_ref) WHERE { ?x {type: "Thing"} }')
    assert refs == [f"{WORLD}/Thing", f"{WORLD}/Thing", "kip://test/world@2.0.0/Thing"]
    assert kip('UPSERT CONCEPT ?t { MATCH {type: "Thing", key: "tea"} }')["changes"] == []
    assert kip('ENSURE PROPOSITION (:alice, "likes", :tea)')["changes"] == []
