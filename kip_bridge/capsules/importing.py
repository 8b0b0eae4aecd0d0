"""The import: verify, validate, resolve identities, and write it all or nothing."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from contexts.access import grants
from contexts.access.permissions import level_of
from contexts.identity import agent_key
from kip_bridge.capsules.arrival import Arrivals, state_here
from kip_bridge.capsules.cast import Cast
from kip_bridge.capsules.identity import Identities, Rules, mapped_concepts
from kip_bridge.capsules.integrity import LINEAGE, check_digest
from kip_bridge.capsules.ledger import Source, own_lineage, trusted_signers
from kip_bridge.capsules.packages import Packages, check_blobs
from kip_bridge.capsules.references import Contents
from kip_bridge.capsules.replay import Replay, detach_handles, is_statement
from kip_bridge.capsules.rights import import_channel, need_owner
from kip_bridge.capsules.signatures import need_signer, signers_of
from kip_bridge.capsules.transaction import ImportTransaction
from kip_bridge.capsules.updates import check_merges, erase, update
from kip_bridge.errors import KipError
from kip_bridge.opening import bridge_of
from kip_bridge.operands import mismatch, need_flag, need_members, need_one_of, need_text
from kip_bridge.schema.values import Json, brief
from kip_bridge.store.snapshot import Principal
from kip_bridge.store.space import Space

MODES = ("preview", "isolate", "merge", "restore")


class Plan(NamedTuple):
    """How to import. The mappings and `install_schema` are the owner's to give."""

    mode: str = "merge"
    concepts: Mapping[str, str] = {}
    agents: Mapping[str, str] = {}
    channels: Mapping[str, str] = {}
    signer: str | None = None
    """A public key that must have signed it, and is trusted for this import."""
    trust_canonical_ids: bool = True
    install_schema: bool = False


def read_plan(given: Json) -> Plan:
    plan = Plan(**need_members(given, Plan._fields, "An import plan"))
    need_one_of(plan.mode, MODES, "The mode")
    for name in ("concepts", "agents", "channels"):
        mapping = getattr(plan, name)
        if not isinstance(mapping, dict):
            raise mismatch(name, "an object from names in the Capsule to names here", mapping)
        for text in (*mapping, *mapping.values()):
            need_text(text, f"A name in {name}")
    need_flag(plan.trust_canonical_ids, "trust_canonical_ids")
    need_flag(plan.install_schema, "install_schema")
    return plan


class Checked(NamedTuple):
    """A Capsule that is sound in itself. One import uses it up."""

    digest: str
    signers: list[str]
    contents: Contents

    @property
    def import_id(self) -> str:
        return "import-" + self.digest.removeprefix("sha256:")[:24]


def check(capsule: Json) -> Checked:
    """All that can be told without a destination."""
    from kip_bridge.capsules.shapes import check_shapes

    digest, signers = check_digest(capsule), signers_of(capsule)
    check_shapes(capsule)
    check_blobs(capsule["payload"]["blobs"])
    return Checked(digest, signers, Contents(capsule["payload"]))


class Import:
    """Made and run inside the engine's transaction, which a refusal must roll back."""

    def __init__(self, space: Space, principal: Principal, checked: Checked, plan: Plan) -> None:
        self._only_channel = import_channel(principal)
        if plan.concepts or plan.agents or plan.channels or plan.install_schema or plan.signer:
            need_owner(principal, "map identities, install schema or vouch for a signer")
        self._space, self._principal, self._checked, self._plan = space, principal, checked, plan
        self._engine, self._bridge = space.engine, bridge_of(space.engine)
        self._contents = checked.contents
        self._payload = payload = checked.contents.payload
        self._lineage: str | None = payload["handling"].get(LINEAGE)
        # Anyone can write this lineage into a Capsule, so it counts only in the owner's hands.
        self._own = self._only_channel is None and self._lineage == own_lineage(space.engine)
        self._restoring = plan.mode == "restore"
        # A Space keeps its lineage under whatever name it is served.
        origin = f"{self._lineage} " if self._lineage else f" {payload['source']['space_id']}"
        self._source = Source(space.engine, principal.id, origin)
        self._warnings: list[str] = []

    def run(self, *, with_embedded: bool = False) -> Json:
        """`with_embedded` is for a validation, whose packages are rolled back with the rest."""
        signers = self._trusted_signers()
        self._check_restore()
        self._check_base()
        tx = ImportTransaction(self._space, self._principal, self._checked.import_id)
        packages = Packages(tx, self._payload)
        schema = packages.report()
        if self._plan.install_schema or with_embedded:
            installed = packages.install_embedded()
            for ref in () if self._plan.install_schema else installed:
                self._warnings.append(f"{ref} is embedded, and must be installed before an import.")
        for row in schema:
            if row["status"] == "differs":
                self._warnings.append(
                    f"The source's {row['package_ref']} differs from the package here; its "
                    f"records are checked against {row['installed']['package_ref']}."
                )
        rules = Rules(
            self._own,
            bool(self._lineage) or self._contents.is_delta,
            self._restoring,
            self._plan.trust_canonical_ids,
            frozenset(filter(None, signers.values())),
            mapped_concepts(tx, self._contents, {**self._mapped_agents(), **self._plan.concepts}),
        )
        actors = self._bridge.actors
        identities = Identities(tx, self._contents, self._source, packages, actors, rules)
        identities.resolve()
        written = self._write(tx, identities, packages)
        pinned = (
            self._source.signer if self._source.signer in signers else next(iter(signers), None)
        )
        seq, digest = self._payload["source"]["snapshot_seq"], self._checked.digest
        is_new = self._source.note_import(seq, digest, pinned, self._restoring)
        if is_new:
            by = self._principal.gate.engine.principal if self._principal.gate else None
            subject = self._checked.import_id
            grants.note(self._engine.journal, "import", subject, f"{self._plan.mode} {digest}", by)
        return {
            "import_id": self._checked.import_id,
            "mode": self._plan.mode,
            "content_digest": digest,
            "kind": self._payload["manifest"]["kind"],
            "source": self._payload["source"],
            "signed_by": list(signers),
            "already_imported": not is_new,
            **written,
            "schema": schema,
            "warnings": [*self._warnings, *dict.fromkeys(identities.warnings)],
        }

    # What must hold first

    def _trusted_signers(self) -> dict[str, str | None]:
        """The trusted keys that signed it, each with its issuer."""
        signers, trusted = self._checked.signers, trusted_signers(self._engine)
        if self._plan.signer is not None:
            need_signer(signers, self._plan.signer)
            trusted.setdefault(self._plan.signer, None)
        found = {key: trusted[key] for key in signers if key in trusted}
        if signers and not found:
            raise KipError(
                "SignerUnknown",
                f"The Capsule is signed by {signers[0]}, which is not trusted here. If that is "
                "the sender's key, the owner can trust it or name it as the signer.",
            )
        earlier = self._source.signer
        if earlier and earlier not in found and (earlier in trusted or not found):
            raise KipError(
                "SignerUnknown",
                f"Earlier Capsules from this source were signed by {earlier}, and this one is "
                "not. Get a signed copy; for a new key, distrust the old and trust the new.",
            )
        return found

    def _check_restore(self) -> None:
        if not self._restoring:
            return
        need_owner(self._principal, "restore")
        if self._space.head().seq and not (self._own or self._source.restored):
            raise KipError(
                "IdentityConflict",
                "Only a backup of this knowledge base can be restored into it, and this Capsule "
                "is from another. Restore into a new one, or use the mode merge.",
            )

    def _check_base(self) -> None:
        base = self._payload["manifest"].get("base_seq") if self._contents.is_delta else 0
        checkpoints = self._source.checkpoints() if base else []
        if base and base not in checkpoints and not (self._own and base <= self._space.head().seq):
            here = f"its sequence {checkpoints[-1]}" if checkpoints else "nothing of it"
            raise KipError(
                "PreconditionFailed",
                f"The delta starts from sequence {base} of its source, but this Space has {here}. "
                f"Import the Capsule that ends at {base} first, or a new snapshot.",
            )

    def _mapped_agents(self) -> dict[str, str]:
        """Where a mapped agent has a Concept here, the source's Concept is that one."""
        conversation, mapped = self._contents.conversation or {}, {}
        for name in self._plan.channels:
            if not any(name in each for each in conversation.get("channels", {}).values()):
                raise KipError("IdentityConflict", f"The Capsule has no channel {brief(name)}.")
        actors = {agent_key(name): each for name, each in conversation.get("agents", {}).items()}
        for name, local in self._plan.agents.items():
            if agent_key(name) not in actors:
                raise KipError("IdentityConflict", f"The Capsule has no agent {brief(name)}.")
            if concept_id := self._bridge.actors.concept_of(local):
                mapped[actors[agent_key(name)]] = concept_id
        return mapped

    # The write

    def _write(self, tx: ImportTransaction, identities: Identities, packages: Packages) -> Json:
        contents, records = self._contents, self._contents.records
        arrivals = Arrivals(tx, contents, identities, packages, restoring=self._restoring)
        for record_id, draft in identities.drafts.items():
            draft["_system"]["state"] = state_here(records[record_id])
            draft.update(arrivals.members(records[record_id]))
        edited = [
            entry.local_id
            for record_id, entry in identities.later.items()
            if not update(tx, arrivals, records[record_id], entry)
        ]
        replay, cast = self._replay(tx, identities)
        for draft in identities.drafts.values():
            if is_statement(draft):
                replay.reword(draft)
                detach_handles(draft)
            if draft["kind"] == "concept":
                arrivals.keep_free_names(draft)
        check_merges(tx)
        classified = [draft for draft in tx.drafts if "governance" in draft]
        tx.finish()
        self._classify(tx, classified)
        self._remember(tx, identities, replay, set(edited))
        replay.hide_archived()
        erased = list(filter(None, map(identities.copy_of, contents.purged)))
        kept = erase(self._space, self._principal, erased) if erased else []
        self._warn(arrivals.dropped, "lost a key or canonical id that is taken or reserved here")
        self._warn([e for e in edited if e[0] in "CX"], "changed here too, and kept those changes")
        self._warn(kept, "purged at the source, but held or referred to here, so only tombstoned")
        if replay.left_out:
            self._warnings.append(
                f"Moves left out, for want of a target or a speaker: {replay.left_out}."
            )
        return {
            "created": dict(Counter(draft["kind"] for draft in identities.drafts.values())),
            "updated": len(identities.later_copies & tx.entries.keys()),
            "purged": len(erased) - len(kept),
            "resolved": dict(Counter(identities.ways.values())),
            "external": dict(Counter(contents.external[each]["kind"] for each in contents.wanted)),
            "moves": replay.made,
            "channels": cast.channels,
            "ids": identities.ids,
            "handles": {str(old): new for old, new in replay.handles.items()},
            "space_seq": self._space.head().seq if tx.entries or erased else None,
        }

    def _replay(self, tx: ImportTransaction, identities: Identities) -> tuple[Replay, Cast]:
        plan, bridge, source = self._plan, self._bridge, self._source
        conversation = self._contents.conversation or {"moves": [], "agents": {}, "withdrawn": []}
        cast = Cast(
            bridge,
            source,
            plan.agents,
            self._only_channel or plan.channels,
            restoring=self._restoring,
        )
        replay = Replay(tx, bridge, conversation, identities, source, cast, own=self._own)
        replay.run()
        return replay, cast

    def _classify(self, tx: ImportTransaction, elements: list[Json]) -> None:
        """Reads go by the levels of sentexes, so a record and its claim get the element's."""
        everything, journal = tx.unrestricted(), self._engine.journal
        for element in elements:
            label, name = element["governance"].get("classification"), element["id"]
            pair = self._bridge.pairs.of_assertion(name) if "stance" in element else None
            for handle in (everything.record_of(name), pair and pair.sentex):
                if label and handle:
                    grants.move_level(journal, [handle], handle, level_of(label))
                    journal.cache_changed()

    def _remember(
        self, tx: ImportTransaction, identities: Identities, replay: Replay, edited: set[str]
    ) -> None:
        entries = identities.entries
        for record_id, entry in entries.items():
            if entry.is_copy and entry.local_id not in edited and entry.local_id in tx.entries:
                version = tx.entries[entry.local_id]["new_version"]
                if version != entry.local_version:
                    entries[record_id] = entry._replace(local_version=version)
        self._source.remember([*entries.items(), *replay.entries.items()])

    def _warn(self, ids: list[str], what: str) -> None:
        if ids:
            more = f" and {len(ids) - 5:,} more" if len(ids) > 5 else ""
            self._warnings.append(f"{', '.join(ids[:5])}{more}: {what}.")


def rehearse(
    space: Space, principal: Principal, checked: Checked, plan: Plan, *, with_embedded: bool = False
) -> Json:
    """The report of an import that is then undone. The ids in it are not reserved."""
    with space.rehearsal():
        report = Import(space, principal, checked, plan).run(with_embedded=with_embedded)
    return report | {"space_seq": None}
