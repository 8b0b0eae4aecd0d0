"""LIST DEPENDENTS: what was derived from an element."""

from collections.abc import Iterator

from kip_bridge.call import Answer, Call
from kip_bridge.cursors import Page
from kip_bridge.language import ast
from kip_bridge.operands import mismatch
from kip_bridge.schema import PROFILE
from kip_bridge.schema.values import Json, violation
from kip_bridge.store.references import id_named
from kip_bridge.store.snapshot import Snapshot

_FROM_DERIVED_TO_ROOT = ("derived_from", "compiled_from")
_FROM_ROOT_TO_DERIVED = "consolidated_to"


def dependents(call: Call, root: ast.Value, depth: ast.Value | None, *paging: object) -> Answer:
    page = Page(call, "list")
    snapshot, named = page.snapshot, call.value(root)
    if not isinstance(named, str | dict):
        raise mismatch("The root of LIST DEPENDENTS", "an id", named)
    deepest = call.count(depth, "DEPTH")
    if deepest == 0:
        raise violation("DEPTH is 1 or more; an element is not its own dependent.")
    start = id_named(snapshot, named, "The root")
    frontier = [each["id"] for each in snapshot.get_many([start])]
    seen, distance = {start}, 0
    rows: list[Json] = []
    enough = float("inf") if page.limit is None else page.start.offset + page.limit
    while frontier and distance < (deepest or 1) and len(rows) <= enough:
        distance += 1
        reached = []
        for dependent, via in (pair for each in frontier for pair in _derived(snapshot, each)):
            if dependent not in seen and (element := snapshot.get(dependent)):
                seen.add(dependent)
                reached.append(dependent)
                row = {"id": dependent, "kind": element["kind"], "distance": distance, "via": via}
                rows.append(row)
        frontier = reached
    answer = page.of(rows)

    def coverage() -> Json:
        """Whether the page or DEPTH left out something that this principal can see."""
        beyond = (found for each in frontier for found, _ in _derived(snapshot, each))
        truncated = bool(answer.cursor) or any(x not in seen and snapshot.get(x) for x in beyond)
        members = {"coverage_scope": "authorized_view", "truncated": truncated}
        return {"extensions": {"koinii/dependents": members}}

    return answer._replace(context=coverage)


def _derived(snapshot: Snapshot, root: str) -> Iterator[tuple[str, Json]]:
    schema, roots = snapshot.schema, snapshot.merged_with(root)
    for activity in snapshot.linking("inputs", roots):
        for output in activity.get("outputs", ()):
            yield output["id"], {"activity": activity["id"]}
    for name in _FROM_DERIVED_TO_ROOT:
        field = schema.structural_field(f"{PROFILE}/{name}")
        for element in snapshot.linking(field.lineage, roots):
            yield element["id"], {"field": field.ref}
    field = schema.structural_field(f"{PROFILE}/{_FROM_ROOT_TO_DERIVED}")
    structural = snapshot.need(root).get("structural", {})
    for reference in structural.get(schema.key_in(structural, field), ()):
        yield reference["id"], {"field": field.ref}
