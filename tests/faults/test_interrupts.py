"""KeyboardInterrupt is raised at each point of a call where Python looks for signals."""

import sys
import threading
from contextlib import suppress
from itertools import count

import pytest

import koinii
from tests.faults.mixed import Writer, contents, open_kb


def interrupted(call, point):
    """Whether `call` got as far as that point: a function's start, or the end of a built-in's."""
    points = count()

    def profile(frame, event, _):
        if event in ("call", "c_return") and next(points) == point:
            raise KeyboardInterrupt

    try:
        sys.setprofile(profile)
        call()
    except KeyboardInterrupt:
        pass
    finally:
        sys.setprofile(None)
    return next(points) > point


def assert_at_rest(kb):
    """No transaction is open, and another thread can have its turn."""
    engine, turns = kb.engine, []
    assert engine.journal.depth == engine.reading.depth == 0

    def take_a_turn():
        turns.append(engine.store.lock.acquire(False))
        engine.store.lock.release()

    thread = threading.Thread(target=take_a_turn)
    thread.start()
    thread.join()
    assert turns == [True]


@pytest.fixture(params=["memory", "file"])
def kb(request, path):
    with open_kb(path if request.param == "file" else None, durability="process") as opened:
        yield opened


def test_a_move_is_whole_or_absent_and_the_next_is_committed(kb):
    atlas = kb.channel("CxDeploy").join("Atlas")
    kb.assert_("(implies (said ?n) (heard ?n))", "CxDeploy")
    for point in count():
        head = kb.head
        reached = interrupted(lambda n=point: atlas.claim(f"(said {n})"), point)
        assert_at_rest(kb)
        kept = kb.head - head
        assert len(kb.match(f"(said {point})")) == len(kb.match(f"(heard {point})")) == kept
        atlas.say(f"After {point}.")
        assert kb.head == head + kept + 1
        if not reached:
            break
    assert point > 100 and kb.check().faults == []


def test_a_read_leaves_no_snapshot_open(kb):
    channel = kb.channel("CxDeploy")
    channel.join("Atlas").claim("(said 1)")
    for point in count():
        reached = interrupted(lambda: channel.match("(said ?n)"), point)
        assert_at_rest(kb)
        assert kb.assert_(f"(n {point})", "CxDeploy") and len(channel.match("(said ?n)")) == 1
        if not reached:
            break


def test_a_transaction_that_catches_it_keeps_no_half_of_a_move(kb):
    channel = kb.channel("CxDeploy")
    atlas, boreas = channel.join("Atlas"), channel.join("Boreas")
    for point in count():
        claim = atlas.claim(f"(said {point})")
        with suppress(koinii.KoiniiError), kb.transaction():
            reached = interrupted(lambda claim=claim: boreas.dispute(claim), point)
            boreas.say(f"After {point}.")
        assert_at_rest(kb)
        edges = kb.match(f"(disputes Boreas (sentexHandle {claim}))")
        assert len(edges) == len(kb.match(f"(not (said {point}))"))
        if not reached:
            break
    assert kb.check().faults == []


@pytest.mark.parametrize("kind", ["claim", "cascade", "rule", "defeat", "kip", "supersede"])
def test_what_is_cached_stays_true(kind, stride=41):
    def prepared():
        writer = Writer(open_kb(), 3)
        for each in ("join", "claim", "kip", "rule", "claim", "reply"):
            writer.step(each)
        return writer

    def finished(writer):
        follower = Writer(writer.kb, 4)
        follower.numbers = count(1000)
        for each in ("join", "claim", "kip", "claim", "claim", "cascade"):
            follower.step(each)
        return contents(writer.kb)

    without, whole = prepared(), prepared()
    whole.step(kind)
    expected = finished(without), finished(whole)
    for point in count(0, stride):
        writer = prepared()
        reached = interrupted(lambda writer=writer: writer.step(kind), point)
        assert finished(writer) in expected, point
        if not reached:
            break


def test_on_postgres(postgres_url, stride=7):
    with open_kb(postgres_url, durability="process") as kb, open_kb(postgres_url) as other:
        atlas = kb.channel("CxDeploy").join("Atlas")
        for point in count(0, stride):
            reached = interrupted(lambda n=point: atlas.claim(f"(said {n})"), point)
            assert_at_rest(kb)
            assert other.sentex(atlas.say(f"After {point}."))
            if not reached:
                break
        assert kb.check().faults == []
