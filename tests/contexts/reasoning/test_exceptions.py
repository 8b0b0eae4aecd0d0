"""`exceptWhen` and `except`: R8 and R9."""

import pytest

PAGED = "(implies (down ?x) (paged ?x))"
UNLESS_MUTED = f"(exceptWhen (muted ?x) {PAGED})"


def test_an_exception_blocks_a_firing_while_it_holds_where_the_conclusion_lands(owner):
    exception = owner.say(UNLESS_MUTED)
    owner.say("(down Web)")
    owner.say("(muted Web)", "CxRight")
    first = owner.only("(paged Web)")
    muted = owner.say("(muted Web)", "CxShared")
    assert owner.kb.sentex(first.handle) is None
    owner.retract(muted)
    assert owner.places("(paged Web)") == ["CxLeft"]
    owner.say("(muted Web)")
    owner.retract(exception)
    assert owner.places("(paged Web)") == ["CxLeft"]


def test_an_exception_on_a_stored_rule_may_spell_it_differently(owner):
    owner.say("(implies (calls ?x ?y) (needs ?x ?y))")
    for fact in ("(calls Web Api)", "(calls Api Db)", "(stubs Ada Db)"):
        owner.say(fact)
    exception = owner.say("(exceptWhen (stubs ?y ?x) (implies (calls ?a ?x) (needs ?a ?x)))")
    assert owner.only("(needs ?x ?y)").text == "(needs Web Api)"
    assert (
        owner.say("(exceptWhen (stubs ?c ?b) (implies (calls ?a ?b) (needs ?a ?b)))") == exception
    )


def test_an_exception_met_through_a_subtype_ends_with_the_edge(owner):
    owner.say(UNLESS_MUTED)
    edge = owner.say("(genl retired muted)")
    owner.say("(retired Web)")
    owner.say("(down Web)")
    assert owner.places("(paged Web)") == []
    owner.retract(edge)
    assert owner.places("(paged Web)") == ["CxLeft"]


def test_an_exception_blocks_only_while_its_condition_holds_in_the_world(owner):
    owner.say(UNLESS_MUTED)
    owner.say("(down Web)")
    owner.say("(muted Web)", valid_from="2020-01-01", valid_until="2021-01-01")
    years = [bool(owner.places("(paged Web)", at=f"{year}-01-01")) for year in (2019, 2020, 2021)]
    assert years == [True, False, True]


def test_uncovering_the_fact_that_blocks_a_firing_removes_the_conclusion(owner):
    owner.say(UNLESS_MUTED)
    cover = owner.hide(owner.say("(muted Web)"), "CxLeft")
    owner.say("(down Web)")
    assert owner.places("(paged Web)") == ["CxLeft"]
    owner.retract(cover)
    assert owner.places("(paged Web)") == []


def test_a_hidden_exception_blocks_nothing(owner):
    exception = owner.say(UNLESS_MUTED, "CxShared")
    owner.say("(muted Web)", "CxShared")
    for side in ("CxLeft", "CxRight"):
        owner.say("(down Web)", side)
    owner.hide(exception, "CxLeft")
    assert owner.places("(paged Web)") == ["CxLeft"]


def test_except_hides_from_its_context_and_its_viewers_but_changes_no_belief(owner):
    owner.say(PAGED)
    owner.say(PAGED, "CxRight")
    fact = owner.say("(down Web)", "CxShared")
    owner.say("(not (down Web))")
    owner.hide(fact, "CxLeft")
    seen = {c: bool(owner.kb.match("(down Web)", c)) for c in (None, "CxRight", "CxLeft", "CxTeam")}
    assert seen == {None: True, "CxRight": True, "CxLeft": False, "CxTeam": False}
    assert owner.places("(paged Web)") == ["CxRight"]
    assert len(owner.kb.contradictions()) == 1


def test_hiding_an_edge_changes_neither_sight_nor_defeat(owner):
    owner.say("(implies (person ?x) (greeted ?x))", "CxShared")
    owner.say("(database Pg)")
    owner.insist("(person Pg)")
    owner.say("(disjoint service person)")
    owner.hide(owner.say("(genl database service)"), "CxLeft")
    owner.hide(owner.see("CxLeft", "CxShared"), "CxLeft")
    assert owner.places("(database Pg)") == []
    assert owner.places("(greeted Pg)") == ["CxLeft"]


@pytest.mark.parametrize(
    "closing",
    [
        "(implies (paged ?x) (muted ?x))",
        "(exceptWhen (paged ?x) (implies (down ?x) (muted ?x)))",
        "(exceptWhen (paged ?x) (implies (down ?x) (paged ?x)))",
        "(genl paged muted)",
        "(implies (paged ?x) (not (muted ?x)))",
        "(disjoint paged muted)",
        "(implies (paged ?x) (genl down muted))",
        "(implies (and (paged ?x) (kind ?a ?b)) (genl ?a ?b))",
    ],
)
def test_a_rule_may_not_decide_its_own_exception(owner, closing):
    owner.say(UNLESS_MUTED)
    assert owner.refusal(closing) == "not-stratified"


def test_a_default_rule_may_yield_to_its_own_negation_until_it_is_made_strict(owner):
    owner.say(f"(exceptWhen (not (paged ?x)) (set/defaultRule {PAGED}))")
    owner.say("(down Web)")
    owner.say("(not (paged Web))")
    assert owner.kb.argue("(paged Web)") == "false"
    assert owner.refusal(PAGED) == "not-stratified"
