"""Transcripts played on both, against the real Vaelii."""

import json

import pytest

from koinii import KoiniiError
from koinii.cli import main
from koinii.clojure import vaelii

pytestmark = pytest.mark.usefixtures("real_vaelii")

JOINS = [{"op": "join", "agent": name, "channel": "CxDeploy"} for name in ("Atlas", "Cyra", "Dee")]


def step(op, label=None, **fields):
    return {"op": op, **fields} | ({"as": label} if label else {})


@pytest.fixture
def transcript(tmp_path):
    def write(*steps):
        path = tmp_path / "talk.jsonl"
        path.write_text("".join(json.dumps(line) + "\n" for line in [*JOINS, *steps]))
        return path

    return write


def test_every_shared_operation_can_agree(transcript):
    steps = [
        step("assert", sentence="(implies (up ?x) (ok ?x))", context="CxDeploy"),
        step("claim", "up", agent="Atlas", sentence="(up Prod)"),
        step("claim", "up", agent="Atlas", sentence="(up Prod)", channel="CxDeploy"),
        step("say", "said", agent="Cyra", text="It is down."),
        step("query", "which", agent="Cyra", question="Which?"),
        step("answer", agent="Atlas", target="which", content="16", term=True),
        step("endorse", agent="Dee", target="up"),
        step("dispute", "no", agent="Cyra", target="up", reason="Logs.", rebuttal_as="down"),
        step("justify", agent="Cyra", target="down", cites=["said"]),
        step("refuse", agent="Dee", target="which"),
        step("not_understood", agent="Dee", target="said"),
        step("contradictions", context="CxDeploy"),
        step("argue", sentence="(up Prod)", context="CxDeploy"),
        step("vote", agent="Dee", target="up", stance="for"),
        step("tally", target="up"),
        step("resolve_by_majority", "majority", target="up", channel="CxDeploy"),
        step("strength_of", target="down"),
        step("retract", target="majority"),
        step("rule", arbiter="Judge", upheld="up", channel="CxDeploy"),
        step("conflicts"),
        step("match", pattern="(endorses ?who (sentexHandle up))"),
        step("ask", pattern="(ok ?x)", context="CxDeploy"),
        step("answers_to", target="which"),
        step("endorsements_of", target="up"),
        step("responder_of", target="no"),
        step("sees", context="CxDeploy", other="CxAtlas"),
        step("claim", agent="Atlas", sentence="(up ?anything)"),
        step("disregard", agent="Cyra", target="said"),
        step("revise", agent="Atlas", target="up", sentence="(up Staging)"),
        step("retract", agent="Cyra", target="which"),
    ]
    found = vaelii.compare(transcript(*steps))
    assert (found.divergences, found.unplayed, found.differences) == ([], [], [])
    assert found.played == len(JOINS) + len(steps) and found.beliefs > 15


def test_it_shows_where_they_part(transcript, capsys):
    path = transcript(
        step("query", "which", agent="Cyra", question="Which?"),
        step("answer", agent="Atlas", target="which", content="16"),
        step("answers_to", target="which", context="CxDeploy"),
        step("claim", "snake", agent="Atlas", sentence="(runs_on Api Host)"),
        step("endorse", agent="Cyra", target="snake"),
        step("retract", target="which"),
        step("endorse", agent="Dee", target="which"),
        step("search", words="which"),
    )
    found = vaelii.compare(path)
    read, naming, late = found.divergences
    assert (read.where[-6:], read.vaelii) == ("line 6", "()") and '"16"' in read.koinii
    assert naming.koinii == "accepted" and "snake_case" in naming.vaelii
    assert late.koinii.startswith("refused") and late.vaelii == "accepted"
    assert [unplayed.op for unplayed in found.unplayed] == ["endorse", "search"]
    assert [finding.side for finding in found.differences] == ["Koinii", "Koinii", "Vaelii"]
    assert main(["vaelii", "compare", str(path)]) == 1
    assert "they differ" in capsys.readouterr().out


def test_the_example_agrees(examples, capsys):
    assert main(["vaelii", "compare", str(examples / "deploy.jsonl"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["played"] > 10


def test_a_malformed_line_is_named(transcript):
    with pytest.raises(KoiniiError, match="line 4: claim has no field"):
        vaelii.compare(transcript(step("claim", agent="Atlas", sentense="(up Prod)")))
