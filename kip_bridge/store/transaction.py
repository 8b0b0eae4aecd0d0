"""One KIP transaction: drafts of elements, checked together and written as one `space_seq`."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import orjson

from kip_bridge.errors import KipError
from kip_bridge.schema import (
    WITHOUT_INVARIANTS,
    Environment,
    Package,
    check_element,
    local_name,
    reset_standing,
)
from kip_bridge.schema.values import Json, brief
from kip_bridge.store import changes, erasure, rows
from kip_bridge.store.changes import Change, Version
from kip_bridge.store.elements import (
    LETTERS,
    TERMINAL,
    Element,
    copy_of,
    listed,
    plane_versions,
    state_of,
    timestamp,
)
from kip_bridge.store.records import printed
from kip_bridge.store.snapshot import Head, Principal, Snapshot
from kip_bridge.store.tables import text_key

if TYPE_CHECKING:
    from kip_bridge.store.space import Space

_MEANING = ("attributes", "structural")
_COUNT_OF = {kind: place for place, kind in enumerate(LETTERS)}
_SAVE = "INSERT INTO kip_transactions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"


class Transaction:
    """Made by `Space.write`. `snapshot` shows what has been flushed, and `get` the drafts too."""

    def __init__(
        self,
        space: Space,
        principal: Principal,
        channel: str | None = None,
        *,
        join: bool = False,
        hands_on: bool = False,
    ) -> None:
        journal, head = space.journal, space.head()
        self.space = space
        self.principal = principal
        self.hands_on = hands_on
        """True if no element leaves for the caller, so that the next may reuse those it knows."""
        self.snapshot = space.snapshot_to_write(principal)
        self._joined = join and head.seq > 0 and head.commit_number == journal.commit
        self.seq = head.seq if self._joined else head.seq + 1
        self.now = timestamp(journal.now)
        self.origin: Json = {"principal_id": principal.id}
        """Stamped on what is created from now on. It may also hold `channel` and `import_id`."""
        if channel:
            self.origin["channel"] = channel
        self.request_digest: str | None = None
        self.entries: dict[str, Json] = {}
        """The Change Envelope so far, by element id."""
        self.identities: dict[Hashable, str] = {}
        """The ids of unflushed creations, by the keys or tuples that identify them."""
        self.guarded: dict[str, set[str]] = {}
        self.purge_policies: dict[str, str] = {}
        self._unsaved = False
        self._exempt: set[str] = set()
        self._counts = [*head[-5:]]
        self._drafts: dict[str, Element] = {}
        self._originals: dict[str, Element] = {}

    @property
    def schema(self) -> Environment:
        return self.snapshot.schema

    @property
    def drafts(self) -> list[Element]:
        return list(self._drafts.values())

    def unrestricted(self) -> Snapshot:
        """For the checks that must see what the principal may not."""
        if not self.snapshot.restricted:
            return self.snapshot
        everything = self.space.snapshot()
        everything.seq = self.seq
        return everything

    @contextmanager
    def as_owner(self) -> Iterator[None]:
        """For the engine's own tidying: it sees everything, and its drafts need no permission."""
        shown, drafted = self.snapshot, set(self._drafts)
        self.snapshot = self.unrestricted()
        try:
            yield
        finally:
            self.snapshot = shown
            self._exempt |= self._drafts.keys() - drafted

    def get(self, element_id: str) -> Element | None:
        return self._drafts.get(element_id) or self.snapshot.get(element_id)

    def need(self, element_id: str) -> Element:
        return self._drafts.get(element_id) or self.snapshot.need(element_id)

    def is_new(self, element_id: str) -> bool:
        return element_id in self._drafts and element_id not in self._originals

    def create(self, kind: str, **members: Any) -> Element:
        """A draft with the next id of its kind. Fill it in before the next flush."""
        place = _COUNT_OF[kind]
        self._counts[place] = number = self._counts[place] + 1
        element_id = f"{LETTERS[kind]}-{number}"
        system = {
            "version": 1,
            "state": "active",
            "space_seq": self.seq,
            "updated_at": self.now,
            "origin": self.origin,
        }
        draft = {"id": element_id, "kind": kind, **members, "_system": system}
        self._drafts[element_id] = draft
        self.snapshot.note_absent(element_id)
        return draft

    def edit(self, element_id: str) -> Element:
        """The element's draft, to be changed in place. One left as it was writes nothing."""
        draft = self._drafts.get(element_id)
        if draft is None:
            original = self._originals[element_id] = self.snapshot.stored(element_id)
            draft = self._drafts[element_id] = copy_of(original)
        return draft

    def install(self, package: Package | None = None, *predicates: str) -> None:
        """Activate a package or, given None, the generic package with these predicates."""
        earlier = self.snapshot.schema_version
        self.space.install(package, predicates)
        schema, self.snapshot.schema_version = self.space.schema()
        if package is not None and self.snapshot.schema_version != earlier:
            # It takes a sequence of its own, though no element changes.
            self.snapshot.seq, self._unsaved = self.seq, True
        self.snapshot.schema = (
            schema if "import_id" in self.origin else self.snapshot.narrowed(schema)
        )

    def flush(self) -> list[Change]:
        """Check and write the drafts, and tell the observers, who may make more."""
        made: list[Change] = []
        while self._drafts:
            written = self._write_drafts()
            if written:
                for observer in self.space.observers:
                    observer(self, written)
                erasure.retire_records(self.space, written, self.principal.id)
                made += written
        return made

    def _write_drafts(self) -> list[Change]:
        originals = self._originals
        if originals:
            self._drop_unchanged()
        drafts = [*self._drafts.values()]
        if gate := self.principal.gate:
            for draft in drafts:
                if draft["id"] not in self._exempt:
                    gate.authorise(self, originals.get(draft["id"]), draft)
            self._exempt = set()
        self._check(drafts)
        steps = []
        for draft in drafts:
            before = originals.get(draft["id"])
            if before is None:
                op, self.entries[draft["id"]] = "create", changes.entry("create", draft)
            else:
                op = changes.operation(before, draft)
                self.entries[draft["id"]] = self._stamp(op, before, draft)
            steps.append((op, before, draft))
        written = []
        for op, before, draft in steps:
            written.append(self._write(op, before, draft))
        self._drafts, self._originals, self.identities, self.guarded = {}, {}, {}, {}
        return written

    def _drop_unchanged(self) -> None:
        drafts = self._drafts
        for element_id, original in self._originals.items():
            if "structural" in original:
                drafts[element_id] = reset_standing(original, drafts[element_id])
            if changes.is_same(original, drafts[element_id]):
                del drafts[element_id]

    def _check(self, drafts: list[Element]) -> None:
        keys: set[tuple[str, str]] = set()
        schema, originals = self.snapshot.schema, self._originals
        circumstances: Json = {}
        for draft in drafts:
            if draft["_system"]["state"] == "purged":
                continue
            before = originals.get(draft["id"])
            if draft["kind"] in WITHOUT_INVARIANTS:
                check_element(schema, before, draft, self.get)
                continue
            if "key" in draft and not (before and "key" in before):
                self._check_key_is_free(draft, keys)
            circumstances = circumstances or self._circumstances(drafts)
            circumstances["guards"] = self.guarded.get(draft["id"], ())
            circumstances["client_key"] = draft.get("client_key")
            check_element(schema, before, draft, self.get, **circumstances)

    def _circumstances(self, drafts: list[Element]) -> Json:
        """What the profile's invariants may know of the transaction."""
        return {
            "written": [draft for draft in drafts if draft["id"] not in self._originals],
            "producers": _Producers(self.snapshot, drafts).of,
            "now": self.now,
            "principal": self.principal.id,
            "seq_at": self.space.seq_at,
        }

    def _check_key_is_free(self, concept: Element, claimed: set[tuple[str, str]]) -> None:
        lineage, key = self.schema.lineage(concept["schema_ref"]), concept["key"]
        holders = self.unrestricted().count("concept", {"key": text_key(key), "type": lineage})
        if holders or (lineage, key) in claimed:
            raise KipError(
                "IdentityConflict",
                f"A {local_name(concept['schema_ref'])} already has the key {brief(key)}; "
                "UPSERT it, or choose another key.",
            )
        claimed.add((lineage, key))

    def _stamp(self, op: str, before: Element, draft: Element) -> Json:
        """Advance the version once per transaction, and return the element's entry so far."""
        if before["_system"]["space_seq"] == self.seq:
            base = self.space.snapshot(seq=self.seq - 1).get(draft["id"])
            if base is None:
                return changes.entry("create", draft)
            op, before = changes.operation(base, draft), base
        return changes.advance(op, before, draft, self.seq, self.now)

    def _note_versions(self, before: Element | None, activity: Element) -> None:
        """An Activity that finishes records which versions it read and wrote."""
        if activity.get("status") in TERMINAL and (before or {}).get("status") not in TERMINAL:
            for name in ("input", "output"):
                ids = [reference["id"] for reference in listed(activity.get(f"{name}s"))]
                activity["_system"][f"{name}_versions"] = {
                    each: self.need(each)["_system"]["version"] for each in ids
                }
            # What dependency checks compare: a later change to a Facet does not outdate an output.
            activity["_system"]["output_plane_versions"] = {
                each: {plane: plane_versions(self.need(each))[plane] for plane in _MEANING}
                for each in ids
            }

    def _write(self, op: str, before: Element | None, draft: Element) -> Change:
        space, snapshot, seq = self.space, self.snapshot, self.seq
        schema = snapshot.schema
        earlier = None
        erased: tuple[Version, ...] = ()
        if draft["kind"] == "activity":
            self._note_versions(before, draft)
        if before is not None:
            replaced = self.unrestricted().record_of(draft["id"])
            assert replaced is not None, "only a stored element has an original"
            earlier = Version(replaced, before)
            rows.close_version(space, before, replaced, seq)
            if op in ("purge", "payload_purge"):
                erased = erasure.forget_versions(space, schema, draft)
            if "merged_into" in draft and "merged_into" not in before:
                snapshot.merges += 1
                snapshot.propositions.clear()
        text = printed(draft)
        record = rows.add_version(space, schema, draft, text, seq)
        if not rows.INDEXED_APART.isdisjoint(draft) and state_of(draft) != "purged":
            rows.add_links(space, schema, before, draft)
            if "facets" in draft:
                rows.claim_unique_keys(space, draft)
        snapshot.remember(draft, record, text)
        snapshot.seq, self._unsaved = seq, True
        return Change(op, earlier, Version(record, draft), erased)

    def finish(self) -> None:
        """Write the commit record. It is written again if the transaction goes on."""
        if self._drafts:
            self.flush()
        if not self._unsaved:
            return
        space, entries = self.space, self.entries
        principal, request_digest = self.principal.id, self.request_digest
        if self._joined:
            sql = "DELETE FROM kip_transactions WHERE seq = ? "
            sql += "RETURNING principal, request_digest, changes"
            principal, request_digest, earlier = space.store.rows(sql, (self.seq,))[0]
            entries = {entry["id"]: entry for entry in orjson.loads(earlier)} | entries
        coordinates = self.seq, space.journal.commit, self.now, self.snapshot.schema_version
        head = Head(*coordinates, self.snapshot.merges, *self._counts)
        encoded = orjson.dumps(list(entries.values())).decode()
        space.store.rows(_SAVE, (*head, principal, request_digest, encoded))
        space.advance(head, self)
        self._joined, self._unsaved = True, False


class _Producers:
    """Finds the Activities that have an element among their outputs, drafts included."""

    def __init__(self, snapshot: Snapshot, drafts: list[Element]) -> None:
        self._snapshot = snapshot
        self._drafted: dict[str, list[Element]] = {}
        for draft in drafts:
            for output in draft.get("outputs", ()):
                self._drafted.setdefault(output["id"], []).append(draft)

    def of(self, element_id: str) -> list[Element]:
        found = [*self._snapshot.producers(element_id), *self._drafted.get(element_id, ())]
        return list({activity["id"]: activity for activity in found}.values())
