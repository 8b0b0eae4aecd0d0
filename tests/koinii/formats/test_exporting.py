import csv
import io
import os
import threading

import pytest

import koinii
from koinii.formats.exporting import FORMATS, export, format_for


def exported(kb, format, **options):
    output = io.BytesIO()
    export(kb, output, format, **options)
    return output.getvalue()


def test_formats_by_name(kb, refused):
    assert [format_for(name) for name in ("a.nq", "b.TTL", "c.jsonl")] == [
        "nquads",
        "turtle",
        "jsonl",
    ]
    refused("bad-format", format_for, "team.xml")
    refused("bad-format", export, kb, io.BytesIO(), "xml")


@pytest.mark.parametrize("format", FORMATS)
def test_context_and_as_of_limit_what_is_written(kb, atlas, refused, format):
    atlas.say("Early")
    before = kb.head
    atlas.say("Late")
    kb.channel("CxPayroll").join("Dora").say("Salaries")
    seen = exported(kb, format, context="CxDeploy")
    assert b"Late" in seen and not any(word in seen for word in (b"Salaries", b"Payroll", b"Dora"))
    past = exported(kb, format, as_of=before)
    assert b"Early" in past and b"Late" not in past and b"Dora" not in past
    assert b"Early" not in exported(kb, format, context="CxPayroll", as_of=before)
    refused("not-found", exported, kb, format, context="CxDeplyo")


@pytest.mark.parametrize("format", FORMATS)
def test_others_write_during_an_export_which_does_not_see_it(kb, atlas, format):
    handles = [atlas.say(f"Claim {number}") for number in range(300)]
    expected = exported(kb, format)

    def meanwhile(done, total):
        writer = threading.Thread(
            target=lambda: (atlas.retract(handles.pop()), atlas.say(f"{done}"))
        )
        writer.start()
        writer.join()

    assert exported(kb, format, progress=meanwhile) == expected
    assert len(handles) < 299


@pytest.mark.parametrize("format", FORMATS)
def test_a_failed_export_leaves_the_old_file(kb, tmp_path, format):
    def interrupt(done, total):
        raise KeyboardInterrupt

    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        export(kb, path, format, progress=interrupt)
    assert path.read_text() == "old" and os.listdir(tmp_path) == ["out"]


def test_the_store_is_never_overwritten(tmp_path, refused):
    with koinii.open(tmp_path / "team.db") as kb:
        (tmp_path / "link.csv").symlink_to(tmp_path / "team.db")
        for name in ("team.db", "team.db-wal", "link.csv"):
            refused("would-overwrite", export, kb, tmp_path / name, "csv")
        refused("cannot-write", export, kb, tmp_path / "missing" / "a.csv", "csv")
        refused("cannot-write", export, kb, tmp_path, "csv")


@pytest.mark.parametrize("format", FORMATS[:-1])
def test_records_are_left_out(kb, format):
    with kb.transaction():
        kb.engine.add_record(koinii.read('(kipRecord "A-1" "{}")'), "CxSystemKip")
    assert b"kipRecord" not in exported(kb, format) and b"CxSystem" not in exported(kb, format)


def test_csv_has_the_rows_of_moves_and_no_formula(kb, atlas, boreas):
    texts = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", '数据, "a";\r\nb', "-5"]
    for text in texts:
        last = atlas.say(text)
    boreas.endorse(last)
    atlas.retract(last)
    kb.channel("CxDeploy").join("=cmd").say("a\0b")
    data = exported(kb, "csv")
    assert data.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    assert [list(row) for row in rows] == [list(move) for move in kb.moves()]
    assert [row["content"] for row in rows[:8]] == [f"'{text}" for text in texts[:6]] + texts[6:]
    assert (rows[8]["removal"], rows[8]["removed_at"]) == ("swept", "2026-06-01T00:00:00Z")
    assert (rows[9]["agent"], rows[9]["content"]) == ("'=cmd", "a␀b")


def test_a_path_implies_its_format_and_a_stream_does_not(kb, tmp_path, refused):
    export(kb, tmp_path / "team.nq")
    export(kb, named := io.BytesIO(), "nquads")
    assert (tmp_path / "team.nq").read_bytes() == named.getvalue()
    refused("bad-format", export, kb, io.BytesIO())
    refused("bad-input", export, kb, io.StringIO(), "csv")
