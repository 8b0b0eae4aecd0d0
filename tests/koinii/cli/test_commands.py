import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import koinii
from koinii.cli import catalogue, main
from koinii.cli.storage import write_to

EXAMPLES = Path(__file__).parents[3] / "examples"
KOINII = [sys.executable, "-m", "koinii"]


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KOINII_KB", "team.db")

    def call(*arguments, status=0):
        returned = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert returned == status, err
        return err if status else out

    return call


def test_a_conversation(shell):
    claim = int(shell("claim", "Atlas", "(p a)", "--channel", "CxDeploy"))
    shell("dispute", "Cyra", claim, "--reason", "No.", "--channel", "CxDeploy")
    assert "against: Cyra" in shell("disputes", "--channel", "CxDeploy")
    assert "└─" in shell("thread", claim)
    assert "because No." in shell("inbox", "Atlas")
    before = int(shell("head"))
    assert "[swept]" in shell("retract", claim, "--agent", "Atlas")
    assert shell("ask", "(p a)") == "no\n"
    assert shell("ask", "(p a)", "--as-of", before) == "yes\n"


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("moves", "Who is on call"),
        ("agents", "CxBoreas"),
        ("members --channel CxDeploy", "Cyra"),
        ("thread 35", "#43 Cyra: The Zürich"),
        ("why 36", "by rule #28"),
        ("history 46", "[superseded]"),
        ("standing CxDeploy", "rejected"),
        ("contradictions", "negation"),
        ("contested-conclusions CxDeploy", "rests on #35"),
        ("search zurich", "MySQL"),
        ("sentex 37", "endorse"),
        ("dispute-state 35 40", "open"),
        ("notify CxDeploy", "notified"),
        ("tally 35", "0 for"),
        ("watch --since 1 --limit 1", "functional"),
    ],
)
def test_each_view(shell, line, shown):
    shell("import", EXAMPLES / "deploy.kb", EXAMPLES / "deploy.jsonl")
    assert isinstance(json.loads(shell(*line.split(), "--json")), dict)
    if line.startswith("notify"):
        shell("reopen", 35)
    assert shown in shell(*line.split())


def test_every_command_has_help(shell):
    overview = shell("--help")
    for entry in catalogue.entries():
        assert f"  {entry.name} " in overview
        assert shell(entry.name, "--help").startswith(f"Usage: koinii {entry.name}")


def test_the_demo_shows_a_dispute_a_cascade_and_the_past(shell, tmp_path):
    shown = shell("demo")
    assert "against: Cyra" in shown and "[swept]" in shown and "--as-of" in shown
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "status"),
    [("moves", 1), ("endorse A 99", 1), ("import no.kb", 1), ("clam", 2), ("endorse A x", 2)],
)
def test_a_failure_is_one_line_and_leaves_no_file(shell, tmp_path, line, status):
    error = shell(*line.split(), status=status)
    assert error.startswith("koinii: ") and error.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_text_stays_text(shell):
    text = "[red]x\x1b[2J\x9b\u202e\n东京"
    handle = int(shell("say", "A", text))
    for shown in (shell("moves"), shell("thread", handle), shell("moves", "--json")):
        assert "[red]x" in shown and "东京" in shown and not set(shown) & set("\x1b\x9b\u202e")
    assert json.loads(shell("moves", "--json"))["items"][0]["content"] == text


def test_a_new_file_that_another_process_makes_first_keeps_both(tmp_path):
    path = tmp_path / "team.db"

    def work(kb):
        with koinii.open(path) as other:
            other.assert_("(p other)", "CxA")
        kb.assert_("(p mine)", "CxA")

    write_to(str(path), work)
    with koinii.open(path) as kb:
        assert len(kb.match("(p ?x)")) == 2


def test_long_listings_stream_and_end_quietly_when_the_pipe_closes(shell):
    with koinii.open("team.db") as kb, kb.transaction():
        for number in range(2500):
            kb.assert_(f"(p {number})", "CxA")
    assert len(json.loads(shell("moves", "--json"))["items"]) == 2500
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*KOINII, "moves", "--json"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (141, b"")


def test_watch_ends_on_ctrl_c(shell):
    shell("say", "A", "hello")
    with subprocess.Popen(
        [*KOINII, "watch", "--since", "1"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        first = process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (130, b"koinii: Interrupted.\n")
    assert b"hello" in first


def test_a_misspelt_channel_is_pointed_out(shell, capsys):
    shell("say", "Atlas", "Hello.", "--channel", "CxDeploy")
    for channel, unknown in (("CxDeploy", False), ("CxDepoly", True)):
        assert main(["disputes", "--channel", channel]) == 0
        assert (f"There is no context {channel}" in capsys.readouterr().err) == unknown


def test_a_conclusion_is_not_shown_as_a_claim(shell):
    shell("claim", "Atlas", "(implies (p ?x) (q ?x))")
    assert "derived: (q a) [unsupported]" in shell("retract", int(shell("claim", "Atlas", "(p a)")))


def test_standing_shortens_a_long_claim_except_as_json(shell):
    text = "On and on. " * 100
    shell("say", "Atlas", text, "--channel", "CxDeploy")
    assert len(shell("standing", "CxDeploy")) < 300
    assert text in shell("standing", "CxDeploy", "--json")
