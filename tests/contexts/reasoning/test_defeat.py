"""Strength, defeat and declared clashes: R5 to R7."""

import pytest

DOWN = "(implies (crashed ?x) (down ?x))"


def test_asserting_again_only_raises_strength(owner):
    claim = owner.say("(up Web)")
    assert owner.insist("(up Web)") == owner.say("(up Web)") == claim
    assert owner.only("(up Web)").strength == "monotonic"


def test_a_conclusion_is_monotonic_once_its_rule_is_strict_and_all_else_monotonic(owner):
    owner.see("CxOps", "CxLeft", "default")
    owner.insist(f"(set/defaultRule {DOWN})")
    owner.say("(crashed Web)", "CxOps")
    owner.say("(not (down Web))", "CxOps")
    for strengthen in (
        lambda: owner.say(DOWN),
        lambda: owner.insist("(crashed Web)", "CxOps"),
        lambda: owner.see("CxOps", "CxLeft"),
    ):
        assert owner.kb.argue("(down Web)", "CxOps") == "contradiction"
        strengthen()
    assert owner.only("(down Web)").strength == "monotonic"
    assert owner.kb.argue("(down Web)", "CxOps") == "true"


def test_a_stronger_route_strengthens_the_conclusion_while_it_lasts(owner):
    owner.see("CxOps", "CxShared", "default")
    owner.say(DOWN, "CxShared")
    owner.insist("(crashed Web)", "CxOps")
    edge = owner.see("CxOps", "CxLeft")
    assert owner.only("(down Web)").strength == "monotonic"
    owner.retract(edge)
    assert owner.only("(down Web)").strength == "default"


def test_the_defeated_and_their_conclusions_stay_stored_and_come_back(owner):
    owner.say(DOWN)
    claim = owner.say("(crashed Web)")
    conclusion = owner.only("(down Web)").handle
    denial = owner.insist("(not (crashed Web))", "CxRight")
    owner.say("(implies (crashed ?x) (paged ?x))")
    assert [owner.kb.sentex(handle).believed for handle in (claim, conclusion)] == [False, False]
    assert owner.kb.ask("(?any Web)", "CxLeft") == owner.kb.contradictions() == []
    owner.retract(denial)
    assert owner.only("(down Web)").handle == conclusion
    assert owner.places("(paged Web)") == ["CxLeft"]


def test_defeat_needs_a_context_that_sees_both(owner):
    owner.say("(up Web)")
    owner.insist("(not (up Web))", "CxElsewhere")
    assert owner.places("(up Web)") == ["CxLeft"]
    edge = owner.see("CxTeam", "CxElsewhere")
    assert owner.places("(up Web)") == []
    owner.retract(edge)
    assert owner.places("(up Web)") == ["CxLeft"]


def test_a_fact_defeated_on_arrival_has_no_conclusions_to_remove(owner):
    owner.say(DOWN)
    owner.insist("(not (crashed Web))")
    assert owner.retract(owner.say("(crashed Web)")).removed_sentexes == 1


def test_defeat_reaches_only_the_overlap(owner):
    owner.say(DOWN)
    owner.say("(crashed Web)")
    owner.insist("(not (crashed Web))", valid_from="2020-01-01", valid_until="2021-01-01")
    years = [bool(owner.places("(down Web)", at=f"{year}-01-01")) for year in (2019, 2020, 2021)]
    assert years == [True, False, True]


def test_a_defeated_rule_fires_again_when_it_is_restated_with_an_exception(owner):
    owner.say(DOWN)
    owner.say("(crashed Web)")
    owner.insist("(not (implies (crashed ?y) (down ?y)))", "CxRight")
    assert owner.places("(down Web)") == []
    owner.insist(f"(exceptWhen (muted ?x) {DOWN})")
    owner.say("(crashed Api)")
    assert owner.places("(down ?x)") == ["CxLeft", "CxLeft"]
    assert len(owner.kb.conflicts()) == 1


@pytest.mark.parametrize(
    ("kind", "declaration", "one", "other"),
    [
        ("disjoint", "(disjoint service person)", "(database Pg)", "(person Pg)"),
        ("functional", "(functional port)", "(port Pg 1)", "(port Pg 2)"),
    ],
)
def test_a_declared_opponent_is_refused_if_written_and_reported_if_derived(
    owner, kind, declaration, one, other
):
    owner.say("(genl database service)", "CxShared")
    owner.say(declaration, "CxShared")
    owner.say(one)
    assert owner.refusal(other) == owner.refusal(other, "CxTeam") == kind
    owner.say(other, "CxRight")
    assert owner.kb.contradictions() == []
    owner.say(f"(implies (legacy Pg) {other})")
    owner.say("(legacy Pg)")
    assert [clash.kind for clash in owner.kb.contradictions()] == [kind]
    owner.insist("(legacy Pg)")
    assert owner.places(one) == []


def test_a_declaration_that_only_the_channel_sees_opposes_nothing_within_one_agent(owner):
    owner.say("(functional port)", "CxTeam")
    owner.say("(port Pg 1)")
    owner.say("(port Pg 2)")
    assert owner.kb.contradictions() == []
    assert owner.refusal("(port Pg 3)", "CxTeam") == "functional"


def test_values_for_different_times_and_equal_numbers_do_not_clash(owner):
    owner.say("(functional port)")
    owner.say("(port Pg 1)", valid_until="2020-01-01")
    owner.say("(port Pg 2)", valid_from="2020-01-01")
    owner.say("(port Pg 2.0)", valid_from="2021-01-01")
    assert owner.kb.contradictions(at="any") == []


def test_a_defeat_ends_when_several_links_of_its_chain_go_at_once(owner):
    owner.say("(database Pg)")
    owner.insist("(person Pg)")
    owner.say("(disjoint service person)")
    since = owner.kb.head
    owner.say("(genl database store)")
    owner.say("(genl store service)")
    assert owner.places("(database Pg)") == []
    owner.kb.retract_moves(since=since)
    assert owner.places("(database Pg)") == ["CxLeft"]
