"""What is particular to a SQLite file."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import koinii
from contexts.store import schema, sqlite_log
from tests.contexts.store.test_backends import code_of


@pytest.fixture
def path(tmp_path):
    return tmp_path / "team.db"


def test_a_foreign_or_newer_file_is_refused_untouched(tmp_path):
    text, other, newer = (tmp_path / name for name in ("notes.txt", "other.db", "newer.db"))
    text.write_text("Not a database, but long enough to be taken for a header. " * 5)
    koinii.open(newer).close()
    for file, sql in ((other, "CREATE TABLE mine (x)"), (newer, "PRAGMA user_version = 99")):
        with closing(sqlite3.connect(file, isolation_level=None)) as connection:
            connection.execute(sql)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    codes = [code_of(koinii.open, file) for file in (text, other, newer)]
    assert codes == ["foreign-file", "foreign-file", "newer-format"]
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_bad_places_are_refused_and_nothing_is_created(tmp_path):
    assert code_of(koinii.open, tmp_path / "absent.db", create=False) == "not-found"
    assert code_of(koinii.open, tmp_path / "no" / "folder.db") == "cannot-open"
    assert code_of(koinii.open, tmp_path) == "cannot-open"
    assert code_of(koinii.open, tmp_path / "kb.db", durability="none") == "bad-input"
    assert code_of(koinii.open, "") == code_of(koinii.open, "ftp://x/y") == "bad-input"
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(("durability", "level"), [("full", 2), ("process", 1)])
def test_success_means_durable_by_default(path, durability, level):
    options = {} if durability == "full" else {"durability": durability}
    with koinii.open(path, **options) as kb:
        assert kb.engine.store.rows("PRAGMA synchronous") == [(level,)]
        assert kb.engine.store.rows("PRAGMA journal_mode") == [("wal",)]


def test_a_full_disk_says_so_and_changes_nothing(path):
    with koinii.open(path) as kb:
        atlas = kb.channel("CxDeploy").join("Atlas")
        kb.engine.store.rows("PRAGMA max_page_count = 200")
        assert code_of(atlas.say, "x" * 1_000_000) == "disk-full"
        atlas.say("Short things still fit.")
        assert [move["content"] for move in kb.moves()] == ["Short things still fit."]


def test_an_older_file_is_migrated_whole_or_not_at_all(path, monkeypatch):
    with koinii.open(path) as kb:
        handle = kb.assert_("(p a)", "CxA")
    step = ["CREATE TABLE later (x INTEGER)", "NOT SQL"]
    monkeypatch.setattr(schema, "VERSIONS", (*schema.VERSIONS, step))
    monkeypatch.setattr(schema, "FORMAT_VERSION", schema.FORMAT_VERSION + 1)
    assert code_of(koinii.open, path) == "storage"
    step.pop()
    with koinii.open(path) as kb:
        assert kb.sentex(handle).text == "(p a)"
        assert kb.engine.store.rows("SELECT name FROM _sqlite_migrations") == [("format_2",)]


def test_a_log_lengthened_ahead_of_its_commits_is_recovered_whole(path, tmp_path):
    copy, said = tmp_path / "copy.db", [f"Note {number}" for number in range(40)]
    with koinii.open(path) as kb, koinii.open(path) as other:
        writers = [each.channel("CxDeploy").join("Atlas") for each in (kb, other)]
        for number, text in enumerate(said):
            writers[number % 2].say(text)
        log = Path(f"{path}-wal").read_bytes()
        assert log.endswith(bytes(10_000))
        # What a crash would leave.
        shutil.copy(path, copy)
        Path(f"{copy}-wal").write_bytes(log)
    with koinii.open(copy) as kb:
        assert [move["content"] for move in kb.moves()] == said


@pytest.fixture
def short_log(monkeypatch):
    monkeypatch.setattr(sqlite_log, "CHECKPOINT_PAGES", 50)


def test_no_one_can_commit_during_a_checkpoint(path, short_log):
    outcomes = []

    def try_to_write(sql):
        if "wal_checkpoint" in sql:
            try:
                other.execute("BEGIN IMMEDIATE").execute("ROLLBACK")
                outcomes.append("wrote")
            except sqlite3.OperationalError:
                outcomes.append("locked out")

    with koinii.open(path) as kb, closing(sqlite3.connect(path, timeout=0)) as other:
        kb.engine.store._connection.set_trace_callback(try_to_write)
        for number in range(40):
            kb.assert_(f"(p {number})", "CxA")
        assert set(outcomes) == {"locked out"}
        other.execute("BEGIN IMMEDIATE").execute("ROLLBACK")


def test_the_log_starts_again_once_a_reader_lets_go(path, short_log):
    with koinii.open(path, durability="process") as kb, koinii.open(path) as reader:

        def log_bytes_after(start):
            for number in range(start, start + 100):
                kb.assert_(f"(p {number})", "CxA")
            return Path(f"{path}-wal").stat().st_size

        unpinned = log_bytes_after(0)
        with reader.engine.reading:
            pinned = log_bytes_after(100)
            assert len(reader.match("(p ?n)")) == 100
        log_bytes_after(200)
        assert unpinned < pinned
        assert log_bytes_after(300) < 1.1 * pinned
        assert len(reader.match("(p ?n)")) == 400
    assert not Path(f"{path}-wal").exists()
