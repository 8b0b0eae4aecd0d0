"""The pages' own reads give what the engine's whole-store reads give."""

import random
from contextlib import suppress

import pytest

import koinii
from koinii.inspector.reads import disputes, lens, neighbourhood, threads, walks


def every(read, page, cursor="before", start=None, **parameters):
    found, at = [], start
    while True:
        answer = read(page, **parameters, **{cursor: at})
        found += answer["items"]
        if (at := answer["cursor"]) is None:
            return found


def quarrel(kb, seed):
    """A random debate in two channels, with rules, declarations, rulings and retractions."""
    draw = random.Random(seed)
    for declaration in ("(disjoint cat dog)", "(functional age)", "(implies (wet ?x) (cat ?x))"):
        kb.assert_(declaration, "CxSpeechActs" if "implies" not in declaration else "CxOne")
    agents = [kb.channel(cx).join(name) for cx in ("CxOne", "CxTwo") for name in "ABC"]
    said = []
    for _ in range(120):
        agent, roll = draw.choice(agents), draw.random()
        own = [handle for channel, handle in said if channel == agent.channel.name]
        with suppress(koinii.KoiniiError):
            if roll < 0.3 or not own:
                subject = draw.choice("XYZ")
                form = draw.choice(["(wet {})", "(cat {})", "(dog {})", "(age {} 1)", "(age {} 2)"])
                made = agent.claim(form.format(subject))
            elif roll < 0.5:
                made = agent.dispute(draw.choice(own), reason=draw.choice([None, "No."]))
            elif roll < 0.7:
                made = agent.justify(draw.choice(own), koinii.cite(draw.choice(own)))
            elif roll < 0.8:
                made = agent.endorse(draw.choice(own))
            elif roll < 0.83:
                made = kb.assert_(f"(dog {draw.choice('XYZ')})", agent.channel.name)
            elif roll < 0.85:
                made = kb.assert_(f"(not (wet {draw.choice('XY')}))", "CxOne", None, "monotonic")
            else:
                kb.retract(draw.choice(own))
                continue
            said.append((agent.channel.name, made))


@pytest.fixture(params=["whole", "in scraps"])
def scraps(request, monkeypatch):
    """Also with the limits so low that a small store takes the paths of a large one."""
    if request.param == "in scraps":
        for name, value in {"_NEAREST": 8, "_STRIDE": 4, "_STRETCH": 5, "_BATCH": 2}.items():
            monkeypatch.setattr(walks, name, value)
        monkeypatch.setattr(walks, "PATIENCE", -1)
        monkeypatch.setattr(lens, "_FEW", 3)
        monkeypatch.setattr(disputes, "PAGE", 2)


@pytest.mark.parametrize("seed", range(3))
def test_disputes_are_the_engines(kb, read, seed, scraps):
    quarrel(kb, seed)
    for as_of in (None, kb.head // 2):
        for context in (None, "CxOne"):
            expected = [
                (d.kind, d.supporters, d.opponents, d.state)
                for d in kb.disputes(context, as_of=as_of)
            ]
            found = [
                (d["kind"], d["sides"][0]["agents"], d["sides"][1]["agents"], d["state"])
                for d in every(read, "disputes", context=context, as_of=as_of)
            ]
            assert expected and sorted(found) == sorted(expected)


@pytest.mark.parametrize("seed", range(4))
def test_a_neighbourhood_gives_the_channels_standing(kb, read, seed):
    quarrel(kb, seed)
    for as_of in (None, kb.head // 2):
        standings = kb.channel("CxOne").standing(as_of=as_of)
        assert len(standings) > 5
        for handle, expected in standings.items():
            page = read("sentex", context="CxOne", as_of=as_of, handle=handle)
            assert not page["partial"] and page["graph"]["nodes"]
            assert (page["standing"]["label"], page["standing"]["reason"]) == expected[1:3]


def test_positions_are_what_an_agent_holds(kb, read, scraps):
    quarrel(kb, 1)
    for name in "ABC":
        found = {card["handle"] for card in every(read, "positions", context="CxOne", name=name)}
        assert found == {sentex.handle for sentex in kb.held_by(name, "CxOne")} != set()


def test_threads_page_both_ways_past_another_channels_traffic(kb, atlas, boreas, read, scraps):
    noisy, claims = kb.channel("CxNoise").join("Dora"), []
    for number in range(45):
        claims.append(atlas.claim(f"(step{number % 3} S{number})"))
        noisy.say(f"Noise {number}")
    boreas.dispute(claims[0])
    atlas.retract(claims[1])
    newest = every(read, "threads", context="CxDeploy")
    assert [card["handle"] for card in newest] == claims[::-1]
    assert every(read, "threads", "after", 0, context="CxDeploy") == newest[::-1]
    assert len(every(read, "threads")) == 90


def test_a_thread_is_the_engines_with_its_swept_replies(kb, atlas, boreas, cyra, read):
    claim = atlas.say("It is up.")
    boreas.endorse(claim)
    atlas.dispute(cyra.dispute(claim, reason="The probe failed."))
    before = kb.head
    atlas.retract(claim)
    for as_of in (before, None):
        items = read("replies", handle=claim, as_of=as_of)["items"]
        expected = kb.thread(claim, as_of=as_of, removed=True)[1:]
        assert [(c["handle"], c["depth"], c["removal"]) for c in items] == [
            (move.handle, move.depth, move.sentex.removal) for move in expected
        ]
    openers = read("threads")["items"]
    assert [(card["negated"], card["removal"]) for card in openers if card["plain"]][-2:] == [
        (True, None),
        (False, "retracted"),
    ]
    assert read("latest")["items"][0]["event"] == "removed"


def test_search_keeps_to_the_channel_and_finds_what_has_gone(kb, atlas, read, scraps):
    noisy = kb.channel("CxNoise").join("Dora")
    with kb.transaction():
        said = [(atlas.say(f"Router {n}"), noisy.say(f"router {n}"))[0] for n in range(70)]
    atlas.retract(said[-1])
    found = every(read, "search", context="CxDeploy", q="ROUTER")
    assert [card["handle"] for card in found] == said[::-1]
    assert found[0]["removal"] == "retracted" and len(every(read, "search", q="router")) == 140


def test_a_crowd_of_replies_comes_in_pages(kb, atlas, boreas, read):
    claim = atlas.say("Popular")
    with kb.transaction():
        reasons = [boreas.justify(claim, f"Reason {number}") for number in range(230)]
    assert [c["handle"] for c in every(read, "replies", "after", 0, handle=claim)] == reasons
    (opener,) = read("threads")["items"]
    assert opener["uncounted"] and opener["counts"] == {"justify": threads._MOST_COUNTED}
    assert read("sentex", handle=claim)["graph"]["cut"]


def test_a_debate_too_large_to_read_says_so(kb, atlas, boreas, read):
    claim = atlas.say("Endless")
    with kb.transaction():
        for number in range(neighbourhood.MOST_NEIGHBOURS):
            boreas.justify(claim, f"Reason {number}")
    boreas.dispute(claim, reason="The last word")
    page = read("sentex", handle=claim)
    assert page["partial"] and page["standing"] is None
    assert {node["label"] for node in page["graph"]["nodes"]} == {None}
    assert [side["agents"] for side in page["sides"]] == [["Atlas"], ["Boreas"]]
    assert read("sentex", handle=claim, whole=1)["standing"]["label"] == "undecided"
    assert read("threads")["items"][0]["standing"] is None


def test_the_graph_draws_support_attack_and_undercut(atlas, boreas, cyra, read):
    up, ping = atlas.say("It is up."), atlas.say("The ping came back.")
    reason = atlas.justify(up, koinii.cite(ping))
    cyra.dispute(up, reason="The probe failed.")
    boreas.dispute(reason, reason="The proxy answers pings.")
    nodes = read("sentex", handle=up)["graph"]["nodes"]
    drawn = {
        (node["agents"][0], node["kind"], link["relation"], nodes[link["to"]]["card"]["handle"])
        for node in nodes
        for link in node["links"]
    }
    assert drawn >= {
        ("Atlas", "reason", "supports", up),
        ("Atlas", "claim", "supports", reason),
        ("Cyra", "claim", "attacks", up),
        ("Boreas", "claim", "attacks", reason),
    }


def test_provenance_has_the_proof_the_history_and_the_correction(kb, atlas, read):
    rule = kb.assert_("(implies (wet ?x) (slippery ?x))", "CxDeploy")
    wet = atlas.claim("(wet Floor)")
    (conclusion,) = kb.match("(slippery Floor)")
    steps = read("sentex", handle=conclusion.handle)["proof"]
    assert [(s["role"], s["handle"]) for s in steps[1:]] == [("rule", rule), ("premise", wet)]
    before = kb.head
    dry = atlas.revise(wet, "(dry Floor)")
    page = read("sentex", handle=wet)
    assert page["corrected_by"]["handle"] == dry
    assert [change["kind"] for change in page["history"]] == ["added", "removed"]
    assert read("sentex", handle=dry)["corrects"]["handle"] == wet
    past = read("sentex", handle=wet, as_of=before)
    assert past["corrected_by"] is None and len(past["history"]) == 1


def test_the_lattice_ranks_viewers_first_and_survives_a_cycle(kb, atlas, read):
    kb.assert_("(genlCx CxLoop CxDeploy)", "CxUniverse")
    kb.assert_("(genlCx CxDeploy CxLoop)", "CxUniverse")
    ranks = {node["name"]: node["rank"] for node in read("lattice", name="CxAtlas")["nodes"]}
    assert ranks["CxDeploy"] < ranks["CxAtlas"] < ranks["CxSpeechActs"] < ranks["CxCore"]
    assert "CxLoop" in ranks
