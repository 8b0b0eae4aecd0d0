import re
from pathlib import Path

import pytest
import typer

from koinii.cli import catalogue
from koinii.operations import OPERATIONS

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def test_every_command_is_documented():
    names = []
    for entry in catalogue.entries():
        command = typer.main.get_command(catalogue.app_for(entry.name))
        names += [entry.name, *(f"{entry.name} {sub}" for sub in getattr(command, "commands", ()))]
    assert [name for name in names if not re.search(rf"koinii {name}(?![\w-])", MANUAL)] == []


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_operation_and_field_is_documented(name):
    assert f"`{name}`" in MANUAL
    schema = OPERATIONS[name].model.model_json_schema()
    assert schema["description"] and schema["additionalProperties"] is False
    for field in schema["properties"].values():
        assert field["description"] and ("type" in field or "anyOf" in field)
