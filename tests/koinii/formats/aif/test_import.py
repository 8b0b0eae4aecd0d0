import json

import pytest

import koinii
from koinii.formats.aif import import_maps


def labels(kb):
    standings = kb.channel("CxTownHall").standing().values()
    return {s.sentex.sentence[1]: s.label for s in standings if not s.sentex.negated}


def test_each_act_becomes_its_move_in_the_order_of_speech(kb, debate, transcript):
    denial = debate.say("Bo", "C")
    premises = debate.say("Ann", "B2"), debate.say("Ann", "B1")
    claim, question = debate.say("Ann", "A"), debate.say("Cy", "Q", "Pure Questioning")
    order = [question, claim, premises[1], premises[0], denial]
    steps = [debate.reply(order[place], order[place + 1]) for place in range(4)]
    debate.node("YA", "Arguing", [steps[2]], [debate.inference(premises, claim)])
    debate.conflict(denial, claim)
    debate.node("YA", "Agreeing", [steps[3]], [premises[0]])
    note = debate.node("L", "Analyst: Ann : A")
    debate.node("YA", "Analysing", [note], [debate.locution_of[claim]])
    calls = []
    report = import_maps(kb, [debate.save()], progress=lambda *call: calls.append(call))
    assert transcript(kb) == [
        "Cy: (queries Cy Q)",
        "Ann: A",
        "Ann: B1",
        "Ann: B2",
        "Ann: (justifies Ann (because B2 B1) A)",
        "Bo: C",
        "Bo: (endorses Bo B2)",
        "Bo: (not A)",
        "Bo: (disputes Bo A)",
        "Bo: (justifies Bo C (not A))",
    ]
    assert (kb.channels(), report.skipped, calls[-1]) == (["CxTownHall"], [], (8, 8))


def test_reported_speech_is_not_the_quoted_speakers_own(kb, debate, transcript):
    for reporter, text in (("Ann", "A"), ("Bo", "B")):
        said = debate.locution_of[debate.say("Bo", text)]
        debate.node("YA", "Asserting", [debate.node("L", f"{reporter}: Bo said {text}")], [said])
    import_maps(kb, [debate.save()])
    assert transcript(kb) == ["Bo (quoted by Ann): A", "Bo: B"]


def test_a_map_with_no_speakers_keeps_its_arguments(kb, debate):
    claim, attack, defence, _ = (debate.node("I", text) for text in "ABCD")
    debate.conflict(attack, claim)
    debate.conflict(defence, attack)
    debate.inference([defence], claim)
    assert import_maps(kb, [debate.save()]).skipped == []
    assert kb.channel("CxTownHall").members() == ["Unknown speaker"]
    assert labels(kb) == {"A": "accepted", "B": "rejected", "C": "accepted", "D": "accepted"}


def test_a_conflict_with_an_inference_undercuts_it(kb, debate):
    claim, premise = debate.say("Ann", "A"), debate.say("Ann", "B")
    undercut = debate.node("CA", "Default Conflict", [debate.say("Bo", "C")])
    debate.edges.append({"fromID": undercut, "toID": debate.inference([premise], claim)})
    debate.conflict(debate.say("Bo", "D"), debate.locution_of[claim])
    import_maps(kb, [debate.save()])
    assert labels(kb) == {"A": "rejected", "B": "accepted", "C": "accepted", "D": "accepted"}


def test_cycles_import(kb, debate):
    one, other = debate.say("Ann", "A"), debate.say("Bo", "B")
    for source, target in ((one, other), (other, one)):
        debate.reply(source, target)
        debate.conflict(source, target)
    assert import_maps(kb, [debate.save()]).counts["conflicts imported"] == 2
    assert labels(kb) == {"A": "undecided", "B": "undecided"}


def test_what_makes_no_move_is_reported_with_its_reason(kb, debate):
    one, other = debate.say("Ann", "A"), debate.say("Ann", "B")
    circle = debate.node("CA", "", [one])
    reasons = {
        debate.conflict(one, other): "Ann's own words",
        debate.inference([one], one): "its premise is its conclusion",
        debate.inference([], one): "no source",
        debate.node("CA", "", [one]): "no target",
        debate.conflict(one, debate.reply(one, other)): "makes no move",
        debate.node("CA", "", [other, circle], [circle]): "makes no move",
        circle: "makes no move",
        debate.inference([debate.node("I", " ")], one): "no text",
        debate.node("RA.", "", [one], [other]): "its type, RA., is not",
    }
    path = debate.save()
    report = import_maps(kb, [path])
    skipped = {entry.where: entry.reason for entry in report.skipped}
    for node, reason in reasons.items():
        assert reason in skipped[f"{path}, node {node}"]
    assert [report.counts[f"{kind}s skipped"] for kind in ("conflict", "inference")] == [5, 3]


@pytest.mark.parametrize(
    ("spellings", "people"),
    [
        (["Mira Dunleavy", "MIRA  DUNLEAVY", "Mira Dunlaevy"], ["Mira Dunleavy"]),
        (["Ode Unknown", "Unknown Ode", "Ode\xa0", "[0:12:30] Ode"], ["Ode"]),
        (["Town Council", "the Town Council"], ["Town Council"]),
        (["Unkown Speaker", "Unknown"], ["Unknown speaker"]),
        (["Speaker 12", "Speaker 21", "Carla Wu", "Clara Wu", "Carla", "Jon", "John"], None),
        (['李 "(x)" ;', "Agent", "Core", "TownHall"], None),
    ],
)
def test_spellings_of_one_name_merge_and_others_do_not(kb, new_map, spellings, people):
    for number, spelling in enumerate(spellings):
        debate = new_map()
        debate.say(spelling, f"At 10:30: point {number}")
        import_maps(kb, [debate.save()])
    assert sorted(kb.channel("CxTownHall").members()) == sorted(people or spellings)


def test_maps_that_reuse_ids_stay_apart(kb, new_map, transcript):
    files = []
    for premise in "BC":
        debate = new_map()
        debate.inference([debate.say("Ann", premise)], debate.say("Ann", "A"))
        files.append(debate.save(f"{premise}.json"))
    counts = import_maps(kb, files).counts
    assert (counts["propositions"], counts["inferences"]) == (3, 2)
    assert {"Ann: (justifies Ann B A)", "Ann: (justifies Ann C A)"} < set(transcript(kb))


@pytest.mark.parametrize("together", [True, False])
def test_a_node_that_recurs_keeps_its_speaker(kb, debate, transcript, together):
    claim = debate.say("Ann", "A")
    first = debate.save("1.json")
    attack = debate.say("Bo", "B")
    debate.conflict(attack, claim)
    second = debate.save("2.json", only={claim, *range(attack, attack + 4)})
    for files in [[first, second]] if together else [[first], [second]]:
        import_maps(kb, files)
    assert transcript(kb)[:4] == ["Ann: A", "Bo: B", "Bo: (not A)", "Bo: (disputes Bo A)"]
    report = import_maps(kb, [second, debate.save("whole.json"), first])
    assert (report.added, report.counts["conflicts"]) == (0, 1)


def test_importing_again_undoes_no_retraction(kb, debate, transcript):
    claim = debate.say("Ann", "A")
    debate.conflict(debate.say("Bo", "B"), claim)
    path = debate.save()
    import_maps(kb, [path])
    kb.retract(kb.match('(statement "A")')[0].handle)
    before = kb.head, transcript(kb)
    assert import_maps(kb, [path, path]).added == 0
    assert (kb.head, transcript(kb)) == before

    debate.inference([claim], debate.say("Bo", "C"))
    (skipped,) = import_maps(kb, [debate.save()]).skipped
    assert "retracted" in skipped.reason


def test_a_failure_midway_leaves_nothing_even_inside_a_transaction(kb, debate, transcript):
    debate.say("Ann", "A")
    debate.say("B\0", "B")
    with kb.transaction():
        kb.channel("CxOther").join("Cy").say("kept")
        with pytest.raises(koinii.KoiniiError, match=r"map\.json, node 6"):
            import_maps(kb, [debate.save()])
    assert (transcript(kb), kb.channels()) == (["Cy: kept"], ["CxOther"])


@pytest.mark.parametrize(
    ("folder", "channel"),
    [("2016", "CxMaps2016"), ("core", "CxMapsCore"), ("atlas", "CxMapsAtlas"), ("辩论", "Cx辩论")],
)
def test_any_folder_gives_a_channel(kb, atlas, debate, tmp_path, folder, channel):
    debate.say("Ann", "A")
    debate.folder = tmp_path / folder
    debate.folder.mkdir()
    import_maps(kb, [debate.save()])
    import_maps(kb, [debate.save()], channel="CxChosen")
    assert kb.channel(channel).members() == kb.channel("CxChosen").members() == ["Ann"]


NODES = [("I", "A"), ("L", "A"), ("YA", "Asserting")]
PEOPLE = [{"participantID": 7, "firstname": "Ann", "surname": "Lee"}]
XAIF = {
    "nodes": [{"nodeID": f"{n}_9", "type": t, "text": text} for n, (t, text) in enumerate(NODES)],
    "edges": [{"fromID": "1_9", "toID": "2_9"}, {"fromID": "2_9", "toID": "0_9"}],
    "locutions": [{"nodeID": "1_9", "personID": "7"}],
    "participants": PEOPLE,
}
OVA = {
    "nodes": [
        {"id": n, "type": t, "text": text, "participantID": "7"}
        for n, (t, text) in enumerate(NODES)
    ],
    "edges": [{"from": {"id": 1}, "to": {"id": 2}}, {"from": {"id": 2}, "to": {"id": 0}}],
    "participants": [{"id": 7, "firstname": "Ann", "surname": "Lee"}],
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("content", [XAIF, {"AIF": XAIF, "OVA": {}}, {"aif": XAIF}, OVA])
def test_dialects(kb, tmp_path, transcript, content, encoding):
    (path := tmp_path / "map.json").write_text(json.dumps(content), encoding=encoding)
    import_maps(kb, [path])
    assert transcript(kb) == ["Ann Lee: A"]


NODE = {"nodeID": 4, "type": "I", "text": "A"}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{"nodes": [', "line 1 column 12"),
        pytest.param("[" * 100_000, "nests too deeply", id="deep"),
        (" ", "is empty"),
        ([], "not an argument map"),
        ({"nodes": []}, '"edges" is missing'),
        ({"nodes": [7], "edges": []}, 'entry 1 of "nodes"'),
        ({"nodes": [{"nodeID": 4}], "edges": []}, 'node 4, "type" is missing'),
        ({"nodes": [NODE | {"text": ["A"]}], "edges": []}, 'node 4, "text"'),
        ({"nodes": [NODE | {"text": "\ud800"}], "edges": []}, 'node 4, "text"'),
        ({"nodes": [NODE, NODE | {"text": "B"}], "edges": []}, "have the id 4"),
        ({"nodes": [NODE], "edges": [{"edgeID": 2, "fromID": 4}]}, 'edge 2, "toID" is missing'),
        ({"nodes": [NODE], "edges": [{"fromID": 4, "toID": 9}]}, "names node 9"),
    ],
)
def test_a_malformed_map_is_refused_by_file_and_node(kb, debate, refused, content, said):
    debate.say("Ann", "A")
    bad = debate.folder / "bad.json"
    bad.write_text(content if isinstance(content, str) else json.dumps(content))
    message = refused("bad-map", import_maps, kb, [debate.save(), bad])
    assert "bad.json" in message
    assert said in message
