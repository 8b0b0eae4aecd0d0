import json
from pathlib import Path

import pytest

REFERENCE = Path(__file__).resolve().parents[4] / "shared" / "kip" / "valid-snapshot.json"
CLAIMS = "EXPORT CAPSULE ?a WHERE { ?a ASSERTION {} }"


@pytest.fixture(autouse=True)
def claim(kip):
    kip("""MUTATE {
        CREATE EVIDENCE ?e { CLIENT KEY "k" SET STRUCTURAL { ("tags", :coffee) }
            SET FIELDS {evidence_class: "message", payload: "hi", content_digest: "md5:1"} }
        ASSERT ?a (:alice, "prefers", :tea) {by: :bob, mode: "stated", evidence: ?e}
        CREATE ACTIVITY ?x { SET FIELDS {activity_class: "extraction", status: "completed"}
            SET STRUCTURAL { ("inputs", :carol) ("outputs", ?a) } }
    }""")


@pytest.fixture
def export(kip, fits_schema):
    def payload(command, **parameters):
        capsule, _ = kip.page(command, **parameters)
        fits_schema("capsule", capsule)
        assert kip("VERIFY CAPSULE :c", c=capsule)["valid"]
        return capsule["payload"]

    return payload


def ids(rows):
    return " ".join(sorted(row["id"] for row in rows))


def test_closures(export):
    referential = export(CLAIMS)
    assert ids(referential["records"]) == "A-1 C-1 C-2 C-4 C-5 E-1 P-1"
    assert (referential["manifest"]["roots"], referential["external_refs"]) == (["A-1"], [])
    selective = export(CLAIMS + ' WITH {closure: "selective"}')
    assert (ids(selective["records"]), ids(selective["external_refs"])) == ("A-1", "C-2 E-1 P-1")
    deeper = export(CLAIMS + ' WITH {closure: "closed", provenance_depth: 1}')
    assert ids(deeper["records"]) == "A-1 C-1 C-2 C-3 C-4 C-5 E-1 P-1 X-1"


def test_what_the_portable_shape_cannot_hold_is_kept_beside_it(kip, export):
    assert export(CLAIMS)["handling"]["koinii/fields"]["E-1"] == {
        "client_key": "k",
        "content_digest": "md5:1",
        "structural": {"kip://test/world@1.0.0/tags": [{"id": "C-5"}]},
    }
    kip('ENSURE PROPOSITION (:alice, "same_as", {canonical_id: "urn:a"})')
    (external,) = export('EXPORT CAPSULE ?p WHERE { ?p (?s, "same_as", ?o) }')["external_refs"]
    assert external["locator"] == {"canonical_id": "urn:a"}


def test_one_root_as_of_a_sequence_with_its_schema(kip, export):
    kip('UPDATE :tea SET FIELDS {name: "Chai"}')
    payload = export("EXPORT CAPSULE :tea WHERE { ?x {} } WITH {include_schema: true} AS OF SEQ 5")
    assert [record["name"] for record in payload["records"]] == ["Tea"]
    assert payload["source"]["snapshot_seq"] == 5
    (dependency,) = payload["schema_dependencies"]
    embedded = payload["blobs"][dependency["content_digest"]]
    assert kip("VERIFY SCHEMA PACKAGE :p", p=embedded)["package_ref"] == dependency["package_ref"]


def test_what_was_purged_is_unavailable(kip, export):
    kip('PURGE PAYLOAD :e CONFIRM "PURGE"')
    kip('PURGE :tea REFERENCE POLICY "tombstone_reference" CONFIRM "PURGE"')
    payload = export(CLAIMS)
    assert payload["external_refs"] == [{"id": "C-4", "kind": "unavailable"}]
    assert {"status": "purged"} in [record.get("payload") for record in payload["records"]]
    kip.refuses("ConstraintViolation", CLAIMS + ' WITH {closure: "closed"}')


def test_an_altered_or_broken_capsule_fails_verification(kip):
    text = json.dumps(kip(CLAIMS))
    assert kip("DESCRIBE CAPSULE :c", c=text)["counts"]["concept"] == 4
    kip.refuses("DigestMismatch", "VERIFY CAPSULE :c", c=text.replace("Alice", "Alicia"))
    for broken in (text[:-1], "{}", text.replace('{"format"', '{"payload": 1, "format"')):
        kip.refuses("ArtifactParseError", "VERIFY CAPSULE :c", c=broken)


@pytest.mark.skipif(not REFERENCE.exists(), reason="the reference data is absent")
def test_another_engines_capsule_verifies(kip):
    assert kip("VERIFY CAPSULE :c", c=REFERENCE.read_text())["valid"]
