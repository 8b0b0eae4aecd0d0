import json
from pathlib import Path

import pytest

from koinii.cli import main

EXAMPLES = Path(__file__).parents[3] / "examples/temporal"


@pytest.fixture
def temporal(tmp_path, capsys):
    def temporal(request, *options):
        path = tmp_path / "request.json"
        path.write_text(request if isinstance(request, str) else json.dumps(request), "utf-8-sig")
        capsys.readouterr()
        status = main(["temporal", str(path), "--kb", str(tmp_path / "t.db"), *options])
        return status, "".join(capsys.readouterr())

    return temporal


def test_an_import_and_its_correction(temporal, tmp_path):
    assert main(["import", str(EXAMPLES / "ferries.csv"), "--kb", str(tmp_path / "t.db")]) == 0
    query = {"operation": "query-current", "assertions": []}
    assert "Conflict candidates" in temporal(query)[1]
    status, shown = temporal((EXAMPLES / "correction.json").read_text(), "--trends")
    assert status == 0 and "superseded by" in shown and "Weights over time" in shown
    reply = json.loads(temporal(query, "--json", "--at", "2010-01-01")[1])
    assert [found["value"] for found in reply["current_assertions"]] == ["diesel"]


def test_the_shown_policy_can_be_given_back(temporal, tmp_path):
    policy = tmp_path / "policy.json"
    policy.write_text(json.dumps(json.loads(temporal({}, "--show-policy")[1]) | {"ceiling": 0.2}))
    request = (EXAMPLES / "correction.json").read_text()
    reply = json.loads(temporal(request, "--json", "--policy", str(policy))[1])
    assert reply["current_assertions"][0]["weight"] == 0.2


@pytest.mark.parametrize(
    "request_",
    [
        "{",
        "[" * 100_000,
        '{"operation": "retract", "operation": "assert", "assertions": []}',
        {"operation": "query-current", "assertions": []},
    ],
    ids=["cut short", "deep", "repeated key", "read of no file"],
)
def test_a_failure_is_one_line_and_leaves_no_file(temporal, tmp_path, request_):
    status, shown = temporal(request_)
    assert status == 1 and shown.count("\n") == 1
    assert not (tmp_path / "t.db").exists()
