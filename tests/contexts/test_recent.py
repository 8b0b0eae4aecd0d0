"""A repeated read is answered from memory, and never with what is out of date."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import koinii
from contexts import recent
from contexts.store import sqlite_stamp
from koinii import speech_acts

needs_pread = pytest.mark.skipif(not hasattr(os, "pread"), reason="the system has no pread")


def texts(sentexes):
    return [sentex.text for sentex in sentexes]


def in_another_process(path, code):
    script = f"import sys, koinii; kb = koinii.open(sys.argv[1], timeout=0.1); {code}"
    return subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)


@needs_pread
@pytest.mark.parametrize("name", [None, "kb.db"])
def test_a_repeat_runs_no_statement(tmp_path, name):
    with koinii.open(name and tmp_path / name) as kb:
        atlas = kb.channel("CxDeploy").join("Atlas")
        claim = atlas.claim("(port Db 5432)")
        endorsement = atlas.endorse(claim)
        statements = []
        for _ in range(2):
            statements.clear()
            kb.engine.store._connection.set_trace_callback(statements.append)
            assert [s.handle for s in kb.match("(port Db ?n)")] == [claim]
            assert [s.handle for s in speech_acts.endorsements_of(kb, claim)] == [endorsement]
        assert statements == []


def test_changing_a_result_changes_no_later_one(kb, atlas):
    atlas.claim("(port Db 5432)")
    kb.match("(port Db ?n)").clear()
    assert texts(kb.match("(port Db ?n)")) == ["(port Db 5432)"]


def test_a_claim_expires_with_no_commit(kb, atlas, clock):
    atlas.claim("(port Db 5432)", valid_until=clock.time + timedelta(hours=1))
    assert kb.match("(port Db ?n)")
    clock.advance(hours=2)
    assert not kb.match("(port Db ?n)")


def test_another_process_is_seen_at_once(tmp_path):
    path = tmp_path / "kb.db"
    with koinii.open(path) as kb:
        assert not kb.match("(port Db ?n)")
        assert not in_another_process(path, "kb.assert_('(port Db 1)', 'CxA')").returncode
        assert texts(kb.match("(port Db ?n)")) == ["(port Db 1)"]


def test_a_plain_sql_writer_is_seen(tmp_path):
    path = tmp_path / "kb.db"
    with koinii.open(path) as kb, closing(sqlite3.connect(path, isolation_level=None)) as sql:
        handle = kb.assert_("(port Db 1)", "CxA")
        assert kb.match("(port Db ?n)")[0].creator is None
        sql.execute("UPDATE sentexes SET creator = 'Atlas' WHERE handle = ?", (handle,))
        assert kb.match("(port Db ?n)")[0].creator == "Atlas"


def test_closing_one_store_leaves_the_write_lock_of_another(tmp_path):
    path = tmp_path / "kb.db"
    with koinii.open(path) as kb:
        other = koinii.open(path)
        with kb.transaction():
            kb.assert_("(port Db 1)", "CxA")
            other.close()
            outsider = in_another_process(path, "kb.assert_('(port Db 2)', 'CxA')")
        assert "Another writer" in outsider.stderr
        assert texts(kb.match("(port Db ?n)")) == ["(port Db 1)"]


def test_a_closed_store_keeps_no_descriptor_and_answers_nothing(tmp_path):
    before = set(sqlite_stamp._descriptors)
    with koinii.open(tmp_path / "kb.db") as kb:
        kb.match("(port Db ?n)")
    assert set(sqlite_stamp._descriptors) <= before
    with pytest.raises(koinii.KoiniiError, match="closed"):
        kb.match("(port Db ?n)")


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(recent, "_MOST_BYTES", 10_000)
    with koinii.open() as kb:
        for number in range(200):
            kb.match(f"(port Db{number} ?n)")
        assert 0 < len(kb.engine.recent._found) <= 21


STEPS = ("claim", "retract", "undone", "checkpoint", "release")


@given(st.lists(st.tuples(st.sampled_from(STEPS), st.booleans()), max_size=12))
def test_it_agrees_with_a_snapshot_whoever_writes(tmp_path_factory, steps):
    path = tmp_path_factory.mktemp("recent") / "kb.db"
    with (
        koinii.open(path, durability="process") as one,
        koinii.open(path, durability="process") as two,
    ):
        for number, (step, first) in enumerate(steps):
            kb = one if first else two
            stored = kb.match("(port Db ?n)", "CxA")
            if step == "claim":
                kb.assert_(f"(port Db {number})", "CxA")
            elif step == "undone":
                with suppress(ZeroDivisionError), kb.transaction():
                    kb.assert_("(port Db -1)", "CxA")
                    assert "(port Db -1)" in texts(kb.match("(port Db ?n)"))
                    raise ZeroDivisionError
            elif step == "checkpoint":
                kb.engine.store.rows("PRAGMA wal_checkpoint(TRUNCATE)")
            elif step == "release":
                kb.engine.store.release()
            elif stored:
                kb.retract(stored[0].handle)
            for reader in (one, two):
                assert reader.match("(port Db ?n)") == reader.match("(port Db ?n)", "CxA")
