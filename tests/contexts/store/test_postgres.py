"""What is particular to PostgreSQL."""

import signal
import socket
import threading
from itertools import count

import pytest

import koinii
from contexts.purge import purge
from contexts.store.postgres_pipeline import Pipeline
from tests.contexts.store.test_backends import code_of
from tests.faults.test_interrupts import interrupted


def drop_connection(kb, url):
    ((backend,),) = kb.engine.store.rows("SELECT pg_backend_pid()")
    with koinii.open(url) as other:
        other.engine.store.rows("SELECT pg_terminate_backend(CAST(? AS int), 5000)", (backend,))


def test_an_idle_connection_that_was_lost_is_reopened(postgres_url):
    with koinii.open(postgres_url) as kb:
        drop_connection(kb, postgres_url)
        handle = kb.assert_("(p a)", "CxA")
        drop_connection(kb, postgres_url)
        assert koinii.speech_acts.endorsements_of(kb, handle) == []
        assert kb.match("(p a)")


def test_a_transaction_that_loses_its_connection_keeps_nothing(postgres_url):
    with koinii.open(postgres_url) as kb:
        with pytest.raises(koinii.KoiniiError), kb.transaction():
            kb.assert_("(p a)", "CxA")
            drop_connection(kb, postgres_url)
            assert code_of(kb.assert_, "(p b)", "CxA") == "unavailable"
            assert code_of(kb.assert_, "(p c)", "CxA") == "transaction-lost"
        assert kb.match("(p ?x)") == []


TAKEN = "INSERT INTO commits VALUES (1, 0, 0, 0)"


def round_trips(monkeypatch):
    trips, run = [], Pipeline.run
    monkeypatch.setattr(Pipeline, "run", lambda *both: trips.append(both[1]) or run(*both))
    return trips


def test_writes_cost_no_round_trip_of_their_own(postgres_url, monkeypatch):
    with koinii.open(postgres_url) as kb:
        atlas = kb.channel("CxDeploy").join("Atlas")
        atlas.claim("(p a b c)")
        trips = round_trips(monkeypatch)
        atlas.claim("(p d e f)")
        assert len(trips) <= 3, "to begin, to look for a duplicate, and to commit"


def test_a_write_that_fails_late_is_undone_with_its_own_move(postgres_url):
    with koinii.open(postgres_url) as kb:
        with kb.transaction():
            kb.assert_("(p a)", "CxA")
            with pytest.raises(koinii.KoiniiError, match="duplicate key"), kb.transaction():
                kb.assert_("(p b)", "CxA")
                kb.engine.store.rows(TAKEN)
                kb.engine.store.rows("SELECT 1")
            kb.assert_("(p c)", "CxA")
        assert [sentex.text for sentex in kb.match("(p ?x)")] == ["(p a)", "(p c)"]


def test_a_write_that_fails_after_its_move_returned_ends_the_transaction(postgres_url):
    with koinii.open(postgres_url) as kb:
        with pytest.raises(koinii.KoiniiError) as caught, kb.transaction():
            with kb.transaction():
                kb.assert_("(p a)", "CxA")
                kb.engine.store.rows(TAKEN)
            assert code_of(kb.assert_, "(p b)", "CxA") == "storage"
        assert caught.value.code == "transaction-lost" and kb.match("(p ?x)") == []
        assert kb.assert_("(p b)", "CxA")


@pytest.fixture
def interruptible():
    """A shell's background job inherits an ignored SIGINT."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def test_an_interrupt_while_waiting_frees_the_lock_and_keeps_nothing(postgres_url, interruptible):
    with koinii.open(postgres_url) as kb, koinii.open(postgres_url, timeout=10) as other:
        with pytest.raises(KeyboardInterrupt), kb.transaction():
            kb.assert_("(p a)", "CxA")
            main = threading.main_thread().ident
            threading.Timer(0.2, signal.pthread_kill, (main, signal.SIGINT)).start()
            kb.engine.store.rows("SELECT pg_sleep(60)")
        other.assert_("(p b)", "CxA")
        assert [sentex.text for sentex in kb.match("(p ?x)")] == ["(p b)"]


def test_long_values_and_many_kinds_of_statement_pass_both_ways(postgres_url):
    with koinii.open(postgres_url) as kb:
        store, long = kb.engine.store, "é" * 2_000_000
        with kb.transaction():
            store.rows("CREATE TEMPORARY TABLE kept (value TEXT)")
            store.run_many("INSERT INTO kept VALUES (?)", [(long,)] * 4)
            assert store.rows("SELECT value FROM kept") == [(long,)] * 4
        for number in range(1200):
            assert store.rows(f"SELECT {number} + ?", (1,)) == [(number + 1,)]
        assert kb.assert_("(p a)", "CxA")
        assert store.rows("SELECT count(*) FROM pg_prepared_statements")[0][0] < 100


def test_a_commit_wakes_a_listener_on_another_connection(postgres_url):
    with koinii.open(postgres_url) as one, koinii.open(postgres_url) as other:
        woken = threading.Event()
        one.engine.store.watch(woken.set)
        assert woken.wait(10), "it is woken once it has started to listen"
        woken.clear()
        other.assert_("(p a)", "CxA")
        assert woken.wait(10)


def test_a_foreign_or_newer_schema_is_refused(postgres_url):
    assert code_of(koinii.open, postgres_url, create=False) == "not-found"
    with koinii.open(postgres_url) as kb:
        kb.engine.store.rows("UPDATE koinii_format SET version = 99")
        assert code_of(koinii.open, postgres_url) == "newer-format"
        kb.engine.store.rows("DROP TABLE koinii_format")
        assert code_of(koinii.open, postgres_url) == "foreign-file"
    assert code_of(koinii.open, postgres_url + '"; drop') == "bad-input"


@pytest.mark.parametrize(
    "one_in, until", [(1, 3000), (50, 3000), (200, 3000), (400, 3000), (1, 1500)]
)
def test_words_of_any_rarity_are_found_newest_first(postgres_url, one_in, until):
    with koinii.open(postgres_url) as kb, kb.transaction():
        store = kb.engine.store
        store.create_word_index("tried")
        having = range(0, until, one_in)
        store.index_words("tried", [(n, "a b" if n in having else "a") for n in range(3000)])
        wanted = [n for n in reversed(having) if n < 2900]
        assert store.find_words("tried", ["a", "b"], 2900, 20) == wanted[:20]


def test_an_index_gives_the_rows_of_one_value_in_order(postgres_url):
    with koinii.open(postgres_url) as kb:
        ((made_by,),) = kb.engine.store.rows("SELECT pg_get_indexdef(to_regclass('live_negated'))")
        assert "(negated, handle)" in made_by


def test_plans_keep_up_with_a_table_that_one_transaction_fills(postgres_url):
    with koinii.open(postgres_url) as kb, kb.transaction():
        atlas = kb.channel("CxDeploy").join("Atlas")
        for number in range(1200):
            atlas.claim(f"(p {number})")
        read = "SELECT pg_stat_get_xact_tuples_returned(to_regclass('live_context'))"
        before = kb.engine.store.rows(read)
        atlas.claim("(p more)")
        assert kb.engine.store.rows(read) == before, "the search for a duplicate read the context"


def test_long_words_are_indexed_and_purged(postgres_url):
    with koinii.open(postgres_url) as kb:
        handle = kb.assert_(koinii.statement("z" * 5000), "CxA")
        with kb.transaction():
            for number in range(200):
                kb.assert_(f"(filler {number})", "CxA")
        assert [sentex.handle for sentex in kb.search("z" * 5000)] == [handle]
        with kb.transaction():
            purge(kb.engine, [handle])
        assert kb.engine.store.rows("SELECT 1 FROM move_words WHERE id = ?", (handle,)) == []


@pytest.mark.parametrize(
    "form", ["me:hunter2@{}/db", "{}/db?password=hunter2", "me:hunter2%zz@{}/"]
)
def test_an_error_never_shows_the_password(form):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(koinii.KoiniiError) as caught:
            koinii.open("postgresql://" + form.format(f"127.0.0.1:{unused.getsockname()[1]}"))
    assert caught.value.code in ("unavailable", "bad-input")
    assert "hunter2" not in str(caught.value)


def test_an_interrupt_during_a_rollback_leaves_nothing_to_the_next_commit(postgres_url):
    with koinii.open(postgres_url, durability="process") as kb:
        store = kb.engine.store
        for point in count():
            store.begin_write()
            store.rows("INSERT INTO predicates VALUES ('undone', 'undone') RETURNING 1")
            # Its caller tries again, since the interrupt may have come before it started.
            reached = interrupted(store.rollback, point)
            store.rollback()
            kb.assert_(f"(p {point})", "CxA")
            assert store.rows("SELECT 1 FROM predicates WHERE folded = 'undone'") == []
            if not reached:
                break
