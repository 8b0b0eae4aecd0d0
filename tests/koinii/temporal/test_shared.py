"""The protocol's own schema and real data, which are kept outside the project."""

import json
from pathlib import Path

import jsonschema
import pytest

from koinii.temporal import execute, import_facts

SHARED = Path(__file__).parents[4] / "shared"
pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


@pytest.fixture
def protocol():
    return json.loads((SHARED / "seeds/temporal-knowledge.json").read_text(encoding="utf-8"))


def test_the_example_runs(desk, protocol):
    reply, expected = execute(desk.kb, protocol["example"]["input"]), protocol["example"]["output"]
    (found,) = reply["current_assertions"]
    assert expected["current_assertions"][0].items() <= found.items()
    for field in ("conflicts", "history", "weight_semantics"):
        assert reply[field] == expected[field]


def test_every_output_fits_the_schema(desk, protocol):
    rows = [desk.fact({"deck": [1, None]}), desk.fact(2, "Boreas")]
    operations = protocol["input_schema"]["properties"]["operation"]["enum"]
    for operation in sorted(operations):
        as_of = "2026-09-02" if operation == "query-as-of" else None
        reply = desk.send(operation, *rows, as_of=as_of, trends=True)
        jsonschema.validate(json.loads(json.dumps(reply)), protocol["output_schema"])
    assert desk.values() == []


def test_booksellers(desk):
    report = import_facts(desk.kb, SHARED / "data/temporal/books.csv")
    assert report.counts == {"rows": 2863, "sources": 228, "new assertions": 2100}
    reply = desk.send("query-current")
    assert len(reply["current_assertions"]) == 2100
    assert len({found["source"] for found in reply["current_assertions"]}) == 228
    assert len(reply["conflicts"]) == 100
    assert sum(len(conflict["values"]) for conflict in reply["conflicts"]) == 965


def test_dated_facts(desk):
    import_facts(desk.kb, SHARED / "data/temporal/yago.csv")
    counts = {"1900-07-01": 494, "1950-01-01": 2069, "2000-01-01": 6344, "any": 20213}
    assert {at: len(desk.current(at=at)) for at in counts} == counts
