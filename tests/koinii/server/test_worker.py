"""Shared commits and the time limit, driven without HTTP so that the grouping is certain."""

import asyncio
import itertools
import threading

import pytest

import koinii
from kip_bridge import Nexus
from koinii import tokens
from koinii.server.limits import Limits
from koinii.server.replies import Replies
from koinii.server.worker import Worker

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 0 FROM n) SELECT count(*) FROM n"


@pytest.fixture
def worker(kb, monkeypatch):
    monkeypatch.setattr("koinii.server.worker._SHARING_SECONDS", 60)
    started = Worker(kb.engine, Limits(query_seconds=0.5))
    yield started
    started.close()


def together(worker, *works, writes=True):
    """Each one's result, or its refusal's code, or its exception."""

    async def run():
        queued = threading.Event()
        first = worker.submit(queued.wait, writes=writes)
        futures = [worker.submit(work, writes=writes) for work in works]
        queued.set()
        return (await asyncio.gather(first, *futures, return_exceptions=True))[1:]

    return [getattr(outcome, "code", outcome) for outcome in asyncio.run(run())]


def said(kb):
    return [row["sentence"] for row in kb.moves()]


def test_each_move_keeps_its_own_commit_and_a_refusal_touches_no_other(kb, atlas, worker):
    head, old = kb.head + 1, atlas.claim("(p old)")
    first, refused, retraction, last = together(
        worker,
        lambda: atlas.claim("(p a)"),
        lambda: atlas.endorse(9999),
        lambda: atlas.retract(old),
        lambda: atlas.claim("(p b)"),
    )
    assert worker.flushes == 1 and refused == "not-found" and retraction.handles == [old]
    assert (kb.head, last) == (head + 3, first + 1)
    states = [[s.text for s in kb.match("(p ?x)", as_of=head + n)] for n in (1, 2, 3)]
    assert states == [["(p old)", "(p a)"], ["(p a)"], ["(p a)", "(p b)"]]


def test_each_write_keeps_its_own_space_seq(kb, worker):
    nexus, create = Nexus(kb), 'CREATE CONCEPT ?who { TYPE "Person" NAME :name }'
    results = together(worker, *(lambda n=n: nexus.run(create, name=n) for n in "ABC"))
    assert worker.flushes == 1 and [result["space_seq"] for result in results] == [1, 2, 3]
    names = 'FIND(?p.name) WHERE { ?p {type: "Person"} } AS OF SEQ 2'
    assert nexus.run(names) == ["A", "B"]


@pytest.mark.parametrize("fault", ["bug", "python", "sql", "lost"])
def test_a_write_that_goes_wrong_is_undone_alone(kb, deploy, atlas, worker, fault):
    def faulty():
        deploy.join("Ghost").claim("(p never)")
        while fault == "python":
            pass
        if fault == "bug":
            raise ZeroDivisionError
        with kb.transaction():
            kb.engine.store.rows(ENDLESS if fault == "sql" else "ROLLBACK")
            raise koinii.KoiniiError("disk-full", "The database dropped the transaction.")

    head = kb.head
    before, failed, after = together(
        worker, lambda: atlas.claim("(p a)"), faulty, lambda: atlas.claim("(p b)")
    )
    expected = {"python": "timeout", "sql": "timeout", "lost": "disk-full"}
    assert isinstance(failed, ZeroDivisionError) if fault == "bug" else failed == expected[fault]
    assert said(kb) == ["(p a)", "(p b)"] and (kb.head, after) == (head + 2, before + 1)
    assert kb.directory.find("Ghost") is None and deploy.members() == ["Atlas"]


@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_statement_that_the_database_refuses_fails_only_its_own_write(kb, atlas, worker, place):
    def faulty():
        with kb.transaction():
            atlas.claim("(p never)")
            kb.engine.store.rows("INSERT INTO commits VALUES (1, 0, 0, 0)")

    works = [lambda: atlas.claim("(p a)"), lambda: atlas.claim("(p b)")]
    works.insert(place, faulty)
    outcomes = together(worker, *works)
    assert outcomes.pop(place) == "storage"
    assert [kb.sentex(handle).text for handle in outcomes] == said(kb) == ["(p a)", "(p b)"]


def test_keys_that_are_looked_up_together_still_take_effect_once(kb, atlas, worker):
    tokens.create(kb, owner=True)
    replies, numbers = Replies(kb.engine.journal), itertools.count()

    def keyed(key):
        once = replies.once("token", key, b"request")
        return lambda: once(lambda: b"%d" % atlas.claim(f"(p {next(numbers)})"))

    a, b, a_again = together(worker, *map(keyed, "aba"))
    c, b_again, c_again = together(worker, *map(keyed, "cbc"))
    assert (a, b, c) == (a_again, b_again, c_again)
    assert said(kb) == ["(p 0)", "(p 1)", "(p 2)"]


def test_no_write_is_acknowledged_if_the_flush_fails(kb, atlas, worker, monkeypatch):
    def fail():
        raise koinii.KoiniiError("disk-full", "No room.")

    head = kb.head
    with monkeypatch.context() as patch:
        patch.setattr(kb.engine.store, "commit", fail)
        outcomes = together(worker, lambda: atlas.claim("(p a)"), lambda: atlas.claim("(q a)"))
    assert outcomes == ["disk-full"] * 2 and (kb.head, said(kb)) == (head, [])
    together(worker, lambda: atlas.claim("(q a)"))
    assert (kb.head, said(kb)) == (head + 1, ["(q a)"])


@pytest.mark.parametrize("where", ["python", "sql"])
def test_a_slow_read_is_stopped_and_frees_the_store(kb, atlas, worker, where):
    def slow():
        with kb.engine.reading:
            while where == "python":
                kb.match("(p ?x)", "CxDeploy")
            kb.engine.store.rows(ENDLESS)

    assert together(worker, slow, lambda: kb.head, writes=False) == ["timeout", kb.head]
    assert atlas.claim("(p a)")


def test_a_full_queue_refuses_at_once(kb):
    async def flood():
        worker = Worker(kb.engine, Limits(waiting=2))
        with kb.engine.store.lock, pytest.raises(koinii.KoiniiError, match="waiting"):
            for _ in range(4):
                worker.submit(lambda: None, writes=False)
        worker.close()

    asyncio.run(flood())
