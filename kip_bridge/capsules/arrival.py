"""A record as an element of this Space: with its ids and symbols, and without its authority."""

from contexts.access.permissions import LEVELS, UNLABELLED
from kip_bridge.capsules.closure import EXTERNAL
from kip_bridge.capsules.identity import Identities
from kip_bridge.capsules.packages import Packages
from kip_bridge.capsules.references import Contents, references_in, with_facet_ids
from kip_bridge.capsules.transaction import ImportTransaction
from kip_bridge.digests import digest_bytes
from kip_bridge.governance.writes import SELF
from kip_bridge.schema import as_imported
from kip_bridge.schema.change import profile_name
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import LINEAGE, Element, id_order, is_id
from kip_bridge.store.tables import text_key

_STAYING = frozenset(("id", "space_id", "_system", "governance", "retention"))
_KEPT_WHEN_EMPTY = ("object", "name")
_EMPTY: tuple[object, ...] = (None, [], {})
_UNASSERTED_MODES = ("hypothetical", "predicted")
# What waits for review at its source is out of recall here too.
_STATES = {"quarantined": "archived", "purged": "tombstoned"}


def raised_classification(label: str | None) -> str | None:
    """A source may ask for more secrecy than is usual here, never for less."""
    if label is None or label in LEVELS[: UNLABELLED + 1]:
        return None
    return label if label in LEVELS else LEVELS[-1]


def state_here(record: Json) -> str:
    state: str = record["_system"]["state"]
    return _STATES.get(state, state)


class Arrivals:
    def __init__(
        self,
        tx: ImportTransaction,
        contents: Contents,
        identities: Identities,
        packages: Packages,
        *,
        restoring: bool,
    ) -> None:
        self._tx = tx
        self._blobs: dict[str, str] = contents.payload["blobs"]
        self._identities = identities
        self._ids = identities.ids
        self._local_ref = packages.local_ref
        self._restoring = restoring
        self._everything = tx.unrestricted()
        self._taken: set[tuple[str | None, ...]] = set()
        self.dropped: list[str] = []
        """The Concepts that lost a key or canonical id, which something here has already."""

    def members(self, record: Json) -> Json:
        """All that the element has but its id and `_system`. This uses the record up."""
        kind, ids = record["kind"], self._ids
        if kind == "proposition":
            end = self._identities.object_of(record)
            record["object"] = None
        for _, reference in references_in(record):
            reference["id"] = ids[reference["id"]]
        members = {
            name: value
            for name, value in record.items()
            if name not in _STAYING and (value or value not in _EMPTY or name in _KEPT_WHEN_EMPTY)
        }
        if kind == "concept":
            members["schema_ref"] = self._local_ref("concept_types", record["schema_ref"])
        elif kind == "proposition":
            ref = self._local_ref("predicates", record["predicate_ref"])
            members.update(predicate_ref=ref, object=end)
        elif kind != "activity":
            self._fit_lifecycle(members)
        if "structural" in members:
            members["structural"] = {
                self._local_ref("structural_fields", ref): _distinct(references)
                for ref, references in members["structural"].items()
                if references
            }
        if "facets" in members:
            members["facets"] = dict(map(self._facet, members["facets"].items()))
        if "retention" in record or "governance" in record:
            members |= self._governed(record)
        arrived = as_imported(members)
        # A hypothesis that became `imported` would count towards BELIEF.
        if kind == "assertion" and (self._restoring or record["mode"] in _UNASSERTED_MODES):
            arrived["mode"] = record["mode"]
        return arrived

    def _fit_lifecycle(self, members: Json) -> None:
        lifecycle = members.get("lifecycle", {"status": "active"})
        members["lifecycle"] = lifecycle = {name: v for name, v in lifecycle.items() if v}
        for name in LINEAGE[members["kind"]] if len(lifecycle) > 1 else ():
            # It corrects only what came from the same source.
            if kept := [r for r in lifecycle.pop(name, ()) if r["id"] in self._identities.copies]:
                lifecycle[name] = kept
        if "context_refs" in members:
            scopes = _distinct(members["context_refs"])
            members["context_refs"] = sorted(scopes, key=lambda scope: id_order(scope["id"]))
        if payload := members.get("payload"):
            members["payload"] = self._payload(payload, members["content_digest"])

    def _payload(self, payload: Json, content_digest: str) -> Json:
        """Bytes that came in the Capsule are kept. An address is never fetched."""
        if "status" in payload:
            return {"mode": "purged"}
        if payload["mode"] == "external":
            text = self._blobs.get(content_digest, self._blobs.get(payload["content_ref"]))
            if text is not None and digest_bytes(text.encode()) == content_digest:
                return {"mode": "inline", "inline": text}
        return payload

    def _facet(self, entry: tuple[str, Json]) -> tuple[str, Json]:
        ref = self._local_ref("facets", entry[0])
        is_reference = profile_name(ref) is not None

        def rename(text: str) -> str:
            # An id that nothing explains must not come to name an element of this Space.
            return self._ids.get(
                text, f"{EXTERNAL}:{text}" if is_reference and is_id(text) else text
            )

        return ref, with_facet_ids(entry[1], rename)

    def _governed(self, record: Json) -> Json:
        """A legal hold and an authority class are the destination's to give."""
        retention = {
            name: value
            for name, value in record.get("retention", {}).items()
            if value is not None and (name != "legal_hold" or self._restoring)
        }
        label = raised_classification(record.get("governance", {}).get("classification"))
        members = {"retention": retention, "governance": label and {"classification": label}}
        return {name: value for name, value in members.items() if value}

    def keep_free_names(self, concept: Element, before: Element | None = None) -> None:
        """Take off a key or canonical id that would make the Concept pass for another."""
        for name in ("key", "canonical_id"):
            value = concept.get(name)
            if value is None or (before and before.get(name) == value):
                continue
            equal = {name: text_key(value)}
            if name == "key":
                equal["type"] = self._tx.schema.lineage(concept["schema_ref"])
            claim = tuple(equal.values())
            if (
                (value == SELF and not self._restoring)
                or (name == "key" and claim in self._taken)
                or self._everything.count("concept", equal)
            ):
                del concept[name]
                concept.setdefault("name", value)
                self.dropped.append(concept["id"])
            self._taken.add(claim)


def _distinct(references: list[Json]) -> list[Json]:
    """Two records may be one Concept here."""
    return list({reference["id"]: reference for reference in references}.values())
