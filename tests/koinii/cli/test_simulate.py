import json

import pytest

import koinii
from koinii.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KOINII_KB", raising=False)


def simulate(line):
    return main(["simulate", *line.split()])


def test_a_run_is_kept_and_a_second_is_not_mixed_in(capsys):
    assert simulate("incident --seed 1 --kb run.db") == 0
    assert "1 open dispute" in capsys.readouterr().out
    assert simulate("incident --kb run.db") == 1
    assert "--channel CxIncident2" in capsys.readouterr().err
    assert simulate("incident --kb run.db --channel CxIncident2") == 0
    with koinii.open("run.db") as kb:
        assert kb.channels() == ["CxIncident", "CxIncident2"]


def test_a_shown_scenario_runs_as_the_built_in_one(capsys, tmp_path):
    simulate("debate --show")
    (tmp_path / "mine.toml").write_text(capsys.readouterr().out, encoding="utf-8")
    for scenario in ("mine.toml", "debate"):
        simulate(f"{scenario} --set candour=.5 --set adjudication=arbiter --transcript --json")
    mine, built_in = map(json.loads, capsys.readouterr().out.splitlines())
    assert mine == built_in and mine["transcript"][-1]["round"] > 0


def test_a_sweep_reports_each_run(capsys, tmp_path):
    line = "voter --seed 7 --seeds 2 --vary ayes=1,2 --vary order=turns,shuffled --set noes=2"
    assert simulate(f"{line} --csv runs.csv --json") == 0
    runs = json.loads(capsys.readouterr().out)["runs"]
    assert [(row["ayes"], row["order"], row["seed"]) for row in runs[1:3]] == [
        (1, "turns", 8),
        (1, "shuffled", 7),
    ]
    assert len((tmp_path / "runs.csv").read_text(encoding="utf-8").splitlines()) == 9


def test_without_a_scenario_it_lists_the_built_in_ones(capsys):
    assert simulate("--json") == 0
    assert {"incident", "rumour", "debate"} < {
        s["name"] for s in json.loads(capsys.readouterr().out)
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("incidnet", "one of debate, incident"),
        ("incident --set candour=2", "candour"),
        ("incident --set candour", "NAME=VALUE"),
        ("incident --channel nope", "not a context name"),
        ("incident --plot run.gif", ".png"),
        ("incident --csv no/such.csv", "folder that exists"),
        ("incident --csv run.db", "another file of this run"),
        ("incident --seeds 2", "keeps no moves"),
        (f"incident --seed {'9' * 30}", "seed"),
    ],
)
def test_bad_input_leaves_no_file(line, message, capsys, tmp_path):
    assert simulate(f"{line} --kb run.db") != 0
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
