import json

import pytest

from kip_bridge import Capsules, KipError
from kip_bridge.limits import ARTIFACT_BYTES


@pytest.fixture
def capsule(kip, home):
    kip('ASSERT ?a (:alice, "prefers", :tea) {by: :bob, mode: "stated", confidence: 0.5}')
    return home.export()


@pytest.mark.parametrize(
    ("old", "new", "code", "cause"),
    [
        ("Alice", "Alicia", "DigestMismatch", "unaltered"),
        ('"name"', '"na\\u006de": 1, "name"', "ArtifactParseError", "appears twice"),
        ("kip-jcs-safe-v1", "kip-draft-canonical-json-v1", "UnsupportedCapability", "profile"),
        (": 0.5", ": 9007199254740992", "ArtifactParseError", "within"),
        (": 0.5", ": -9007199254740992", "ArtifactParseError", "within"),
        (": 0.5", ": -Infinity", "ArtifactParseError", "finite"),
        (": 0.5", ": 1e-999", "ArtifactParseError", "too small"),
        (": 0.5", ": NaN", "ArtifactParseError", "finite"),
        (": 0.5", ": " + "[" * 100 + "]" * 100, "ArtifactParseError", "deep"),
        pytest.param(": 0.5", ": " + "[" * 200_000, "ArtifactParseError", "deep", id="abyss"),
        ("Alice", "\\ud800", "ArtifactParseError", "surrogate"),
        ("{", "\ufeff{", "ArtifactParseError", "BOM"),
        ('"signatures": []', '"signatures": [{"by": 1}]', "ProofInvalid", "cannot be checked"),
    ],
)
def test_bad_text(away, capsule, refused, old, new, code, cause):
    assert cause in refused(code, away.kb, json.dumps(capsule).replace(old, new, 1).encode())


@pytest.mark.parametrize(
    ("record_id", "members", "cause"),
    [
        ("A-1", {"proposition": {"id": "P-9"}}, "neither a record"),
        ("A-1", {"asserted_by": {"id": "P-1"}}, "must be a Concept"),
        ("A-1", {"confidence": 2}, "confidence"),
        ("A-1", {"asserted_at": "2026-02-30T00:00:00.000Z"}, "real UTC time"),
        ("A-1", {"lifecycle": {"status": "active", "supersedes": [{"id": "A-1"}]}}, "lead back"),
        ("A-1", {"lifecycle": {"status": "corrected"}}, "cannot be corrected"),
        ("A-1", {"trust": 1}, "trust"),
        ("P-1", {"subject": {"id": "P-1"}}, "lead back"),
        ("C-1", {"merged_into": {"id": "C-2"}}, "merged"),
        ("C-1", {"id": "C-2"}, "used twice"),
    ],
)
def test_bad_records(away, capsule, altered, refused, record_id, members, cause):
    bad = altered(
        capsule, lambda p: next(r for r in p["records"] if r["id"] == record_id).update(members)
    )
    assert cause in refused("CapsuleValidationFailed", away.kb, bad)
    assert away("VERIFY CAPSULE :c", c=bad)["valid"]
    assert not away("VALIDATE CAPSULE :c", c=bad)["valid"]


def test_the_schema_here_decides(away, capsule, altered, refused):
    def swap(payload):
        next(r for r in payload["records"] if r["id"] == "P-1")["subject"] = {"id": "C-5"}

    assert "Person" in refused("ConstraintViolation", away.kb, altered(capsule, swap))
    assert away.capsules.import_(capsule)["resolved"] == {"new": 7}


def test_a_false_blob(away, capsule, altered, refused):
    bad = altered(capsule, lambda payload: payload["blobs"].update({"sha256:" + "0" * 64: "x"}))
    refused("DigestMismatch", away.kb, bad)


def test_a_huge_file_is_not_read(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(ARTIFACT_BYTES + 1)
    with pytest.raises(KipError, match="MiB"):
        Capsules.verify(tmp_path / "huge")
