import copy

import pytest

from kip_bridge import schema
from kip_bridge.errors import KipError

PREFIXES = {"concept": "C", "proposition": "P", "assertion": "A", "evidence": "E", "activity": "X"}


class Space:
    """The least store that can drive the checks: stage elements, then commit them together."""

    def __init__(self):
        self.env = schema.base_environment()
        self.elements = {}
        self.staged = {}
        self.count = 0

    def __getitem__(self, element_id):
        return self.elements[element_id]

    def lookup(self, element_id):
        return self.staged.get(element_id) or self.elements.get(element_id)

    def producers(self, element_id):
        return [e for e in self.elements.values() if {"id": element_id} in e.get("outputs", ())]

    def new(self, kind, facets=None, links=None, **members):
        self.count += 1
        element_id = f"{PREFIXES[kind]}-{self.count}"
        system = {"version": 1, "state": "active", **members.pop("_system", {})}
        self.staged[element_id] = {"id": element_id, "kind": kind, "_system": system, **members}
        return self.edit(element_id, facets=facets, links=links)

    def concept(self, type_name, facets=None, links=None, **attributes):
        ref = self.env.concept_type(type_name, write=True).ref
        return self.new("concept", facets, links, schema_ref=ref, attributes=attributes)

    def activity(self, activity_class, facets=None, status="completed", **links):
        return self.new("activity", facets, links, activity_class=activity_class, status=status)

    def edit(self, element_id, facets=None, links=None, **attributes):
        if element_id not in self.staged:
            self.staged[element_id] = copy.deepcopy(self.elements[element_id])
            self.staged[element_id]["_system"]["version"] += 1
        element = self.staged[element_id]
        if attributes:
            element["attributes"].update(attributes)
        for name, values in (facets or {}).items():
            held = element.setdefault("facets", {})
            key = self.env.key_in(held, self.env.facet(name))
            if values is None:
                del held[key]
            else:
                held[key] = {**held.get(key, {}), **values}
        for name, targets in (links or {}).items():
            field = self.env.structural_field(name, element["kind"])
            references = [{"id": target} for target in targets]
            if field.core:
                element[name] = references
            else:
                element.setdefault("structural", {})[field.ref] = references
        return element_id

    def commit(self, **context):
        try:
            for element_id, after in self.staged.items():
                before = self.elements.get(element_id)
                schema.check_element(
                    self.env, before, after, self.lookup,
                    written=self.staged.values(), producers=self.producers, **context,
                )  # fmt: skip
            self.elements.update(self.staged)
        finally:
            self.staged = {}

    def refuses(self, words, code="ConstraintViolation", **context):
        with pytest.raises(KipError, match=words) as caught:
            self.commit(**context)
        assert caught.value.code == code


@pytest.fixture
def space():
    return Space()


@pytest.fixture
def package():
    def build(name="tools", version="1.0.0", extra=None, **definitions):
        return {
            "format": "KIP-Schema-Package",
            "manifest": {"package_id": f"kip://acme/{name}", "version": version},
            "definitions": definitions,
            **(extra or {}),
        }

    return build


@pytest.fixture
def install(space, package):
    def activate(*arguments, **definitions):
        space.env = space.env.with_package(schema.read_package(package(*arguments, **definitions)))
        return space.env

    return activate


@pytest.fixture
def code_of():
    def refusal(function, *arguments, **options):
        with pytest.raises(KipError) as caught:
            function(*arguments, **options)
        return caught.value.code

    return refusal


@pytest.fixture
def basis():
    return {
        "space_id": "home", "snapshot_seq": 3, "schema_environment_version": 1,
        "identity_version": 0, "policy": {"id": "kip:policy:baseline", "version": "2"},
        "trust_version": "0", "authorization_view": "owner", "context_refs": [], "purpose": "act",
        "risk": "low", "valid_at": "2026-03-01T00:00:00.000Z", "next_invalid_at": None,
    }  # fmt: skip
