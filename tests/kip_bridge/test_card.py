"""The rules of KIP's syntax card that belong to no one statement, and its own examples."""

import json
import re
from pathlib import Path

import pytest

CARD = Path(__file__).resolve().parents[3] / "shared" / "seeds" / "kip-syntax.md"
needs_card = pytest.mark.skipif(not CARD.exists(), reason="the reference data is absent")
JANUARY, MARCH, MAY = (f"2026-{month}-01T00:00:00.000Z" for month in ("01", "03", "05"))
SAYS = 'by: :alice, mode: "stated", confidence: 0.9'


@pytest.fixture
def records(kip):
    kip(f"""MUTATE {{
        CREATE EVIDENCE ?e {{ SET FIELDS {{evidence_class: "message", payload: "hi"}}
                              SET FACET "Notes" {{seen: true}} }}
        ASSERT ?a (:alice, "timezone", "+08:00") {{{SAYS}, evidence: ?e}}
        ENSURE PROPOSITION ?p (:alice, "knows", :bob)
        CREATE ACTIVITY ?x {{ SET FIELDS {{activity_class: "review"}} }} }}""")
    return kip


@needs_card
def test_every_example_runs(records):
    kip, text = records, CARD.read_text()
    manifest = {"package_id": "kip://test/card", "version": "1.0.0"}
    definitions = {"concept_types": {"Project": {}}}
    kip.nexus.install_package(
        {"format": "KIP-Schema-Package", "manifest": manifest, "definitions": definitions}
    )
    step = 'TYPE "ExperienceStep" SET ATTRIBUTES {step_kind: "action", summary: "s"}'
    kip(f"MUTATE {{ CREATE CONCEPT ?s0 {{ {step} }} CREATE CONCEPT ?s1 {{ {step} }} }}")
    alike = {"dark_mode": "tea", "actor": "bob", "wrong_step": "s1"}
    alike |= dict.fromkeys(("msg", "e2", "counter"), "e")
    given = {name: {"id": kip.ids[known]} for name, known in alike.items()}
    given |= {"time": MARCH, "t1": JANUARY, "t2": MAY, "payload": "text", "goal": "ship"}
    given |= {"decay": 0.5, "n": 5, "limit": 5, "term": "alice", "type": "Person", "threshold": 0.1}
    for number, command in enumerate(re.findall(r"```kip\n(.*?)```", text, re.DOTALL)):
        old = kip(f'ASSERT ?old (:alice, "timezone", "{number}") {{{SAYS}}}')["handles"]["old"]
        given |= {name: f"{name} {number}" for name in re.findall(r":(\w+_key)", command)}
        given |= {"old_assertion": old, "a_old": old, "concept_id": kip.ids.get("exp")}
        given["v"] = 0 if command.startswith("UPSERT") else 1
        (outcome,) = kip.send(command, parameters=given)["results"]
        assert outcome["status"] == "succeeded", (command, outcome)
        kip.ids |= outcome.get("receipt", {}).get("change_summary", {}).get("handles", {})
    (request,) = re.findall(r"```json\n(.*?)```", text, re.DOTALL)
    for theirs, ours in (
        ("concept-alice", "C-1"),
        ("concept-dark-mode", "C-4"),
        ("space-1", "default"),
    ):
        request = request.replace(theirs, ours)
    assert kip.nexus.execute(json.loads(request))["status"] == "succeeded"


@needs_card
def test_every_symbol_and_error_that_it_names_is_described(kip):
    text = CARD.read_text()
    for line, statement in (
        ("Types", "TYPE"),
        ("Predicates", "PREDICATE"),
        ("Structural fields", "STRUCTURAL FIELD"),
        ("Frequent codes → fix", "ERROR"),
    ):
        names = re.findall(r"`([A-Za-z_]+)`", re.search(f"^{line}: .*", text, re.MULTILINE)[0])
        assert len(names) > 2
        for name in names:
            assert kip(f"DESCRIBE {statement} :name", name=name)
    for name in re.findall(r"`([A-Z]\w+)`", re.search("^Facets: .*", text, re.MULTILINE)[0]):
        assert kip("DESCRIBE FACET :name", name=name)["local_name"] == name


@pytest.mark.parametrize(
    "command",
    [
        f'ASSERT (:alice, "likes", :tea) {{{SAYS}, at: :t}}',
        f'ASSERT (:alice, "likes", :tea) {{{SAYS}, valid: {{from: :t}}}}',
        f'ASSERT (:alice, "likes", :tea) {{{SAYS}, valid: {{until: :t}}}}',
        'CREATE EVIDENCE ?n { SET FIELDS {evidence_class: "message", observed_at: :t} }',
        'CREATE ACTIVITY ?n { SET FIELDS {activity_class: "review", started_at: :t} }',
        'TRANSITION :x TO "completed" SET FIELDS {ended_at: :t}',
        "SET RETENTION :tea {expires_at: :t}",
        "FIND(?c) WHERE { ?c {} } FOR TIME :t",
        "DESCRIBE SNAPSHOT AT TIME :t",
    ],
)
def test_a_time_has_one_spelling_wherever_it_stands(records, command):
    for tail in ("01T00:00:00Z", "01T00:00:00.0000Z", "01T00:00:00.000+00:00", "30T00:00:00.000Z"):
        records.refuses("ConstraintViolation", command, t=f"2026-02-{tail}")
    records.refuses("TypeMismatch", command, t=1767225600)
    assert records.send(command, parameters={"t": MARCH})["status"] == "succeeded"


def test_the_engines_times_are_cut_to_milliseconds_and_do_not_order_commits(kip, clock):
    clock.advance(microseconds=1999)
    kip.concepts("Thing", "Milk", "Sugar")
    stamps = [(each["committed_at"], each["space_seq"]) for each in kip("CHANGES AFTER SEQ 5")]
    assert stamps == [("2026-06-01T00:00:00.001Z", 6), ("2026-06-01T00:00:00.001Z", 7)]


def test_a_change_in_the_world_keeps_the_old_value_for_its_time(records):
    zone = 'ASSERT (:alice, "timezone", "%s") {' + SAYS + ", valid: %s}"
    times = {"since": JANUARY, "moved": MARCH}
    records(zone % ("+08:00", "{from: :since, until: :moved}") + " SUPERSEDING :a", **times)
    records(zone % ("+01:00", "{from: :moved}"), **times)
    slot = 'FIND(?s.accepted_values) WHERE { ?s BELIEF SLOT (:alice, "timezone") } FOR TIME :t'
    assert [records(slot, t=t) for t in (JANUARY, MARCH)] == [[["+08:00"]], [["+01:00"]]]


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("FIND(?o.name) WHERE { PROPOSITION (:alice, :knows, ?o) }", ["Bob"]),
        ("FIND(?p.id) WHERE { ?p PROPOSITION (id: :p) }", ["P-2"]),
        ('FIND(?e.id) WHERE { ?e EVIDENCE {facets: {"Notes": {seen: true}}} }', ["E-1"]),
        ('FIND(?c["name"], ?c.attributes) WHERE { ?c CONCEPT {key: "bob"} }', [["Bob", {}]]),
        ('FIND(?y.name) WHERE { (:alice, :knows{1} | "likes"{2,}, ?y) }', ["Bob"]),
        ('FIND(?c.name) WHERE { ?c {name: ":knows"} }', []),
        ("FIND(?c.name) WHERE { ?c {} } LIMIT 0", []),
        ('FIND(?e.index) WHERE { ?e STRUCTURAL (:a, "evidence", ?cited) }', [None]),
    ],
)
def test_less_common_forms_of_reading(records, query, rows):
    assert records.page(query, knows="knows")[0] == rows


@pytest.mark.parametrize(
    "sweep",
    [
        "UPDATE ?t SET ATTRIBUTES {n: 1} %s",
        'TRANSITION ?t TO "tombstoned" %s',
        'SET RETENTION ?t {retention_class: "short"} %s',
        'PURGE ?t %s REFERENCE POLICY "deny_if_referenced" CONFIRM "PURGE"',
    ],
)
def test_every_sweep_takes_a_limit_and_then_its_guards(kip, sweep):
    bounded = 'WHERE { ?t {type: "Thing"} } LIMIT 1 EXPECT VERSION :v'
    kip.refuses("VersionConflict", sweep % bounded, v=2)
    kip.refuses("InvalidSyntax", sweep % 'EXPECT VERSION 1 WHERE { ?t {type: "Thing"} }')
    assert len(kip(sweep % bounded, v=1)["changes"]) == 1


def test_a_purged_payload_says_so_in_a_whole_element_and_by_its_path(records):
    records('PURGE PAYLOAD ?old WHERE { ?old EVIDENCE {} } LIMIT 1 CONFIRM "PURGE"')
    [[whole, payload]], _ = records.page("FIND(?e, ?e.payload) WHERE { ?e EVIDENCE {} }")
    assert (whole["payload"], payload) == ({"status": "purged"}, {"mode": "purged"})


def test_a_key_is_identity_within_its_type_and_a_name_is_none(kip):
    kip('UPSERT CONCEPT ?twin { MATCH {type: "Thing", key: "alice"} SET FIELDS {name: "Alice"} }')
    assert kip('FIND(?c.id) WHERE { ?c {name: "Alice"} }') == ["C-1", "C-6"]
    kip.refuses("IdentityConflict", 'UPSERT CONCEPT ?c { MATCH {key: "alice"} }')
    kip.refuses("SchemaSymbolNotFound", 'UPSERT CONCEPT ?c { MATCH {key: "nobody"} }')
    kip.refuses("InvalidSyntax", 'UPSERT CONCEPT ?c { MATCH {type: "Person", name: "Alice"} }')
    kip.refuses("NotFoundOrNotVisible", 'UPSERT CONCEPT ?c { MATCH {id: "C-99"} }')


def test_same_as_is_a_claim_and_merges_nothing(kip):
    kip(f'ASSERT (:alice, "same_as", :bob) {{{SAYS}}}')
    assert kip('FIND(?p.name) WHERE { ?p {type: "Person"} }') == ["Alice", "Bob", "Carol"]


@pytest.mark.parametrize("name", ["_system", "governance", "merged_into"])
def test_no_mutation_names_what_the_engine_keeps(kip, name):
    kip.refuses("InvalidSyntax", f"UPDATE :tea SET FIELDS {{{name}: 1}}")
    kip.refuses("InvalidSyntax", f'CREATE CONCEPT ?c {{ TYPE "Thing" SET FIELDS {{{name}: 1}} }}')


@pytest.mark.parametrize("number", ["9007199254740992", "9.007199254740992e15", "1e-400"])
def test_a_number_that_would_lose_its_digits_is_refused(kip, number):
    kip.refuses("InvalidSyntax", f'ENSURE PROPOSITION (:bob, "likes", {number})')
    kip.refuses("ConstraintViolation", 'ENSURE PROPOSITION (:bob, "likes", :n)', n=2**53)
