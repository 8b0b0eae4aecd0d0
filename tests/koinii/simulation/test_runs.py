import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import koinii
from koinii import KoiniiError
from koinii.simulation import Scenario, built_in, run

DIGEST = """
import hashlib, sys, koinii
for name in koinii.simulation.built_in():
    kb = koinii.open(sys.argv[1] + name if sys.argv[1] else None, durability="process")
    result = koinii.simulation.run(name, 3, kb=kb)
    moves = [{k: v for k, v in m.items() if not k.endswith("_at")} for m in kb.moves()]
    print(len(moves), hashlib.sha256(repr((moves, result.measures)).encode()).hexdigest())
"""


def test_a_seed_gives_the_same_moves_in_any_process_and_store(tmp_path):
    outputs = [
        subprocess.check_output(
            [sys.executable, "-c", DIGEST, location], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed, location in (("1", ""), ("2", f"{tmp_path}/"))
    ]
    assert outputs[0] == outputs[1] and len(outputs[0].splitlines()) == len(built_in())


@pytest.mark.parametrize("name", built_in())
def test_built_in_scenarios_end_with_legal_moves_that_depend_on_the_seed(name):
    one, other = run(name, 1), run(name, 2)
    assert one.transcript != other.transcript
    for result in (one, other):
        assert result.quiescent and result.refusals == []
        assert result.summary["open_disputes"] == len(result.channel.disputes())


def test_a_second_run_needs_a_channel_of_its_own():
    kb = koinii.open()
    first = run("incident", 1, kb=kb)
    head, moves = kb.head, first.channel.moves()
    for channel in (None, "CxIncident"):
        with pytest.raises(KoiniiError) as refusal:
            run("incident", 2, kb=kb, channel=channel)
        assert refusal.value.code == "not-empty" and kb.head == head
    second = run("incident", 1, kb=kb, channel="CxAgain")
    assert first.channel.moves() == moves
    assert len(second.channel.moves()) == len(moves) and second.summary == first.summary


def test_each_rounds_commit_shows_that_rounds_positions():
    result = run("voter", 4, parameters={"ayes": 5, "noes": 5})
    for row in result.measures:
        ayes = len(result.channel.match("(aye Motion)", as_of=row["commit"]))
        assert (row["accuracy"], row["agreement"]) == (ayes / 10, max(ayes, 10 - ayes) / 10)
        assert row["open_disputes"] == len(result.channel.disputes(as_of=row["commit"]))


def test_influence_goes_to_those_who_change_minds():
    agents = [
        {"name": "Lead", "strategy": "zealot", "claims": "(good Plan)"},
        {"name": "Next", "count": 3, "strategy": "conformist"},
    ]
    assert run(Scenario(agents=agents)).influence == {"Lead": 3, "Next1": 0, "Next2": 0, "Next3": 0}
    chain = run(Scenario(agents=agents, network="line"))
    assert chain.influence == {"Lead": 1, "Next1": 1, "Next2": 1, "Next3": 0}


def test_waiting_keeps_a_run_going_until_its_last_round():
    result = run(Scenario(rounds=7, agents={"name": "A", "strategy": lambda me: {"op": "wait"}}))
    assert (result.summary["rounds"], result.summary["moves"], result.quiescent) == (7, 0, False)


def test_a_run_waits_for_an_agent_that_seldom_acts():
    agent = {"name": "A", "strategy": "expert", "knows": "(late A)", "activity": 0.02}
    assert run(Scenario(rounds=5000, agents=agent)).channel.match("(late A)")


@pytest.mark.parametrize(
    ("move", "code"),
    [
        (lambda h: "endorse it", "bad-move"),
        (lambda h: {"op": "shout"}, "bad-move"),
        (lambda h: {"op": "endorse"}, "bad-move"),
        (lambda h: {"op": "endorse", "target": "nothing"}, "bad-move"),
        (lambda h: {"op": "say", "text": "Hi", "agent": "Ann"}, "bad-move"),
        (lambda h: {"op": "claim", "sentence": "(broken"}, "syntax"),
        (lambda h: {"op": "claim", "sentence": "(genlCx CxBob CxAnn)"}, "reserved"),
        (lambda h: {"op": "claim", "sentence": f"(endorses Ann (sentexHandle {h}))"}, "reserved"),
        (lambda h: {"op": "retract", "target": h}, "not-own-move"),
        (lambda h: {"op": "answer", "target": h, "content": "No"}, "not-a-question"),
        (lambda h: {"op": "dispute", "target": h, "reason": koinii.Symbol("?x")}, "not-ground"),
        (lambda h: {"op": "rule", "sentence": "(wet Road)"}, "not-the-arbiter"),
    ],
)
def test_an_illegal_move_becomes_not_understood_and_nothing_else(move, code):
    agents = [
        {"name": "Ann", "strategy": "zealot", "claims": "(wet Road)"},
        {"name": "Bob", "strategy": lambda me: [move(heard.handle) for heard in me.news]},
    ]
    result = run(Scenario(agents=agents))
    (claim,) = result.channel.match("(wet Road)")
    assert [refusal.code for refusal in result.refusals] == [code]
    made = [(row["op"], row["target"]) for row in result.kb.moves(agent="Bob")]
    assert made == [("not_understood", claim.handle)]


def test_a_failing_or_endless_strategy_is_named():
    with pytest.raises(KoiniiError, match="Ann's strategy failed in round 1: ZeroDivision"):
        run(Scenario(agents={"name": "Ann", "strategy": lambda me: 1 / 0}))
    with pytest.raises(KoiniiError, match="over 1,000 moves"):
        run(Scenario(agents={"name": "Ann", "strategy": lambda me: iter(dict, None)}))


def erratic(me):
    """Any move at all, on anything that it has heard."""
    pick = me.random.choice
    for _ in range(3):
        handles = [move.handle for move in me.heard + me.said + me.news] or [1]
        sentence, target = pick(["(p A)", "(not (p A))", "(p B)", "(not (p B))"]), pick(handles)
        yield pick(
            [
                {"op": "claim", "sentence": sentence},
                {"op": "revise", "target": target, "sentence": sentence},
                {"op": "dispute", "target": target, "reason": "No.", "cites": [pick(handles)]},
                {"op": "justify", "target": target, "cites": [pick(handles)]},
                {"op": "vote", "target": target, "stance": pick(["for", "against"])},
                {"op": "query", "question": "(p ?x)"},
                {"op": "rule", "sentence": sentence},
                *({"op": op, "target": target} for op in ("endorse", "retract", "refuse")),
            ]
        )


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10_000),
    order=st.sampled_from(["turns", "simultaneous"]),
    network=st.sampled_from(["complete", "ring"]),
    by=st.sampled_from(["none", "vote", "arbiter"]),
)
def test_what_agents_hear_is_what_the_knowledge_base_holds(seed, order, network, by):
    kinds = ("expert", "sceptic", "reviser", "conformist", "liar", "zealot")
    scenario = Scenario(
        rounds=8,
        order=order,
        network=network,
        issues=["(p A)"],
        background="(set/defaultRule (implies (p B) (p A)))",
        adjudication={"by": by, "arbiter": "Wild1", "after": 1},
        agents=[
            {"name": "Wild", "count": 3, "strategy": erratic},
            *({"name": kind, "strategy": kind} for kind in kinds),
        ],
    )
    result, standing = run(scenario, seed), set()
    for move in result.transcript:
        (standing.remove if move["op"] in ("retract", "swept") else standing.add)(move["handle"])
    stored = [row for row in result.kb.moves() if row["agent"] and row["op"] != "supersede"]
    assert standing == {row["handle"] for row in stored if row["removed"] is None}
    assert [refusal for refusal in result.refusals if refusal.agent in kinds] == []
