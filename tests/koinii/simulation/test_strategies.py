import pytest

from koinii.simulation import Scenario, run

RULES = [
    "(set/defaultRule (implies (and (fever Pat) (rash Pat)) (ill Pat)))",
    "(implies (cleanTest Pat) (not (ill Pat)))",
]
ILL = "(ill Pat)"


def agent(name, strategy, **more):
    return {"name": name, "strategy": strategy, **more}


def play(*agents, **more):
    result = run(Scenario(**{"issues": ILL, "background": RULES, "agents": agents, **more}))
    assert result.quiescent and result.refusals == []
    return result


def moves(result, name, op):
    return [row for row in result.kb.moves(agent=name) if row["op"] == op]


def test_experts_reach_together_what_neither_could_alone():
    ann, bob = (
        agent("Ann", "expert", knows="(fever Pat)"),
        agent("Bob", "expert", knows="(rash Pat)"),
    )
    assert play(ann).positions[ILL]["for"] == []
    assert play(ann, bob, background=[]).positions[ILL]["for"] == []
    result = play(ann, bob, agent("Cy", "reviser", asks="What is wrong?"))
    assert sorted(result.positions[ILL]["for"]) == ["Ann", "Bob", "Cy"]
    (claim,) = result.kb.match(ILL, "CxBob", exact=True)
    (ground,) = [move.content for move in result.kb.thread(claim.handle) if move.op == "justify"]
    assert {result.kb.sentex(h).text for h in ground.handles} == {"(fever Pat)", "(rash Pat)"}
    assert [row["content"] for row in moves(result, "Bob", "answer")] == [ILL]


def test_an_expert_passes_on_evidence_between_those_who_cannot_hear_each_other():
    ann, cy = (
        agent("Ann", "expert", knows="(fever Pat)"),
        agent("Cy", "reviser", knows="(rash Pat)"),
    )
    for candour, convinced in ((0, []), (1, ["Ann", "Bob", "Cy"])):
        bob = agent("Bob", "expert", options={"candour": candour})
        assert play(ann, bob, cy, network="line").positions[ILL]["for"] == convinced


def test_an_expert_answers_a_pattern_from_what_it_knows():
    knows = ["(ward Pat North)", "(ward Sam South)"]
    result = play(
        agent("Ann", "expert", knows=knows, options={"candour": 0}),
        agent("Bob", "reviser", asks="(ward Pat ?where)"),
    )
    assert [row["content"] for row in result.kb.moves(agent="Ann")] == ["(ward Pat North)"]


def test_evidence_turns_a_reviser_but_not_a_zealot():
    result = play(
        agent("Rev", "reviser", claims=ILL),
        agent("Zed", "zealot", claims=ILL),
        agent("Lab", "expert", knows="(cleanTest Pat)"),
    )
    assert result.positions[ILL] == {"for": ["Zed"], "against": ["Rev", "Lab"], "ruling": None}
    assert moves(result, "Rev", "claim")[0]["removal"] == "superseded"
    assert moves(result, "Lab", "dispute") and moves(result, "Zed", "dispute")


def test_a_position_goes_when_its_evidence_is_retracted():
    def recant(me):
        if me.round == 2:
            return {"op": "retract", "target": me.said[0].handle}
        return None

    result = play(
        agent("Ann", recant, claims=["(fever Pat)", "(rash Pat)"]), agent("Rev", "reviser")
    )
    assert [row["removal"] for row in moves(result, "Rev", "claim")] == ["retracted"]


def test_a_sceptic_asks_and_then_disputes():
    result = play(agent("Zed", "zealot", claims=ILL), agent("Sam", "sceptic"))
    said = [(move["round"], move["agent"], move["op"]) for move in result.transcript]
    assert said[1:3] == [(1, "Sam", "query"), (2, "Zed", "refuse")]
    assert (3, "Sam", "dispute") in said


@pytest.mark.parametrize(("because", "convinced"), [(None, False), ("I measured it.", True)])
def test_a_sceptic_needs_grounds_for_evidence(because, convinced):
    claims = [{"sentence": s, "because": because} for s in ("(fever Pat)", "(rash Pat)")]
    result = play(agent("Ann", lambda me: None, claims=claims), agent("Sam", "sceptic"))
    assert bool(result.positions[ILL]["for"]) == convinced
    assert len(moves(result, "Sam", "query")) == (0 if convinced else 2)


def test_a_liar_fools_those_who_do_not_know_better():
    liar = agent("Lou", "liar", knows="(not (cleanTest Pat))")
    result = play(
        liar,
        agent("Rev", "reviser", claims=ILL, hears="Lou"),
        agent("Doc", "expert", knows=["(not (cleanTest Pat))", "(fever Pat)", "(rash Pat)"]),
    )
    assert sorted(result.positions[ILL]["against"]) == ["Lou", "Rev"]
    assert result.positions[ILL]["for"] == ["Doc"]
    assert result.channel.disputed("(cleanTest Pat)")


@pytest.mark.parametrize(
    ("options", "follows"), [({}, 1), ({"threshold": 0.7}, 0), ({"quorum": 3}, 0)]
)
def test_a_conformist_needs_its_majority(options, follows):
    result = play(
        agent("Aye", "zealot", count=2, claims=ILL),
        agent("No", "zealot", claims=f"(not {ILL})"),
        agent("Con", "conformist", options=options),
    )
    assert result.positions[ILL]["for"].count("Con") == follows


def test_hearsay_is_taken_back_when_its_source_is():
    def recant(me):
        if me.round < 4:
            return {"op": "wait"}
        return [{"op": "retract", "target": move.handle} for move in me.said]

    result = play(
        agent("Source", recant, claims=ILL),
        agent("Ear", "reviser", count=3, options={"credulity": 1}),
        network="line",
        order="simultaneous",
        truth=ILL,
    )
    assert [4 * row["accuracy"] for row in result.measures] == [1, 2, 3, 4, 3, 2, 1, 0, 0]


SPLIT = (
    agent("Zed", "zealot", count=2, claims=ILL),
    agent("Lab", "expert", knows="(cleanTest Pat)"),
    agent("Judge", "arbiter"),
)


@pytest.mark.parametrize(
    ("by", "ruling", "holds"), [("vote", "for", "true"), ("arbiter", "against", "false")]
)
def test_a_vote_counts_heads_and_an_arbiter_weighs_evidence(by, ruling, holds):
    result = play(*SPLIT, background=[], adjudication="none")
    assert result.positions[ILL]["ruling"] is None
    result = play(*SPLIT, adjudication={"by": by, "arbiter": "Judge", "after": 2})
    assert result.positions[ILL]["ruling"] == ruling and result.channel.argue(ILL) == holds
    assert [row["open_disputes"] for row in result.measures[:4]] == [0, 1, 1, 0]


def test_a_tie_settles_nothing_until_someone_changes_sides():
    def turncoat(me):
        if me.round == 5:
            return {"op": "revise", "target": me.said[0].handle, "sentence": ILL}
        return {"op": "wait"} if me.round < 5 else None

    sides = (
        agent("Aye", "zealot", count=2, claims=ILL),
        agent("No", "zealot", claims=f"(not {ILL})"),
    )
    tied = play(*sides, agent("Tess", "zealot", claims=f"(not {ILL})"), adjudication="vote")
    assert tied.positions[ILL]["ruling"] is None and tied.summary["open_disputes"] == 1
    turned = play(*sides, agent("Tess", turncoat, claims=f"(not {ILL})"), adjudication="vote")
    assert turned.positions[ILL]["ruling"] == "for"
    assert turned.channel.tally(turned.kb.match(ILL)[0].handle) == (3, 1)


def test_an_agent_may_vote_against_its_own_position():
    def contrary(me):
        return [{"op": "vote", "target": claim.handle, "stance": "against"} for claim in me.docket]

    result = play(
        agent("Aye", contrary, count=2, claims=ILL),
        agent("No", "zealot", claims=f"(not {ILL})"),
        adjudication="vote",
    )
    assert result.positions[ILL]["ruling"] == "against"


def test_the_incidents_cause_is_found_only_if_the_evidence_is_pooled():
    def convinced(**parameters):
        result = run("incident", 1, parameters=parameters)
        return len(result.positions["(causeOf Outage Release42)"]["for"])

    assert convinced() == 6 > convinced(liars=2)
    assert convinced(candour=0) == 0


def test_the_rumour_spreads_and_is_retracted_only_if_someone_knows_better():
    corrected = run("rumour", 0)
    assert max(row["error"] for row in corrected.measures) > 0.5
    assert corrected.channel.match("(closing HarbourBank)") == []
    assert run("rumour", 0, parameters={"witnesses": 0}).summary["error"] > 0.9


@pytest.mark.parametrize("adjudication", ["vote", "arbiter"])
def test_the_debate_turns_on_candour(adjudication):
    rulings = [
        run("debate", parameters={"candour": candour, "adjudication": adjudication}).positions
        for candour in (0, 1)
    ]
    assert [sides["(shouldBuild TramLine)"]["ruling"] for sides in rulings] == ["against", "for"]
