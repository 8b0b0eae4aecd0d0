"""Proof trees."""

import re

import pytest

import koinii

DOWN = "(implies (crashed ?x) (down ?x))"


def drawn(proof):
    return re.sub(r"#\d+ ", "", str(proof)).splitlines()


def test_a_proof_goes_down_to_who_said_what(owner):
    owner.say("(implies (service ?x) (tracked ?x))", creator="Atlas")
    owner.insist("(genl database service)", "CxShared")
    owner.say("(database Pg)", "CxRight", creator="Boreas", valid_from="2020-01-01")
    proof = owner.kb.why(owner.only("(tracked Pg)").handle)
    assert drawn(proof) == [
        "(tracked Pg)  [derived in CxTeam, from 2020-01-01T00:00:00Z]",
        "  by rule (implies (service ?x) (tracked ?x))  [said by Atlas in CxLeft]",
        "    (database Pg)  [said by Boreas in CxRight, from 2020-01-01T00:00:00Z]",
        "    (genl database service)  [asserted in CxShared, monotonic]",
    ]
    assert [source.creator for source in proof.sources] == ["Atlas", None, "Boreas"]


def test_it_names_what_defeats_a_premise(owner):
    owner.say(DOWN)
    owner.say("(crashed Web)")
    conclusion, before = owner.only("(down Web)").handle, owner.kb.head
    owner.insist("(not (crashed Web))", "CxRight", creator="Judge")
    assert drawn(owner.kb.why(conclusion)) == [
        "(down Web)  [derived in CxLeft, unsupported]",
        f"  by rule {DOWN}  [asserted in CxLeft]",
        "    (crashed Web)  [asserted in CxLeft, defeated]",
        "      defeated by (not (crashed Web))  [said by Judge in CxRight, monotonic]",
    ]
    assert {p.status for _, _, p in owner.kb.why(conclusion, as_of=before).walk()} == {"believed"}


def test_a_belief_is_explained_only_by_the_reasons_that_stand(owner):
    owner.say(DOWN)
    owner.say("(implies (unplugged ?x) (down ?x))")
    owner.say("(crashed Web)", creator="Atlas")
    owner.say("(unplugged Web)", creator="Boreas")
    owner.insist("(not (crashed Web))", creator="Judge")
    proof = owner.kb.why(owner.only("(down Web)").handle)
    assert [source.creator for source in proof.sources] == [None, "Boreas"]


def test_one_who_has_retracted_is_no_longer_named(owner):
    owner.say(DOWN)
    claim = owner.say("(down Web)", creator="Atlas")
    owner.say("(crashed Web)")
    owner.retract(claim)
    assert owner.kb.why(claim).note == "derived in CxLeft"


def test_status_follows_world_time(owner):
    owner.say(f"(exceptWhen (muted ?x) {DOWN})")
    owner.say("(crashed Web)", valid_from="2020-01-01")
    owner.say("(muted Web)", valid_from="2021-01-01", valid_until="2022-01-01")
    owner.insist("(not (down Web))", valid_from="2022-01-01", valid_until="2023-01-01")
    conclusion = owner.only("(down Web)").handle
    proofs = [owner.kb.why(conclusion, at=f"{year}-06-01") for year in range(2019, 2023)]
    assert [p.status for p in proofs] == ["outside-period", "believed", "blocked", "defeated"]
    assert [len(p.defeated_by) for p in proofs[1:]] == [0, 0, 1]


def test_what_has_gone_is_explained_as_of_when_it_stood(owner):
    owner.say(DOWN)
    fact = owner.say("(crashed Web)")
    conclusion, before = owner.only("(down Web)").handle, owner.kb.head
    owner.retract(fact, by="Atlas")
    assert owner.kb.why(fact).note == "asserted in CxLeft, retracted by Atlas"
    assert owner.kb.why(conclusion).status == "removed"
    assert owner.kb.why(conclusion, as_of=before).sources[-1].handle == fact
    with pytest.raises(koinii.KoiniiError, match="no handle"):
        owner.kb.why(conclusion, as_of=before - 1)


def test_a_cycle_is_drawn_once(owner):
    for sentence in ("(implies (p ?x) (q ?x))", "(implies (q ?x) (r ?x))", "(p A)"):
        owner.say(sentence)
    owner.say("(implies (r ?x) (q ?x))")
    lines = drawn(owner.kb.why(owner.only("(r A)").handle))
    assert len(lines) == 7
    assert lines[-1].strip() == "(r A)  [derived in CxLeft, explained elsewhere]"


def test_a_long_chain_is_drawn_in_parts_that_stay_near_the_margin(owner):
    owner.say("(implies (and (reached ?x) (next ?x ?y)) (reached ?y))")
    with owner.kb.transaction():
        for number in range(1500):
            owner.say(f"(next N{number} N{number + 1})")
    owner.say("(reached N0)")
    proof = owner.kb.why(owner.only("(reached N1500)").handle)
    assert len(proof.sources) == 1502
    lines = drawn(proof)
    assert max(map(len, lines)) < 130
    assert "(reached N1494)  [derived in CxLeft, continued below]" in map(str.strip, lines)
    assert "(reached N1494)  [derived in CxLeft]" in lines
