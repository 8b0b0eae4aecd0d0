import pytest

import koinii
from koinii import speech_acts
from koinii.temporal import execute


def test_an_assertion_is_its_sources_claim(desk):
    (found,) = desk.state(4)["current_assertions"]
    (claim,) = desk.kb.channel("CxCommons").match("(berth Ferry ?n)")
    assert (claim.handle, claim.creator, claim.text) == (
        found["handle"],
        "Atlas",
        "(berth Ferry 4)",
    )
    desk.send("corroborate", desk.fact(4, "Boreas"))
    assert [e.creator for e in speech_acts.endorsements_of(desk.kb, claim.handle)] == ["Boreas"]


def test_koinii_moves_show_at_once(desk):
    docks = desk.kb.channel("CxDocks")
    atlas, boreas, cyra = map(docks.join, ("Atlas", "Boreas", "Cyra"))
    claim = atlas.claim("(berth Ferry North)")
    atlas.query("Which berth?")
    atlas.say("It is windy.")
    boreas.endorse(claim)
    cyra.dispute(claim)
    (found,) = desk.current()
    assert (found["value"], found["source"]) == ("North", "Atlas")
    assert (found["corroborated_by"], found["disputed_by"]) == (["Boreas"], ["Cyra"])
    hiding = atlas.disregard(claim)
    assert desk.values() == desk.values(channel="CxDocks") == []
    atlas.retract(hiding)
    second = atlas.revise(claim, "(berth Ferry South)")
    assert desk.values() == ["South"]
    history = desk.send("query-history")["history"]
    assert [e["superseded_by"] for e in history if e["event"] == "superseded"] == [[second]]
    atlas.retract(second)
    assert desk.values() == []


def test_a_query_writes_nothing_and_names_what_it_read(desk):
    first = desk.state("A")["transaction"]
    desk.wait(days=1)
    second = desk.state("B")["transaction"]
    desk.wait(days=1)
    assert desk.send("query-current", desk.fact(None, "Stranger"))["transaction"] == second
    assert second == {"id": f"tx-{desk.kb.head}", "recorded_at": "2026-09-02T00:00:00Z"}
    for as_of in (first["id"], first["recorded_at"], "2026-09-01T12:00:00+02:00"):
        reply = desk.send("query-as-of", as_of=as_of)
        assert (reply["transaction"], reply["current_assertions"][0]["value"]) == (first, "A")
    assert desk.send("query-as-of", as_of="2020-01-01")["current_assertions"] == []
    assert [agent.name for agent in desk.kb.agents()] == ["Atlas"]


def test_rows_select_slots(desk):
    others = desk.fact(2, entity="Tug"), desk.fact(3, attribute="crew")
    desk.send("assert", desk.fact(1), *others)
    found = desk.send("query-current", others[0] | {"value": 9, "source": ""}, others[0])
    assert [a["value"] for a in found["current_assertions"]] == [2]
    assert desk.values() == [1, 2, 3]
    assert desk.send("retract")["current_assertions"] == []
    assert desk.values() == [1, 2, 3]


def test_a_source_corrects_itself(desk):
    desk.state("A")
    desk.state("B")
    before = desk.send("query-history")["history"]
    reply = desk.state("C")
    assert [(e["event"], e["value"]) for e in reply["history"]] == [("superseded", "B")]
    assert (desk.values(), reply["conflicts"]) == (["C"], [])
    history = desk.send("query-history")["history"]
    assert history[: len(before)] == before
    a, b, c = (e for e in history if e["event"] == "asserted")
    assert [e["supersedes"] for e in (a, b, c)] == [[], [a["handle"]], [b["handle"]]]
    assert len({change.sentex.handle for change in desk.kb.history(c["handle"])}) == 3


def test_a_correction_leaves_other_times_sources_and_slots(desk):
    desk.send("assert", desk.fact("A", start="2020-01-01"), desk.fact("crew", attribute="crew"))
    desk.state("Z", "Boreas")
    desk.state("B", start="2022-01-01", end="2023-01-01")
    for year, value in ((2021, "A"), (2022, "B"), (2023, "A")):
        assert sorted(desk.values(at=f"{year}-01-01")) == [value, "Z", "crew"]


def test_the_same_value_and_start_moves_the_end(desk):
    desk.state("A", start="2020-01-01")
    desk.state("A", start="2020-01-01", end="2021-01-01")
    desk.state("A", start="2024-01-01")
    assert [desk.values(at=f"{year}-06-01") for year in (2020, 2022, 2025)] == [["A"], [], ["A"]]


def test_a_source_may_give_several_values(desk):
    reply = desk.send("assert", desk.fact("A"), desk.fact("B"))
    assert [c["same_source"] for c in reply["conflicts"]] == [True]
    desk.state("C", replace=False)
    many = {"many_valued": ["berth"]}
    assert desk.send("assert", desk.fact("D"), policy=many)["conflicts"] == []
    head = desk.kb.head
    desk.state("A")
    assert (desk.values(), desk.kb.head) == (["A", "B", "C", "D"], head)
    desk.state("A", replace=True)
    assert desk.values() == ["A"]


def test_a_functional_slot_can_be_corrected(desk):
    desk.kb.assert_("(functional berth)", "CxCore")
    desk.state(1, start="2020-01-01")
    desk.state(2, start="2021-01-01")
    assert sorted(desk.values(at="any")) == [1, 2]


def test_rivals_are_candidates_and_no_contradiction(desk):
    desk.state("A", "Atlas", "2020-01-01", "2022-01-01")
    assert desk.state("B", "Boreas", "2022-01-01")["conflicts"] == []
    (conflict,) = desk.state("C", "Cyra", "2019-01-01", "2021-01-01")["conflicts"]
    assert conflict["kind"] == "conflict-candidate"
    assert [(v["value"], v["sources"]) for v in conflict["values"]] == [
        ("A", ["Atlas"]),
        ("C", ["Cyra"]),
    ]
    assert desk.send("query-current")["conflicts"] == []
    assert desk.send("query-current", at="2020-06-01")["conflicts"] == [conflict]
    assert desk.kb.contradictions(at="any") == []


def test_a_source_retracts_only_its_own(desk):
    desk.state(1)
    desk.send("corroborate", desk.fact(1, "Boreas"))
    assert "Atlas" in desk.refused("not-own-move", "retract", desk.fact(1, "Cyra"))
    desk.refused("not-found", "retract", desk.fact(True))
    desk.refused("not-found", "retract", desk.fact(1, start="2020-01-01"))
    (left,) = desk.send("retract", desk.fact(1, "Boreas"))["current_assertions"]
    assert left["corroborated_by"] == []
    desk.send("retract", desk.fact(1), desk.fact(1))
    assert [event for event, _ in desk.events()] == [
        "asserted",
        "corroborated",
        "corroboration-ended",
        "retracted",
    ]


def test_retract_takes_the_named_period_or_all(desk):
    periods = [desk.fact("A", start=f"{y}-01-01", end=f"{y}-06-01") for y in (2020, 2021, 2022)]
    desk.send("assert", *periods)
    desk.send("retract", desk.current(at="2021-02-01")[0])
    assert len(desk.values(at="any")) == 2
    desk.send("retract", desk.fact("A"))
    assert desk.values(at="any") == []


def test_a_request_is_atomic(desk):
    desk.state("A")
    rows = desk.fact("A", "Boreas"), desk.fact("B", "Boreas")
    assert desk.refused("not-found", "corroborate", *rows).startswith("Row 2: ")
    desk.refused("bad-time", "assert", desk.fact("B"), at="noon")
    assert [agent.name for agent in desk.kb.agents()] == ["Atlas"]


def test_inside_a_transaction(desk):
    with desk.kb.transaction():
        desk.state("A")
        written = desk.state("B")["transaction"]
        assert desk.values(trends=True) == ["B"]
        assert desk.state("C", "Boreas")["history"] == []
    assert written["id"] == f"tx-{desk.kb.head}"


@pytest.mark.parametrize(
    ("change", "code", "reason"),
    [
        ({"valid_from": "2026-01-01T09:00:00"}, "bad-time", "no time zone"),
        ({"valid_from": "soon"}, "bad-time", "not a time"),
        ({"valid_from": "2026-01-01", "valid_until": "2026-01-01"}, "bad-period", "empty"),
        ({"valid_from": "2026-01-02", "valid_until": "2026-01-01"}, "bad-period", "reversed"),
        ({"validTo": "2026-01-01"}, "bad-input", "valid_until"),
        ({"entity": 7}, "bad-input", "entity"),
        ({"source": " "}, "bad-input", "blank"),
        ({"value": ("sentexHandle", 7)}, "bad-input", "JSON"),
        ({"value": {1: 2}}, "bad-input", "JSON"),
        ({"value": float("nan")}, "bad-term", "finite"),
        ({"attribute": "\ud800"}, "bad-text", "surrogate"),
    ],
)
def test_a_bad_row_is_refused_with_its_number(desk, change, code, reason):
    message = desk.refused(code, "assert", desk.fact("A"), desk.fact("B") | change)
    assert message.startswith("Row 2: ") and reason in message


def test_an_endless_value_is_refused(desk):
    value = []
    value.append(value)
    desk.refused("too-deep", "assert", desk.fact(value))


@pytest.mark.parametrize(
    "request_",
    [
        [],
        {"operation": "assert"},
        {"operation": "forget", "assertions": []},
        {"operation": "assert", "assertions": [], "at": None},
        {"operation": "assert", "assertions": [], "as_of": "2026-01-01"},
        {"operation": "query-as-of", "assertions": []},
        {"operation": "assert", "assertions": [{"entity": "a", "attribute": "b", "source": "c"}]},
    ],
)
def test_a_bad_request_is_refused(desk, request_):
    with pytest.raises(koinii.KoiniiError) as refusal:
        execute(desk.kb, request_)
    assert refusal.value.code == "bad-input"


def test_times_are_kept_in_utc(tmp_path, desk):
    row = desk.fact("A", start="2020-01-01T02:00:00+02:00", end="2999-01-01")
    with koinii.open(tmp_path / "t.db") as kb:
        execute(kb, {"operation": "assert", "assertions": [row]})
    with koinii.open(tmp_path / "t.db") as kb:
        (found,) = execute(kb, {"operation": "query-current", "assertions": []})[
            "current_assertions"
        ]
    assert found["valid_from"] == "2020-01-01T00:00:00Z"
    assert found["valid_until"] == "2999-01-01T00:00:00Z"


def test_channels_do_not_leak(desk):
    (secret,) = desk.send("assert", desk.fact("A"), channel="CxSecret")["current_assertions"]
    desk.send("assert", desk.fact("B"), channel="CxOpen")
    assert desk.values(channel="CxOpen") == ["B"]
    assert desk.events(channel="CxOpen") == [("asserted", "B")]
    assert desk.values() == ["A", "B"]
    for operation in ("retract", "corroborate"):
        desk.refused("not-found", operation, desk.fact("A", "Boreas"), channel="CxOpen")
    speech_acts.endorse(desk.kb, "Outsider", secret["handle"])
    assert desk.current(channel="CxSecret")[0]["corroborated_by"] == []


def test_a_fixed_agent_speaks_only_as_itself(desk):
    caller = {"channel": "CxDocks", "agent": "Atlas"}
    desk.refused("not-a-member", "assert", desk.fact(1), **caller)
    desk.kb.channel("CxDocks").join("Atlas")
    desk.send("assert", desk.fact(1), **caller)
    for operation in ("assert", "retract", "corroborate"):
        for source in ("Boreas", "AgentAtlas"):
            desk.refused("not-own-source", operation, desk.fact(1, source), **caller)


def test_a_principal_has_only_what_it_was_granted(desk):
    desk.send("assert", desk.fact("hidden", "Boreas"), channel="CxSecret")
    old = desk.state("secret", start="2020-01-01")["current_assertions"][-1]
    governance = desk.kb.governance
    governance.grant("ann", "read", channel="CxCommons")
    governance.classify(old["handle"], "secret")
    desk.state("open", start="2022-01-01")
    desk.kb = desk.kb.acting_as("ann")
    assert desk.values(at="any", trends=True) == ["open"]
    assert desk.events() == [("asserted", "open")]
    desk.refused("forbidden", "assert", desk.fact("mine", "Ann"))
    governance.grant("ann", "assert", channel="CxCommons")
    governance.bind("ann", "Ann")
    desk.send("assert", desk.fact("mine", "Ann"))
    for operation in ("assert", "retract", "corroborate"):
        desk.refused("forbidden", operation, desk.fact("open", "Atlas"))


def test_replacing_many_values_with_many_is_refused_quickly(desk):
    desk.send("assert", *map(desk.fact, range(400)))
    desk.refused("too-large", "assert", *map(desk.fact, range(400, 800)))
