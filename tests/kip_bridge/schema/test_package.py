import contextlib
import copy
import json
from pathlib import Path

import pytest

from kip_bridge import schema
from kip_bridge.errors import KipError

SUITE = Path(__file__).parents[4] / "shared" / "kip" / "suite"


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"extra": {"format": "other"}}, "format"),
        ({"name": "Tools"}, "package_id"),
        ({"version": "latest"}, "must be exact"),
        ({"concept_types": []}, "must be an object"),
        ({"concept_types": {"Evidence": {}}}, "reserved"),
        ({"concept_types": {"a/b": {}}}, "no symbol name"),
        ({"concept_types": {"Saw": {"kind": "PredicateType"}}}, "must be ConceptType"),
        ({"concept_types": {"Saw": {"ref": "kip://other@1.0.0/Saw"}}}, "Saw.ref"),
        ({"concept_types": {"Saw": {"renamed_to": "Blade"}}}, "define that symbol"),
        ({"facets": {"Wear": {"fields": {"n": {"type": "float"}}}}}, "Wear.n"),
        ({"facets": {"Wear": {"fields": {"n": {"enum": "Levels"}}}}}, "definitions.enums"),
        ({"facets": {"Wear": {"reference_paths": [{"path": "by"}]}}}, "not supported"),
        ({"predicates": {"p": {"functional": "yes"}}}, "true or false"),
        ({"predicates": {"p": {"subject": {"literal_types": ["string"]}}}}, "only an object"),
        ({"predicates": {"p": {"object": {"kinds": ["Thing"]}}}}, "kinds"),
        ({"structural_fields": {"s": {"cardinality": {"min": 2, "max": 1}}}}, "min <= max"),
        ({"extra": {"aliases": {"facets": {"W": "Wear"}}}}, "alias W"),
    ],
)
def test_a_malformed_package_is_refused_with_the_cause(package, parts, words):
    with pytest.raises(KipError, match=words):
        schema.read_package(package(**parts))


def test_a_declared_digest_is_verified(package, code_of):
    document = package(concept_types={"Saw": {}})
    document["integrity"] = {"content_digest": schema.read_package(document).digest}
    assert schema.read_package(document).digest == document["integrity"]["content_digest"]
    document["definitions"]["concept_types"]["Axe"] = {}
    assert code_of(schema.read_package, document) == "DigestMismatch"


def test_the_caller_cannot_change_what_was_read(package):
    document = package(concept_types={"Saw": {}})
    read = schema.read_package(document)
    document["definitions"]["concept_types"].clear()
    assert "Saw" in read.document["definitions"]["concept_types"]


def test_the_profile_is_a_valid_package():
    profile = schema.base_environment().package(schema.PROFILE)
    assert schema.read_package(profile.document).digest == profile.digest


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def test_any_damage_is_refused_or_harmless(package):
    field = {"type": ["string"], "required": True, "enum": "Sizes", "format": "code"}
    document = package(
        concept_types={"Saw": {"attributes": {"open": False, "fields": {"size": field}}}},
        predicates={"cuts": {"subject": {"concept_types": ["Saw"]}, "object": {"nullable": True}}},
        facets={"Wear": {"attachment": {"activity_classes": ["a"]}, "value_schema": {"not": {}}}},
        structural_fields={"near": {"target": {"kinds": ["Concept"]}, "cardinality": {"max": 1}}},
        enums={"Sizes": {"values": ["s"]}},
        formats={"code": {"maxLength": 3}},
        extra={
            "dependencies": [{"package_ref": schema.CORE}],
            "aliases": {"concept_types": {"Blade": "Saw"}},
        },
    )
    later = {**document, "manifest": {"package_ref": "kip://acme/tools@2.0.0"}}
    env = schema.base_environment().with_package(schema.read_package(later))
    refused = 0
    for path in places(document):
        for junk in (None, 7, "x", [], [{}], {"x": 1}):
            damaged = holder = copy.deepcopy(document)
            for step in path[:-1]:
                holder = holder[step]
            holder[path[-1]] = junk
            refused += 1
            with contextlib.suppress(KipError):
                read = schema.read_package(damaged)
                both = env.with_package(read)
                schema.describe_compatibility(both, read.ref, "kip://acme/tools@2.0.0")
                schema.describe_compatibility(both, "kip://acme/tools@2.0.0", read.ref)
                refused -= 1
    assert refused > 150


@pytest.mark.skipif(not SUITE.exists(), reason="the reference suite is not beside the project")
def test_the_reference_packages_activate():
    for fixture in SUITE.glob("*.json"):
        env = schema.base_environment()
        for document in json.loads(fixture.read_bytes()).get("packages", []):
            env = env.with_package(schema.read_package(document))
            assert env.package(document["manifest"]["package_id"]).document == document
