"""Open, notified, stale and resolved: A3."""

from datetime import timedelta
from itertools import product
from random import Random

import pytest

from koinii.adjudication import lifecycle
from tests.koinii.adjudication.scene import NOT_READY, READY

DAY, TICK = timedelta(days=1), timedelta(milliseconds=1)


def test_a_dispute_is_notified_once_and_goes_stale_after_a_day(scene):
    deploy, state = scene.deploy, scene.kb.dispute_state
    assert state(scene.claim) == "open"
    (dispute,) = deploy.notify()
    assert dispute.state == state(scene.challenge) == "notified"
    scene.now += DAY
    head = scene.kb.head
    assert deploy.notify() == deploy.sweep_stale() == []
    assert scene.kb.head == head
    scene.now += TICK
    assert [found.state for found in deploy.sweep_stale()] == ["stale"]
    assert deploy.disputes(as_of=head)[0].state == "notified"
    assert scene.kb.reopen(dispute) == 2
    assert state(dispute) == "open"
    scene.boreas.withdraw_dispute(scene.challenge)
    assert state(dispute) == "resolved"


def test_a_newcomer_opens_a_notified_dispute_again(scene):
    scene.deploy.notify()
    scene.cyra.claim(NOT_READY)
    (dispute,) = scene.deploy.disputes()
    assert dispute.state == scene.kb.dispute_state(dispute) == "open"
    assert [found.opponents for found in scene.deploy.notify()] == [["Boreas", "Cyra"]]
    scene.boreas.retract(scene.rebuttal)
    assert scene.kb.dispute_state(dispute) == "notified"


def test_a_backlog_is_notified_a_part_at_a_time(scene):
    scene.deploy.notify()
    sentences = [f"(up Web{number})" for number in range(90)]
    for sentence in sentences:
        scene.cyra.dispute(scene.atlas.claim(sentence))
    parts = [[str(d.sentence) for d in scene.deploy.notify(most=40)] for _ in range(4)]
    assert parts == [sentences[:40], sentences[40:80], sentences[80:], []]
    scene.now += 2 * DAY
    assert [len(scene.deploy.sweep_stale(most=50)) for _ in range(3)] == [50, 41, 0]


def test_only_the_new_dispute_is_returned(scene):
    scene.deploy.notify()
    scene.cyra.dispute(scene.atlas.claim("(up Web)"))
    assert [str(found.sentence) for found in scene.deploy.notify()] == ["(up Web)"]


def test_like_disputes_in_two_channels_are_marked_apart(scene):
    ops = scene.kb.channel("CxOps")
    ops.join("Boreas").dispute(ops.join("Atlas").claim(READY))
    scene.deploy.notify()
    assert [dispute.state for dispute in scene.kb.disputes()] == ["open"]
    assert len(ops.notify()) == 1
    assert [dispute.state for dispute in scene.kb.disputes()] == ["notified"]


def test_a_large_split_takes_one_record(scene):
    for number in range(50):
        scene.deploy.join(f"Pro{number}").claim(READY)
        scene.deploy.join(f"Con{number}").claim(NOT_READY)
    (dispute,) = scene.deploy.notify()
    assert len(scene.kb.match("?record", "CxAdjudication")) == 1
    assert scene.kb.reopen(dispute) == 51 * 51


@pytest.mark.parametrize("after", [60, "1d", -DAY])
def test_the_age_must_be_a_length_of_time(scene, after):
    assert scene.refusal(scene.deploy.sweep_stale, after) == "bad-input"


@pytest.mark.parametrize("seed", range(10))
def test_marks_behave_as_if_each_pair_had_its_own(scene, seed):
    random, kb = Random(seed), scene.kb
    sides, born = ([scene.claim], [scene.rebuttal]), dict.fromkeys(range(99), scene.now)
    marks = {"notified": set(), "stale": set()}
    for turn in range(40):
        pairs = set(product(*sides))
        match random.choice(["claim", "claim", "notify", "sweep", "reopen", "reopen"]):
            case "claim":
                against = random.randrange(2)
                handle = scene.deploy.join(f"Late{turn}").claim((READY, NOT_READY)[against])
                sides[against].append(handle)
                born[handle] = scene.now
            case "notify":
                fresh = pairs - marks["notified"] - marks["stale"]
                found = lifecycle.notify(kb, "CxDeploy")
                assert sorted((c.first.handle, c.second.handle) for c in found) == sorted(fresh)
                marks["notified"] |= fresh
            case "sweep":
                old = {pair for pair in pairs if all(born[h] + DAY < scene.now for h in pair)}
                found = lifecycle.sweep_stale(kb, "CxDeploy")
                assert {(c.first.handle, c.second.handle) for c in found} == old - marks["stale"]
                marks["stale"] |= old
            case "reopen":
                pair = random.choice(sorted(pairs))
                assert kb.reopen(pair) == sum(pair in marked for marked in marks.values())
                marks = {name: marked - {pair} for name, marked in marks.items()}
        scene.now += DAY / 5
    for pair in product(*sides):
        wanted = next((name for name in ("stale", "notified") if pair in marks[name]), "open")
        assert kb.dispute_state(pair) == wanted
