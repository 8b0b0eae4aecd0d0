"""One KIP transaction: drafts of elements, checked together and written as one `space_seq`."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import orjson

from kip_bridge.errors import KipError
from kip_bridge.schema import (
    Environment,
    Package,
    check_element,
    local_name,
    reset_standing,
)
from kip_bridge.schema.values import Json, brief
from kip_bridge.store import changes, erasure, rows
from kip_bridge.store.changes import Change, Touched, Version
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
from kip_bridge.store.snapshot import Head, Principal, Snapshot, not_found
from kip_bridge.store.tables import text_key

if TYPE_CHECKING:
    from kip_bridge.store.space import Space

_MEANING = ("attributes", "structural")
_SAVE = "INSERT INTO kip_transactions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"


class Transaction:
    """Made by `Space.write`. `snapshot` shows what has been flushed, and `get` the drafts too."""

    hands_on = False
    """Set it if no element leaves for the caller, so that the next may reuse those it has read."""

    def __init__(self, space: Space, principal: Principal, channel: str | None, join: bool) -> None:
        journal, head = space.journal, space.head()
        self.space = space
        self.principal = principal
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
        self._last = dict(zip(LETTERS, head[-5:], strict=True))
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
        element = self.get(element_id)
        if element is None:
            raise not_found(element_id)
        return element

    def is_new(self, element_id: str) -> bool:
        return element_id in self._drafts and element_id not in self._originals

    def create(self, kind: str, **members: Any) -> Element:
        """A draft with the next id of its kind. Fill it in before the next flush."""
        self._last[kind] = number = self._last[kind] + 1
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
        for element_id, original in originals.items():
            if "structural" in original:
                self._drafts[element_id] = reset_standing(original, self._drafts[element_id])
        drafts = [
            draft
            for element_id, draft in self._drafts.items()
            if element_id not in originals or not changes.is_same(originals[element_id], draft)
        ]
        if gate := self.principal.gate:
            for draft in drafts:
                if draft["id"] not in self._exempt:
                    gate.authorise(self, originals.get(draft["id"]), draft)
            self._exempt = set()
        self._check(drafts)
        bases = [self._stamp(draft, originals.get(draft["id"])) for draft in drafts]
        written = []
        for draft, (base, differences) in zip(drafts, bases, strict=True):
            before = originals.get(draft["id"])
            if draft["kind"] == "activity":
                self._note_versions(before, draft)
            written.append(self._write(before, draft))
            self.entries[draft["id"]] = changes.entry(base, draft, differences)
            self.snapshot.seq, self._unsaved = self.seq, True
        self._drafts, self._originals, self.identities, self.guarded = {}, {}, {}, {}
        return written

    def _check(self, drafts: list[Element]) -> None:
        keys: set[tuple[str, str]] = set()
        producers = _Producers(self.snapshot, drafts)
        created = [draft for draft in drafts if draft["id"] not in self._originals]
        for draft in drafts:
            before = self._originals.get(draft["id"])
            if draft["_system"]["state"] == "purged":
                continue
            if "key" in draft and not (before and "key" in before):
                self._check_key_is_free(draft, keys)
            check_element(
                self.snapshot.schema,
                before,
                draft,
                self.get,
                guards=self.guarded.get(draft["id"], ()),
                written=created,
                producers=producers.of,
                now=self.now,
                client_key=draft.get("client_key"),
                principal=self.principal.id,
                seq_at=self.space.seq_at,
            )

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

    def _stamp(self, draft: Element, before: Element | None) -> tuple[Element | None, Touched]:
        """Advance the version once per transaction.

        Returns the element as the last transaction left it, and how the draft differs from that.
        """
        if before is None:
            return None, []
        base: Element | None = before
        if before["_system"]["space_seq"] == self.seq:
            base = self.space.snapshot(seq=self.seq - 1).get(draft["id"])
        if base is None:
            return None, []
        old, system, differences = base["_system"], draft["_system"], changes.touched(base, draft)
        system["created"] = old.get("created") or [old["space_seq"], old["updated_at"]]
        system.update(version=old["version"] + 1, space_seq=self.seq, updated_at=self.now)
        if system["state"] != "purged":
            system["plane_versions"] = changes.advanced_planes(base, draft, differences)
        return base, differences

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

    def _write(self, before: Element | None, draft: Element) -> Change:
        op, space = changes.operation(before, draft), self.space
        earlier = None
        erased: tuple[Version, ...] = ()
        if before is not None:
            earlier = Version(rows.close_version(space, before, self.seq), before)
            if op in ("purge", "payload_purge"):
                erased = erasure.forget_versions(space, self.schema, draft)
            if "merged_into" in draft and "merged_into" not in before:
                self.snapshot.merges += 1
        after = Version(rows.add_version(space, self.schema, draft, self.seq), draft)
        if state_of(draft) != "purged":
            rows.add_links(space, self.schema, before, draft)
            if "facets" in draft:
                rows.claim_unique_keys(space, draft)
        self.snapshot.remember(draft)
        return Change(op, earlier, after, erased)

    def finish(self) -> None:
        """Write the commit record. It is written again if the transaction goes on."""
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
        head = Head(*coordinates, self.snapshot.merges, *self._last.values())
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
