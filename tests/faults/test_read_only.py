import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import kip_bridge
import koinii
from tests.faults.mixed import contents, open_kb

NOBODY = 65534


@pytest.fixture
def public(stored):
    """A copy in a folder that any user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(shutil.copy(stored, folder))
        os.chmod(folder, 0o777)


@contextmanager
def restricted(path, file=0o444, folder=0o555):
    """Permissions do not bind root, so it acts as another user meanwhile."""
    path.chmod(file)
    path.parent.chmod(folder)
    root = os.geteuid() == 0
    if root:
        os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        if root:
            os.setresuid(0, 0, 0)
        path.parent.chmod(0o777)
        path.chmod(0o666)


def reads(kb):
    people = kip_bridge.Nexus(kb).run('FIND(?p.name) WHERE { ?p {type: "Person"} }')
    return contents(kb), kb.moves(), kb.search("disk1"), kb.disputes(), people, kb.check().ok


@pytest.mark.parametrize(("file", "folder"), [(0o444, 0o777), (0o666, 0o555), (0o444, 0o555)])
def test_reads_work_writes_are_refused_and_nothing_is_left(stored, public, file, folder, refusal):
    with open_kb(stored) as kb:
        expected = reads(kb)
    before = public.read_bytes()
    with restricted(public, file, folder), open_kb(public) as kb:
        assert reads(kb) == expected
        error = refusal(kb.assert_, "(a B)", "CxDeploy")
        assert error.code == "read-only" and str(public) in str(error)
        assert reads(kb) == expected
    assert list(public.parent.iterdir()) == [public] and public.read_bytes() == before


def test_such_a_reader_sees_what_the_owner_commits(public):
    with restricted(public):
        reader = open_kb(public)
    with reader:
        with open_kb(public) as owner:
            owner.assert_("(news One)", "CxDeploy")
        assert len(reader.match("(news ?n)")) == 1
        with open_kb(public) as owner:
            owner.assert_("(news Two)", "CxDeploy")
            assert len(reader.match("(news ?n)")) == 2


def test_a_file_that_changes_under_a_snapshot_is_not_misread(public, refusal):
    with restricted(public):
        reader = open_kb(public)
    with reader:
        with reader.engine.reading:
            with open_kb(public) as owner:
                owner.assert_("(news One)", "CxDeploy")
            assert refusal(reader.moves).code == "busy"
        assert reader.match("(news ?n)")


def test_commits_that_are_only_in_a_left_over_log_are_read(stored, public):
    with open_kb(stored) as kb:
        kb.assert_("(news One)", "CxDeploy")
        for suffix in ("", "-wal", "-shm"):
            shutil.copy(f"{stored}{suffix}", public.parent)
    with restricted(public), open_kb(public) as kb:
        assert kb.match("(news ?n)")


@pytest.mark.parametrize(("file", "folder"), [(0o000, 0o777), (0o666, 0o000)])
@pytest.mark.parametrize("create", [True, False])
def test_what_cannot_be_read_says_so(public, file, folder, create, refusal):
    with restricted(public, file, folder):
        error = refusal(koinii.open, public, create=create)
    assert error.code == "cannot-open" and "readable" in str(error)


def test_nothing_is_created_in_a_read_only_folder(public, refusal):
    with restricted(public):
        assert refusal(koinii.open, public.with_name("new.db")).code == "cannot-open"
    assert list(public.parent.iterdir()) == [public]


def test_a_repair_needs_to_write(public, refusal):
    with closing(sqlite3.connect(public)) as raw:
        raw.execute("DROP INDEX removals")
    with open_kb(public) as kb:
        assert not kb.check().ok
    with restricted(public), open_kb(public) as kb:
        assert refusal(kb.check, repair=True).code == "read-only"
