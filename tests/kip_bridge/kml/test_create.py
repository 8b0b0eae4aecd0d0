import pytest

NOW = "2026-06-01T00:00:00.000Z"
CLAIM = 'ASSERT ?a (:alice, "likes", :tea) {by: :alice, mode: "stated"%s}'


def test_assert_is_exactly_its_long_form(kip, kip_on, clock):
    import koinii

    evidence = 'CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "message", payload: "hi"} }'
    other = kip_on(koinii.open(clock=clock))
    other.concepts("Person", "Alice", "Bob", "Carol")
    other.concepts("Thing", "Tea", "Coffee")
    kip(evidence)
    other(evidence)
    kip(CLAIM % ', confidence: 0.9, at: :t, valid: {from: :t}, evidence: :e, key: "k"', t=NOW)
    other(
        """MUTATE {
        ENSURE PROPOSITION ?p (:alice, "likes", :tea)
        CREATE ASSERTION ?a {
          CLIENT KEY "k"
          SET FIELDS {proposition: ?p, asserted_by: :alice, stance: "support", mode: "stated",
                      confidence: 0.9, asserted_at: :t, valid_time: {from: :t}}
          SET STRUCTURAL { ("evidence", :e) {role: "support"} }
        } }""",
        t=NOW,
    )
    assert kip.read("a") == other.read("a")
    assert kip("HISTORY SPACE") == other("HISTORY SPACE")


def test_defaults(kip):
    kip(CLAIM % "")
    assertion = kip.read("a")
    assert (assertion["stance"], assertion["asserted_at"]) == ("support", NOW)
    assert "confidence" not in assertion
    assert assertion["_system"]["origin"]["principal_id"] == "owner"
    kip('CREATE ACTIVITY ?x { SET FIELDS {activity_class: "review"} }')
    assert kip.read("x", ".status") == "pending"


def test_citations_keep_their_roles(kip):
    kip("""MUTATE {
        ENSURE PROPOSITION ?p (:alice, "likes", :tea)
        CREATE EVIDENCE ?for { SET FIELDS {evidence_class: "message"} }
        CREATE EVIDENCE ?against { SET FIELDS {evidence_class: "message"} }
        CREATE ASSERTION ?a {
            SET FIELDS {proposition: ?p, asserted_by: :bob, stance: "reject", mode: "observed"}
            SET STRUCTURAL { ("evidence", ?for) ("evidence", ?against) {role: "challenge"} }
        } }""")
    assert kip.read("a", ".evidence") == [
        {"id": "E-1", "role": "support"},
        {"id": "E-2", "role": "challenge"},
    ]


def test_forward_and_circular_references_get_ids_in_clause_order(kip):
    summary = kip("""MUTATE {
        ENSURE PROPOSITION ?about (:bob, "stated", ?p)
        CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "tool_result", payload: {rows: [1, 2]}}
                             SET STRUCTURAL { ("generated_by", ?run) ("source", ?second) } }
        ENSURE PROPOSITION ?p (?second, "likes", ?first)
        CREATE CONCEPT ?first { TYPE "Thing" }
        UPSERT CONCEPT ?second { MATCH {type: "Person", key: "dave"} }
        CREATE ACTIVITY ?run { SET FIELDS {activity_class: "tool_execution", status: "completed"}
                               SET STRUCTURAL { ("outputs", ?e) ("inputs", :alice) } }
    }""")
    assert [summary["handles"][name] for name in ("first", "second")] == ["C-6", "C-7"]
    assert kip.read("e", ".generated_by") == {"id": "X-1"}
    assert kip.read("e", ".payload") == {"mode": "inline", "inline": {"rows": [1, 2]}}
    assert kip.read("about", ".object") == {"id": kip.ids["p"]}
    assert kip.read("run", "._system.output_versions") == {"E-1": 1}
    kip.refuses("ReferenceError", 'ENSURE PROPOSITION ?p (:bob, "stated", ?p)')


def test_a_failed_mutation_uses_up_no_id(kip):
    kip.refuses(
        "ConstraintViolation",
        'MUTATE { CREATE CONCEPT ?t { TYPE "Thing" } ENSURE PROPOSITION (?t, "prefers", :tea) }',
    )
    assert kip('CREATE CONCEPT ?t { TYPE "Thing" }')["handles"] == {"t": "C-6"}


def test_a_payload_comes_back_exactly(kip):
    text = 'e\u0301 \u212b "quoted" \\ \0 \u2028 😀\r\n'
    kip('CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "message", payload: :p} }', p=text)
    assert kip.read("e", ".payload.inline") == text


def test_a_client_key_makes_a_retry_harmless(kip, clock):
    first = kip(CLAIM % ', key: "k"')
    clock.advance(hours=1)
    again = kip(CLAIM % ', key: "k"')
    assert (again["handles"], again["changes"]) == (first["handles"], [])
    kip.refuses("ClientKeyConflict", CLAIM % ', key: "k", confidence: 0.1')
    assert kip(CLAIM % "")["handles"] != first["handles"]


def test_a_retry_is_judged_by_the_creation_and_not_by_later_edits(kip):
    create = 'CREATE CONCEPT ?c { TYPE "Thing" CLIENT KEY "k" NAME "Old" }'
    kip(f"MUTATE {{ {create} {create.replace('?c', '?d')} }}")
    assert kip.ids["c"] == kip.ids["d"]
    kip('UPDATE :c SET FIELDS {name: "New"}')
    assert kip(create)["changes"] == []


def test_ensure_resolves_one_tuple(kip):
    twice = """MUTATE { ENSURE PROPOSITION ?p (:bob, "likes", 1)
                        ENSURE PROPOSITION ?q (:bob, "likes", 1e0) }"""
    assert kip(twice)["handles"] == {"p": "P-1", "q": "P-1"}
    kip.refuses("VersionConflict", 'ENSURE PROPOSITION (:bob, "likes", 1) EXPECT VERSION 0')
    assert kip('ENSURE PROPOSITION (:bob, "likes", true) EXPECT VERSION 0')["changes"]
    assert kip('ENSURE PROPOSITION (:bob, "nickname", null)')["changes"]
    by_key = 'ENSURE PROPOSITION ?r ({type: "Person", key: "bob"}, "likes", 1)'
    assert kip(by_key)["handles"] == {"r": "P-1"}


def test_a_string_is_an_id_only_where_no_string_can_stand(kip):
    kip(
        """MUTATE { ENSURE PROPOSITION ?p ("C-1", "prefers", "C-4")
                    ENSURE PROPOSITION ?q ("C-1", "likes", "C-4") }"""
    )
    assert (kip.read("p", ".object"), kip.read("q", ".object")) == ({"id": "C-4"}, "C-4")


def test_upsert(kip):
    upsert = 'UPSERT CONCEPT ?c { MATCH {type: "Thing", key: "milk"} SET FIELDS {name: :n} }'
    assert kip(upsert + " EXPECT VERSION 0", n="Milk")["changes"][0]["op"] == "create"
    kip.refuses("VersionConflict", upsert + " EXPECT VERSION 0", n="Milk")
    assert kip(upsert, n="Milk")["space_seq"] is None
    kip("""UPSERT CONCEPT ?c { SET ATTRIBUTES {a: 1, b: 2} SET FACET "Notes" {x: 1, y: 2}
           SET STRUCTURAL { ("tags", :tea) } MATCH {id: :c} } EXPECT VERSION 1""")
    kip("""UPSERT CONCEPT ?c { MATCH {key: "milk"} UNSET ATTRIBUTES {a} UNSET FACET "Notes" {x}
           UNSET STRUCTURAL { ("tags", :tea) } }""")
    milk = kip.read("c")
    assert (milk["attributes"], milk["structural"]) == ({"b": 2}, {})
    assert list(milk["facets"].values()) == [{"y": 2}]
    kip.refuses("NotFoundOrNotVisible", 'UPSERT CONCEPT ?c { MATCH {type: "Person", id: :c} }')
    kip.refuses("IdentityConflict", 'UPSERT CONCEPT ?c { MATCH {key: "milk", name: "Cream"} }')


@pytest.mark.parametrize(
    ("code", "command"),
    [
        ("IdentityConflict", 'CREATE CONCEPT ?c { TYPE "Person" SET FIELDS {key: "alice"} }'),
        ("SchemaFieldNotFound", 'CREATE CONCEPT ?c { TYPE "Person" SET FIELDS {age: 3} }'),
        ("ImmutableField", 'CREATE CONCEPT ?c { TYPE "Person" SET FIELDS {id: "C-9"} }'),
        ("TypeMismatch", 'CREATE CONCEPT ?c { TYPE "Person" NAME 7 }'),
        ("ConstraintViolation", 'CREATE EVIDENCE ?e { SET FIELDS {payload: "x"} }'),
        ("ConstraintViolation", 'CREATE ASSERTION ?a { SET FIELDS {stance: "support"} }'),
        ("ConstraintViolation", 'ENSURE PROPOSITION ("Alice", "likes", :tea)'),
        ("ConstraintViolation", 'ENSURE PROPOSITION (:bob, "likes", null)'),
        ("TypeMismatch", 'ENSURE PROPOSITION (:bob, "likes", :array)'),
        ("IdentitySelectorRequired", 'ENSURE PROPOSITION (:bob, "likes", {name: "Tea"})'),
        ("NotFoundOrNotVisible", 'ENSURE PROPOSITION (:bob, "likes", {id: "C-99"})'),
        ("SchemaSymbolNotFound", 'ENSURE PROPOSITION (:bob, "Likes", :tea)'),
        ("ConstraintViolation", CLAIM % ", confidence: 1.01"),
        ("TypeMismatch", CLAIM % ", confidence: true"),
        ("ConstraintViolation", CLAIM % ', at: "2026-01-01"'),
        ("SchemaFieldNotFound", CLAIM % ", valid: {to: null}"),
        ("StructuralReferenceInvalid", CLAIM % ", evidence: :bob"),
        ("ConstraintViolation", (CLAIM % "").replace("stated", "dreamt")),
        ("NotFoundOrNotVisible", (CLAIM % "").replace("by: :alice", 'by: "Alice"')),
    ],
)
def test_refusals(kip, code, command):
    kip.refuses(code, command, array=[1])


def test_the_profile_keeps_an_observation_from_counting_twice(kip):
    outcome = """CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "outcome"}
        SET FACET "OutcomeRecord" {attempt_ref: null, metric: "done", window: "run", terminal: true,
            observer_config_digest: :digest, observation_key: "run-1", task_family: "deploy",
            outcome_status: "success"} }"""
    digest = "sha256:" + "0" * 64
    kip(outcome, digest=digest)
    assert (
        "observation_key" in kip.refuses("ConstraintViolation", outcome, digest=digest)["message"]
    )
    kip('PURGE :e CONFIRM "PURGE"')
    assert kip(outcome, digest=digest)["changes"]


def test_changes_list_a_proposition_before_its_assertion(kip):
    summary = kip('ASSERT (:alice, "likes", :tea) {by: :alice, mode: "stated"}')
    assert [change["id"] for change in summary["changes"]] == ["P-1", "A-1"]


def test_an_element_with_a_client_key_fits_the_element_schema(kip, fits_schema):
    kip('ASSERT ?a (:alice, "likes", :tea) {by: :alice, mode: "stated", key: "turn-1"}')
    fits_schema("element", kip.read("a"))
    assert kip.read("a", ".client_key") == "turn-1"
