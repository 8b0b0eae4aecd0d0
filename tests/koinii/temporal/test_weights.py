import pytest

import koinii
from koinii import speech_acts
from koinii.temporal import Policy, execute, weight_history


def test_each_weight_shows_its_parts(desk):
    desk.kb.register("Atlas", trust=0.6)
    desk.state("A", evidence=["The sign says so.", "So does the map."])
    desk.send("corroborate", desk.fact("A", "Boreas"))
    desk.state("B", "Cyra")
    desk.wait(days=365)
    found = desk.current(policy={"source_trust": {"Boreas": 0.8}})[0]
    assert found["weight_parts"] == {
        "source_quality": 0.6,
        "independent_corroboration": 0.8,
        "evidence": 1,
        "contradiction": 0.5,
        "decay": 0.5,
    }
    assert found["weight"] == round(0.5 * (0.6 + 0.4 + 0.1) / (1 + 0.4 + 0.1 + 0.25), 4)
    assert found["grounds"][0] == {"source": "Atlas", "ground": "The sign says so."}


def test_repeating_oneself_adds_nothing(desk):
    (alone,) = desk.state("A")["current_assertions"]
    desk.state("A")
    desk.send("corroborate", desk.fact("A"))
    speech_acts.endorse(desk.kb, "Atlas", alone["handle"])
    assert desk.current() == [alone]
    desk.send("corroborate", desk.fact("A", "Boreas"))
    backed = desk.current()[0]["weight"]
    desk.send("corroborate", desk.fact("A", "Boreas", "2020-01-01"))
    desk.state("A", "Boreas")
    assert desk.current()[0]["weight"] == backed > alone["weight"]


def test_grouped_sources_are_not_independent(desk):
    desk.send("assert", *(desk.fact("A", source) for source in ("Feed", "Mirror", "Other")))
    grouped = desk.current(policy={"source_groups": {"Feed": "Other", "Mirror": "Other"}})
    assert [a["weight_parts"]["independent_corroboration"] for a in grouped] == [0.5, 0.5, 0.5]


def test_only_overlapping_periods_bear_on_a_weight(desk):
    desk.state("A", "Atlas", "2020-01-01", "2022-01-01")
    desk.state("B", "Boreas", "2021-01-01", "2023-01-01")
    desk.state("C", "Cyra", "2022-01-01")
    opposed = [a["weight_parts"]["contradiction"] for a in desk.current(at="any")]
    assert opposed == [0.5, 1.0, 0.5]
    assert desk.current(at="2020-06-01")[0]["weight"] == 0.5


def test_trust_changed_elsewhere_is_seen(tmp_path, desk):
    query = {"operation": "query-current", "assertions": []}
    with koinii.open(tmp_path / "t.db") as one, koinii.open(tmp_path / "t.db") as other:
        execute(one, {"operation": "assert", "assertions": [desk.fact("A")]})
        assert execute(one, query)["current_assertions"][0]["flags"] == []
        other.register("Atlas", trust=1.0)
        (found,) = execute(one, query)["current_assertions"]
    assert (found["weight"], found["flags"]) == (0.99, ["lone-heavy-claim"])


def test_the_formula_can_be_replaced(desk):
    class Sceptic(Policy):
        def weigh(self, parts):
            return parts.independent_corroboration

    desk.state("A")
    assert desk.current(policy=Sceptic(floor=0.1))[0]["weight"] == 0.1


@pytest.mark.parametrize(
    ("rule", "one", "other", "rival"),
    [
        ("text", "North  Quay", "north quay", "NorthQuay"),
        ("words", "Lindqvist, Åsa", "åsa Lindqvist", "Asa Lindqvist"),
        ("words", "कि, का", "का कि", "क क"),
        ("number", "07", 7.0, "seven"),
        ([["N", "north", 1]], "north", 1, True),
        (len, "ab", "cd", "abc"),
    ],
)
def test_equivalent_values_agree(desk, rule, one, other, rival):
    policy = Policy(equivalence={"berth": rule})
    desk.state(one)
    assert desk.state(other, "Boreas")["conflicts"]
    reply = desk.send("query-current", policy=policy)
    assert reply["conflicts"] == []
    assert reply["current_assertions"][0]["weight"] == 0.6
    assert desk.send("assert", desk.fact(rival, "Cyra"), policy=policy)["conflicts"]


@pytest.mark.parametrize(
    "policy",
    [
        {"flor": 0.1},
        {"floor": 0.9, "ceiling": 0.1},
        {"default_trust": float("nan")},
        {"half_life_days": 0},
        {"many_valued": "berth"},
        {"equivalence": {"berth": "fuzzy"}},
        {"equivalence": {"berth": [["a", "b"], ["c", "b"]]}},
        "strict",
    ],
)
def test_a_bad_policy_is_refused(desk, policy):
    desk.refused("bad-policy", "assert", desk.fact("A"), policy=policy)


def test_weight_over_time_flags_fast_changes_only(desk):
    desk.state("A")
    desk.wait(hours=1)
    desk.send("corroborate", *(desk.fact("A", f"Bot{n}") for n in range(4)))
    assert desk.current(trends=True)[0]["flags"] == ["fast-rise"]
    desk.wait(days=365)
    assert desk.current(trends=True)[0]["flags"] == []
    desk.kb.register("Atlas", trust=0.4)
    desk.wait(days=2)
    desk.send("retract", desk.fact("A"))
    points = weight_history(desk.kb, "Ferry", "berth", "A")["points"]
    assert [(round(point["weight"], 2), point["flags"]) for point in points] == [
        (0.5, []),
        (0.75, ["fast-rise"]),
        (0.35, []),
        (0, ["fast-fall"]),
    ]
    assert weight_history(desk.kb, "Ferry", "berth", "A", source="Bot1")["points"] == []


def test_a_slow_rise_is_not_flagged(desk):
    desk.state("A")
    for number in range(5):
        desk.wait(days=2)
        desk.send("corroborate", desk.fact("A", f"Reader{number}"))
    points = desk.current(trends=True)[0]["weight_history"]
    assert points[-1]["weight"] > 0.7
    assert [point["flags"] for point in points] == [[]] * 6
