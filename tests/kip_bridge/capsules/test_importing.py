import json
from pathlib import Path

import pytest

import koinii
from kip_bridge import Capsules, Nexus, SigningKey
from kip_bridge.capsules.integrity import seal
from kip_bridge.schema import behavior_digest

REFERENCE = Path(__file__).resolve().parents[4] / "shared" / "kip" / "valid-snapshot.json"
PEOPLE = 'FIND(?p.name) WHERE { ?p {type: "Person"} } ORDER BY ?p.name'
CLAIMS = "?a WHERE { ?a ASSERTION {} }"
BELIEF = 'FIND(?b.status) WHERE { ?p (?s, "prefers", ?o) ?b BELIEF (?p) }'


@pytest.fixture
def capsule(kip, home):
    kip("""MUTATE {
        CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "message", payload: "I like tea"} }
        ASSERT ?a (:alice, "prefers", :tea) {by: :bob, mode: "stated", confidence: 1, evidence: ?e}
    }""")
    return home.export()


def element(kip, report, source_id, path=""):
    kip.ids["it"] = report["ids"][source_id]
    return kip.read("it", path)


def foreign(name, **members):
    system = {"version": 1, "state": "active", "origin": {"principal_id": "x", "channel": "y"}}
    person = "kip://profiles/cognitive-memory@2.1.0/Person"
    record = {"id": "C1", "kind": "concept", "space_id": "S", "schema_ref": person, "name": name}
    return seal(
        {
            "manifest": {"kind": "snapshot", "closure": "closed", "roots": ["C1"]},
            "source": {"space_id": "S", "snapshot_seq": 1},
            "schema_dependencies": [],
            "records": [record | {"_system": system} | members],
            "external_refs": [],
            "blobs": {},
            "handling": {},
        }
    )


@pytest.mark.skipif(not REFERENCE.exists(), reason="the reference data is absent")
def test_another_engines_capsule_imports(away):
    preview = away(
        "PREVIEW IMPORT CAPSULE :c INTO :s", c=REFERENCE.read_text(), s="kip:space:default"
    )
    assert preview["would_commit"] and preview["schema"][0]["status"] == "differs"
    assert away(PEOPLE) == []
    assert away.capsules.import_(REFERENCE)["created"] == {"concept": 1}
    assert away(PEOPLE) == ["Alice"]


def test_an_import_has_a_fresh_origin_and_is_made_once(away, capsule):
    head = away.kb.head
    preview = away.capsules.import_(capsule, "preview")
    assert away.kb.head == head
    report = away.capsules.import_(capsule)
    assert (report["ids"], away.kb.head) == (preview["ids"], head + 1)
    assertion = element(away, report, "A-1")
    assert (assertion["mode"], away(BELIEF)) == ("imported", ["accepted"])
    assert assertion["_system"]["origin"]["import_id"] == report["import_id"]
    assert away.kb.match("(prefers ?who ?what)", "CxCommons") == []
    again = away.capsules.import_(json.dumps(capsule, indent=2))
    assert (again["created"], again["already_imported"], away.kb.head) == ({}, True, head + 1)


def test_ones_own_capsule_adds_nothing(home, capsule):
    assert home.import_(capsule)["resolved"] == {"own_element": 8}


def test_names_and_keys_never_merge(away, capsule):
    away.concepts("Person", "Alice")
    report = away.capsules.import_(capsule)
    assert away(PEOPLE) == ["Alice", "Alice", "Bob", "Carol"]
    assert element(away, report, "C-1", ".key") is None and "lost a key" in report["warnings"][0]


def test_ids_that_are_a_capsules_own_do_not_join_two_capsules(away):
    for name in ("Ann", "Ben", "Ann"):
        away.capsules.import_(foreign(name))
    assert away(PEOPLE) == ["Ann", "Ben"]


def test_the_order_of_identities(away):
    away('CREATE CONCEPT ?ann { TYPE "Person" SET FIELDS {name: "A", canonical_id: "urn:ann"} }')
    away.concepts("Person", "Other")
    ann, mapping = foreign("Ann", canonical_id="urn:ann"), {"C1": away.ids["other"]}
    assert away.capsules.preview(ann, trust_canonical_ids=False)["resolved"] == {"new": 1}
    mapped = away.capsules.preview(ann, trust_canonical_ids=False, concepts=mapping)
    assert mapped["ids"] == mapping
    report = away.capsules.import_(ann, concepts=mapping)
    assert report["resolved"] == {"canonical_id": 1} and "comes before" in report["warnings"][0]
    assert away.capsules.import_(ann, trust_canonical_ids=False)["resolved"] == {"prior_import": 1}
    assert away(PEOPLE) == ["A", "Other"]


def test_a_portable_key_needs_its_issuers_signature(kip, home, away):
    identity = {"issuer_namespace": "acme", "key_scope": "staff", "normalization": ["casefold"]}
    package = {
        "format": "KIP-Schema-Package",
        "manifest": {"package_ref": "kip://acme/staff@1.0.0"},
        "definitions": {"concept_types": {"Employee": {"portable_identity": identity}}},
    }
    for each, key in ((kip, "E7"), (away, "e7")):
        each.nexus.install_package(package)
        each('CREATE CONCEPT ?e { TYPE "Employee" SET FIELDS {key: :key} }', key=key)
    key = SigningKey.generate()
    signed = home.export('?e WHERE { ?e {type: "Employee"} }', key=key)
    assert away.capsules.preview(signed, signer=key.public_key)["resolved"] == {"new": 1}
    away.capsules.trust(key.public_key, issuer="acme")
    assert away.capsules.import_(signed)["resolved"] == {"portable_key": 1}


def test_the_sources_self_is_someone_else(away):
    away('CREATE CONCEPT ?me { TYPE "Person" SET FIELDS {key: "$self", canonical_id: "$self"} }')
    report = away.capsules.import_(foreign("Them", key="$self", canonical_id="$self"))
    assert element(away, report, "C1").keys().isdisjoint({"key", "canonical_id"})


def test_authority_stays_behind(away):
    governed = {"authority_class": "executable", "classification": "public"}
    retention = {"legal_hold": True, "retention_class": "long"}
    report = away.capsules.import_(foreign("Ann", governance=governed, retention=retention))
    arrived = element(away, report, "C1")
    assert arrived["governance"] == {"authority_class": "descriptive"}
    assert arrived["retention"] == {"retention_class": "long"}


def test_a_hypothesis_does_not_become_a_belief(kip, home, away):
    kip('ASSERT (:alice, "prefers", :tea) {by: :bob, mode: "hypothetical", confidence: 1}')
    away.capsules.import_(home.export())
    assert away(BELIEF) == ["insufficient"]


def test_a_skill_arrives_proposed_and_facets_name_the_new_ids(kip, home, away, altered):
    behavior = {"task_family": "brewing", "procedure": "Boil water."}
    kip(
        """MUTATE {
        CREATE CONCEPT ?skill { TYPE "Skill" SET STRUCTURAL { ("current_revision", ?revision) }
            SET ATTRIBUTES {status: "proposed", skill_class: "workflow", summary: "Tea"} }
        CREATE CONCEPT ?revision { TYPE "SkillRevision" SET STRUCTURAL { ("revision_of", ?skill) }
            SET ATTRIBUTES {task_family: "brewing", procedure: "Boil water.", behavior_digest: :d} }
        CREATE EVIDENCE ?note { SET FIELDS {evidence_class: "note"}
            SET FACET "Notes" {about_ref: ?skill, ticket_ref: "A-99"} }
        }""",
        d=behavior_digest(behavior),
    )

    def adopt(payload):
        skill = next(r for r in payload["records"] if r["id"] == kip.ids["skill"])
        skill["attributes"]["status"] = "adopted"
        trial = {"trial_ref": "X-1", "revision_ref": kip.ids["revision"]}
        skill["facets"] = {"kip://profiles/cognitive-memory@2.0.0/TrialState": trial}

    report = away.capsules.import_(altered(home.export("?e WHERE { ?e EVIDENCE {} }"), adopt))
    skill = element(away, report, kip.ids["skill"])
    assert (skill["attributes"]["status"], skill["facets"]) == ("proposed", {})
    notes = element(away, report, "E-1", '.facets["Notes"]')
    assert notes == {"about_ref": skill["id"], "ticket_ref": "A-99"}


def test_embedded_schema_only_validates(home, capsule, refused):
    embedded = home.export(include_schema=True)
    with koinii.open() as bare:
        refused("SchemaPackageUnavailable", bare, embedded)
        nexus = Nexus(bare)
        assert not nexus.run("VALIDATE CAPSULE :c", c=capsule)["valid"]
        assert "must be installed" in nexus.run("VALIDATE CAPSULE :c", c=embedded)["warnings"][0]
        plan = {"capsule": embedded, "mode": "merge"}
        assert not nexus.run("VALIDATE IMPORT PLAN :p", p=plan)["valid"]
        assert nexus.run("VALIDATE IMPORT PLAN :p WITH {install_schema: true}", p=plan)["valid"]
        assert len(nexus.run("LIST SCHEMA PACKAGES")) == 1
        assert Capsules(bare).import_(embedded, install_schema=True)["created"]["concept"] == 5


def test_blobs_come_back_inline(home, away, capsule, fits_schema):
    with_blobs = home.export(include_blobs=True)
    fits_schema("capsule", with_blobs)
    assert list(with_blobs["payload"]["blobs"].values()) == ["I like tea"]
    report = away.capsules.import_(with_blobs)
    assert element(away, report, "E-1", ".payload.inline") == "I like tea"


def test_what_was_left_out_is_a_stub_until_it_arrives(home, away, capsule, altered):
    def withhold(payload):
        next(r for r in payload["external_refs"] if r["id"] == "E-1").update(kind="redacted")

    first = away.capsules.import_(altered(home.export(CLAIMS, closure="selective"), withhold))
    assert first["external"] == {"source_element": 2, "redacted": 1}
    onward = away.capsules.export(CLAIMS)["payload"]["external_refs"]
    assert sorted(each["kind"] for each in onward) == ["redacted", "unavailable", "unavailable"]
    assert len(away("FIND(?a) WHERE { ?a ASSERTION {} }")) == 1
    second = away.capsules.import_(capsule)
    assert first["ids"].items() <= second["ids"].items()
    assert away(BELIEF) == ["accepted"]
    assert away('SEARCH CONCEPT "Bob"')[0]["id"] == first["ids"]["C-2"]


def test_quarantine(away, capsule):
    import_id = away.capsules.import_(capsule, "isolate")["import_id"]
    assert (away(PEOPLE), away('SEARCH COGNITION "tea"')) == ([], [])
    assert [each["import_id"] for each in away.capsules.quarantined()] == [import_id]
    assert away.capsules.review() == capsule
    assert away.capsules.discard(import_id) == import_id
    with pytest.raises(koinii.KoiniiError, match="in quarantine"):
        away.capsules.release(import_id)
    away.capsules.import_(capsule, "isolate")
    away.capsules.release(import_id)
    assert (len(away(PEOPLE)), away.capsules.quarantined()) == (3, [])


def test_restore_is_for_ones_own_backup(kip_on, away, capsule, refused):
    refused("IdentityConflict", away.kb, capsule, "restore")
    with koinii.open() as empty:
        fresh = kip_on(empty)
        report = Capsules(empty).import_(capsule, "restore")
        assert element(fresh, report, "A-1", ".mode") == "stated"
        assert len(empty.match("(prefers ?who ?what)", "CxCommons")) == 1
        assert Capsules(empty).import_(capsule, "restore")["created"] == {}


def test_a_delta_needs_its_base(kip, home, away, capsule, refused, fits_schema):
    base = capsule["payload"]["source"]["snapshot_seq"]
    kip('UPDATE :carol SET FIELDS {name: "Caroline"}')
    kip('ASSERT (:carol, "likes", :tea) {by: :carol, mode: "stated"}')
    kip('PURGE :coffee CONFIRM "PURGE"')
    kip('PURGE PAYLOAD :e CONFIRM "PURGE"')
    delta = home.export(base_seq=base)
    fits_schema("capsule", delta)
    assert "nothing of it" in refused("PreconditionFailed", away.kb, delta)
    first = away.capsules.import_(capsule)
    refused("PreconditionFailed", away.kb, home.export(base_seq=base + 1))
    report = away.capsules.import_(delta)
    assert (report["updated"], report["purged"]) == (2, 1)
    assert element(away, first, "E-1", ".payload") == {"mode": "purged"}
    assert away.capsules.import_(capsule)["updated"] == 0
    assert away(PEOPLE) == ["Alice", "Bob", "Caroline"]


def test_a_delta_of_a_selection_keeps_local_edits_and_brings_retractions(kip, home, away, capsule):
    first = away.capsules.import_(home.export(CLAIMS))
    away('UPDATE :it SET FIELDS {name: "Ally"}', it=first["ids"]["C-1"])
    kip('UPDATE :alice SET FIELDS {name: "Alicia"}')
    kip('TRANSITION :a TO "retracted"')
    kip('ASSERT (:carol, "likes", :tea) {by: :carol, mode: "stated"}')
    report = away.capsules.import_(home.export(CLAIMS, base_seq=first["source"]["snapshot_seq"]))
    assert away(PEOPLE) == ["Ally", "Bob", "Carol"] and "changed here too" in report["warnings"][0]
    assert element(away, first, "A-1", ".lifecycle.status") == "retracted"


def test_signatures(kip, home, away, capsule, refused):
    key, other = SigningKey.generate(), SigningKey.generate()
    kip.refuses(
        "UnsupportedCapability", f'EXPORT CAPSULE {CLAIMS} WITH {{proof_profile: "ed25519"}}'
    )
    home.sign_with(key)
    signed = kip(f'EXPORT CAPSULE {CLAIMS} WITH {{proof_profile: "ed25519"}}')
    assert away("VERIFY CAPSULE :c", c=signed)["signatures"][0]["trusted"] is False
    refused("SignerUnknown", away.kb, signed)
    refused("SignerUnknown", away.kb, capsule, signer=key.public_key)
    away.capsules.trust(key.public_key)
    away.capsules.trust(other.public_key)
    refused(
        "ProofInvalid",
        away.kb,
        capsule
        | {"integrity": capsule["integrity"] | {"signatures": signed["integrity"]["signatures"]}},
    )
    assert away.capsules.import_(signed)["signed_by"] == [key.public_key]
    for impostor in (capsule, other.sign(capsule)):
        assert "Earlier Capsules" in refused("SignerUnknown", away.kb, impostor)
    away.capsules.distrust(key.public_key)
    assert away.capsules.import_(other.sign(capsule))["created"] == {"concept": 2}


def test_principals_need_the_permissions(kb, away, capsule, refused):
    with pytest.raises(koinii.KoiniiError, match="lacks the permission export"):
        Capsules(kb.acting_as("guest")).export()
    guest = away.kb.acting_as("guest")
    refused("forbidden", guest, capsule)
    away.kb.governance.grant("guest", "read", "import", channel="CxCommons")
    refused("forbidden", guest, capsule, "restore")
    refused("forbidden", guest, capsule, concepts={"C-4": "C-1"})
    report = Capsules(guest).import_(capsule)
    assert element(away, report, "C-1", "._system.origin.principal_id") == "guest"


def test_what_is_secret_stays_secret(away):
    away.capsules.import_(foreign("Ann", governance={"classification": "secret"}))
    away.kb.governance.grant("guest", "read", channel="*")
    assert (away(PEOPLE), Nexus(away.kb.acting_as("guest")).run(PEOPLE)) == (["Ann"], [])


def test_reads_work_around_stubs(home, away, capsule):
    roots = '?x WHERE { ?x ASSERTION {} UNION { ?x (?s, "prefers", ?o) } }'
    away.capsules.import_(home.export(roots, closure="selective"))
    assert away(BELIEF) == ["accepted"]
    assert away('SEARCH COGNITION "prefers"') and away("HISTORY SPACE")


def test_an_imported_outcome_keeps_its_key_free_and_its_address_unread(kip, home, away):
    outcome = {
        "task_family": "brewing", "attempt_ref": None, "metric": "taste", "window": "day",
        "terminal": True, "observation_key": "cup-1", "outcome_status": "success",
        "observer_config_digest": "sha256:" + "0" * 64,
    }  # fmt: skip
    members = ", ".join(f"{name}: :{name}" for name in outcome)
    record = f"""CREATE EVIDENCE ?e {{ SET FACET "OutcomeRecord" {{{members}}}
        SET FIELDS {{evidence_class: "outcome", payload: :payload}} }}"""
    payload = {"mode": "external", "content_ref": "https://example.invalid/cup"}
    kip(record, payload=payload, **outcome)
    arrived = element(away, away.capsules.import_(home.export()), "E-1")
    assert arrived["payload"] == payload and arrived["_system"]["origin"]["import_id"]
    assert away(record, payload=payload, **outcome)["handles"] == {"e": "E-2"}
