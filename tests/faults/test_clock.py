from datetime import UTC, datetime

import pytest

import kip_bridge
import koinii


@pytest.mark.parametrize("back", [{"microseconds": -1}, {"hours": -1}, {"days": -30_000}])
def test_commits_keep_their_order_when_the_clock_steps_back(kb, atlas, clock, back):
    nexus, start = kip_bridge.Nexus(kb), clock.time
    first = atlas.claim("(on Call)", valid_from=start)
    clock.advance(**back)
    second = atlas.claim("(on Leave)")
    assert kb.sentex(first).created_at == kb.sentex(second).created_at == start
    assert len(kb.match("(on ?what)")) == len(kb.match("(on ?what)", as_of=start)) == 2
    assert len(set(nexus.run("FIND(?a.asserted_at) WHERE { ?a ASSERTION {} }"))) == 1
    assert kb.check().ok


def test_a_jump_ahead_removes_nothing_and_the_check_mentions_it(kb, atlas, boreas, clock):
    today = clock.time
    claim = atlas.claim("(on Call)", valid_until="2027-01-01")
    reply = boreas.endorse(claim)
    clock.time = datetime(9999, 12, 1, tzinfo=UTC)
    late = atlas.say("It is late.")
    clock.time = today
    assert kb.sentex(atlas.say("It is not.")).created_at == kb.sentex(late).created_at
    assert kb.sentex(reply) and kb.match("(on ?what)", at=today)
    report = kb.check()
    assert report.ok and "days ahead of the clock" in report.notes[0]


def test_reading_during_a_jump_leaves_no_trace(kb, atlas, clock):
    atlas.claim("(on Call)", valid_until="2027-01-01")
    clock.advance(days=9000)
    assert not kb.match("(on ?what)")
    clock.advance(days=-9000)
    assert kb.match("(on ?what)") and not kb.check().notes


@pytest.mark.parametrize("reading", [1.8e12, float("nan"), float("inf"), -1e18])
def test_a_clock_that_gives_no_date_writes_nothing(reading, refusal):
    seconds = [1.8e9]
    with koinii.open(clock=lambda: seconds[-1]) as kb:
        seconds.append(reading)
        assert refusal(kb.assert_, "(a B)", "CxA").code == "bad-time"
        seconds.pop()
        assert kb.head == 1 and kb.assert_("(a B)", "CxA")
