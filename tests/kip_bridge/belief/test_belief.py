import pytest

TEA = '(:alice, "likes", :tea)'
JAN, JUN, DEC = (f"2026-{month}-01T00:00:00.000Z" for month in ("01", "03", "12"))


@pytest.fixture
def say(kip):
    def assertion(by, confidence, about=TEA, stance="support", mode="stated", more="", **values):
        members = f'by: :{by}, mode: "{mode}", stance: "{stance}", confidence: :c{more}'
        return kip(f"ASSERT ?last {about} {{{members}}}", c=confidence, **values)["handles"]["last"]

    return assertion


@pytest.fixture
def belief(kip):
    return lambda about=TEA, tail="", **values: kip(
        f"FIND(?b) WHERE {{ ?b BELIEF {about} }} {tail}", **values
    )[0]


@pytest.mark.parametrize(
    ("voices", "status", "leading"),
    [
        ([], "insufficient", "none"),
        ([("alice", 0.7, "support")], "accepted", "support"),
        ([("alice", None, "support")], "uncertain", "none"),
        ([("alice", None, "support"), ("alice", None, "support")], "uncertain", "none"),
        ([("alice", None, "support"), ("bob", None, "support")], "accepted", "support"),
        ([("alice", 0.9, "reject")], "rejected", "opposition"),
        ([("alice", 0.9, "uncertain")], "uncertain", "none"),
        ([("alice", 0.9, "support"), ("bob", 0.2, "reject")], "accepted", "support"),
        ([("alice", 0.9, "support"), ("bob", 0.4, "reject")], "contested", "support"),
        ([("alice", 0.9, "support"), ("bob", 0.9, "reject")], "contested", "none"),
        (
            [("alice", 0.99, "support"), ("bob", 0.5, "reject"), ("carol", 0.5, "reject")],
            "contested",
            "opposition",
        ),
    ],
)
def test_status(say, belief, voices, status, leading):
    for by, confidence, stance in voices:
        say(by, confidence, stance=stance)
    assert (belief()["status"], belief()["leading"]) == (status, leading)


def test_every_form_of_target_gives_the_same_belief(kip, say, belief):
    say("alice", 0.9)
    assert belief('(id: "P-1")') == belief()
    assert belief('({key: "alice"}, "likes", {name: "Tea"})') == belief()
    assert kip(f"FIND(?b) WHERE {{ ?b BELIEF (?p) ?p {TEA} }}") == [belief()]
    assert kip('FIND(?o.name) WHERE { ?b BELIEF (:alice, "likes", ?o) }') == ["Tea"]
    accepted = '?s {} ?b BELIEF (?s, "likes", :tea) FILTER(?b.status == "accepted")'
    assert kip(f"FIND(?s.name) WHERE {{ {accepted} }}") == ["Alice"]
    kip.refuses("ProjectionTargetUnbounded", 'FIND(?b) WHERE { ?b BELIEF (?s, "likes", :tea) }')


def test_reading_creates_nothing(kip, belief):
    head = kip.kb.head
    assert belief()["proposition_id"] is None
    assert kip.kb.head == head


def test_a_functional_slot_is_contested_whichever_way_it_is_asked(kip, say, belief):
    say("alice", 0.9, '(:alice, "timezone", "+01:00")')
    slot = 'FIND(?s.status, ?s.accepted_values) WHERE { ?s BELIEF SLOT (:alice, "timezone") }'
    assert kip(slot) == [["accepted", ["+01:00"]]]
    say("bob", 0.8, '(:alice, "timezone", "+08:00")')
    assert kip(slot) == [["contested", []]]
    one = belief('(id: "P-1")')
    assert (one["status"], one["candidate_status"]) == ("contested", "accepted")
    assert (one["conflict_refs"], one["conflict_reasons"]) == (["P-2"], ["functional_value"])


def test_true_and_false_exclude_each_other_only_if_declared(say, belief):
    for predicate, status in (("awake", "contested"), ("likes", "accepted")):
        for value in ("true", "false"):
            say("alice", 0.9, f'(:alice, "{predicate}", {value})')
        assert belief(f'(:alice, "{predicate}", true)')["status"] == status


def test_silence_rejects_only_in_a_closed_world(belief):
    assert belief('(:alice, "enrolled_in", :tea)')["status"] == "rejected"


def test_the_two_axes_of_time(kip, clock, say):
    old = say("alice", 0.9, '(:alice, "timezone", "+08:00")', more=", valid: {from: :t}", t=JAN)
    before = kip("DESCRIBE SNAPSHOT")["space_seq"]
    kip(
        """MUTATE {
          ASSERT (:alice, "timezone", "+08:00") {by: :alice, mode: "stated", confidence: 0.9,
              valid: {from: :since, until: :moved}} SUPERSEDING :old
          ASSERT (:alice, "timezone", "+01:00") {by: :alice, mode: "stated", confidence: 0.9,
              valid: {from: :moved, until: :end}}
        }""",
        since=JAN,
        moved=JUN,
        end=DEC,
        old=old,
    )

    def held(tail="", **values):
        slot = 'FIND(?s.accepted_values) WHERE { ?s BELIEF SLOT (:alice, "timezone") }'
        return kip(f"{slot} {tail}", **values)[0]

    assert held() == held("FOR TIME :t", t=JUN) == ["+01:00"]
    assert held("FOR TIME :t", t=JAN) == ["+08:00"]
    assert held("FOR TIME :t", t=DEC) == []
    assert held("AS OF SEQ :s FOR TIME :t", s=before, t=DEC) == ["+08:00"]
    clock.advance(days=365)
    assert held() == []
    assert held("AS OF SEQ :s", s=before + 1) == ["+01:00"]


def test_modes_count_only_under_a_policy_that_admits_them(say, belief):
    say("alice", 0.9, mode="hypothetical")
    assert belief()["status"] == "insufficient"
    assert belief(tail="WITH EPISTEMIC {include_hypothetical: true}")["status"] == "accepted"
    say("bob", 0.9, mode="predicted", stance="reject")
    assert belief(tail='WITH EPISTEMIC {policy: "kip:policy:forecast"}')["status"] == "rejected"


def test_a_scoped_claim_counts_only_in_its_context(say, belief):
    say("alice", 0.9, more=", context: [:coffee]")
    assert belief()["explanation"]["excluded"][0]["reason"] == "context_mismatch"
    scoped = belief(tail="WITH EPISTEMIC {context_refs: [:coffee, :tea]}")
    assert (scoped["status"], scoped["basis"]["context_refs"]) == ("accepted", ["C-4", "C-5"])


def test_relays_of_one_source_are_one_voice_until_it_is_corrected(kip, say, belief):
    kip("""MUTATE {
        CREATE EVIDENCE ?root { SET FIELDS {evidence_class: "message", payload: "tea!"} }
        CREATE EVIDENCE ?copy { SET FIELDS {evidence_class: "derived_result", payload: "tea"}
            SET STRUCTURAL { ("source", ?root) } }
        CREATE EVIDENCE ?fix { SET FIELDS {evidence_class: "message", payload: "no tea"} }
    }""")
    say("alice", 0.8, more=", evidence: :root")
    say("bob", 0.6, more=", evidence: [:copy]")
    assert belief()["support"]["score"] == 0.8
    kip('PURGE PAYLOAD :root CONFIRM "PURGE"')
    assert (belief()["status"], belief()["support"]["score"]) == ("accepted", 0.8)
    kip('TRANSITION :root TO "corrected" BY :fix')
    assert belief()["uncertainty"]["reasons"] == ["evidence_corrected"]


def test_an_inference_is_accepted_while_its_pinned_premises_stand(kip, say, belief):
    premise = say("alice", 0.9, '(:alice, "likes", :coffee)')
    inferred = say("bob", 0.9, mode="inferred")
    assert belief()["uncertainty"]["reasons"] == ["dependency_unverifiable"]
    kip(
        """CREATE ACTIVITY ?why {
            SET FIELDS {activity_class: "inference", status: "completed"}
            SET STRUCTURAL { ("inputs", :premise) ("outputs", :inferred) }
            SET FACET "DependencyBasis" {basis_seq: 1, policy_basis: :basis,
                groups: [{role: "all_of", pins: [{id: :premise, version: 1}]}]}
        }""",
        premise=premise,
        inferred=inferred,
        basis=belief()["basis"],
    )
    kip('UPDATE :last SET FACET "Notes" {seen: true}')
    assert belief()["status"] == "accepted"
    kip('TRANSITION :premise TO "retracted"', premise=premise)
    assert belief()["status"] == "uncertain"
    assert kip.read("last", "._system.dependency_validity.status") == "needs_review"


def test_the_ledger_accounts_for_every_assertion(kip, say, belief):
    say("alice", 0.9)
    say("bob", 0.9, stance="reject")
    kip('TRANSITION :a TO "retracted"', a=say("carol", 0.9))
    tail = 'WITH EPISTEMIC {explanation: "ledger", include_historical: true, purpose: "audit"}'
    explained = belief(tail=tail)
    ledger = [
        (row["assertion_id"], row["counted_as"]) for row in explained["explanation"]["ledger"]
    ]
    assert ledger == [("A-1", "support"), ("A-2", "opposition"), ("A-3", "retracted")]
    assert [row["assertion_id"] for row in explained["explanation"]["historical"]] == ["A-3"]
    assert explained["basis"]["purpose"] == "audit"
    assert "explanation" not in belief(tail='WITH EPISTEMIC {explanation: "none"}')


def test_archived_assertions_do_not_count_and_merged_tuples_pool(kip, say, belief):
    kip('TRANSITION :a TO "archived"', a=say("carol", 0.9, stance="reject"))
    say("alice", 0.5)
    say("bob", 0.5, '(:alice, "likes", :coffee)')
    assert belief()["status"] == "uncertain"
    kip("MERGE CONCEPT :coffee INTO :tea")
    assert belief()["support"]["score"] == 0.75
    kip("MERGE CONCEPT :bob INTO :alice")
    assert belief()["support"]["score"] == 0.5


def test_the_response_names_the_basis(kip, say):
    say("alice", 0.9, more=", valid: {until: :t}", t=DEC)
    response = kip.send(f"FIND(?b) WHERE {{ ?b BELIEF {TEA} }}", context={"risk": "high"})
    outcome = response["results"][0]
    assert outcome["context"]["basis"] == outcome["result"][0]["basis"]
    assert outcome["context"]["basis"]["next_invalid_at"] == DEC
    assert outcome["context"]["basis"]["risk"] == "high"


def test_the_structural_policy_counts_voices_and_weighs_nothing(kip, say, belief):
    structural = 'WITH EPISTEMIC {policy: "kip:policy:structural"}'
    say("alice", None)
    alone = belief(tail=structural)
    assert (alone["status"], belief()["status"]) == ("accepted", "uncertain")
    assert alone["support"]["score"] is alone["support"]["roots"][0]["contribution"] is None
    say("bob", 0.1, stance="reject")
    assert [belief(tail=structural)[name] for name in ("status", "leading")] == [
        "contested",
        "none",
    ]
    say("carol", 0.1, stance="reject")
    assert belief(tail=structural)["leading"] == "opposition"
    assert kip('DESCRIBE EPISTEMIC POLICY "kip:policy:structural"')["accept_threshold"] is None


def test_a_whole_value_fits_the_schema_and_dot_paths_read_more(kip):
    for zone, actor in (("+01:00", "alice"), ("+01:00", "alice"), ("+02:00", "bob")):
        kip(f'ASSERT (:alice, "timezone", "{zone}") {{by: :{actor}, mode: "stated"}}')
    where = 'WHERE { ?b BELIEF (:alice, "timezone", "+01:00") }'
    [[whole, *paths]], _ = kip.page(
        f"FIND(?b, ?b.support.root_groups, ?b.policy.id, ?b.temporal.valid_at, ?b.object) {where}"
    )
    support, basis = whole["support"], whole["basis"]
    assert paths == [support["roots"], basis["policy"]["id"], basis["valid_at"], "+01:00"]
    assert support["root_groups"] == ["A-1"]
    assert support["roots"][0]["assertion_ids"] == ["A-1", "A-2"]
    for level in ("none", "ledger"):
        [[slot, uncertainty]], _ = kip.page(
            'FIND(?s, ?s.uncertainty.level) WHERE { ?s BELIEF SLOT (:alice, "timezone") } '
            "WITH EPISTEMIC {explanation: :level}",
            level=level,
        )
        values = [each["explanation"]["object"] for each in slot["candidate_projections"]]
        assert (values, uncertainty) == (["+01:00", "+02:00"], "high")


def test_a_ground_statement_about_a_statement_is_answered_before_either_is_stored(kip):
    said = '(:bob, "stated", (:alice, "likes", :tea))'
    asked = [f"BELIEF {said}", f'BELIEF ({said}, "likes", 1)', f'BELIEF SLOT ({said}, "likes")']

    def statuses():
        return [kip.page(f"FIND(?b) WHERE {{ ?b {each} }}")[0][0]["status"] for each in asked]

    assert statuses() == ["insufficient"] * 3
    kip(f'ASSERT {said} {{by: :bob, mode: "stated", confidence: 1}}')
    assert statuses() == ["accepted", "insufficient", "insufficient"]
    kip(f'ASSERT ({said}, "likes", 1) {{by: :bob, mode: "stated", confidence: 1}}')
    assert statuses() == ["accepted"] * 3
