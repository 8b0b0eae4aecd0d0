"""A small tmpfs that is really full; or, where none can be mounted, a limit on file size."""

import os
import resource
import signal
import subprocess
from contextlib import contextmanager, suppress

import pytest

import koinii
from contexts.purge import purge
from koinii.formats.exporting import export
from koinii.formats.importing import import_files
from tests.faults.mixed import Writer, contents, open_kb

TEXT = "many words " * 3000


class Disk:
    def __init__(self, folder, mounted):
        self.folder, self.path, self.mounted = folder, folder / "kb.db", mounted
        self.code = "disk-full" if mounted else "storage"

    @contextmanager
    def full(self, room=0):
        """Under a size limit, `room` is how large any file may be."""
        if self.mounted:
            filler = self.folder / "filler"
            with filler.open("wb", buffering=0) as output, suppress(OSError):
                while output.write(bytes(4096)):
                    pass
            os.truncate(filler, filler.stat().st_size - room)
            try:
                yield
            finally:
                filler.unlink()
            return
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)


@pytest.fixture(params=["tmpfs", "size limit"])
def disk(request, tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mounted = False
    if request.param == "tmpfs":
        with suppress(OSError):
            mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder]
            mounted = not subprocess.run(mount, capture_output=True).returncode
    yield Disk(folder, mounted)
    if mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def kb(disk):
    with open_kb(disk.path) as made:
        writer = Writer(made, 1)
        for _ in range(12):
            writer.step()
    with open_kb(disk.path) as opened:
        yield opened


def assert_unharmed(kb, disk, before):
    assert contents(kb) == before and kb.check().ok
    said = kb.channel("CxDeploy").join("Atlas").say("There is room again.")
    with open_kb(disk.path) as other:
        assert other.sentex(said)


def test_moves_succeed_until_it_is_full(kb, disk):
    atlas, acknowledged = kb.channel("CxDeploy").join("Atlas"), []
    with disk.full(room=200_000), pytest.raises(koinii.KoiniiError) as caught:
        while True:
            before = contents(kb)
            acknowledged.append(atlas.claim(f"(n {len(acknowledged)})"))
    assert caught.value.code == disk.code and str(disk.path) in str(caught.value)
    assert acknowledged and [s.handle for s in kb.match("(n ?n)")] == acknowledged
    assert_unharmed(kb, disk, before)


@pytest.mark.parametrize("cache_pages", [10, 10_000], ids=["as it spills", "as it commits"])
def test_a_transaction_is_undone_whole_even_if_it_goes_on(kb, disk, cache_pages):
    atlas, before = kb.channel("CxDeploy").join("Atlas"), contents(kb)
    kb.engine.store.rows(f"PRAGMA cache_size = {cache_pages}")
    with disk.full(room=100_000), pytest.raises(koinii.KoiniiError) as caught, kb.transaction():
        for number in range(10):
            with suppress(koinii.KoiniiError):
                atlas.say(f"{number} {TEXT}")
    assert caught.value.code in (disk.code, "transaction-lost")
    assert_unharmed(kb, disk, before)


def test_an_import(kb, disk, tmp_path, refusal):
    source, before = tmp_path / "facts.kb", contents(kb)
    source.write_text("".join(f'(note {number} "{TEXT}")' for number in range(10)))
    with disk.full(room=100_000):
        assert refusal(import_files, kb, source, context="CxDeploy").code == disk.code
    assert_unharmed(kb, disk, before)


@pytest.mark.parametrize("format", ["jsonl", "nquads", "csv"])
def test_an_export_leaves_the_earlier_file(kb, disk, format, refusal):
    kb.channel("CxDeploy").join("Atlas").say(TEXT)
    target = disk.folder / "export"
    target.write_text("earlier")
    files = set(disk.folder.iterdir())
    with disk.full(room=8192):
        error = refusal(export, kb, target, format)
    assert error.code == "cannot-write"
    assert ("No space left" if disk.mounted else "too large") in str(error)
    assert target.read_text() == "earlier" and set(disk.folder.iterdir()) == files


def test_a_purge_says_whether_it_was_committed(kb, disk, refusal):
    secret = kb.assert_('(code "swordfish")', "CxDeploy")
    kb.engine.store.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def erase():
        with kb.transaction():
            purge(kb.engine, [secret])

    with disk.full():
        assert refusal(erase).code == disk.code
    assert kb.sentex(secret)
    with disk.full(room=100_000):
        error = refusal(erase)
    assert error.code == "purge-unfinished" and "--repair" in str(error)
    assert kb.sentex(secret) is None and kb.check().counts == {"purge": 1}
    assert kb.check(repair=True).ok
    assert not any(b"swordfish" in file.read_bytes() for file in disk.folder.iterdir())


@pytest.mark.parametrize("room", [0, 8192, 65_536])
def test_first_creation_can_be_tried_again(disk, room, refusal):
    with disk.full(room):
        assert refusal(koinii.open, disk.path).code == disk.code
    with koinii.open(disk.path) as kb:
        assert kb.head == 1 and kb.check().ok
