"""The benchmark of the fronts keeps up with the table of operations. Nothing here is timed."""

from functools import partial
from importlib import import_module
from pathlib import Path

import pytest

from koinii import cli
from koinii.mcp.tools import BY_NAME
from koinii.operations import OPERATIONS


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return import_module


def in_this_process(words):
    assert cli.main(words) == 0, words


def test_every_operation_and_tool_runs_through_each_front_that_offers_it(load, tmp_path):
    fronts = load("fronts")
    ways = fronts.FRONTS | {"CLI": partial(fronts.command_line, start=in_this_process)}
    with load("stores").Stores(tmp_path).copy("kip_attached", 60) as copy:
        table = dict(load("interfaces").measure(*copy, ways, seconds=0, patience=600))
    for front in ("Python", "HTTP", "CLI"):
        assert {name for name, row in table.items() if front in row} == OPERATIONS.keys()
    assert sum("MCP" in row for row in table.values()) == len(BY_NAME)


def test_an_operation_without_a_case_is_an_error(load, monkeypatch):
    monkeypatch.setitem(OPERATIONS, "shout", OPERATIONS["claim"])
    with pytest.raises(SystemExit, match="no case for shout"):
        list(load("interfaces").lines(with_kip=False))
