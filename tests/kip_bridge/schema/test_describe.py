import pytest

from kip_bridge import schema

V1, V2 = "kip://acme/tools@1.0.0", "kip://acme/tools@2.0.0"
PROFILE_NAMES = {
    "concept_types": "Commitment Event Experience ExperienceStep Insight Person Preference "
    "SelfModel Skill SkillRevision SleepTask Watch WorkingState",
    "predicates": "caused_by prefers same_as",
    "facets": "AttemptRecord CompressionRecord DecisionRecord DependencyBasis DerivationState "
    "EvaluationRecord GradingState LeaseState MnemonicState OutcomeRecord RecallCoverage "
    "TrialRecord TrialState WatchState",
    "structural_fields": "about assigned_to committed_to compiled_by compiled_from consolidated_to "
    "current_revision derived_from experienced_by has_step involves mentions owed_to revision_of "
    "watches",
}


@pytest.mark.parametrize("section", PROFILE_NAMES)
def test_the_profile_is_listed_in_order_and_described(section, space):
    rows = schema.list_symbols(space.env, section)
    assert [row["local_name"] for row in rows] == PROFILE_NAMES[section].split()
    for row in rows:
        described = schema.describe_symbol(space.env, section, row["ref"])
        assert described.items() >= row.items()
        assert described["definition"]["description"]


def test_a_description_states_defaults_and_is_a_copy(space):
    definition = schema.describe_symbol(space.env, "predicates", "prefers")["definition"]
    assert (definition["functional"], definition["open_world"]) == (False, True)
    definition["subject"].clear()
    assert space.env.predicate("prefers").definition["subject"]
    assert schema.describe_symbol(space.env, "structural_fields", "inputs")["status"] == "active"


def test_packages_are_listed_by_status(install, code_of):
    install()
    env = install(version="2.0.0").with_generic()
    active = [row["package_ref"] for row in schema.list_packages(env, "active")]
    assert active == [V2, schema.GENERIC, schema.PROFILE]
    assert schema.describe_package(env, V1)["status"] == "deprecated"
    assert schema.describe_package(env, "kip://core")["package_ref"] == schema.CORE
    assert code_of(schema.describe_package, env, "kip://none") == "SchemaPackageUnavailable"


def wear(**field):
    return {"facets": {"Wear": {"fields": {"n": {"type": "integer", "maximum": 5, **field}}}}}


def cuts(*types, **options):
    return {"predicates": {"cuts": {"subject": {"concept_types": list(types)}, **options}}}


@pytest.mark.parametrize(
    ("old", "new", "breaking"),
    [
        (wear(), wear(type="number", maximum=9, description="Worded anew.") | cuts(), []),
        (wear(), wear(maximum=4), ["Wear: n admits less"]),
        (wear(), wear(required=True), ["Wear: n is now required"]),
        (wear(), {}, ["Wear: removed"]),
        (cuts("Person"), cuts("Person", "Event"), []),
        (cuts(), cuts("Person"), ["cuts: subject admits less"]),
        (cuts(), cuts(functional=True), ["cuts: functional changed"]),
    ],
)
def test_compatibility_names_what_breaks(install, old, new, breaking):
    install(**old)
    report = schema.describe_compatibility(install(version="2.0.0", **new), V1, V2)
    assert (report["breaking_changes"], report["compatible"]) == (breaking, not breaking)
