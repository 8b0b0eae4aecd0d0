import pytest

import kip_bridge

PROFILE = "kip://profiles/cognitive-memory@2.0.0"
PACKAGE = {
    "format": "KIP-Schema-Package",
    "manifest": {"package_id": "kip://test/extra", "version": "1.0.0"},
    "definitions": {"concept_types": {"Extra": {}}},
}


@pytest.mark.parametrize(
    ("command", "member", "value"),
    [
        ("DESCRIBE PROTOCOL", "kip", "2.0"),
        ("DESCRIBE PRIMER", "cognitive_identity", {"self": None}),
        ("DESCRIBE CAPABILITIES", "regex_dialect", "RE2"),
        ("DESCRIBE SPACE", "space_seq", 5),
        ('DESCRIBE SPACE "kip:space:default"', "id", "kip:space:default"),
        ("DESCRIBE SCHEMA ENVIRONMENT", "version", 1),
        ("DESCRIBE SNAPSHOT", "tx_id", "kip:space:default#5"),
        ("DESCRIBE SNAPSHOT AS OF SEQ 0", "committed_at", None),
        ('DESCRIBE TYPE "Person"', "ref", f"{PROFILE}/Person"),
        ('DESCRIBE PREDICATE "prefers"', "ref", f"{PROFILE}/prefers"),
        ('DESCRIBE FACET "MnemonicState"', "ref", f"{PROFILE}/MnemonicState"),
        ('DESCRIBE STRUCTURAL FIELD "has_step"', "ref", f"{PROFILE}/has_step"),
        (f'DESCRIBE PACKAGE "{PROFILE}"', "version", "2.0.0"),
        (f'DESCRIBE COMPATIBILITY FROM "{PROFILE}" TO "{PROFILE}"', "compatible", True),
        ('DESCRIBE ERROR "VersionConflict"', "retry", {"class": "requires_refresh"}),
        ("DESCRIBE EPISTEMIC POLICY", "id", "kip:policy:baseline"),
        ('DESCRIBE TRUST "tools"', "scope", "tools"),
        ('DESCRIBE ACCESS WITH {operation: "purge", resource: :alice}', "principal_id", "owner"),
        ('DESCRIBE TRANSACTION "kip:space:default#2"', "snapshot_seq", 1),
    ],
)
def test_describe(kip, command, member, value):
    assert kip.page(command)[0][member] == value


@pytest.mark.parametrize(
    ("code", "command"),
    [
        ("NotFoundOrNotVisible", 'DESCRIBE SPACE "elsewhere"'),
        ("NotFoundOrNotVisible", 'DESCRIBE ERROR "Oops"'),
        ("SchemaSymbolNotFound", 'DESCRIBE TYPE "person"'),
        ("SchemaPackageUnavailable", 'DESCRIBE PACKAGE "kip://no/such"'),
        ("ProjectionPolicyUnavailable", 'DESCRIBE EPISTEMIC POLICY "lax"'),
        ("TransactionUnknown", 'DESCRIBE TRANSACTION "7"'),
        ("TransactionUnknown", 'DESCRIBE TRANSACTION BY IDEMPOTENCY KEY "never"'),
        ("TypeMismatch", "DESCRIBE TYPE 1"),
    ],
)
def test_refusals(kip, code, command):
    kip.refuses(code, command)


def test_the_primer_names_the_schema_and_in_full_defines_it(kip):
    assert f"{PROFILE}/Person" in kip('DESCRIBE PRIMER MODE "compact"')["schema"]["concept_types"]
    full = kip.page("DESCRIBE PRIMER MODE :m", m="full")[0]
    assert all("definition" in each for each in full["schema"]["predicates"])
    assert full["execution_context"]["principal"] == {"id": "owner"}


def test_requires_agrees_with_the_capabilities(kip):
    for name, value in kip("DESCRIBE CAPABILITIES")["supported"].items():
        response = kip.nexus.execute(
            {"kip": "2.0", "operations": [{"command": "LIST SPACES"}], "requires": {name: True}}
        )
        assert (response["status"] == "succeeded") == bool(value)


def test_the_schema_environment_has_a_history(kip):
    for _ in range(2):
        kip.nexus.install_package(PACKAGE)
    kip.concepts("Extra", "One")
    now, then = (kip(f"DESCRIBE SCHEMA ENVIRONMENT {tail}") for tail in ("", "AS OF SEQ 5"))
    assert (now["version"], then["version"]) == (2, 1)
    assert len(now["packages"]) == len(then["packages"]) + 1


def test_an_instant_resolves_to_the_last_commit_at_or_before_it(kip, clock):
    clock.advance(days=2)
    kip.concepts("Thing", "Milk")
    times = ("05-31T23:59:59.999", "06-01T00:00:00.000", "06-02T00:00:00.000", "07-01T00:00:00.000")
    found = [kip("DESCRIBE SNAPSHOT AT TIME :t", t=f"2026-{time}Z")["space_seq"] for time in times]
    assert found == [0, 5, 5, 6]


@pytest.mark.parametrize(
    "what",
    [
        *("SPACES", "TYPES", "PREDICATES", "FACETS", "STRUCTURAL FIELDS", "EPISTEMIC POLICIES"),
        *("SCHEMA PACKAGES", 'SCHEMA PACKAGES STATUS "active"'),
    ],
)
def test_every_list_pages(kip, what):
    whole = kip(f"LIST {what}")
    assert whole
    assert [row for page in kip.pages(f"LIST {what} LIMIT 4") for row in page] == whole


def test_dependents_follow_activities_and_derivation_fields(kip):
    kip("""MUTATE {
        CREATE CONCEPT ?insight { TYPE "Insight" SET ATTRIBUTES {summary: "s"} }
        CREATE ACTIVITY ?x { SET FIELDS {activity_class: "inference"}
            SET STRUCTURAL { ("inputs", :alice) ("outputs", ?insight) ("outputs", :alice) } }
        CREATE CONCEPT ?deeper { TYPE "Insight" SET ATTRIBUTES {summary: "s"}
            SET STRUCTURAL { ("derived_from", ?insight) } }
    }""")
    assert kip.pages("LIST DEPENDENTS :alice DEPTH 9 LIMIT 1") == [
        [{"id": "C-6", "kind": "concept", "distance": 1, "via": {"activity": "X-1"}}],
        [
            {
                "id": "C-7",
                "kind": "concept",
                "distance": 2,
                "via": {"field": f"{PROFILE}/derived_from"},
            }
        ],
    ]
    assert kip("LIST DEPENDENTS :deeper") == []
    for bound, truncated in (("", True), ("DEPTH 2 LIMIT 1", True), ("DEPTH 2", False)):
        context = kip.send(f"LIST DEPENDENTS :alice {bound}")["results"][0]["context"]
        coverage = {"coverage_scope": "authorized_view", "truncated": truncated}
        assert context["extensions"]["koinii/dependents"] == coverage


def test_access_can_be_asked_for_a_space_and_a_purpose(kip):
    ask = 'DESCRIBE ACCESS WITH {operation: "read", purpose: "audit", space: :space}'
    assert kip(ask, space="kip:space:default")["allowed"] is True
    kip.refuses("NotFoundOrNotVisible", ask, space="elsewhere")


def test_capabilities_declare_profiles_and_weighted_projection(kip):
    described = kip("DESCRIBE CAPABILITIES")
    assert "KIP-Core" in described["profiles"]
    assert described["available"]["weighted_projection"] is True


def test_available_is_what_this_caller_can_use(kip):
    def lacks(nexus):
        described = nexus.run("DESCRIBE CAPABILITIES")
        return {n for n, built in described["supported"].items() if built} - {
            *described["available"]
        }

    kip.kb.governance.grant("reader", "read", channel="CxCommons")
    reader = kip_bridge.Nexus(kip.kb.acting_as("reader"))
    looking = kip_bridge.Nexus(kip.kb, read_only=True)
    assert lacks(kip.nexus) == set()
    assert lacks(kip.guest()) == {
        *("payload_purge", "record_outcome_permission", "capsule_import", "capsule_restore")
    }
    assert lacks(reader) == lacks(looking) | {"capsule_export", "capsule_delta"}
    assert {"kml", "ingestion_context"} < lacks(looking)
    assert looking.run('DESCRIBE ACCESS WITH {operation: "purge"}')["allowed"] is False


def test_the_primer_names_the_self_to_those_who_see_it(kip):
    kip('CREATE CONCEPT ?me { TYPE "Person" SET FIELDS {key: "$self"} }')
    assert kip("DESCRIBE PRIMER")["cognitive_identity"] == {"self": {"id": "C-6"}}
    assert kip.guest("C-6").run("DESCRIBE PRIMER")["cognitive_identity"] == {"self": None}
