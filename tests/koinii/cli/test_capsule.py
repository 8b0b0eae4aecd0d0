import json

import pytest

import koinii
from koinii.cli import main
from koinii.operations import Caller, run


@pytest.fixture
def capsule(tmp_path, monkeypatch, capsys):
    """Runs `koinii capsule …` beside home.db, and gives its status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    with koinii.open("home.db") as kb:
        kb.channel("CxDeploy").join("Atlas").claim("(usesDatabase Prod Postgres)")

    def command(line):
        status = main(["capsule", *line.split()])
        return status, "".join(capsys.readouterr())

    return command


def test_the_trip(capsule, tmp_path):
    assert "1 Assertion, 1 move" in capsule("export c.json --kb home.db")[1]
    assert "snapshot" in capsule("describe c.json")[1]
    assert "Would add 3 Concepts" in capsule("preview c.json --kb away.db")[1]
    assert not (tmp_path / "away.db").exists()
    assert "Quarantined" in capsule("import c.json --mode isolate --kb away.db")[1]
    assert capsule("review held.json --kb away.db")[0] == 0
    assert (tmp_path / "held.json").read_bytes() == (tmp_path / "c.json").read_bytes()
    assert json.loads(capsule("release --kb away.db --json")[1])["moves"] == 1
    assert "Added nothing" in capsule("import c.json --kb away.db")[1]


def test_a_bad_capsule_leaves_no_file(capsule, tmp_path):
    capsule("export c.json --kb home.db")
    path = tmp_path / "c.json"
    path.write_text(path.read_text().replace("Postgres", "Mongo"))
    for line in ("verify c.json", "import c.json --kb away.db"):
        status, printed = capsule(line)
        assert status == 1 and "[DigestMismatch]" in printed
    assert not (tmp_path / "away.db").exists()
    assert "would-overwrite" in capsule("export home.db --kb home.db")[1]


def test_keys(capsule, tmp_path):
    key = capsule("keygen our.pem")[1].strip()
    assert (tmp_path / "our.pem").stat().st_mode & 0o077 == 0
    assert capsule("keygen our.pem")[0] == 1
    capsule("export c.json --key our.pem --kb home.db")
    assert "(trusted)" in capsule(f"verify c.json --signer {key}")[1]
    assert "SignerUnknown" in capsule("import c.json --kb away.db")[1]
    assert key in capsule(f"trust {key} --kb away.db")[1]
    assert capsule("import c.json --kb away.db --map-agent Atlas=Atlas")[0] == 0


def test_the_operations_take_json_and_never_a_path(capsule):
    capsule("export c.json --kb home.db")
    with koinii.open("home.db") as home, koinii.open() as away:
        given = run(Caller.owner(home), {"op": "capsule_export"})["capsule"]
        body = {"op": "capsule_import", "capsule": given, "plan": {"agents": {"Atlas": "At"}}}
        assert run(Caller.owner(away), body)["moves"] == 1
        for caller, body, code in (
            (
                Caller.owner(away),
                {"op": "capsule_verify", "capsule": "c.json"},
                "ArtifactParseError",
            ),
            (
                Caller.fixed(home.channel("CxOps").join("Eve")),
                {"op": "capsule_export"},
                "forbidden",
            ),
        ):
            with pytest.raises(koinii.KoiniiError) as caught:
                run(caller, body)
            assert caught.value.code == code
