from kip_bridge import schema

V1, V2 = "kip://acme/tools@1.0.0", "kip://acme/tools@2.0.0"


def test_a_symbol_has_a_local_name_an_alias_a_lineage_and_a_ref(install, code_of):
    env = install(concept_types={"Saw": {}}, extra={"aliases": {"concept_types": {"Cut": "Saw"}}})
    names = "Saw", "Cut", "kip://acme/tools/Saw", f"{V1}/Saw"
    assert {env.concept_type(name).ref for name in names} == {f"{V1}/Saw"}
    for missing in ("saw", f"{V2}/Saw", "prefers"):
        assert code_of(env.concept_type, missing) == "SchemaSymbolNotFound"
    assert code_of(env.concept_type, 7) == "TypeMismatch"
    assert schema.base_environment().find("concept_types", "Saw") is None


def test_two_packages_make_a_name_ambiguous(install, code_of):
    env = install(concept_types={"Person": {}})
    assert code_of(env.concept_type, "Person") == "SchemaSymbolAmbiguous"
    assert env.concept_type(f"{schema.PROFILE}/Person").package_ref == schema.PROFILE


def test_versions_share_a_lineage_and_the_highest_is_written(install):
    for version in ("1.10.0", "1.0.0", "1.10.0-rc.1", "1.9.0"):
        env = install(version=version, concept_types={"Saw": {}})
    old = env.concept_type(f"{V1}/Saw")
    assert old.lineage == env.concept_type("Saw").lineage == env.lineage(old.ref)
    assert env.concept_type(old.ref, write=True).package_ref == "kip://acme/tools@1.10.0"
    assert env.key_in({old.ref: {}}, env.concept_type("Saw")) == old.ref


def test_identity_follows_renames(install):
    first = install(predicates={"cuts": {}}).predicate("cuts").lineage
    install(version="2.0.0", predicates={"cuts": {"renamed_to": "saws"}, "saws": {}})
    env = install(version="3.0.0", predicates={"saws": {"renamed_to": "parts"}, "parts": {}})
    found = {env.predicate(name) for name in ("cuts", "saws", "parts", first)}
    assert [(symbol.name, symbol.lineage) for symbol in found] == [("parts", first)]


def test_a_retired_symbol_is_read_but_not_written(install, code_of):
    install(concept_types={"Saw": {}})
    env = install(version="2.0.0", concept_types={"Saw": {"retired": True}})
    assert env.concept_type("Saw").ref == f"{V1}/Saw"
    assert code_of(env.concept_type, "Saw", write=True) == "SchemaSymbolNotFound"
    assert schema.describe_symbol(env, "concept_types", "Saw")["status"] == "deprecated"


def test_a_version_has_one_content(install, code_of):
    assert install(concept_types={"Saw": {}}) is install(concept_types={"Saw": {}})
    assert code_of(install, concept_types={"Axe": {}}) == "SchemaSymbolConflict"


def test_dependencies_come_first(install, code_of):
    needs = {"dependencies": [{"package_ref": V1}]}
    assert code_of(install, "shop", extra=needs) == "SchemaPackageUnavailable"
    install()
    pinned = {"dependencies": [{"package_ref": V1, "content_digest": "sha256:0"}]}
    assert code_of(install, "shop", extra=pinned) == "DigestMismatch"
    assert install("shop", extra=needs).version == 3
    typo = {"owns": {"subject": {"concept_types": ["Persn"]}}}
    assert code_of(install, "other", predicates=typo) == "SchemaSymbolNotFound"


def test_core_cannot_be_replaced(package, code_of):
    core = schema.read_package(package(extra={"manifest": {"package_ref": "kip://core@3.0.0"}}))
    assert code_of(schema.base_environment().with_package, core) == "ConstraintViolation"


def test_a_core_field_is_chosen_by_the_kind_of_its_source(install, code_of):
    env = install(structural_fields={"source": {}})
    assert env.structural_field("source", "evidence").core
    assert not env.structural_field("source", "concept").core
    assert [field.core for field in env.structural_fields("source")] == [True, False]
    assert code_of(env.structural_field, "inputs", "concept") == "SchemaSymbolNotFound"


def test_generic_names_yield_to_packages(space, install):
    space.env = space.env.with_generic("prefers", "cuts", "ns/größer?")
    assert space.env.predicate("cuts", write=True).ref == f"{schema.GENERIC}/cuts"
    env = install(predicates={"cuts": {}})
    assert env.predicate("prefers").package_ref == schema.PROFILE
    assert env.predicate("cuts").package_ref == V1
    odd = env.predicate("ns/größer?")
    assert env.predicate(odd.ref).lineage == env.predicate(odd.lineage).lineage == odd.lineage
    for value in ("a", 1, None, {"id": "A-1"}):
        assert schema.check_tuple(env, odd, {"id": "P-1"}, value, space.lookup) == value


def test_growing_the_generic_package_leaves_earlier_environments_alone():
    start = schema.base_environment().with_generic("a")
    abandoned, kept = start.with_generic("b"), start.with_generic("c")
    seen = [[n for n in "abc" if env.find("predicates", n)] for env in (start, abandoned, kept)]
    assert seen == [["a"], ["a", "b"], ["a", "c"]]
    assert kept.with_generic("a", "c") is kept
    assert kept.version == schema.base_environment().with_generic("a", "c").version
    listed = schema.describe_package(kept, schema.GENERIC)["definitions"]["predicates"]
    assert list(listed) == ["a", "c"]
