"""Writes that would never end are refused and leave nothing behind."""

import tracemalloc

import pytest

import koinii
from tests.contexts.reasoning.owner import Owner


@pytest.fixture
def small():
    owner = Owner(koinii.open(max_firings=100))
    for number in range(40):
        owner.say(f"(n N{number})")
    return owner


@pytest.mark.parametrize("grown", ["(next ?x)", "(pair ?x ?x)"])
def test_ever_larger_terms(owner, grown):
    owner.say("(n Zero)")
    assert owner.refusal(f"(implies (n ?x) (n {grown}))") == "runaway-rule"
    owner.say("(n One)")
    assert len(owner.kb.match("(n ?x)")) == 2


def test_too_many_firings(small):
    assert small.refusal("(implies (and (n ?x) (n ?y)) (pair ?x ?y))") == "runaway-rule"
    small.say("(implies (n ?x) (m ?x))")
    assert len(small.kb.match("(m ?x)")) == 40


def test_a_join_that_tries_too_much_and_finds_nothing(small):
    rule = "(implies (and (n ?x) (n ?y) (absent ?z)) (found ?z))"
    assert small.refusal(rule) == "runaway-rule"


def test_a_refusal_inside_a_transaction_undoes_only_that_write(small):
    with small.kb.transaction():
        small.say("(implies (n ?x) (m ?x))")
        with pytest.raises(koinii.KoiniiError, match="max_firings"):
            small.say("(implies (and (n ?x) (n ?y)) (pair ?x ?y))")
        small.say("(n Last)")
    assert len(small.kb.match("(m ?x)")) == 41
    assert small.kb.match("(pair ?x ?y)") == []
    assert small.kb.why(small.only("(m Last)").handle).reasons


def test_many_long_conclusions_take_bounded_memory(small):
    small.say(f'(text "{"x" * 1_000_000}")')
    tracemalloc.start()
    try:
        assert small.refusal("(implies (and (n ?x) (text ?t)) (copy ?x ?t))") == "runaway-rule"
        assert tracemalloc.get_traced_memory()[1] < 40_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("period", [{}, {"valid_from": "2020-01-01"}])
def test_a_fact_that_leads_to_its_own_defeat(owner, period):
    owner.say("(robot Ada)")
    owner.insist("(person Ada)", **period)
    assert owner.refusal("(implies (robot ?x) (disjoint robot person))") == "not-stratified"
