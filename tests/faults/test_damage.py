"""Bytes of the file and its log are overwritten or cut off."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import kip_bridge
import koinii
from tests.faults.mixed import Writer, contents, open_kb

PAGE = 2048


def raw(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(sql).fetchall()


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def wreck(path, name):
    ((root,),) = raw(path, f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'")
    overwrite(path, (root - 1) * PAGE, b"\xff" * PAGE)


@pytest.mark.parametrize("size", [10, 100, PAGE, 20 * PAGE + 7, -PAGE])
def test_a_truncated_file_is_refused_untouched(stored, size, refusal):
    cut = stored.read_bytes()[:size]
    stored.write_bytes(cut)
    error = refusal(koinii.open, stored)
    assert error.code in ("damaged", "foreign-file") and "damaged" in str(error)
    assert stored.read_bytes() == cut


@pytest.mark.parametrize(
    "name",
    ["live_lookup", "mentions", "premises", "move_words_data", "kip_assertions_by_proposition"],
)
def test_an_unreadable_index_is_rebuilt(stored, name):
    with open_kb(stored) as kb:
        before = contents(kb)
    wreck(stored, name)
    with open_kb(stored) as kb, open_kb(stored) as other:
        assert "database" in kb.check().counts
        assert kb.check(repair=True).faults == []
        assert contents(other) | {"commits": None} == before | {"commits": None}
        assert other.search("disk1")


@pytest.mark.parametrize("name", ["sentexes", "supports", "kip_assertions"])
def test_an_unreadable_table_is_named_and_a_repair_changes_nothing(stored, name):
    wreck(stored, name)
    before = stored.read_bytes()
    with open_kb(stored) as kb:
        report = kb.check(repair=True)
    assert {"database", "unrepaired"} <= report.counts.keys() and not report.repaired
    assert stored.read_bytes() == before


@pytest.mark.parametrize(
    ("value", "found"),
    [
        ("CAST(x'2861ff29' AS TEXT)", "not UTF-8"),
        ("'(uses \"Host'", "holds (uses"),
        ("'7'", "not a sentence"),
    ],
)
def test_a_damaged_sentence(stored, value, found, refusal):
    ((handle,),) = raw(stored, "SELECT max(handle) FROM sentexes WHERE removed IS NULL AND stated")
    raw(stored, f"UPDATE sentexes SET sentence = {value} WHERE handle = {handle}")
    with open_kb(stored) as kb:
        error = refusal(lambda: kb.sentex(handle).sentence)
        assert error.code == "damaged" and "koinii check" in str(error)
        assert any(found in f.message and str(handle) in f.message for f in kb.check().faults)


def test_a_damaged_record(stored, refusal):
    raw(stored, "UPDATE sentexes SET sentence = replace(sentence, '{', '') WHERE lookup IS NULL")
    with open_kb(stored) as kb:
        error = refusal(kip_bridge.Nexus(kb).run, 'FIND(?p) WHERE { ?p {type: "Person"} }')
        assert "damaged" in str(error) and "kip" in kb.check().counts


def test_a_value_of_the_wrong_type_in_an_index_column_is_mended(stored):
    raw(stored, "UPDATE sentexes SET arity = 'x', lookup = CAST(x'ff' AS TEXT) WHERE handle = 1")
    with open_kb(stored) as kb:
        assert kb.check().counts["value"] == 2 and kb.check(repair=True).ok


def use(kb):
    kb.moves(), kb.disputes(), kb.search("disk1")
    kip_bridge.Nexus(kb).run('FIND(?p) WHERE { ?p {type: "Person"} }')
    kb.channel("CxDeploy").join("Atlas").claim("(uses Host Disk1 Now)")


def damage_at_random(stored, copy, seed):
    """Returns the check's report, or the refusal to open; and the refusal to be used, if any."""
    chance = random.Random(seed)
    shutil.copy(stored, copy)
    overwrite(
        copy, chance.randrange(copy.stat().st_size), chance.randbytes(chance.choice([1, 300]))
    )
    try:
        kb = open_kb(copy, durability="process")
    except koinii.KoiniiError as error:
        return error, error
    with kb:
        report = kb.check(repair=seed % 2 == 0)
        try:
            use(kb)
        except koinii.KoiniiError as error:
            return report, error
    return report, None


def test_random_damage_that_stops_a_call_is_found_by_the_check(stored, tmp_path):
    outcomes = [damage_at_random(stored, tmp_path / f"{seed}.db", seed) for seed in range(20)]
    stopped = [(report, error) for report, error in outcomes if error]
    assert stopped and all("damaged" in str(error) for _, error in stopped)
    assert all(report is error or not report.ok for report, error in stopped)


@pytest.mark.parametrize("harm", ["cut", "overwrite"])
def test_a_damaged_log_gives_an_earlier_commit_whole(path, tmp_path, harm):
    copy = tmp_path / "copy.db"
    with open_kb(path, durability="process") as kb:
        writer = Writer(kb, 2)
        for kind in ("join", "claim", "transaction", "rule"):
            writer.step(kind)
        kept, size = contents(kb), Path(f"{path}-wal").stat().st_size
        writer.step("transaction")
        for suffix in ("", "-wal"):
            shutil.copy(f"{path}{suffix}", f"{copy}{suffix}")
    log = Path(f"{copy}-wal")
    if harm == "cut":
        log.write_bytes(log.read_bytes()[: size + 3000])
    else:
        overwrite(log, size + 3000, b"harm")
    with open_kb(copy) as kb:
        assert contents(kb) == kept and kb.check().ok
