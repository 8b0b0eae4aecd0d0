"""What agents can see, and what they cannot."""

import json

import networkx as nx
import pytest

import koinii
from koinii.simulation import MIND, Scenario, run


def silent(me):
    return None


def once(*moves, in_round=1):
    return lambda me: list(moves) if me.round == in_round else None


def line(middle, last, **more):
    agents = [
        {"name": "Ann", "strategy": silent, "claims": "(wet Road)", "knows": "(pin Ann 4711)"},
        {"name": "Bob", "strategy": middle},
        {"name": "Cy", "strategy": last},
    ]
    return Scenario(agents=agents, **{"network": "line", **more})


def test_hearing_is_not_transitive():
    seen = []

    def listen(me):
        claim = next(h for h in range(1, 100) if kb.sentex(h) and kb.sentex(h).creator == "Ann")
        seen.append(
            (me.news, me.heard, me.holders("(wet Road)"), me.count("(wet Road)"), me.move(claim))
        )
        assert me.position("(wet Road)", "Ann") is None

    kb = koinii.open()
    result = run(line(silent, listen), kb=kb)
    assert seen == [([], [], [], 0, None)]
    assert result.hears == {"Ann": ["Bob"], "Bob": ["Ann", "Cy"], "Cy": ["Bob"]}


def test_an_endorsement_passes_a_claim_on_and_goes_with_it():
    def ann(me):
        if me.round == 1:
            return {"op": "wait"}
        return [{"op": "retract", "target": move.handle} for move in me.said]

    heard = []
    agents = [
        {"name": "Ann", "strategy": ann, "claims": "(wet Road)"},
        {"name": "Bob", "strategy": "conformist"},
        {"name": "Cy", "strategy": lambda me: heard.extend(me.news)},
    ]
    result = run(Scenario(agents=agents, network="line"))
    assert [(m.agent, m.op, m.sentence.text) for m in heard] == [
        ("Bob", "endorse", "(wet Road)"),
        ("Bob", "swept", "(wet Road)"),
    ]
    assert result.positions["(wet Road)"]["for"] == []


@pytest.mark.parametrize(
    "attempt",
    [
        lambda h: {"op": "endorse", "target": h},
        lambda h: {"op": "dispute", "target": h},
        lambda h: {"op": "refuse", "target": h},
        lambda h: {"op": "query", "question": koinii.cite(h)},
        lambda h: {"op": "claim", "sentence": f"(likes Cy (sentexHandle {h}))"},
        lambda h: {"op": "claim", "sentence": "(wet Road)", "prompted_by": [h]},
    ],
)
def test_an_agent_cannot_name_a_move_that_it_has_not_heard(attempt):
    (claim,) = run(line(silent, silent)).kb.match("(wet Road)")
    result = run(line(silent, once(attempt(claim.handle))))
    assert [refusal.code for refusal in result.refusals] == ["not-heard"]
    (move,) = result.kb.moves(agent="Cy")
    assert move["op"] == "not_understood" and move["target"] != claim.handle


def test_private_knowledge_and_truth_reach_no_one_and_no_file(tmp_path):
    views = []

    def pry(me):
        views.append(json.dumps(me.as_data()))
        assert me.mind.ask("(pin ?who ?pin)", MIND) == []

    scenario = Scenario(
        parameters={"secret": "(pin Ann 4711)"},
        issues=["(wet Road)"],
        truth=["(buried Treasure)"],
        agents=[
            {"name": "Ann", "strategy": "expert", "knows": "$secret", "options": {"candour": 0}},
            {"name": "Bob", "strategy": pry},
        ],
    )
    with koinii.open(tmp_path / "run.db") as kb:
        run(scenario, kb=kb)
    stored = (tmp_path / "run.db").read_bytes()
    assert views and b"simulationRun" in stored
    for word in ("pin Ann", "Treasure"):
        assert word not in "".join(views) and word.encode() not in stored


@pytest.mark.parametrize(("order", "first_round"), [("turns", 1), ("simultaneous", 2)])
def test_simultaneous_agents_see_the_opening_state(order, first_round):
    rounds = []
    agents = [
        {"name": "Ann", "strategy": once({"op": "say", "text": "Now."})},
        {"name": "Bob", "strategy": lambda me: rounds.extend(me.round for _ in me.heard)},
    ]
    run(Scenario(agents=agents, order=order))
    assert rounds[0] == first_round


def test_a_reply_lapses_when_its_target_goes_in_the_same_round():
    def recant(me):
        return [{"op": "retract", "target": move.handle} for move in me.said]

    agents = [
        {"name": "Ann", "strategy": recant, "claims": "(wet Road)"},
        {"name": "Bob", "strategy": "conformist"},
    ]
    result = run(Scenario(agents=agents, order="simultaneous"))
    assert result.refusals == [] and result.kb.moves(agent="Bob") == []


def test_a_directed_edge_runs_from_speaker_to_listener():
    result = run(line(silent, silent, network=nx.DiGraph([("Ann", "Cy")])))
    assert result.hears == {"Ann": [], "Bob": [], "Cy": ["Ann"]}


def test_a_graph_must_fit_the_agents():
    with pytest.raises(koinii.KoiniiError, match="Dee is not an agent"):
        run(line(silent, silent, network=nx.Graph([("Ann", "Dee")])))


def test_hears_overrides_the_network_and_takes_groups():
    agents = [
        {"name": "Fan", "count": 2, "strategy": silent, "hears": []},
        {"name": "Star", "strategy": silent, "hears": "Fan"},
        {"name": "Critic", "strategy": silent},
    ]
    hears = run(Scenario(agents=agents)).hears
    assert (hears["Fan1"], hears["Star"]) == ([], ["Fan1", "Fan2"])
    assert hears["Critic"] == ["Fan1", "Fan2", "Star"]


@pytest.mark.parametrize("kind", ["line", "ring", "star", "random", "small-world", "scale-free"])
@pytest.mark.parametrize("size", [1, 2, 3, 30])
def test_each_network_is_mutual_and_seeded(kind, size):
    group = {"name": "Node", "count": size, "strategy": silent}
    scenario = Scenario(agents=[group], network=kind, rounds=0)
    hears = run(scenario, 1).hears
    assert all(name in hears[other] and name != other for name in hears for other in hears[name])
    if size == 30:
        assert hears == run(scenario, 1).hears
        assert (hears != run(scenario, 2).hears) == (kind not in ("line", "ring", "star"))
