"""Requests generated from the OpenAPI document, valid and not, never get a 5xx."""

import subprocess
import sys

import pytest

import koinii
from koinii import tokens
from tests.koinii.server.served import server_process

pytest.importorskip("schemathesis")


@pytest.mark.slow
@pytest.mark.parametrize("who", [{"owner": True}, {"agent": "Atlas", "channel": "CxDeploy"}])
def test_no_request_is_a_server_error(tmp_path, who):
    with koinii.open(tmp_path / "kb.db") as kb:
        token = tokens.create(kb, **who)
        atlas, cyra = map(kb.channel("CxDeploy").join, ("Atlas", "Cyra"))
        cyra.dispute(atlas.claim("(up Prod)"), reason="No."), cyra.query("Why?")
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    with server_process(tmp_path / "kb.db") as (_, url):
        done = subprocess.run(
            [
                *(sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"),
                *("--header", f"Authorization: Bearer {token}", "--checks", checks),
                *("--phases", "examples,coverage,fuzzing", "--max-examples", "15", "--seed", "1"),
                # An event stream has no end.
                *("--exclude-path", "/events"),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stdout + done.stderr
