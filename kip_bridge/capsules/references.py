"""The ids that a record names: finding them, checking them, and putting others in their place."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from kip_bridge.capsules.integrity import CONVERSATION, EXTRA_FIELDS
from kip_bridge.errors import KipError
from kip_bridge.schema.values import Json, brief
from kip_bridge.store.elements import CORE_LINKS, LINEAGE, NOUNS, SINGLE_REFERENCES, listed

Rename: TypeAlias = Callable[[str], str]

# The kinds that a member may name. Others are for the schema to say.
TARGET_KINDS = {
    "proposition": "proposition",
    "asserted_by": "concept",
    "merged_into": "concept",
    "context_refs": "concept",
    "associated_actors": "concept",
    "evidence": "evidence",
    "generated_by": "activity",
    **{name: kind for kind, names in LINEAGE.items() for name in names},
}
_MEMBERS = frozenset(SINGLE_REFERENCES).union(*CORE_LINKS.values())
_FACET_NAMES = ("id", "ref", "applied_revisions")
_NOT_ELEMENTS = ("artifact_ref", "package_ref", "policy_ref")


def invalid(cause: str) -> KipError:
    return KipError("CapsuleValidationFailed", f"The Capsule is invalid: {cause}. Export it again.")


def references_in(record: Json) -> Iterator[tuple[str, Json]]:
    """Each reference, after the name of the member that holds it."""
    for name in _MEMBERS.intersection(record):
        value = record[name]
        if type(value) is dict:
            if "id" in value:
                yield name, value
        elif type(value) is list:
            for reference in value:
                yield name, reference
    if "structural" in record:
        for name, references in record["structural"].items():
            for reference in references:
                yield name, reference
    if len(lifecycle := record.get("lifecycle", ())) > 1:
        for name in LINEAGE[record["kind"]]:
            for reference in lifecycle.get(name, ()):
                yield name, reference


def with_facet_ids(value: Any, rename: Rename, naming: bool = False) -> Any:
    """A Facet's values with other ids. Inside a Facet an id is a string, known by its key."""
    if type(value) is dict:
        return {
            key: with_facet_ids(member, rename, _names_elements(key))
            for key, member in value.items()
        }
    if type(value) is list:
        return [with_facet_ids(item, rename, naming) for item in value]
    return rename(value) if naming and type(value) is str else value


def _names_elements(key: str) -> bool:
    return key in _FACET_NAMES or (key.endswith(("_ref", "_refs")) and key not in _NOT_ELEMENTS)


def facet_ids(record: Json) -> list[str]:
    found: list[str] = []

    def note(text: str) -> str:
        found.append(text)
        return text

    with_facet_ids(record.get("facets"), note)
    return found


class Contents:
    """A payload whose shapes are right, once its references have been checked as well.

    `records` is by id, each after those that make up its identity. It takes the payload over.
    """

    def __init__(self, payload: Json) -> None:
        self.payload = payload
        self.is_delta: bool = payload["manifest"]["kind"] == "delta"
        self.external: dict[str, Json] = {}
        self.wanted: dict[str, str | None] = {}
        """The external references that something names, each with its kind if that is known."""
        self._elements: set[str] = set()
        self.conversation: Json | None = payload["handling"].get(CONVERSATION)
        given: dict[str, Json] = {}
        for entries, index in (
            (payload["records"], given),
            (payload["external_refs"], self.external),
        ):
            for entry in entries:
                if entry["id"] in given or entry["id"] in self.external:
                    raise invalid(f"the id {brief(entry['id'])} is used twice")
                index[entry["id"]] = entry
        self.records = given
        for record_id, extra in payload["handling"].get(EXTRA_FIELDS, {}).items():
            _restore_fields(given.get(record_id), extra)
        for record in given.values():
            _check_record(record)
            for name, reference in references_in(record):
                self._check_target(record["id"], name, reference["id"], TARGET_KINDS.get(name))
            if "facets" in record:
                for named in self.external.keys() & facet_ids(record):
                    self.wanted.setdefault(named)
        self._check_manifest()
        if self.conversation:
            self._check_conversation(self.conversation)
        _in_order(given, _earlier_versions)
        _in_order(given, _later_versions)
        self.records = _in_order(given, _parts)

    def _check_target(self, holder: str, name: str, target: str, kind: str | None) -> None:
        record = self.records.get(target)
        if record is None and target not in self.external:
            raise invalid(
                f"{brief(holder)} names {brief(target)}, which is neither a record nor an "
                "external reference"
            )
        found = record["kind"] if record else self.wanted.get(target) or kind
        if kind and found != kind:
            raise invalid(f"the {name} of {brief(holder)} must be {NOUNS[kind]}")
        if record is None:
            self.wanted[target] = found
            if name != "object":
                self._elements.add(target)

    def canonical_object(self, name: str) -> str | None:
        """The canonical id of a reference that is only ever an object, which needs no element."""
        reference = self.external[name]
        canonical_id = reference.get("locator", {}).get("canonical_id")
        usable = reference["kind"] == "canonical_identity" and name not in self._elements
        return canonical_id if usable and isinstance(canonical_id, str) else None

    def _check_manifest(self) -> None:
        payload = self.payload
        manifest, known = payload["manifest"], self.records.keys() | self.external.keys()
        if missing := set(manifest["roots"]) - known:
            raise invalid(f"its root {brief(min(missing))} is not among its records")
        if manifest["closure"] == "closed" and not self.is_delta:
            for named in self.wanted:
                if self.external[named]["kind"] != "canonical_identity":
                    raise invalid(f"it is declared closed, but leaves out {brief(named)}")
        if not self.is_delta:
            return
        seq, target = manifest.get("base_seq", -1), payload["source"]["snapshot_seq"]
        if not 0 <= seq <= target or manifest.get("target_seq") != target:
            raise invalid("a delta needs a base_seq, and a later target_seq at its snapshot_seq")
        for envelope in payload.get("changes", ()):
            if not seq < envelope["space_seq"] <= target:
                raise invalid("its changes are not in order between base_seq and target_seq")
            seq = envelope["space_seq"]
        changed = {entry["id"] for each in payload.get("changes", ()) for entry in each["changes"]}
        if missing := changed - known - set(self.purged):
            raise invalid(f"it changes {brief(min(missing))} without carrying its record")

    def _check_conversation(self, conversation: Json) -> None:
        for name, actor in conversation["agents"].items():
            self._check_target(name, "actor", actor, "concept")
        handles, assertions = set(), set()
        for move in conversation["moves"]:
            where, assertion = f"move {move['handle']}", move.get("assertion")
            if move["handle"] in handles or assertion in assertions:
                raise invalid(f"{where}, or its Assertion, is listed twice")
            handles.add(move["handle"])
            if "agent" in move and move["agent"] not in conversation["agents"]:
                raise invalid(f"the agent of {where} is not listed")
            if assertion:
                assertions.add(assertion)
                if "agent" not in move or "stance" not in self.records.get(assertion, ()):
                    raise invalid(f"{where} needs an agent, and an Assertion among the records")

    @property
    def purged(self) -> list[str]:
        """The elements that a delta says were erased at the source."""
        envelopes = self.payload.get("changes", ()) if self.is_delta else ()
        return [e["id"] for each in envelopes for e in each["changes"] if e["op"] == "purge"]


def _restore_fields(record: Json | None, extra: Json) -> None:
    if record is None:
        raise invalid(f"{EXTRA_FIELDS} names a record that is not there")
    own = {"evidence": "content_digest", "activity": "parameters_digest"}.get(record["kind"])
    record.update({name: extra[name] for name in ("structural", own) if name in extra})


def _check_record(record: Json) -> None:
    """The rules that span a record's members."""
    kind, problem = record["kind"], None
    if kind == "concept":
        if (record["_system"]["state"] == "merged") != bool(record.get("merged_into")):
            problem = "must have merged_into exactly if its state is merged"
    elif record["_system"]["state"] == "merged":
        problem = "is not a Concept, so it cannot be merged"
    elif kind == "activity":
        if (record.get("ended_at") or "z") < (record.get("started_at") or ""):
            problem = "ends before it starts"
    elif lifecycle := record.get("lifecycle"):
        period = record.get("valid_time") or {}
        other = LINEAGE["evidence" if kind == "assertion" else "assertion"]
        status = lifecycle["status"]
        if status != "active" and (status == "corrected") != (kind == "evidence"):
            problem = f"is {NOUNS[kind]}, which cannot be {status}"
        elif lifecycle.get(other[0]) or lifecycle.get(other[1]):
            problem = f"is {NOUNS[kind]}, which has no {other[0]} or {other[1]}"
        elif period and (period.get("until") or "z") <= (period.get("from") or ""):
            problem = "has an empty valid_time"
    if problem:
        raise invalid(f"{brief(record['id'])} {problem}")


def _parts(record: Json) -> list[Json]:
    return [part for name in SINGLE_REFERENCES if type(part := record.get(name)) is dict]


def _earlier_versions(record: Json) -> list[Json]:
    lifecycle = record.get("lifecycle")
    return listed(lifecycle.get(LINEAGE[record["kind"]][0])) if lifecycle else []


def _later_versions(record: Json) -> list[Json]:
    lifecycle = record.get("lifecycle")
    return listed(lifecycle.get(LINEAGE[record["kind"]][1])) if lifecycle else []


def _in_order(records: Mapping[str, Json], needs: Callable[[Json], list[Json]]) -> dict[str, Json]:
    """The records, each after those that it needs, and otherwise as they were given."""
    ordered: dict[str, Json] = {}
    entered: set[str] = set()
    for first in records:
        stack = [first]
        while stack:
            current = stack[-1]
            if current not in ordered and current not in entered:
                named = [reference["id"] for reference in needs(records[current])]
                waiting = [each for each in named if each in records and each not in ordered]
                if waiting:
                    entered.add(current)
                    if not entered.isdisjoint(waiting):
                        raise invalid(f"the references of {brief(current)} lead back to it")
                    stack += reversed(waiting)
                    continue
            ordered[stack.pop()] = records[current]
            entered.discard(current)
    return ordered
