"""VERIFY, VALIDATE and PREVIEW."""

import json

import pytest

CLAIM = 'ASSERT ?a (:alice, "prefers", :tea) {by: :alice, mode: "stated"}'
PACKAGE = {
    "format": "KIP-Schema-Package",
    "manifest": {"package_id": "kip://test/extra", "version": "1.0.0"},
    "definitions": {"concept_types": {"Extra": {}}},
}


def test_a_preview_shows_the_effect_and_keeps_nothing(kip):
    head = kip.kb.head
    preview, _ = kip.page("PREVIEW KML :command", command=CLAIM)
    assert preview["would_commit"]
    assert kip.kb.head == head
    assert kip("FIND(COUNT(?a)) WHERE { ?a ASSERTION {} }") == [0]
    assert kip(CLAIM)["changes"] == preview["changes"]


def test_a_previewed_purge_erases_nothing(kip):
    assert kip("PREVIEW KML :c", c='PURGE :tea CONFIRM "PURGE"')["would_commit"]
    assert kip.read("tea", ".name") == "Tea"


def test_a_preview_reports_the_refusal_that_a_write_would_meet(kip):
    preview = kip("PREVIEW KML :c", c='TRANSITION :tea TO "archived" EXPECT VERSION 7')
    assert (preview["would_commit"], preview["error"]["code"]) == (False, "VersionConflict")
    kip.refuses("LanguageMismatch", 'PREVIEW KML "LIST TYPES"')


@pytest.mark.parametrize(
    ("language", "command", "code"),
    [
        ("KQL", 'FIND(?x) WHERE { ?x {type: "Person"} }', None),
        ("KQL", "FIND(?x) WHERE { ?x {type: :later} }", None),
        ("KQL", "FIND(?x) WHERE", "InvalidSyntax"),
        ("KQL", 'FIND(?x) WHERE { ?x {type: "Martian", name: :later} }', "SchemaSymbolNotFound"),
        ("KQL", "FIND(?b) WHERE { ?b BELIEF (?p) }", "ProjectionTargetUnbound"),
        ("KQL", CLAIM, "LanguageMismatch"),
        ("KML", CLAIM, None),
        ("KML", CLAIM.replace("(:alice", "(:coffee"), "ConstraintViolation"),
        ("KML", 'CREATE CONCEPT ?c { TYPE "Martian" NAME :later }', "SchemaSymbolNotFound"),
    ],
)
def test_validate_a_command(kip, language, command, code):
    head = kip.kb.head
    report, _ = kip.page(f"VALIDATE {language} :command", command=command)
    assert [each["code"] for each in report["violations"]] == ([code] if code else [])
    assert report["valid"] == (code is None)
    assert kip.kb.head == head


def test_validate_takes_parameters_and_says_when_it_lacked_some(kip):
    command = "CREATE CONCEPT ?c { TYPE :type }"
    assert ":type" in kip("VALIDATE KML :c", c=command)["warnings"][0]
    assert not kip('VALIDATE KML :c WITH {parameters: {type: "Martian"}}', c=command)["valid"]


def test_a_package_is_checked_without_being_activated(kip):
    assert kip("VALIDATE SCHEMA PACKAGE :p", p=PACKAGE)["valid"]
    assert not kip("VALIDATE SCHEMA PACKAGE :p", p={**PACKAGE, "manifest": {}})["valid"]
    assert not kip("VERIFY SCHEMA PACKAGE :p", p=json.dumps(PACKAGE))["installed"]
    kip.refuses("SchemaSymbolNotFound", 'DESCRIBE TYPE "Extra"')
    kip.nexus.install_package(PACKAGE)
    kip.refuses("DigestMismatch", "VERIFY SCHEMA PACKAGE :p", p={**PACKAGE, "definitions": {}})


def test_a_receipt_is_checked_against_its_digest_and_the_commit(kip):
    from kip_bridge.envelope.receipts import receipt_digest

    receipt = kip.send(CLAIM)["results"][0]["receipt"]
    assert kip("VERIFY RECEIPT :r", r=receipt)["committed_here"]
    altered = {**receipt, "committed_at": "2020-01-01T00:00:00.000Z"}
    kip.refuses("DigestMismatch", "VERIFY RECEIPT :r", r=altered)
    resealed = {**altered, "receipt_digest": receipt_digest(altered)}
    kip.refuses("DigestMismatch", "VERIFY RECEIPT :r", r=resealed)
