"""Generated requests, valid and not, never get a 5xx."""

import json
import subprocess
import sys

import pytest

import koinii
from koinii import tokens
from koinii.operations import OPERATIONS
from koinii.operations.operation import REQUIRED
from tests.koinii.server.served import server_process


@pytest.mark.slow
@pytest.mark.parametrize("who", [{"owner": True}, {"agent": "Atlas", "channel": "CxDeploy"}])
def test_schemathesis_finds_no_server_error(tmp_path, who):
    pytest.importorskip("schemathesis")
    with koinii.open(tmp_path / "kb.db") as kb:
        token = tokens.create(kb, **who)
        atlas, cyra = map(kb.channel("CxDeploy").join, ("Atlas", "Cyra"))
        cyra.dispute(atlas.claim("(up Prod)"), reason="No."), cyra.query("Why?")
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    with server_process(tmp_path / "kb.db") as (process, url):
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
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr + process.log()


TEXTS = ["", "\0", "Cx\0", "\ud800", '(p "\0")', "9" * 19, "0001-01-01T00:00+01:00", "x" * 5000]
NUMBERS = [0, -1, 2**31 - 1, 2**63, -(10**30), 10**400, 1e308, float("nan"), float("inf")]
AWKWARD = [*TEXTS, *NUMBERS, [], [2**63, -1], ["\0"], [{}], {"\ud800": 10**30}, None]


@pytest.mark.slow
@pytest.mark.parametrize("owner", [True, False])
def test_one_awkward_field_among_good_ones_is_no_server_error(server, atlas, cyra, owner):
    """Random requests seldom get past the first check, so these start from working ones."""
    http, failures = server.http(server.token(owner=owner, permit=[] if owner else ["rule"])), {}
    for number, (name, operation) in enumerate(OPERATIONS.items()):
        cyra.dispute(claim := atlas.claim(f"(up Prod{number})"))
        good = {
            **dict.fromkeys(("target", "handle", "dispute", "upheld"), claim),
            **dict.fromkeys(("sentence", "pattern"), "(up Prod)"),
            **dict.fromkeys(("channel", "context", "other"), "CxDeploy"),
            **dict.fromkeys(("agent", "arbiter", "principal"), "Atlas"),
            "stance": "for",
            "level": "public",
            "permissions": ["read"],
            "channels": ["CxA"],
            "operation": "query-current",
            "assertions": [],
            "operations": [],
            "command": "DESCRIBE PRIMER",
            "ground": "Words.",
        }
        fields = {
            field: good.get(field, "up")
            for field, argument in operation.arguments.items()
            if argument.default is REQUIRED or field in ("agent", "channel", "command", "ground")
        }
        for field in operation.arguments:
            for value in AWKWARD:
                body = json.dumps(fields | {field: value})
                if (response := http.post(f"/ops/{name}", content=body)).status_code >= 500:
                    failures[name, field] = (ascii(value)[:30], response.text)
    assert not failures, "\n".join(map(str, failures.items()))
