"""EXPORT CAPSULE: a snapshot of some roots and of what they refer to."""

from collections.abc import Collection
from typing import NamedTuple

from kip_bridge.call import Answer, Call
from kip_bridge.capsules.integrity import seal
from kip_bridge.capsules.records import EXTRA_FIELDS, portable_record
from kip_bridge.digests import canonical_json
from kip_bridge.errors import KipError
from kip_bridge.kql.bindings import Ref
from kip_bridge.kql.planner import Plan
from kip_bridge.kql.query import Query
from kip_bridge.language import ast
from kip_bridge.operands import need_count, need_flag, need_members, need_one_of
from kip_bridge.schema import Package
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import SPACE_ID, Element, references_of, state_of
from kip_bridge.store.references import id_named
from kip_bridge.store.snapshot import Snapshot

CLOSURES = ("referential", "closed", "selective")
_OPTIONS = ("closure", "provenance_depth", "include_schema", "include_blobs", "proof_profile")


class Options(NamedTuple):
    closure: str = "referential"
    """selective: the roots alone. referential: all they refer to. closed: that, or a refusal."""
    provenance_depth: int = 0
    """How many generations of producing Activities to add."""
    include_schema: bool = False


def read_options(given: Json) -> Options:
    get = need_members(given, _OPTIONS, "EXPORT CAPSULE's WITH").get
    if get("proof_profile") is not None:
        raise KipError("UnsupportedCapability", "A proof_profile needs capsule_signatures.")
    # An inline payload is part of its record, and the bytes of an external one are not held here.
    need_flag(get("include_blobs", False), "include_blobs")
    return Options(
        need_one_of(get("closure", CLOSURES[0]), CLOSURES, "closure"),
        need_count(get("provenance_depth", 0), "provenance_depth"),
        need_flag(get("include_schema", False), "include_schema"),
    )


def export(call: Call, statement: ast.Export) -> Answer:
    options = read_options(call.value(statement.options) or {})
    snapshot = call.at(call.count(statement.as_of, "AS OF SEQ"))
    compiled, query = call.command.compiled, Query(call, snapshot)
    plan = compiled[Plan] = compiled.get(Plan) or Plan(statement.where)
    plan.check(query)
    solutions = plan.solve(query)
    if isinstance(statement.roots, ast.Var):
        bound = (solution.get(statement.roots.name) for solution in solutions)
        roots = [value.id for value in bound if type(value) is Ref]
    else:
        root = snapshot.need(id_named(snapshot, call.value(statement.roots), "The root"))
        roots = [root["id"]] if solutions else []
    return Answer(snapshot_capsule(snapshot, dict.fromkeys(roots), options), snapshot=snapshot)


def snapshot_capsule(snapshot: Snapshot, roots: Collection[str], options: Options) -> Json:
    """A record's id in the Capsule is its id in the source Space."""
    elements, external = _closure(snapshot, roots, options)
    extras: dict[str, Json] = {}
    records = [portable_record(element, external, extras) for element in elements.values()]
    if options.closure == "closed" and external:
        message = f"A closed Capsule cannot leave out {', '.join(list(external)[:5])}."
        raise KipError("ConstraintViolation", f'{message} Use closure: "referential".')
    packages = _packages(snapshot, elements.values())
    embedded = packages if options.include_schema else []
    return seal(
        {
            "manifest": {
                "kind": "snapshot",
                "closure": options.closure,
                "roots": [root for root in roots if root in elements],
            },
            "source": {"space_id": SPACE_ID, "snapshot_seq": snapshot.seq},
            "schema_dependencies": [
                {"package_ref": package.ref, "content_digest": package.digest}
                for package in packages
            ],
            "records": records,
            "external_refs": list(external.values()),
            "blobs": {each.digest: canonical_json(each.document).decode() for each in embedded},
            "handling": {EXTRA_FIELDS: extras} if extras else {},
        }
    )


def _closure(
    snapshot: Snapshot, roots: Collection[str], options: Options
) -> tuple[dict[str, Element], dict[str, Json]]:
    elements: dict[str, Element] = {}
    external: dict[str, Json] = {}
    wave: Collection[str] = roots
    for generation in range(options.provenance_depth + 1):
        added = _gather(snapshot, wave, options.closure != "selective", elements, external)
        if generation == options.provenance_depth or not added:
            break
        wave = [activity["id"] for each in added for activity in snapshot.producers(each)]
    if options.closure == "selective":
        named = {each: None for element in elements.values() for each in references_of(element)}
        snapshot.load(named)
        for element_id in named:
            if element_id not in elements:
                external[element_id] = _external(element_id, snapshot.get(element_id))
    return elements, external


def _gather(
    snapshot: Snapshot,
    wave: Collection[str],
    follow: bool,
    elements: dict[str, Element],
    external: dict[str, Json],
) -> list[str]:
    added = []
    while wave:
        snapshot.load(wave)
        named: list[str] = []
        for element_id in wave:
            if element_id in elements:
                continue
            element = snapshot.get(element_id)
            if element is None or state_of(element) == "purged":
                external[element_id] = _external(element_id, element)
            else:
                elements[element_id] = element
                added.append(element_id)
                named += references_of(element)
        wave = dict.fromkeys(named) if follow else ()
    return added


def _external(element_id: str, element: Element | None) -> Json:
    """A reference always names something, so what cannot be read was withheld or purged."""
    if element is None:
        return {"id": element_id, "kind": "redacted"}
    if state_of(element) == "purged":
        return {"id": element_id, "kind": "unavailable"}
    locator = {"space_id": SPACE_ID, "id": element_id}
    return {"id": element_id, "kind": "source_element", "locator": locator}


def _packages(snapshot: Snapshot, elements: Collection[Element]) -> list[Package]:
    symbols = set()
    for element in elements:
        symbols.add(element.get("schema_ref") or element.get("predicate_ref"))
        if "facets" in element or "structural" in element:
            symbols.update(element.get("facets", ()), element.get("structural", ()))
    refs = set()
    for symbol in filter(None, symbols):
        package_id, _, rest = symbol.partition("@")
        refs.add(f"{package_id}@{rest.partition('/')[0]}")
    return [snapshot.schema.package(ref) for ref in sorted(refs)]
