"""Reading disputes: A1 and A2."""

from tests.koinii.adjudication.scene import NOT_READY, READY


def test_a_dispute_exists_only_where_both_sides_are_seen(scene):
    ops = scene.kb.channel("CxOps")
    ops.join("Atlas", share=True)
    assert scene.deploy.disputed() and not ops.disputed()
    assert [scene.kb.argue(READY, c) for c in ("CxDeploy", "CxOps", "CxBoreas", "CxCyra")] == [
        "contradiction", "true", "false", "unknown",
    ]  # fmt: skip
    assert ops.argue(NOT_READY) == "false"


def test_a_split_is_one_dispute_with_who_is_on_each_side(scene):
    for number in range(100):
        scene.deploy.join(f"Pro{number}").claim(READY)
        scene.deploy.join(f"Con{number}").dispute(scene.claim)
    scene.cyra.endorse(scene.claim)
    (dispute,) = scene.deploy.disputes()
    assert (len(dispute.supporters), len(dispute.opponents)) == (102, 101)
    assert len(scene.kb.contradictions()) == 101 * 101


def test_it_prints_as_one_line(scene):
    scene.cyra.endorse(scene.rebuttal)
    (dispute,) = scene.deploy.disputes()
    assert str(dispute) == "(ready Release): for Atlas; against Boreas, Cyra [open]"


def test_endorsers_elsewhere_or_disregarded_are_not_named(scene):
    scene.kb.channel("CxOps").join("Atlas", share=True)
    scene.kb.channel("CxOps").join("Dune").endorse(scene.claim)
    scene.cyra.disregard(scene.cyra.endorse(scene.claim))
    assert scene.deploy.disputes()[0].supporters == ["Atlas"]


def test_claims_are_in_dispute_only_while_both_hold(scene):
    claim = scene.atlas.claim("(up Web)", valid_until="2021-01-01")
    denial = scene.cyra.claim("(not (up Web))", valid_from="2020-01-01")
    years = [scene.deploy.disputed("(up Web)", at=f"{y}-01-01") for y in (2019, 2020, 2021)]
    assert years == [False, True, False]
    assert [len(scene.deploy.disputes(at=at)) for at in (None, "any")] == [1, 2]
    assert scene.kb.dispute_state([claim, denial]) == "resolved"


def test_disregarding_hides_a_statement_and_keeps_its_replies(scene):
    assert scene.refusal(scene.cyra.disregard, scene.claim) == "not-own-statement"
    cover = scene.atlas.disregard(scene.claim)
    assert scene.verdict() == "false"
    assert not scene.deploy.disputed(READY)
    assert scene.deploy.disputed() and scene.kb.sentex(scene.challenge)
    scene.atlas.retract(cover)
    assert scene.verdict() == "contradiction"


def test_rival_values_are_candidates_and_not_disputes(scene):
    scene.kb.assert_("(functional port)", "CxDeploy")
    for agent, slots in [
        (scene.atlas, ["Web 80", "Db 1", "Api 1"]),
        (scene.boreas, ["Web Http", "Db 1.0"]),
        (scene.cyra, ["Web 80"]),
        (scene.kb.channel("CxOps").join("Dune"), ["Api 2"]),
    ]:
        for slot in slots:
            agent.claim(f"(port {slot})")
    scene.cyra.claim("(port Api 3)", valid_until="2020-01-01")
    (candidate,) = scene.deploy.conflict_candidates()
    assert (candidate.predicate, str(candidate.subject)) == ("port", "Web")
    assert candidate.values == {"80": ["Atlas", "Cyra"], "Http": ["Boreas"]}
    assert len(scene.deploy.conflict_candidates(at="any")) == 2
    assert len(scene.deploy.disputes()) == 1
