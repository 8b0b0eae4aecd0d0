"""From speech acts to KIP."""

import subprocess
import sys

import pytest

import kip_bridge
import koinii

USES = "(usesDatabase Prod Postgres)"
BELIEF = 'FIND(?b) WHERE { ?s {key: "Prod"} ?b BELIEF (?s, "usesDatabase", ?o) }'
COUNT = "FIND(COUNT(?a)) WHERE { ?a ASSERTION {} }"


def test_a_claim_is_an_assertion_in_the_same_commit(kb, kip, atlas, mirror, element):
    before = kb.head
    claim = atlas.claim(USES, confidence=1.0, valid_from="2026-01-01")
    assert kb.head == before + 1
    assertion = mirror(claim)
    assert (assertion["stance"], assertion["mode"]) == ("support", "stated")
    assert assertion["valid_time"] == {"from": "2026-01-01T00:00:00.000Z"}
    assert element(assertion["asserted_by"]["id"])["name"] == "Atlas"
    assert kip.nexus.claim_of(assertion["id"]) == claim
    assert kip(BELIEF)[0]["status"] == "accepted"
    assert len(kb.match("(usesDatabase ?s ?o)")) == 1


def test_endorsements_and_rebuttals_count_once(kip, atlas, boreas, cyra, mirror):
    claim = atlas.claim(USES)
    boreas.endorse(claim)
    cyra.dispute(claim, reason="We moved.")
    (rebuttal,) = kip.kb.match(f"(not {USES})")
    assert mirror(atlas.channel.join("Dana").endorse(rebuttal.handle))["stance"] == "reject"
    (belief,) = kip(BELIEF)
    assert belief["status"] == "contested"
    assert [len(belief[side]["assertion_ids"]) for side in ("support", "opposition")] == [2, 2]


@pytest.mark.parametrize(
    "what", ['(:alice, "likes", :tea)', '(:alice, "stated", (:bob, "likes", 1.0))']
)
def test_a_rebuttal_meets_the_proposition_of_an_assertion(kip, commons, asserts, what):
    commons.join("Dana").dispute(asserts("a", what))
    rows = kip(
        "FIND(?b.status, ?b.opposition.assertion_ids) WHERE { "
        '?a ASSERTION {id: "A-1", proposition: ?p} ?b BELIEF (?p) }'
    )
    assert rows == [["contested", ["A-2"]]]


@pytest.mark.parametrize(
    "sentence",
    [
        '(statement "It rains.")',
        "(database Prod)",
        "(between A B C)",
        '(attribute/home%20port "Sea Star" [1 {:a nil}])',
        "(port Db 1.0)",
        "(port Db nil)",
        "(port Db 99999999999999999999)",
        "(port Db :high)",
        '(port Db "C-1")',
        "(prefers Prod 3)",
    ],
)
def test_kip_can_take_a_stance_on_any_claim(kb, kip, commons, mirror, sentence):
    claim = commons.join("Dana").claim(sentence)
    kip(
        'CREATE ASSERTION ?no { SET FIELDS {proposition: :p, asserted_by: :bob, stance: "reject", '
        'mode: "stated"} }',
        p=mirror(claim)["proposition"],
    )
    assert commons.disputed(sentence)


def test_other_moves_are_statements_that_kip_cannot_repeat(kb, kip, atlas, boreas, mirror, element):
    question = atlas.query("Which version?")
    answer = boreas.answer(question, "16")
    rule = atlas.claim("(implies (a ?x) (b ?x))")
    for move in (question, answer, rule, atlas.endorse(answer)):
        proposition = element(mirror(move)["proposition"]["id"])
        said = element(proposition["subject"]["id"])["attributes"]["sentence"]
        assert said == kb.sentex(move if move <= rule else answer).text
        kip(
            "CREATE ASSERTION ?a { SET FIELDS {proposition: :p, asserted_by: :bob, "
            'stance: "support", mode: "stated"} }',
            p={"id": proposition["id"]},
        )
        assert kb.sentex(kip.nexus.claim_of(kip.ids["a"])).predicate == "holds"


def test_disputing_a_reply_rejects_the_reply(atlas, boreas, cyra, kb, mirror):
    claim = atlas.claim(USES)
    cyra.dispute(boreas.endorse(claim))
    (rebuttal,) = kb.match("(not (endorses ?who ?what))")
    assert mirror(rebuttal.handle)["proposition"] != mirror(claim)["proposition"]


def test_conclusions_and_unsigned_facts_have_no_mirror(kb, kip, atlas):
    kb.assert_("(implies (usesDatabase ?s ?o) (needs ?s ?o))", atlas.context)
    atlas.claim(USES)
    assert kip.nexus.assertions_of(kb.match("(needs ?s ?o)")[0].handle) == []
    assert kip(COUNT) == [1]


@pytest.mark.parametrize("state", ["retracted", "archived"])
def test_a_rule_stops_with_its_mirror(kb, kip, atlas, mirror, state):
    rule = atlas.claim("(implies (usesDatabase ?s ?o) (needs ?s ?o))")
    atlas.claim(USES)
    with kb.transaction():
        kip("TRANSITION :a TO :state", a=mirror(rule)["id"], state=state)
    atlas.claim("(usesDatabase Test Postgres)")
    assert kb.match("(needs ?s ?o)") == []


def test_retracting_either_side_retracts_both(kb, kip, atlas, boreas, mirror):
    for retract in (
        atlas.retract,
        lambda h: kip('TRANSITION :a TO "retracted"', a=mirror(h)["id"]),
    ):
        claim = atlas.claim(USES)
        reply = boreas.endorse(claim)
        retract(claim)
        assert kb.sentex(claim) is kb.sentex(reply) is None
        assert mirror(claim)["lifecycle"]["status"] == "retracted"
        assert mirror(reply)["_system"]["state"] == "archived"


def test_revising_and_restating_supersede(kb, nexus, atlas, mirror, element):
    claim = atlas.claim(USES, confidence=0.5)
    atlas.claim(USES, confidence=0.8)
    assert mirror(claim)["confidence"] == 0.8
    assert element("A-1")["lifecycle"]["superseded_by"] == [{"id": "A-2"}]
    with kb.transaction():
        last = atlas.revise(atlas.revise(claim, "(usesDatabase Prod X)"), "(usesDatabase Prod Y)")
    assert mirror(last)["lifecycle"]["supersedes"] == [{"id": "A-2"}]
    assert element("A-2")["lifecycle"]["status"] == "superseded"


def test_a_transaction_sees_its_own_moves(kb, kip, atlas):
    with kb.transaction():
        claim = atlas.claim(USES)
        assert kip(COUNT) == [1]
        atlas.retract(claim)
        assert kip(BELIEF)[0]["status"] == "insufficient"
    with kb.preview():
        atlas.claim("(newPredicate New Newer)")
        assert kip(COUNT) == [2]
    assert kip(COUNT) == [1]
    assert kip.nexus.assertions_of(atlas.claim("(newPredicate New Newer)")) == ["A-2"]


def test_no_legal_move_is_refused(kb, kip, deploy, atlas):
    kip('CREATE CONCEPT ?c { TYPE "Person" SET FIELDS {key: "Taken"} }')
    atlas.claim("(p Warm Up)")
    kip('CREATE CONCEPT ?c { TYPE "Symbol" SET FIELDS {key: "Taken"} }')
    kip('TRANSITION :c TO "tombstoned"')
    kip.nexus.install_package(
        {
            "format": "KIP-Schema-Package",
            "manifest": {"package_id": "kip://test/strict", "version": "1.0.0"},
            "definitions": {"structural_fields": {"needed": {"cardinality": {"min": 1}}}},
        }
    )
    instant = "9999-12-31T23:59:59.999"
    moves = [
        atlas.say('"\\' * 900_000),
        atlas.claim((koinii.Symbol("p"), koinii.Symbol("S" * 5000), '"' * 1_000_000)),
        atlas.claim('(p Taken "\\u0000")', valid_from=f"{instant}1Z", valid_until=f"{instant}9Z"),
        atlas.claim("(p Taken-C10 -0.0)", valid_until="0001-01-02"),
        atlas.claim("(timezone alice 5)"),
        atlas.claim("(nullary)"),
        deploy.join('Dr. "Who"?').claim("(/ / /)"),
    ]
    assert all(len(kip.nexus.assertions_of(move)) == 1 for move in moves)


def test_the_first_nexus_mirrors_the_moves_that_stand(kb, atlas, boreas):
    with kb.transaction():
        claims = [atlas.claim(f"(port Db{number} {number})") for number in range(600)]
    boreas.endorse(claims[-1])
    atlas.retract(claims[0])
    nexus = kip_bridge.Nexus(kb)
    assert nexus.run(COUNT) == [600]
    before = kb.head
    assert kip_bridge.Nexus(kb).run(COUNT) == [600] and kb.head == before


def test_a_connection_that_was_already_open_mirrors(tmp_path):
    with koinii.open(tmp_path / "kb.db") as early, koinii.open(tmp_path / "kb.db") as late:
        atlas = early.channel("CxDeploy").join("Atlas")
        atlas.claim("(port Db 1)")
        nexus = kip_bridge.Nexus(late)
        assert nexus.assertions_of(atlas.claim(USES)) == ["A-2"]


def test_without_kip_nothing_of_it_is_loaded():
    script = (
        "import sys, koinii; agent = koinii.open().channel('CxA').join('B');"
        "agent.retract(agent.claim('(p a b)')); assert 'kip_bridge' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
