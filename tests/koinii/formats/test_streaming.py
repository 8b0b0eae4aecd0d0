"""An import that works in pieces, or spills to disk, gives what a small one does."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import koinii
from koinii.formats import knowledge_files, scratch
from koinii.formats.exporting import export
from koinii.formats.importing import import_files

PARTS = [
    "(p A)", "(p\n B)", '(q "a)\n;(b\\"\n")', "; (not this\n", "\n", "\n", "\n", " ",
    '(q "inContext")', "(inContext CxB)", "(\ninContext\nCxC\n)", "(r [1\n2])", '; "\n',
    "(p ?x)", ")", "(p", '"',
]  # fmt: skip


def loaded(text, piece_length):
    with koinii.open() as kb, pytest.MonkeyPatch.context() as patch, kb.transaction():
        patch.setattr(knowledge_files, "PIECE_LENGTH", piece_length)
        try:
            knowledge_files.load(kb.engine, text.splitlines(keepends=True), "CxA")
        except koinii.KoiniiError:
            return None
        return [(move["sentence"], move["context"]) for move in kb.moves()]


@given(st.lists(st.sampled_from(PARTS[:13] * 6 + PARTS), max_size=14))
def test_a_knowledge_file_reads_the_same_in_pieces(parts):
    assert loaded("".join(parts), 1) == loaded("".join(parts), 10**6)


@pytest.mark.parametrize("fault", ["(p ?x)", "(p [)"])
def test_a_refusal_in_a_later_piece_names_its_own_line(kb, tmp_path, monkeypatch, refused, fault):
    monkeypatch.setattr(knowledge_files, "PIECE_LENGTH", 8)
    (path := tmp_path / "CxA.kb").write_text("(p A)\n" * 5 + fault)
    code = "not-ground" if "?" in fault else "syntax"
    assert "CxA.kb, line 6" in refused(code, import_files, kb, path)


def test_imports_that_spill_give_the_same(tmp_path, monkeypatch, clock):
    lines = []
    for number in range(20):
        claim = {"op": "claim", "agent": "Atlas", "sentence": f"(p {number})", "as": f"c{number}"}
        lines += [claim, {"op": "dispute", "agent": "Boreas", "target": f"c{number // 2}"}]
    talk, archive = tmp_path / "talk.jsonl", tmp_path / "all.jsonl"

    def everything():
        source, restored, merged = (koinii.open(clock=clock) for _ in range(3))
        for length in (25, 40):
            talk.write_text("\n".join(map(json.dumps, lines[:length])))
            import_files(source, talk, context="CxA")
        export(source, archive)
        merged.assert_("(already Here)", "CxOther")
        import_files(restored, archive), import_files(merged, archive)
        return source.moves(), restored.moves(), merged.moves()

    in_memory = everything()
    monkeypatch.setattr(scratch, "MOST_IN_MEMORY", 3)
    assert everything() == in_memory and len(in_memory[0]) == 40
