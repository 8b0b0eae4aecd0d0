"""Which element of this Space each record is. A name never decides, nor does a plain key."""

import unicodedata
from collections.abc import Callable, Mapping
from hashlib import blake2b
from typing import NamedTuple

import orjson

from kip_bridge.bridge.actors import Actors
from kip_bridge.capsules.ledger import Entry, Source
from kip_bridge.capsules.packages import Packages
from kip_bridge.capsules.references import Contents
from kip_bridge.capsules.transaction import ImportTransaction, is_stub
from kip_bridge.errors import KipError
from kip_bridge.governance.writes import SELF
from kip_bridge.schema import canonical_literal
from kip_bridge.schema.refs import unversioned
from kip_bridge.schema.values import Json, brief
from kip_bridge.store.elements import KINDS, Element, is_id, state_of, system_view
from kip_bridge.store.references import concepts_keyed, need_element
from kip_bridge.store.tables import endpoint_key, text_key

PRIOR, OWN, CANONICAL, MAPPED, PORTABLE, TUPLE, NEW = (
    "prior_import", "own_element", "canonical_id", "mapping", "portable_key", "same_tuple", "new",
)  # fmt: skip
_NORMALISERS: dict[str, Callable[[str], str]] = {
    "exact": str,
    "nfc": lambda key: unicodedata.normalize("NFC", key),
    "trim": str.strip,
    "casefold": str.casefold,
}
_FIXED = {
    "assertion": ("stance", "asserted_at", "confidence"),
    "evidence": ("evidence_class", "content_digest", "observed_at"),
    "activity": ("activity_class",),
}
_ENDS = ("subject", "object", "proposition", "asserted_by")


class Rules(NamedTuple):
    """What the importer has established, which no Capsule can claim for itself."""

    own: bool
    """The Capsule has this Space's lineage."""
    lasting_ids: bool
    """Its ids are those of its source, and not only its own."""
    restoring: bool
    trust_canonical_ids: bool
    issuers: frozenset[str]
    mapped: Mapping[str, str]
    """Concepts, from their ids in the Capsule to their ids here."""


def short_digest(*parts: object) -> str:
    return blake2b(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS), digest_size=8).hexdigest()


def _birth(record: Json, created_at: str | None, ids: Mapping[str, str]) -> str:
    """Ids may be reused by another Capsule or by a copy of the source, but not with all this."""
    kind = record["kind"]
    if kind == "concept":
        key = None if created_at else record.get("key")
        return short_digest(created_at, unversioned(record["schema_ref"]), key)
    ends = [
        [ids.get(end.get("id", ""), end.get("id"))] if type(end := record[name]) is dict else end
        for name in _ENDS
        if name in record
    ]
    fixed = [record.get(name) for name in _FIXED.get(kind, ())]
    return short_digest(created_at, kind, unversioned(record.get("predicate_ref", "")), ends, fixed)


def _content(record: Json) -> str:
    if record["kind"] == "activity":
        return short_digest(record["status"], record.get("started_at"), record.get("ended_at"))
    if record["kind"] != "concept":
        return ""
    return short_digest(*(record.get(n) or None for n in ("name", "canonical_id", "attributes")))


class Identities:
    """Resolves every id of a Capsule, making an empty draft for each record that is new."""

    def __init__(
        self,
        tx: ImportTransaction,
        contents: Contents,
        source: Source,
        packages: Packages,
        actors: Actors,
        rules: Rules,
    ) -> None:
        self._tx, self._snapshot = tx, tx.snapshot
        self._contents, self._packages = contents, packages
        self._actors, self._rules = actors, rules
        self.ids: dict[str, str] = {}
        self.ways: dict[str, str] = {}
        """How each record was resolved."""
        self.drafts: dict[str, Element] = {}
        self.later: dict[str, Entry] = {}
        """The records that are later versions of copies, each with what is known of its copy."""
        self.later_copies: set[str] = set()
        self.entries: dict[str, Entry] = {}
        """To be remembered."""
        self.copies: set[str] = set()
        """The ids here of the elements that this source's imports made."""
        self.warnings: list[str] = []
        self._names = {name: self._ledger_name(name) for name in contents.external}
        self._known = source.entries([*contents.records, *self._names.values(), *contents.purged])
        self._tuples: dict[tuple[str, str, str | None], str] = {}
        self._keyed: dict[str, dict[str, list[Element]]] = {}
        self._own = self._own_elements() if rules.own else set()

    def resolve(self) -> None:
        self._resolve_external()
        for record_id, record in self._contents.records.items():
            self._resolve(record_id, record)
        for record_id, wanted in self._rules.mapped.items():
            if self._snapshot.canonical(self.ids[record_id]) != self._snapshot.canonical(wanted):
                way = self.ways.get(record_id, PRIOR)
                self.warnings.append(
                    f"{brief(record_id)} is {self.ids[record_id]} by {way}, which comes before "
                    f"its mapping to {wanted}; MERGE CONCEPT joins the two."
                )

    def is_own(self, source_id: str) -> bool:
        return source_id in self._own

    def copy_of(self, source_id: str) -> str | None:
        entries = [entry for entry in self._known.get(source_id, ()) if entry.is_copy]
        return entries[-1].local_id if entries else None

    # External references

    def _ledger_name(self, name: str) -> str:
        reference = self._contents.external[name]
        located = reference.get("locator", {})
        same_space = located.get("space_id") in (None, self._contents.payload["source"]["space_id"])
        if reference["kind"] == "source_element" and same_space and type(located.get("id")) is str:
            return str(located["id"])
        return name if self._rules.lasting_ids else f"{self._tx.origin['import_id']} {name}"

    def _resolve_external(self) -> None:
        contents, unknown = self._contents, {}
        for name, kind in contents.wanted.items():
            if contents.canonical_object(name):
                continue
            if local := self._external_here(name, kind):
                self.ids[name] = local
            else:
                reference = contents.external[name]
                self._check_base_has(reference)
                guess = KINDS[name[0]] if is_id(name) else "concept"
                unknown[name] = kind or guess, reference["kind"]
        for name, stub in zip(unknown, self._tx.add_stubs(unknown.values()), strict=True):
            self.ids[name], self.entries[self._names[name]] = stub, Entry(stub, local_version=1)
            self.copies.add(stub)

    def _external_here(self, name: str, kind: str | None) -> str | None:
        reference, known = self._contents.external[name], self._known.get(self._names[name], [])
        for entry in reversed(known):
            if kind in (None, KINDS.get(entry.local_id[0])):
                self.copies.update([entry.local_id] if entry.is_copy else [])
                return entry.local_id
        if name in self._own:
            return name
        canonical_id = reference.get("locator", {}).get("canonical_id")
        is_concept = kind in (None, "concept") and isinstance(canonical_id, str)
        found = self._by_canonical_id(canonical_id, None) if is_concept else None
        return found or self._rules.mapped.get(name)

    def _check_base_has(self, reference: Json) -> None:
        manifest = self._contents.payload["manifest"]
        partial = manifest["closure"] == "selective" or self._rules.own
        if self._contents.is_delta and not partial and reference["kind"] == "source_element":
            raise KipError(
                "PreconditionFailed",
                f"The delta builds on {brief(reference['id'])}, which was never imported here. "
                "Import the snapshot that it was made from, with the same selection.",
            )

    # Records

    def _resolve(self, record_id: str, record: Json) -> None:
        system, kind = record["_system"], record["kind"]
        birth = _birth(record, system.get("created_at"), self.ids)
        entry = Entry("", birth, _content(record), system["version"])
        known = self._known.get(record_id, ())
        earlier = next((e for e in reversed(known) if self._is_same(e, entry, record)), None)
        if earlier:
            self.ids[record_id], self.ways[record_id] = earlier.local_id, PRIOR
            if earlier.is_copy:
                self.copies.add(earlier.local_id)
                if entry.version > earlier.version:
                    self.later[record_id] = earlier
                    self.later_copies.add(earlier.local_id)
                    self.entries[record_id] = earlier._replace(
                        content=entry.content, version=entry.version
                    )
            return
        stub = self._stub_for(known, kind) if known else None
        way, local = (NEW, None) if stub else self._match(record)
        if local is None:
            draft = self.drafts[record_id] = self._tx.fill(stub) if stub else self._tx.create(kind)
            local = draft["id"]
            self.copies.add(local)
            if kind == "proposition" and system["state"] == "active":
                self._tuples[self._tuple_of(record)] = local
        self.ids[record_id], self.ways[record_id] = local, way
        if way != OWN:
            self.entries[record_id] = Entry(local, *entry[1:4], 1 if way == NEW else 0)

    def _is_same(self, earlier: Entry, now: Entry, record: Json) -> bool:
        if earlier.birth != now.birth:
            return False
        # Another engine's ids may be the Capsule's own, so they need something to bear them out.
        lasting = self._rules.lasting_ids or "created_at" in record["_system"] or "key" in record
        return earlier.content == now.content or (lasting and earlier.version != now.version)

    def _stub_for(self, known: list[Entry] | tuple[()], kind: str) -> str | None:
        stubs = (self._snapshot.get(entry.local_id) for entry in known if not entry.birth)
        return next((s["id"] for s in stubs if s and s["kind"] == kind and is_stub(s)), None)

    def _match(self, record: Json) -> tuple[str, str | None]:
        record_id = record["id"]
        if record_id in self._own:
            return OWN, record_id
        if record["kind"] == "proposition" and record["_system"]["state"] == "active":
            found = self._by_tuple(record)
            return TUPLE if found else NEW, found
        if record["kind"] != "concept":
            return NEW, None
        type_ref = self._packages.local_ref("concept_types", record["schema_ref"])
        canonical_id, key = record.get("canonical_id"), record.get("key")
        if canonical_id and (found := self._by_canonical_id(canonical_id, type_ref)):
            return CANONICAL, found
        if record_id in self._rules.mapped:
            return MAPPED, self._rules.mapped[record_id]
        if key == SELF and self._rules.restoring:
            selves = concepts_keyed(self._snapshot, SELF, type_ref)
            return (OWN, selves[0]["id"]) if selves else (NEW, None)
        if key and self._rules.issuers and (found := self._by_portable_key(record, type_ref)):
            return PORTABLE, found
        return NEW, None

    def _own_elements(self) -> set[str]:
        """The ids of this Space's elements that a Capsule of its own, or of a copy of it, has."""
        contents = self._contents
        here = self._snapshot.get_many([*contents.records, *contents.wanted])
        own = {each["id"] for each in here if self._is_unchanged(each)}
        if not self._rules.restoring and not own.issuperset(contents.records):
            # A copy has gone its own way, and what it adds is not said by the agents here.
            own = {each for each in own if each[0] != "C" or not self._speaks_for_agent(each)}
        return own

    def _is_unchanged(self, element: Element) -> bool:
        record = self._contents.records.get(element["id"])
        if record is None:
            return self._contents.wanted[element["id"]] in (None, element["kind"])
        born = system_view(element)["created_at"]
        if (element["kind"], born) != (record["kind"], record["_system"].get("created_at")):
            return False
        if state_of(element) == "purged" or type(element.get("object")) is dict:
            return state_of(element) == "purged" or element["subject"] == record["subject"]
        return _birth(element, born, {}) == _birth(record, born, {})

    def _speaks_for_agent(self, concept_id: str) -> bool:
        members = self._snapshot.merged_with(concept_id)
        return any(not made for each in members for _, made in self._actors.agents_of(each))

    def _only(self, found: list[Element], type_ref: str | None) -> str | None:
        """The one Concept among these that an import may add to."""
        lineage = self._tx.schema.lineage
        ids = {
            self._snapshot.canonical(each["id"])
            for each in found
            if state_of(each) in ("active", "archived", "merged")
            and (type_ref is None or lineage(each["schema_ref"]) == lineage(type_ref))
        }
        if len(ids) != 1:
            return None
        (concept_id,) = ids
        if self._speaks_for_agent(concept_id) and not self._rules.restoring:
            if concept_id not in self._rules.mapped.values():
                self.warnings.append(f"{concept_id} is an agent here, so only a mapping joins it.")
            return None
        return str(concept_id)

    def _by_canonical_id(self, canonical_id: str, type_ref: str | None) -> str | None:
        if not self._rules.trust_canonical_ids or canonical_id == SELF:
            return None
        found = self._snapshot.select("concept", {"canonical_id": text_key(canonical_id)})
        return self._only(found, type_ref)

    def _by_portable_key(self, record: Json, type_ref: str) -> str | None:
        """Both Spaces have the same package, so they agree on the scope and the normalisation."""
        concept_type = self._tx.schema.concept_type(type_ref)
        declared = concept_type.definition.get("portable_identity")
        if not (
            isinstance(declared, dict)
            and str(declared.get("issuer_namespace")) in self._rules.issuers
            and declared.get("key_scope")
            and isinstance(steps := declared.get("normalization"), list)
            and all(str(step) in _NORMALISERS for step in steps)
            and self._packages.is_same(concept_type.package_ref)
        ):
            return None

        def normalised(key: str) -> str:
            for step in steps:
                key = _NORMALISERS[step](key)
            return key

        if type_ref not in self._keyed:
            self._keyed[type_ref] = {}
            for concept in self._snapshot.select("concept", {"type": concept_type.lineage}):
                if "key" in concept:
                    self._keyed[type_ref].setdefault(normalised(concept["key"]), []).append(concept)
        return self._only(self._keyed[type_ref].get(normalised(record["key"]), []), type_ref)

    def object_of(self, record: Json) -> object:
        """A Proposition's object, as it is stored here."""
        end = record["object"]
        if type(end) is not dict:
            return canonical_literal(end)
        if end["id"] in self.ids:
            return {"id": self.ids[end["id"]]}
        return {"canonical_id": self._contents.canonical_object(end["id"])}

    def _tuple_of(self, record: Json) -> tuple[str, str, str | None]:
        ref = self._packages.local_ref("predicates", record["predicate_ref"])
        subject = self.ids[record["subject"]["id"]]
        return subject, self._tx.schema.lineage(ref), endpoint_key(self.object_of(record))

    def _by_tuple(self, record: Json) -> str | None:
        subject, predicate, key = identity = self._tuple_of(record)
        if identity in self._tuples or self._tx.is_new(subject) or self._tx.is_new(str(key)):
            return self._tuples.get(identity)
        snapshot = self._snapshot
        for member in snapshot.merged_with(subject):
            equal = {"subject": member, "predicate": predicate, "state": "active"}
            for found in snapshot.select(
                "proposition", equal, "object", snapshot.merged_with(str(key))
            ):
                return str(found["id"])
        return None


def mapped_concepts(tx: ImportTransaction, contents: Contents, given: Mapping[str, str]) -> Json:
    """The owner's mapping, checked."""
    mapped = {}
    for record_id, local_id in given.items():
        record = contents.records.get(record_id)
        kind = record["kind"] if record else contents.wanted.get(record_id, "") or "concept"
        if kind != "concept" or not (record or record_id in contents.wanted):
            message = f"The Capsule has no Concept {brief(record_id)} to map; check its id."
            raise KipError("IdentityConflict", message)
        concept = need_element(tx.snapshot, local_id, "What a Concept is mapped to", "concept")
        if state_of(concept) in ("tombstoned", "purged"):
            raise KipError(
                "IdentityConflict", f"{local_id} is {state_of(concept)}; map to another."
            )
        mapped[record_id] = concept["id"]
    return mapped
