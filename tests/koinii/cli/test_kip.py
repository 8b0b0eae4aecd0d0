import json

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from koinii.cli import main
from koinii.cli.commands.kip_script import read_parameter, split
from koinii.cli.commands.kip_session import Session
from koinii.cli.commands.kip_shell import interact

ALICE = 'CREATE CONCEPT ?alice { TYPE "Person" NAME "Alice" }'
NAMES = 'FIND(?p.name) WHERE { ?p {type: "Person"} }'
SCRIPT = f"""// People; and "tastes
{ALICE}
create concept ?tea {{
  TYPE "Preference" NAME "Tea; FIND }} // hot"
}};
ASSERT (:alice, "prefers", :tea)
  {{by: :alice, mode: "stated", confidence: 0.9}}

FIND(?s, ?b) WHERE {{ ?p (?s, "prefers", ?o) ?b BELIEF (?p) }}
LIMIT 5 // done
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run_(*arguments, name="kip"):
        return main([name, *arguments, "--kb", "kb.db"]), *capsys.readouterr()

    return run_


def test_a_write_then_reads(run):
    assert "C-1  create  ?alice" in run(ALICE)[1]
    assert run(NAMES) == (0, "?p.name\nAlice\n", "")
    assert run("SEARCH CONCEPT :t", "-p", "t=alice")[1].split()[4:] == [
        "C-1",
        "1.00",
        "Person",
        "Alice",
    ]
    assert json.loads(run(NAMES, "--json")[1])["results"][0]["result"] == ["Alice"]
    assert "  keyword_search: true" in run("DESCRIBE CAPABILITIES")[1]
    for command in ("HISTORY SPACE", 'HISTORY ELEMENT "C-1"', "CHANGES AFTER SEQ 0"):
        assert run(command)[1].endswith("Z  create C-1\n")
    assert "Person" in run("LIST TYPES")[1]


def test_reads_and_failures_create_no_file(run, tmp_path):
    for command in (
        NAMES,
        "FIND(",
        'CREATE CONCEPT ?c { TYPE "Nope" }',
        "// nothing",
        '{"kip": 1}',
    ):
        status, _, error = run(command)
        assert status == 1 and error.count("\n") == 1
    assert run(ALICE, name="kip-readonly")[0] == 1
    assert list(tmp_path.iterdir()) == []


def test_an_error_has_its_position_hint_and_code(run, tmp_path):
    (tmp_path / "a.kip").write_text(f"{ALICE}\n\n  FIND(?x) WHER {{}}")
    error = run("a.kip")[2]
    assert "a.kip: Line 3, column 12" in error and error.endswith("running it. [InvalidSyntax]\n")
    run(ALICE)
    status, out, error = run(ALICE, "--json", name="kip-readonly")
    assert status == 1 and json.loads(out)["status"] == "failed" and "ReadonlyViolation" in error


@pytest.mark.parametrize("saved", [SCRIPT, "\ufeff" + SCRIPT.replace("\n", "\r\n")])
def test_a_file_of_commands(run, tmp_path, saved):
    (tmp_path / "a.txt").write_bytes(saved.encode())
    status, out, _ = run("--file", "a.txt")
    assert status == 0 and out.endswith("C-1 Alice  accepted\n")
    assert len(split(saved.lstrip("\ufeff"))) == 4


def test_a_file_commits_whole_or_not_at_all(run, tmp_path):
    run(ALICE)
    (tmp_path / "a.kip").write_text(f'{ALICE}\nUPDATE "C-9" SET FIELDS {{name: "x"}}')
    status, out, error = run("a.kip")
    assert (status, out) == (1, "") and "a.kip, line 2: " in error
    assert run(NAMES)[1] == "?p.name\nAlice\n"


def test_a_partial_request_keeps_what_it_committed(run, tmp_path, monkeypatch):
    operations = [{"command": 'CREATE CONCEPT ?c { TYPE "Person" NAME :n }'}, {"command": "FIND("}]
    request = {"kip": "2.0", "execution": {"mode": "sequence"}, "operations": operations}
    (tmp_path / "request").write_text(json.dumps(request))
    with open(tmp_path / "request") as file:
        monkeypatch.setattr("sys.stdin", file)
        status, out, _ = run("-p", "n=\x1b[31mAl")
    assert status == 1 and json.loads(out)["status"] == "partial"
    assert run(NAMES)[1] == "?p.name\n\\u001b[31mAl\n"
    assert "twice" in run('{"kip": "2.0", "kip": "2.0"}')[2]


def test_parameters():
    given = ["a=1", "a=007", ':a="1"', "a=NaN", "a=x=y", 'a={"id": "C-1"}', "a=", "a=true"]
    values = [1, "007", "1", "NaN", "x=y", {"id": "C-1"}, "", True]
    assert [read_parameter(each) for each in given] == [("a", value) for value in values]


def test_the_shell_outlives_errors_and_interrupts(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("KOINII_HISTORY", str(tmp_path / "history"))
    lines = [
        "nonsense",
        NAMES,
        ALICE,
        "half typed\x03\\set n=Bob",
        'CREATE CONCEPT ?bob {\rTYPE "Person" NAME :n }\r',
        'FIND(?p.name)\rWHERE { ?p {type: "Person"} }\rLIMIT 1;',
        "\\more",
        "\\more",
        "\\params",
        "help",
        "\\quit",
    ]
    with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
        keys.send_text("".join(line + "\r" for line in lines))
        keys.close()
        with Session(str(tmp_path / "kb.db"), {}, as_json=False, readonly=False) as session:
            interact(session)
    out, error = capsys.readouterr()
    assert "?p.name\nAlice\n?p.name\nBob\n" in out and ':bob    {"id": "C-2"}' in out
    assert "\\unset" in out and "[InvalidSyntax]" in error and "no next page" in error
    assert "Nothing found" in error and "not-found" not in error
    assert ALICE in (tmp_path / "history").read_text()
