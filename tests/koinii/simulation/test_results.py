"""Sweeps, CSV files and plots."""

import csv
import os
import sys

import pytest

from koinii import KoiniiError
from koinii.simulation import Scenario, run, sweep

HOSTILE = "=1+1 $\\broken{$"
CHAIN = Scenario(
    truth="(good Plan)",
    parameters={"followers": 1, "network": "line"},
    network="$network",
    agents=[
        {"name": HOSTILE, "strategy": "zealot", "claims": "(good Plan)"},
        {"name": "Next", "count": "$followers", "strategy": "conformist"},
    ],
)


def test_a_sweep_gives_the_rows_of_single_runs_on_any_number_of_workers():
    alone, together = (sweep("debate", [5, 6], {"candour": [0, 1]}, workers=n) for n in (1, 2))
    assert alone.runs == together.runs
    single = run("debate", 6, parameters={"candour": 1}).summary
    assert alone.runs[-1] == {"candour": 1, "seed": 6, **single}
    assert [(row["candour"], row["runs"]) for row in alone.means] == [(0, 2), (1, 2)]


def test_a_workers_error_reaches_the_caller(tmp_path):
    code = tmp_path / "failing.py"
    code.write_text('import os\ndef fail(me):\n    raise ValueError(f"process {os.getpid()}.")\n')
    agent = {"name": "A", "strategy": f"python:{code}:fail"}
    with pytest.raises(KoiniiError, match="ValueError: process") as refusal:
        sweep(Scenario(agents=agent), 2, workers=2)
    assert f"process {os.getpid()}." not in refusal.value.message


def test_a_parameter_does_not_hide_the_measure_of_the_same_name():
    (row,) = sweep(CHAIN, 1, {"rounds": [50]}).runs
    assert (row["set_rounds"], row["rounds"]) == (50, 2)


@pytest.mark.parametrize(
    ("seeds", "vary"), [(10**12, {}), (0, {}), (1, {"followers": []}), (1, {"network": "ring"})]
)
def test_an_empty_or_huge_sweep_is_refused(seeds, vary):
    with pytest.raises(KoiniiError) as refusal:
        sweep(CHAIN, seeds, vary)
    assert refusal.value.code in ("too-large", "bad-input")


def test_csv_text_is_never_a_formula(tmp_path):
    run(CHAIN).to_csv(tmp_path / "run.csv")
    with (tmp_path / "run.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["accuracy"] for row in rows] == ["0.5", "1.0", "1.0"]
    assert rows[-1]["top_influencer"] == "'" + HOSTILE


def test_a_runs_plot_draws_its_measures_and_takes_any_name(tmp_path):
    figure = run(CHAIN).plot(tmp_path / "run.png")
    lines = {line.get_label(): list(line.get_ydata()) for line in figure.axes[0].lines}
    assert lines["accuracy"] == [0.5, 1, 1]
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweeps_plot_has_a_line_for_each_other_setting_or_else_histograms():
    vary = {"followers": [3, 1], "network": ["line", "star"]}
    series = sweep(CHAIN, 2, vary, workers=1).plot().axes[0].containers
    assert [line.get_label() for line in series] == ["network = line", "network = star"]
    assert list(series[0].lines[0].get_xdata()) == [1, 3]
    bars = sweep(CHAIN, 3, workers=1).plot().axes[0].patches
    assert sum(bar.get_height() for bar in bars) == 3


def test_a_plot_without_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(KoiniiError, match='extra "plot"'):
        run(CHAIN).plot()
