"""KIP's own engine suite, where the reference data is at hand."""

import json
import runpy
from pathlib import Path

import pytest

import kip_bridge

SHARED = Path(__file__).resolve().parents[3] / "shared"
FIXTURES = sorted(SHARED.glob("kip/suite/*.json"))


@pytest.mark.skipif(not FIXTURES, reason="the reference data is absent")
@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_cases_pass_and_responses_fit_the_schema(path, monkeypatch, fits_schemas):
    responses = []
    execute = kip_bridge.Nexus.execute

    def recording(nexus, request):
        responses.append(execute(nexus, request))
        return responses[-1]

    monkeypatch.setattr(kip_bridge.Nexus, "execute", recording)
    run_fixture = runpy.run_path(str(SHARED / "checks" / "kip_suite.py"))["run_fixture"]
    assert [case for case in run_fixture(json.loads(path.read_text())) if case[1]] == []
    for response in responses:
        fits_schemas(response)
