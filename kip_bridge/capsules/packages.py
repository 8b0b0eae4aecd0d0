"""A Capsule's schema: each symbol resolves by lineage among the packages that are installed."""

import base64
import binascii
from contextlib import suppress

from contexts.terms import is_symbol_name
from kip_bridge.capsules.artifacts import read_artifact
from kip_bridge.capsules.references import invalid
from kip_bridge.digests import digest_bytes
from kip_bridge.errors import KipError
from kip_bridge.schema import CORE, GENERIC, Package, local_name, read_package
from kip_bridge.schema.refs import GENERIC_ID, unversioned
from kip_bridge.schema.values import Json, brief
from kip_bridge.store.transaction import Transaction


def check_blobs(blobs: dict[str, str]) -> None:
    """A blob that is filed under a digest has that digest, as text or as base64."""
    for address, text in blobs.items():
        if not address.startswith("sha256:") or digest_bytes(text.encode()) == address:
            continue
        with suppress(binascii.Error, ValueError):
            if digest_bytes(base64.b64decode(text, validate=True)) == address:
                continue
        with suppress(KipError):
            if read_package(read_artifact(text, "Schema Package")).digest == address:
                continue
        message = f"The blob {brief(address)} has other content; get an unaltered copy."
        raise KipError("DigestMismatch", message)


class Packages:
    def __init__(self, tx: Transaction, payload: Json) -> None:
        self._tx = tx
        self._blobs: dict[str, str] = payload["blobs"]
        self._resolved: dict[tuple[str, str], str] = {}
        self._needed = {
            each["package_ref"]: each.get("content_digest")
            for each in payload["schema_dependencies"]
            if each["package_ref"] not in (CORE, GENERIC)
        }

    def _installed(self, ref: str) -> Package | None:
        """That version, or else the latest."""
        for name in (ref, ref.partition("@")[0]):
            with suppress(KipError):
                return self._tx.schema.package(name)
        return None

    def is_same(self, ref: str) -> bool:
        installed = self._installed(ref)
        return installed is not None and installed.digest == self._needed.get(ref)

    def report(self) -> list[Json]:
        rows = []
        for ref, digest in self._needed.items():
            installed = self._installed(ref)
            if installed is None:
                status = "embedded" if digest in self._blobs else "missing"
            else:
                status = "same" if installed.digest == digest else "differs"
            here = installed and {"package_ref": installed.ref, "content_digest": installed.digest}
            rows.append(
                {"package_ref": ref, "content_digest": digest, "status": status, "installed": here}
            )
        return rows

    def install_embedded(self) -> list[str]:
        """Activate the embedded packages that are not here in any version, and name them."""
        waiting = {}
        for ref, digest in self._needed.items():
            if digest in self._blobs and self._installed(ref) is None:
                package = read_package(read_artifact(self._blobs[digest], "Schema Package"))
                if package.ref != ref:
                    raise invalid(f"it embeds {package.ref} as {brief(ref)}")
                waiting[ref] = package
        refs = list(waiting)
        while waiting:
            ready = (
                ref
                for ref, package in waiting.items()
                if not any(f"{d.package_id}@{d.version}" in waiting for d in package.dependencies)
            )
            self._tx.install(waiting.pop(next(ready, next(iter(waiting)))))
        return refs

    def local_ref(self, section: str, ref: str) -> str:
        """The exact ref here of a symbol that a record names."""
        key = section, ref
        if key not in self._resolved:
            self._resolved[key] = self._resolve(section, ref)
        return self._resolved[key]

    def _resolve(self, section: str, ref: str) -> str:
        tx, package_id = self._tx, ref.partition("@")[0]
        if package_id == GENERIC_ID:
            # Koinii's own package, which any move extends in the same way.
            name = local_name(ref)
            if section == "predicates" and not is_symbol_name(name):
                raise invalid(f"{brief(ref)} is not a predicate that a move could have used")
            tx.install(None, *([name] if section == "predicates" else []))
        elif "@" in ref and self._installed(package_id) is None:
            raise KipError(
                "SchemaPackageUnavailable",
                f"The Capsule needs the package {brief(package_id)}. Install it first or, if the "
                "Capsule embeds it and you accept it, import with install_schema.",
            )
        symbol = tx.schema.find(section, ref) or tx.schema.resolve(section, unversioned(ref))
        return symbol.ref
