"""Rules, placement, support and types: R1 to R4."""

from itertools import permutations

import pytest

import koinii
from tests.contexts.reasoning.owner import Owner

DOWN = "(implies (crashed ?x) (down ?x))"
TRACKED = "(implies (service ?x) (tracked ?x))"


def test_a_rule_is_the_same_whatever_its_variables_order_and_wrapper(owner):
    rule = owner.say("(set/defaultRule (implies (and (p ?x) (q ?x ?y)) (r ?y)))")
    assert owner.kb.sentex(rule).defeasible
    assert owner.say("(implies (and (q ?a ?b) (p ?a)) (r ?b))") == rule
    assert not owner.kb.sentex(rule).defeasible
    assert owner.say("(implies (and (q ?a ?b) (p ?b)) (r ?b))") != rule


def test_a_negated_antecedent_needs_a_stored_negation(owner):
    owner.say("(implies (and (host ?x) (not (up ?x))) (paged ?x))")
    owner.say("(host Web)")
    assert owner.places("(paged Web)") == []
    owner.say("(not (up Web))")
    assert owner.places("(paged Web)") == ["CxLeft"]


def test_constants_in_antecedents_tell_terms_apart(owner):
    owner.say('(implies (setting ?x "a b" 1) (tuned ?x))')
    for fact in ('A "a b" 1', 'B "a b" 1.0', 'C "a b" true', 'D "a" 1', 'E "a b"'):
        owner.say(f"(setting {fact})")
    assert owner.only("(tuned ?x)").text == "(tuned A)"


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("(implies (p ?x) (q ?y))", "not-range-restricted"),
        ("(implies (p ?x) (genlCx ?x CxLeft))", "not-well-formed"),
        ("(implies (p ?x) (except ?x))", "not-well-formed"),
        ("(implies (p ?x) (and (q ?x) (r ?x)))", "not-well-formed"),
        ("(implies (and) (q A))", "not-well-formed"),
        ("(set/defaultRule (p A))", "not-well-formed"),
    ],
)
def test_malformed_rules_are_refused(owner, rule, code):
    assert owner.refusal(rule) == code


def test_a_conclusion_goes_to_each_most_general_context_that_sees_its_premises(owner):
    owner.say(DOWN, "CxLeft")
    owner.say("(crashed Web)", "CxRight")
    owner.say("(crashed Api)", "CxElsewhere")
    for viewer, seen in [("CxOps", "CxLeft"), ("CxOps", "CxRight"), ("CxBoard", "CxTeam")]:
        owner.see(viewer, seen)
    assert owner.places("(down Web)") == ["CxOps", "CxTeam"]
    assert owner.places("(down Api)") == []


def test_a_late_edge_makes_the_firing_that_it_allows():
    writes = [
        (DOWN, "CxRules"),
        ("(crashed Web)", "CxFacts"),
        ("(genlCx CxTop CxMiddle)", "CxUniverse"),
        ("(genlCx CxMiddle CxRules)", "CxUniverse"),
        ("(genlCx CxTop CxFacts)", "CxUniverse"),
    ]
    for order in permutations(writes):
        owner = Owner(koinii.open())
        for write in order:
            owner.say(*write)
        assert owner.places("(down Web)") == ["CxTop"], order


def test_contexts_that_see_each_other_each_hold_the_conclusion(owner):
    owner.say(DOWN)
    owner.say("(crashed Web)")
    owner.see("CxLeft", "CxTeam")
    assert owner.places("(down Web)") == ["CxLeft", "CxTeam"]
    owner.retract(owner.see("CxTeam", "CxLeft"))
    assert owner.places("(down Web)") == ["CxLeft"]


def test_an_earlier_copy_stays_beside_a_more_general_one(owner):
    owner.say(DOWN, "CxLeft")
    owner.say("(crashed Web)", "CxRight")
    edge = owner.see("CxRight", "CxLeft")
    owner.say("(crashed Api)", "CxRight")
    assert owner.places("(down Web)") == ["CxRight", "CxTeam"]
    assert owner.places("(down Api)") == ["CxRight"]
    owner.retract(edge)
    assert owner.places("(down ?x)") == ["CxTeam", "CxTeam"]


def test_a_conclusion_keeps_its_handle_and_replies_when_another_route_is_left(owner):
    owner.say(DOWN, "CxShared")
    owner.say("(crashed Web)", "CxTeam")
    conclusion = owner.only("(down Web)")
    reply = koinii.speech_acts.endorse(owner.kb, "Atlas", conclusion.handle)
    owner.retract(owner.see("CxLeft", "CxShared"))
    assert owner.only("(down Web)") == conclusion
    assert reply in owner.retract(owner.see("CxRight", "CxShared")).handles
    assert owner.places("(down Web)") == []


def test_a_cycle_cannot_support_itself(owner):
    owner.say("(implies (p ?x) (q ?x))")
    owner.say("(implies (q ?x) (p ?x))")
    assert owner.retract(owner.say("(p A)")).removed_sentexes == 2
    assert owner.kb.match("(?any A)") == []


def test_retracting_what_also_follows_takes_only_the_assertion(owner):
    owner.say(DOWN)
    fact, claim = owner.say("(crashed Web)"), owner.insist("(down Web)")
    assert owner.retract(claim).removed == []
    assert owner.only("(down Web)").strength == "default"
    assert owner.retract(fact).handles == [fact, claim]


def test_a_concluded_reply_goes_with_its_target(owner):
    owner.say("(implies (likes ?agent ?target) (endorses ?agent ?target))")
    target = owner.say("(up Web)")
    owner.say(f"(likes Atlas (sentexHandle {target}))")
    assert len(koinii.speech_acts.endorsements_of(owner.kb, target)) == 1
    owner.retract(target)
    owner.see("CxLeft", "CxRight")
    assert owner.kb.match("(endorses ?agent ?target)") == []


def test_subtypes_satisfy_ask_and_antecedents_but_not_match(owner):
    owner.say("(genl database store)", "CxShared")
    edge = owner.say("(genl store service)", "CxShared")
    owner.say(TRACKED, "CxShared")
    owner.say("(database Pg)")
    assert owner.kb.ask("(and (service ?x) (tracked ?x))", "CxTeam") == [{"?x": koinii.read("Pg")}]
    assert owner.kb.ask("(genl database service)", "CxLeft") == [{}]
    assert owner.places("(service Pg)") == []
    assert owner.refusal("(genl service database)") == "not-well-formed"
    owner.retract(edge)
    assert owner.places("(tracked Pg)") == []


def test_a_genl_edge_pulls_the_conclusion_down_only_while_it_must(owner):
    owner.say(TRACKED)
    owner.say("(database Pg)")
    owner.say("(genl database service)", valid_until="2020-01-01")
    owner.say("(genl database service)", "CxRight")
    assert "CxLeft" in owner.places("(tracked Pg)", at="2019-01-01")
    assert owner.places("(tracked Pg)", at="2021-01-01") == ["CxTeam"]


def test_a_hidden_genl_edge_gives_way_to_one_further_down(owner):
    owner.say(TRACKED)
    owner.say("(database Pg)")
    near = owner.say("(genl database service)")
    owner.say("(genl database store)")
    owner.say("(genl store service)", "CxRight")
    assert owner.places("(tracked Pg)") == ["CxLeft"]
    owner.hide(near, "CxLeft")
    assert owner.places("(tracked Pg)") == ["CxTeam"]


def test_a_conclusion_holds_where_its_premises_periods_overlap(owner):
    owner.say("(implies (and (onCall ?x) (awake ?x)) (answers_pages ?x))")
    owner.say("(onCall Ada)", valid_from="2020-01-01", valid_until="2020-03-01")
    owner.say("(awake Ada)", valid_from="2020-02-01")
    owner.say("(awake Ada)", valid_until="2020-01-01")
    conclusion = owner.only("(answers_pages Ada)", at="any")
    assert (conclusion.valid_from.month, conclusion.valid_until.month) == (2, 3)
    assert owner.places("(answers_pages Ada)") == []


def test_a_lower_place_does_not_depend_on_when_the_usual_one_saw_the_edge():
    writes = [("(genl database service)", "CxTeam"), ("(genl database service)", "CxAudit")]
    for order in (writes, writes[::-1]):
        owner = Owner(koinii.open())
        for viewer in ("CxTeam", "CxOps"):
            owner.see(viewer, "CxLeft")
            owner.see(viewer, "CxRight")
        owner.see("CxAudit", "CxOps")
        owner.say(TRACKED, "CxLeft")
        owner.say("(database Pg)", "CxRight")
        handles = {context: owner.say(edge, context) for edge, context in order}
        assert owner.places("(tracked Pg)") == ["CxTeam"]
        owner.retract(handles["CxTeam"])
        assert owner.places("(tracked Pg)") == ["CxAudit"]
        # Now CxOps alone is the usual place, so both of those that see an edge hold it.
        owner.say(*writes[0])
        owner.see("CxTeam", "CxOps")
        assert owner.places("(tracked Pg)") == ["CxAudit", "CxTeam"]


def test_a_viewer_that_loses_sight_of_a_conclusion_becomes_a_place_for_it(owner):
    for side in ("CxLeft", "CxRight"):
        owner.see("CxBoard", side)
    edge = owner.see("CxBoard", "CxTeam")
    owner.say(DOWN, "CxLeft")
    owner.say("(crashed Web)", "CxRight")
    assert owner.places("(down Web)") == ["CxTeam"]
    owner.retract(edge)
    assert owner.places("(down Web)") == ["CxBoard", "CxTeam"]
