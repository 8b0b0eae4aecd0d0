"""What is particular to PostgreSQL."""

import socket
import threading

import pytest

import koinii
from contexts.purge import purge
from tests.contexts.store.test_backends import code_of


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
