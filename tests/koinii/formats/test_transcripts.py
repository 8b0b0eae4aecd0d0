import json

import pytest

import koinii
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
