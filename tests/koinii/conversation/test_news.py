import queue
from datetime import UTC, date, datetime

import pytest

import koinii


def story(changes):
    return [(change.kind, change.sentex.text) for change in changes]


def test_the_feed_has_additions_belief_changes_and_removals(kb, deploy, atlas, boreas):
    start = kb.head
    claim = atlas.claim("(p a)")
    boreas.endorse(claim)
    kb.assert_("(not (p a))", "CxDeploy", strength="monotonic")
    atlas.retract(claim)
    endorsement = f"(endorses Boreas (sentexHandle {claim}))"
    changes = deploy.changes(start)
    assert story(changes) == [
        ("added", "(p a)"),
        ("added", endorsement),
        ("added", "(not (p a))"),
        ("changed", "(p a)"),
        ("removed", "(p a)"),
        ("removed", endorsement),
    ]
    assert [changes[place].sentex.believed for place in (0, 3)] == [True, False]
    assert changes.cursor == kb.head


@pytest.mark.parametrize("limit", [1, 2, 7])
def test_paging_by_cursor_gives_the_whole_feed(kb, atlas, boreas, limit):
    early = atlas.claim("(p early)")
    with kb.transaction():
        kb.assert_("(not (p early))", "CxDeploy", strength="monotonic")
        for number in range(5):
            boreas.dispute(claim := atlas.claim(f"(p {number})"))
            atlas.retract(claim)
    atlas.retract(early)
    page = kb.changes(limit=limit)
    seen = list(page)
    while page.truncated:
        page = kb.changes(page.cursor, limit=limit)
        seen += page
    assert seen == kb.changes()


@pytest.mark.parametrize("cursor", ["soon", -1, 10**6, "1.9.1", None])
def test_a_bad_cursor_is_refused(kb, refused, cursor):
    refused("bad-cursor", kb.changes, cursor)


def test_a_subscriber_hears_only_commits_in_its_channel(kb, deploy, atlas):
    with deploy.subscribe() as news:
        with kb.preview():
            atlas.claim("(p never)")
            assert news.poll() == []
        kb.assert_("(p elsewhere)", "CxOther")
        atlas.claim("(p a)"), atlas.claim("(p b)"), atlas.claim("(p c)")
        assert next(news).sentex.text == "(p a)"
        cursor = news.cursor
        assert story(news.poll(limit=1) + news.poll()) == [("added", "(p b)"), ("added", "(p c)")]
        assert news.poll(timeout=0.01) == []
    assert list(news) == []
    assert len(deploy.subscribe(since=cursor).poll()) == 2


def test_a_callback_hears_another_connection_and_survives_its_own_error(tmp_path, caplog):
    heard = queue.Queue()

    def listen(change):
        heard.put(change.sentex.text)
        raise ValueError("a listener's own fault")

    with koinii.open(tmp_path / "kb.db") as one, koinii.open(tmp_path / "kb.db") as other:
        with one.subscribe(listen):
            other.assert_("(p a)", "CxA"), other.assert_("(p b)", "CxA")
            assert [heard.get(timeout=10), heard.get(timeout=10)] == ["(p a)", "(p b)"]
        assert "a listener's own fault" in caplog.text


def test_closing_the_knowledge_base_ends_a_subscription(kb):
    news = kb.subscribe()
    kb.close()
    assert list(news) == []


@pytest.mark.parametrize(
    "since", ["2030-01-02", date(2030, 1, 2), datetime(2030, 1, 2, 9, tzinfo=UTC)]
)
def test_the_feed_and_an_inbox_can_start_at_an_instant(since):
    times = [datetime(2030, 1, 1, tzinfo=UTC)]
    deploy = koinii.open(clock=lambda: times[-1]).channel("CxDeploy")
    atlas, boreas = deploy.join("Atlas"), deploy.join("Boreas")
    boreas.query("Early?")
    times.append(datetime(2030, 1, 3, tzinfo=UTC))
    late = boreas.query("Late?")
    assert [move.handle for move in atlas.inbox(since)] == [late]
    assert [change.sentex.handle for change in deploy.changes(since)] == [late]
