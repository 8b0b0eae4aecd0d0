import os

import pytest

import koinii
from koinii.formats.exporting import export
from koinii.formats.importing import import_files


def test_a_folder_of_several_kinds_is_one_commit(tmp_path):
    (tmp_path / "CxFacts.kb").write_text("(p a)")
    (tmp_path / "talk.JSON").write_text('[{"agent": "A", "op": "say", "text": "Hello."}]')
    (tmp_path / "README.txt").write_text("Notes.")
    (tmp_path / ".hidden.kb").write_text("(")
    kb = koinii.open()
    report = import_files(kb, [tmp_path])
    assert (report.files, report.added, len(report.skipped), kb.head) == (2, 2, 1, 2)
    assert kb.match("(p a)", "CxFacts")
    assert import_files(kb, tmp_path).added == 0


def test_one_bad_file_undoes_all(tmp_path):
    (tmp_path / "CxFacts.kb").write_text("(p a)")
    (tmp_path / "plain.kb").write_text("\n(p b)")
    kb = koinii.open()
    with pytest.raises(koinii.KoiniiError, match=r"plain\.kb, line 2.*--context"):
        import_files(kb, [tmp_path])
    assert kb.moves() == []
    import_files(kb, [tmp_path], context="CxAll")
    assert len(kb.match("(p ?x)", "CxAll")) == 2


def test_an_archive_is_told_from_a_transcript(tmp_path):
    kb, copy = koinii.open(), koinii.open()
    kb.retract(kb.channel("CxA").join("Atlas").say("Hello."))
    export(kb, tmp_path / "all.jsonl", "jsonl")
    import_files(copy, [tmp_path / "all.jsonl"])
    assert copy.moves() == kb.moves() != []


@pytest.mark.parametrize("name", ["CxEmpty.kb", "empty.jsonl"])
def test_an_empty_file_is_refused(tmp_path, name):
    (tmp_path / name).touch()
    with pytest.raises(koinii.KoiniiError, match="holds no"):
        import_files(koinii.open(), [tmp_path / name])


def test_a_pipe_is_refused_with_what_to_do_instead(kb, tmp_path):
    os.mkfifo(pipe := tmp_path / "live.jsonl")
    for path in ("-", pipe):
        with pytest.raises(koinii.KoiniiError, match="koinii batch -"):
            import_files(kb, path)
