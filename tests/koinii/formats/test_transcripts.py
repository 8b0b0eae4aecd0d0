import json

import pytest

import koinii
from koinii.formats.exporting import export
from koinii.formats.importing import import_files
from koinii.formats.transcripts import import_transcript

LINES = [
    {"op": "claim", "agent": "Atlas", "sentence": "(p 1)", "as": "first"},
    {"op": "revise", "agent": "Atlas", "target": "first", "sentence": "(p 2)", "as": "second"},
    {"op": "claim", "agent": "Bo", "sentence": '(q (sentexHandle second) "(sentexHandle é)")'},
    {"op": "dispute", "agent": "Bo", "target": "second", "rebuttal_as": "no"},
    {"op": "retract", "target": "no"},
]
TEXT = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in LINES)


@pytest.mark.parametrize(
    "saved", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n\r\n"), json.dumps(LINES, indent=2)]
)
def test_importing_again_adds_nothing_however_it_was_saved(tmp_path, saved):
    kb, path = koinii.open(), tmp_path / "t.jsonl"
    path.write_text(TEXT, encoding="utf-8")
    assert import_transcript(kb, path).added > 0
    (claim,) = kb.match("(p ?x)")
    assert kb.match(f'(q (sentexHandle {claim.handle}) "(sentexHandle é)")')
    head = kb.head
    path.write_bytes(saved.encode())
    assert (import_transcript(kb, path).added, kb.head) == (0, head)


@pytest.mark.parametrize(
    ("last", "code"),
    [
        ('{"op": "endorse", "agent": "A", "target": "third"}', "unknown-label"),
        ('{"op": "say", "agent": "A", "text": "x", "as": "first"}', "bad-label"),
        ('{"op": "say", "agent": "A", "txt": "x"}', "bad-input"),
        ('{"op": "say", ', "syntax"),
        ("7", "bad-input"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_kept(tmp_path, last, code):
    kb, path = koinii.open(), tmp_path / "t.jsonl"
    path.write_text(TEXT + last, encoding="utf-8")
    with pytest.raises(koinii.KoiniiError, match=r"t\.jsonl, line 6") as caught:
        import_transcript(kb, path)
    assert (caught.value.code, kb.moves()) == (code, [])


def imported(kb, path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return import_transcript(kb, path)


def test_a_growing_transcript_gives_what_the_whole_one_does(tmp_path):
    whole, growing, path = koinii.open(), koinii.open(), tmp_path / "t.jsonl"
    imported(whole, path, LINES)
    for length in range(1, len(LINES) + 1):
        counts = imported(growing, path, LINES[:length]).counts
        assert (counts["lines already imported"], counts["transcript lines"]) == (length - 1, 1)

    def told(kb):
        return [(move["handle"], move["sentence"], move["removal"]) for move in kb.moves()]

    assert told(growing) == told(whole)
    with pytest.raises(koinii.KoiniiError, match="line 6: The label 'first' already"):
        imported(growing, path, [*LINES, {"op": "say", "agent": "A", "text": "x", "as": "first"}])


def test_transcripts_that_start_alike_keep_their_own_labels(tmp_path):
    kb, path = koinii.open(), tmp_path / "t.jsonl"
    imported(kb, path, LINES)
    forks = [[*LINES, {"op": "say", "agent": "A", "text": text, "as": "it"}] for text in "xy"]
    for fork in forks:
        imported(kb, path, fork)
    imported(kb, path, [*forks[0], {"op": "retract", "target": "it"}])
    assert [found.text for found in kb.match("(statement ?text)")] == ['(statement "y")']


def test_a_transcript_goes_on_after_its_archive_is_merged(tmp_path):
    kb, other, path = koinii.open(), koinii.open(), tmp_path / "t.jsonl"
    imported(kb, path, LINES)
    export(kb, tmp_path / "archive.jsonl", "jsonl")
    other.channel("CxOld").join("Dune").say("This shifts every handle.")
    import_files(other, tmp_path / "archive.jsonl")
    report = imported(other, path, [*LINES, {"op": "endorse", "agent": "Cy", "target": "second"}])
    assert report.counts["transcript lines"] == 1
    assert other.moves()[-1]["target"] == other.match("(p 2)")[0].handle
