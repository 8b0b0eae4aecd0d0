"""A Nexus with a small package, and helpers that run commands through the envelope."""

import json
from functools import cache
from pathlib import Path

import pytest

import kip_bridge

SCHEMAS = Path(__file__).resolve().parents[3] / "shared" / "kip" / "schemas"
STRINGS = {"literal_types": ["string"]}
WORLD = {
    "format": "KIP-Schema-Package",
    "manifest": {"package_id": "kip://test/world", "version": "1.0.0"},
    "definitions": {
        "concept_types": {"Thing": {}, "Organization": {}},
        "predicates": {
            "timezone": {"functional": True, "object": STRINGS},
            "likes": {},
            "knows": {},
            "part_of": {},
            "works_for": {},
            "stated": {},
            "nickname": {"object": {**STRINGS, "nullable": True}},
            "awake": {"boolean_completeness": True, "object": {"literal_types": ["boolean"]}},
            "enrolled_in": {"open_world": False},
        },
        "facets": {"Notes": {"closed": False}},
        "structural_fields": {
            "parts": {"ordered": True},
            "tags": {},
            "owner": {"cardinality": {"min": 0, "max": 1}},
        },
    },
}


@cache
def _validator(name):
    from jsonschema import Draft202012Validator
    from referencing import Registry, Resource

    schemas = [json.loads(path.read_text()) for path in SCHEMAS.glob("*.json")]
    registry = Registry().with_resources((s["$id"], Resource.from_contents(s)) for s in schemas)
    return Draft202012Validator({"$ref": f"urn:kip:2.0:schema:{name}"}, registry=registry)


def check_schema(name, document):
    assert json.loads(json.dumps(document, allow_nan=False)) == document
    if SCHEMAS.exists():
        _validator(name).validate(document)


_SCHEMA_BY_MEMBERS = {
    "element": {"_system", "kind", "space_id"},
    "projection": {"candidate_status"},
    "projection#/$defs/Slot": {"accepted_values"},
    "projection#/$defs/DependencyValidity": {"action_eligible", "reasons"},
    "change-envelope": {"tx_id", "changes"},
    "capsule": {"format_version", "payload", "integrity"},
    "response#/$defs/Error": {"code", "category", "message"},
}


def check_response(response):
    """The envelope, and each thing in its results that one of KIP's schemas covers."""
    check_schema("response", response)
    waiting = [each.get("result") for each in response["results"]]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            names = [name for name, has in _SCHEMA_BY_MEMBERS.items() if has <= value.keys()]
            if names == ["change-envelope"]:
                # DESCRIBE TRANSACTION adds these two.
                value = {k: v for k, v in value.items() if k not in ("snapshot_seq", "status")}
            # A purged element's stub lacks what the schema requires of its kind.
            if names and value.get("_system", {}).get("state") != "purged":
                check_schema(names[0], value)
            elif not names:
                waiting += value.values()


class Kip:
    """`kip(command, **parameters)` runs a command. `ids` keeps every handle as a parameter."""

    def __init__(self, kb):
        self.kb = kb
        self.nexus = kip_bridge.Nexus(kb)
        self.nexus.install_package(WORLD)
        self.ids = {}

    def _parameters(self, given):
        return {name: {"id": value} for name, value in self.ids.items()} | given

    def __call__(self, command, /, **parameters):
        result = self.nexus.run(command, **self._parameters(parameters))
        if isinstance(result, dict) and "space_seq" in result:
            self.ids.update(result.get("handles", {}))
        return result

    def send(self, *operations, **envelope):
        """A request of commands or operation objects. The response must fit KIP's schema."""
        operations = [{"command": each} if isinstance(each, str) else each for each in operations]
        parameters = self._parameters(envelope.pop("parameters", {}))
        request = {"kip": "2.0", "operations": operations, "parameters": parameters, **envelope}
        response = self.nexus.execute(request)
        check_response(response)
        return response

    def page(self, command, /, **parameters):
        outcome = self.send(command, parameters=parameters)["results"][0]
        assert "error" not in outcome, outcome
        return outcome["result"], outcome.get("next_cursor")

    def pages(self, command, between=lambda: None):
        rows, cursor = self.page(command)
        pages = [rows]
        while cursor:
            between()
            rows, cursor = self.page(f"{command} CURSOR :cursor", cursor=cursor)
            pages.append(rows)
        return pages

    def refuses(self, code, command, /, **parameters):
        """Checks the code, and that nothing changed. Returns the error."""
        before = self.kb.head
        error = self.send(command, parameters=parameters)["results"][0].get("error")
        assert error is not None, "it succeeded"
        assert error["code"] == code, error
        assert self.kb.head == before
        return error

    def read(self, handle, path=""):
        """A path of the element that a handle named, whatever its state."""
        element_id = self.ids[handle]
        if element_id[0] == "P":
            return self(f"FIND(?x{path}) WHERE {{ ?x (id: :id) }}", id=element_id)[0]
        kind = {"C": "CONCEPT", "A": "ASSERTION", "E": "EVIDENCE", "X": "ACTIVITY"}[element_id[0]]
        where = f"?x {kind} {{id: :id, state: ?any}}"
        return self(f"FIND(?x{path}) WHERE {{ {where} }}", id=element_id)[0]

    def guest(self, *hidden):
        """A Nexus for a principal who may use the commons, but not see these elements."""
        self.kb.governance.grant("guest", "read", "assert", "export", channel="CxCommons")
        for element_id in hidden:
            self.nexus.classify(element_id, "secret")
        return kip_bridge.Nexus(self.kb.acting_as("guest"))

    def concepts(self, type_name, *names):
        """Each has its name, in lower case, as its key and handle."""
        for name in names:
            self(
                f"CREATE CONCEPT ?{name.lower()} {{ TYPE :type NAME :n SET FIELDS {{key: :k}} }}",
                type=type_name,
                n=name,
                k=name.lower(),
            )


@pytest.fixture
def kip_on():
    """Makes the `kip` helper for another knowledge base."""
    return Kip


@pytest.fixture
def kip(kb):
    helper = Kip(kb)
    helper.concepts("Person", "Alice", "Bob", "Carol")
    helper.concepts("Thing", "Tea", "Coffee")
    return helper


@pytest.fixture
def fits_schema():
    return check_schema


@pytest.fixture
def fits_schemas():
    return check_response
