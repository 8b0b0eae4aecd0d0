"""Capsules from Python."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeAlias

import orjson

from contexts.access import grants
from contexts.access.permissions import EXPORT, IMPORT
from contexts.errors import KoiniiError
from contexts.names import context_name
from kip_bridge.call import Call, bind
from kip_bridge.capsules import integrity, ledger
from kip_bridge.capsules.artifacts import check_size
from kip_bridge.capsules.export import (
    Exporter,
    Selection,
    channel_selection,
    read_options,
    selection_of,
)
from kip_bridge.capsules.importing import Import, Plan, check, read_plan, rehearse
from kip_bridge.capsules.quarantine import Quarantine
from kip_bridge.capsules.rights import exportable, need_owner
from kip_bridge.capsules.signatures import SigningKey, need_public_key, need_signer
from kip_bridge.capsules.statements import verdict
from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.language.parser import parse
from kip_bridge.limits import ARTIFACT_BYTES
from kip_bridge.naming import DEFAULT_NAME
from kip_bridge.nexus import HasEngine, Nexus
from kip_bridge.opening import bridge_of
from kip_bridge.operands import need_count, need_text
from kip_bridge.reading_copy import need_attached
from kip_bridge.schema.values import Json, violation

Artifact: TypeAlias = Json | str | bytes | os.PathLike[str]
"""A Capsule, its JSON, or the `Path` of its file. Text is never taken for a path."""

_SUMMARY = ("import_id", "content_digest", "kind", "source", "signed_by", "created", "moves")


def read(capsule: Artifact) -> Json:
    if isinstance(capsule, os.PathLike):
        try:
            with Path(capsule).open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                check_size(size, "Capsule")
                capsule = file.read(None if size else ARTIFACT_BYTES + 1)
        except OSError as error:
            message = f"Cannot read {capsule!s}: {error.strerror}. Name a Capsule's file."
            raise KipError("ArtifactUnavailable", message) from error
    return integrity.read_capsule(capsule)


class _Undo(Exception):
    pass


class Capsules:
    """Export and import for one knowledge base, with the rights of whoever opened it.

    >>> capsule = Capsules(home).export()
    >>> Capsules(away).import_(capsule)["created"]
    {'concept': 3, 'proposition': 1, 'assertion': 1}
    """

    def __init__(
        self,
        kb: HasEngine,
        *,
        channel: str | None = None,
        name: str = DEFAULT_NAME,
        read_only: bool = False,
    ) -> None:
        """`channel` is where a principal imports, if it may in several. The rest is as `Nexus`."""
        self._kb = kb
        self._channel, self._name, self._read_only = channel, name, read_only

    @contextmanager
    def _open(
        self, permission: str, *, write: bool = False, undone: bool = False
    ) -> Iterator[Nexus]:
        """KIP is attached inside a write, so that a refusal leaves no trace of it."""
        engine, read_only = self._kb.engine, self._read_only and not undone
        engine.require_somewhere(permission)
        if write and read_only:
            raise KipError("ReadonlyViolation", "These Capsules only read, and this is a write.")
        with engine.journal if write else nullcontext():
            nexus = Nexus(self._kb, channel=self._channel, name=self._name, read_only=read_only)
            need_attached(nexus.space.engine)
            bridge_of(engine).catch_up()
            with nullcontext() if write else engine.reading:
                yield nexus

    # Making one

    def export(
        self,
        select: str | None = None,
        *,
        parameters: Mapping[str, Any] | None = None,
        channel: str | None = None,
        as_of: int | None = None,
        key: SigningKey | None = None,
        **options: Any,
    ) -> Json:
        """A Capsule of everything, of a channel, or of a selection such as `?a WHERE { … }`.

        `as_of` is a `space_seq`. The options are those of EXPORT CAPSULE's WITH: `closure`,
        `provenance_depth`, `include_schema`, `include_blobs`, and `base_seq` for a delta.
        """
        if select is not None and channel is not None:
            raise violation("Give a selection or a channel, not both.")
        with self._open(EXPORT) as nexus:
            space, selection = nexus.space, None
            if select is not None:
                selection, written, seq = _selection(nexus, select, parameters or {})
                options, as_of = written | options, seq if as_of is None else as_of
            elif channel is not None:
                selection = _channel(nexus, context_name(channel))
            seq = None if as_of is None else need_count(as_of, "as_of")
            snapshot = space.snapshot(nexus.principal, seq)
            capsule = Exporter(space, snapshot, read_options(options)).capsule(selection)
        return key.sign(capsule) if key else capsule

    def sign_with(self, key: SigningKey | None) -> None:
        """The key for the owner's `proof_profile: "ed25519"`, until the knowledge base closes."""
        nexus = Nexus(self._kb)
        need_owner(nexus.principal, "set the signing key")
        nexus.space.signing_key = key

    # Looking at one

    @staticmethod
    def verify(capsule: Artifact, *, signer: str | None = None) -> Json:
        """Check its digest, signatures, shapes and references, or raise. It needs no Space."""
        checked = check(read(capsule))
        if signer is not None:
            need_signer(checked.signers, signer)
        found = verdict(checked.digest, checked.signers, None)
        for signature in found["signatures"]:
            signature["trusted"] = signature["public_key"] == signer
        return found

    @staticmethod
    def describe(capsule: Artifact) -> Json:
        """What it says of itself, unverified."""
        return integrity.describe(read(capsule))

    def preview(self, capsule: Artifact, mode: str = "merge", **plan: Any) -> Json:
        """The report that an import would give, or its refusal. Nothing changes."""
        checked, how = check(read(capsule)), read_plan({"mode": mode, **plan})
        with suppress(_Undo), self._open(IMPORT, write=True, undone=True) as nexus:
            report = Import(nexus.space, nexus.principal, checked, how).run()
            raise _Undo
        return report | {"mode": "preview", "space_seq": None}

    # Taking one in

    def import_(self, capsule: Artifact, mode: str = "merge", **plan: Any) -> Json:
        """Import it as one commit, and report what happened. A refusal changes nothing.

        The mode is preview, isolate, merge or restore. The rest is a `Plan`: `concepts`,
        `agents`, `channels`, `signer`, `trust_canonical_ids` and `install_schema`.
        """
        how = read_plan({"mode": mode, **plan})
        if mode == "preview":
            return self.preview(capsule, **plan)
        given = read(capsule)
        text = orjson.dumps(given).decode() if mode == "isolate" else ""
        checked = check(given)
        with self._open(IMPORT, write=True) as nexus:
            space, principal = nexus.space, nexus.principal
            quarantine = Quarantine(space.engine, principal)
            if mode != "isolate":
                quarantine.remove(checked.import_id, principal.id)
                return Import(space, principal, checked, how).run()
            report = rehearse(space, principal, checked, how)
            if not report["already_imported"]:
                quarantine.hold({name: report[name] for name in _SUMMARY} | {"plan": plan}, text)
            return report

    def quarantined(self) -> list[Json]:
        """A summary of each Capsule that waits for review."""
        self._kb.engine.require_somewhere(IMPORT)
        with self._kb.engine.reading:
            if not self._kb.engine.extension_version(ledger.EXTENSION):
                return []
        with self._open(IMPORT) as nexus:
            return Quarantine(nexus.space.engine, nexus.principal).summaries()

    def review(self, import_id: str | None = None) -> Json:
        """The Capsule that waits under that id, which may be left out if there is only one."""
        with self._open(IMPORT) as nexus:
            quarantine = Quarantine(nexus.space.engine, nexus.principal)
            return read(quarantine.text_of(quarantine.find(import_id)))

    def release(self, import_id: str | None = None) -> Json:
        """Merge a Capsule that waits, checking it against the Space as that is now."""
        with self._open(IMPORT, write=True) as nexus:
            need_owner(nexus.principal, "release from quarantine")
            quarantine = Quarantine(nexus.space.engine, nexus.principal)
            held = quarantine.find(import_id)
            checked = check(read(quarantine.text_of(held)))
            quarantine.remove(held["import_id"], held["principal"])
            return Import(nexus.space, nexus.principal, checked, Plan(**held["plan"])).run()

    def discard(self, import_id: str | None = None) -> str:
        """Erase a Capsule that waits, and return its id."""
        with self._open(IMPORT, write=True) as nexus:
            quarantine = Quarantine(nexus.space.engine, nexus.principal)
            held = quarantine.find(import_id)
            quarantine.remove(held["import_id"], held["principal"])
            nexus.space.journal.scrub_after_commit = True
            return str(held["import_id"])

    # Keys

    def trust(self, public_key: str, issuer: str | None = None) -> None:
        """Accept Capsules that this key signed. `issuer` is the namespace that it speaks for."""
        row = need_public_key(public_key), None if issuer is None else need_text(issuer, "issuer")
        sql = "INSERT INTO kip_signers VALUES (?, ?) "
        sql += "ON CONFLICT (public_key) DO UPDATE SET issuer = excluded.issuer RETURNING 1"
        self._change_trust("trust", sql, row)

    def distrust(self, public_key: str) -> None:
        sql = "DELETE FROM kip_signers WHERE public_key = ? RETURNING 1"
        self._change_trust("distrust", sql, (need_public_key(public_key),))

    def _change_trust(self, action: str, sql: str, row: tuple[str | None, ...]) -> None:
        with self._open(IMPORT, write=True) as nexus:
            need_owner(nexus.principal, f"{action} a key")
            if not nexus.space.store.rows(sql, row):
                raise KipError("SignerUnknown", f"{row[0]} is not among the trusted keys.")
            grants.note(nexus.space.journal, action, str(row[0]), "".join(filter(None, row[1:])))

    def trusted(self) -> dict[str, str | None]:
        """Each trusted public key, with its issuer."""
        engine = self._kb.engine
        engine.require_somewhere(IMPORT)
        with engine.reading:
            return ledger.trusted_signers(engine.owner)


def _selection(
    nexus: Nexus, select: str, parameters: Mapping[str, Any]
) -> tuple[Selection, Json, int | None]:
    """The selection, with any WITH and AS OF that were written after it."""
    text = need_text(select, "A selection")
    command = parse(text if text.lstrip()[:6].upper() == "EXPORT" else f"EXPORT CAPSULE {text}")
    statement, snapshot = command.statement, nexus.space.snapshot(nexus.principal)
    assert type(statement) is ast.Export
    call = Call(nexus.space, snapshot, command, bind(command, parameters), parameters)
    written = call.value(statement.options) or {}
    return selection_of(call, statement), written, call.count(statement.as_of, "AS OF SEQ")


def _channel(nexus: Nexus, channel: str) -> Selection:
    _, engine = exportable(nexus.space, nexus.space.snapshot(nexus.principal))
    if not engine.can_read(channel) or len(engine.present.theory.lattice.seen_by(channel)) < 2:
        raise KoiniiError("not-found", f"There is no channel {channel}; check its name.")
    return channel_selection(nexus.space, engine, channel)
