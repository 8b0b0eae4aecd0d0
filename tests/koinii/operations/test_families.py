from functools import partial

import pytest

import koinii
from koinii.operations import Caller, run


@pytest.fixture
def do():
    def call(owner, op, **fields):
        return run(owner, {"op": op, **fields})

    return partial(call, Caller.owner(koinii.open()))


@pytest.fixture
def sides(do):
    claim = do("claim", agent="Atlas", channel="CxD", sentence="(p a)")["handle"]
    return claim, do("dispute", agent="Cyra", channel="CxD", target=claim)["rebuttal"]


def test_content_is_text_unless_it_is_a_term(do):
    question = do("query", agent="A", question="(which ?x)")["handle"]
    do("answer", agent="B", target=question, content="16")
    do("answer", agent="B", target=question, content="16", term=True)
    answers = do("answers_to", target=question)["items"]
    assert [koinii.read(answer["sentence"])[2] for answer in answers] == ["16", 16]
    assert answers[0]["about"] == '(queries A "(which ?x)")'


def test_each_channel_gets_a_context_of_its_own(do):
    do("say", agent="A", channel="CxOne", text="one")
    do("say", agent="A", channel="CxTwo", text="two")
    assert [move["content"] for move in do("moves", context="CxTwo")["items"]] == ["two"]


def test_bare_replies_and_taking_moves_back(do, sides):
    claim, rebuttal = sides
    for op in ("endorse", "not_understood", "refuse"):
        handle = do(op, agent="Bo", channel="CxD", target=claim)["handle"]
        assert do("sentex", handle=handle)["sentex"]["op"] == op
    assert len(do("endorsements_of", target=claim)["items"]) == 1
    assert do("held_by", agent="Bo")["items"][0]["handle"] == claim
    withdrawn = do("withdraw_dispute", agent="Cyra", target=claim)["removed"]
    assert rebuttal in [sentex["handle"] for sentex in withdrawn]
    do("disregard", agent="Atlas", target=claim)
    assert do("argue", sentence="(p a)", context="CxD") == {"verdict": "unknown"}
    assert len(do("retract_moves", agent="Bo")["removed"]) == 3


def test_a_dispute_from_notice_to_majority(do, sides):
    claim, rebuttal = sides
    assert do("disputed", context="CxD") == {"disputed": True}
    assert len(do("notify", channel="CxD")["items"]) == 1
    assert len(do("sweep_stale", channel="CxD", after_seconds=0)["items"]) == 1
    assert do("dispute_state", dispute=[rebuttal, claim]) == {"state": "stale"}
    assert do("reopen", dispute=claim) == {"dropped": 2}
    do("vote", agent="Bo", channel="CxD", target=claim, stance="for")
    assert do("tally", target=claim) == {"for": 1, "against": 0, "outcome": "for"}
    ruling = do("resolve_by_majority", channel="CxD", target=claim)["handle"]
    assert do("strength_of", target=rebuttal) == {"strength": None}
    do("retract", target=ruling)
    do("rule", arbiter="Judge", channel="CxD", dispute=list(sides), upheld="(not (p a))")
    assert do("argue", sentence="(p a)", context="CxD") == {"verdict": "false"}


def test_the_owners_calls(do):
    do("claim", agent="A", channel="CxOne", sentence="(p a)")
    do("claim", agent="B", channel="CxTwo", sentence="(not (p a))")
    assert do("convene", channels=["CxOne", "CxTwo"])["items"][0]["opponents"] == ["B"]
    for sentence in ("(q a)", "(not (q a))"):
        do("assert", sentence=sentence, context="CxOne", strength="monotonic")
    assert len(do("conflicts")["items"]) == 1
    assert do("disputes_in", context="CxOne") == do("conflicts")
    assert do("register", agent="A", trust=1)["trust"] == 1
    assert do("sees", context="CxOne", other="CxA") == {"sees": True}
    assert do("head") == do("load_speech_acts")
