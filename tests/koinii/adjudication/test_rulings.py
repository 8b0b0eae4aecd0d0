"""Arbiters and majorities: A4 and A5."""

import pytest

from tests.koinii.adjudication.scene import NOT_READY, READY


def test_a_ruling_settles_a_dispute_until_it_is_replaced_or_retracted(scene):
    scene.cyra.claim(NOT_READY)
    (dispute,) = scene.deploy.notify()
    first = scene.deploy.rule("Judge", dispute, scene.claim)
    assert (scene.verdict(), scene.kb.dispute_state(dispute)) == ("true", "resolved")
    second = scene.deploy.rule("Judge", dispute, NOT_READY)
    assert (scene.verdict(), second.withdrawn) == ("false", [first.handle])
    assert scene.deploy.rule("Judge", scene.challenge, NOT_READY).handle == second.handle
    scene.kb.retract(second.handle)
    assert (scene.verdict(), scene.kb.dispute_state(dispute)) == ("contradiction", "open")
    assert scene.kb.reopen(dispute) == 0


def test_a_ruling_is_replaced_even_after_the_first_claimant_has_left(scene):
    later = scene.cyra.claim(READY)
    first = scene.deploy.rule("Judge", scene.claim, READY)
    scene.atlas.retract(scene.claim)
    assert scene.deploy.rule("Judge", later, NOT_READY).withdrawn == [first.handle]
    assert scene.verdict() == "false"


def test_bad_rulings_are_refused(scene):
    rule, lone = scene.deploy.rule, scene.cyra.claim("(up Web)")
    assert scene.refusal(rule, "Boreas", scene.claim, READY) == "arbiter-is-party"
    assert scene.refusal(rule, "Judge", scene.claim, lone) == "not-a-side"
    assert scene.refusal(rule, "Judge", lone, lone) == "not-a-dispute"
    assert scene.refusal(rule, "Judge", [lone, lone], lone) == "bad-input"
    elsewhere = scene.kb.channel("CxOps").rule
    assert scene.refusal(elsewhere, "Judge", [scene.claim, scene.rebuttal], READY) == "not-found"


def test_two_arbiters_who_differ_make_a_conflict(scene):
    scene.deploy.rule("Judge", scene.claim, READY)
    scene.deploy.rule("Jury", scene.claim, NOT_READY)
    (dispute,) = scene.deploy.disputes()
    assert dispute.is_conflict
    assert (dispute.supporters, dispute.opponents) == (["Judge"], ["Jury"])


def test_no_ruling_reaches_another_channel(scene):
    ops = scene.kb.channel("CxOps")
    claim = ops.join("Atlas").claim(READY)
    ops.join("Boreas").dispute(claim)
    ops.join("Judge")
    scene.deploy.rule("Judge", scene.claim, READY)
    scene.cyra.vote(scene.claim, "for")
    scene.deploy.resolve_by_majority(scene.claim)
    assert ops.argue(READY) == "contradiction"
    ops.rule("Judge", claim, NOT_READY)
    ops.join("Cyra").vote(claim, "against")
    assert ops.resolve_by_majority(claim).withdrawn == []
    assert (scene.verdict(), ops.argue(READY), scene.kb.conflicts()) == ("true", "false", [])


def test_a_shared_claim_is_ruled_on_against_this_channels_opponent(scene):
    ops = scene.kb.channel("CxOps")
    ops.join("Atlas", share=True)
    ops.join("Dune").dispute(scene.claim)
    ops.rule("Judge", scene.claim, READY)
    assert (ops.argue(READY), scene.verdict()) == ("true", "contradiction")


def test_a_ruling_covers_the_period_of_the_side_that_it_upholds(scene):
    scene.atlas.claim("(up Web)")
    outage = scene.cyra.claim("(not (up Web))", valid_from="2020-01-01", valid_until="2021-01-01")
    scene.deploy.rule("Judge", outage, outage)
    assert [scene.deploy.argue("(up Web)", at=at) for at in ("2020-06-01", None)] == [
        "false",
        "true",
    ]


def test_upholding_an_agents_rule_does_not_make_it_strict(scene):
    rule = scene.atlas.claim("(implies (tested ?x) (safe ?x))")
    scene.cyra.dispute(rule)
    scene.deploy.rule("Judge", rule, "(implies (tested ?y) (safe ?y))")
    scene.kb.assert_("(tested Web)", "CxDeploy", strength="monotonic")
    assert [found.strength for found in scene.deploy.match("(safe Web)")] == ["default"]


def test_a_clash_of_types_is_settled_by_denying_the_loser(scene):
    scene.kb.assert_("(disjoint service person)", "CxCyra")
    service = scene.cyra.claim("(service Kv)")
    scene.cyra.claim("(implies (hasBadge ?x) (person ?x))")
    scene.cyra.claim("(hasBadge Kv)")
    dispute = scene.deploy.notify()[1]
    assert (dispute.kind, dispute.state) == ("disjoint", "notified")
    for upheld, verdicts in [(service, ["true", "false"]), ("(person Kv)", ["false", "true"])]:
        ruling = scene.deploy.rule("Judge", dispute, upheld)
        assert [scene.deploy.argue(s) for s in ("(service Kv)", "(person Kv)")] == verdicts
    scene.kb.retract(ruling.handle)
    assert scene.kb.dispute_state(dispute) == "open"


def test_a_majority_rules_a_tie_withdraws_and_a_swing_replaces(scene):
    resolve = scene.deploy.resolve_by_majority
    assert (resolve(scene.claim).outcome, scene.verdict()) == ("tie", "contradiction")
    scene.atlas.vote(scene.claim, "for")
    first = resolve(scene.claim)
    assert (first.outcome, scene.verdict()) == ("for", "true")
    scene.boreas.vote(scene.claim, "against")
    tie = resolve(scene.claim)
    assert (tie.handle, tie.withdrawn, scene.verdict()) == (None, [first.handle], "contradiction")
    scene.cyra.vote(scene.claim, "against")
    assert (resolve(scene.claim).tally, scene.verdict()) == ((1, 2), "false")


def test_a_tie_withdraws_the_ruling_after_the_first_opponent_has_left(scene):
    scene.cyra.dispute(scene.claim)
    scene.atlas.vote(scene.claim, "for")
    first = scene.deploy.resolve_by_majority(scene.claim)
    scene.boreas.withdraw_dispute(scene.challenge)
    scene.cyra.vote(scene.claim, "against")
    assert scene.deploy.resolve_by_majority(scene.claim).withdrawn == [first.handle]


def test_a_voter_counts_once_here_and_not_at_all_if_it_votes_both_ways(scene):
    ops = scene.kb.channel("CxOps")
    ops.join("Atlas", share=True)
    for voter in (scene.atlas, scene.deploy.join("AgentAtlas"), scene.cyra, ops.join("Dune")):
        voter.vote(scene.claim, "for")
    scene.cyra.vote(scene.claim, "against")
    assert scene.deploy.tally(scene.claim) == (1, 0)


def test_the_votes_must_be_on_a_side_of_the_dispute(scene):
    other = scene.cyra.claim("(up Web)")
    scene.cyra.vote(other, "for")
    assert scene.refusal(scene.deploy.resolve_by_majority, other, scene.claim) == "not-a-side"


@pytest.mark.parametrize("name", ["Majority", "AgentMajority"])
def test_an_agent_called_majority_is_just_an_agent(scene, name):
    namesake = scene.deploy.join(name)
    namesake.claim(NOT_READY)
    scene.atlas.vote(scene.claim, "for")
    ruling = scene.deploy.resolve_by_majority(scene.claim)
    assert scene.refusal(namesake.retract, ruling.handle) == "not-own-move"
    assert scene.refusal(namesake.disregard, ruling.handle) == "not-own-statement"
    assert namesake.holds() == []
    own = namesake.say("I am only one vote.")
    assert ruling.handle not in [move["handle"] for move in scene.kb.moves(agent=name)]
    assert own in [sentex.handle for sentex in scene.kb.retract_moves(agent=name).removed]
    assert scene.verdict() == "true"
