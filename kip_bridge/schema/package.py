"""Read a Schema Package: its identity, dependencies, aliases, renames and digest."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from kip_bridge.errors import KipError
from kip_bridge.schema.definitions import SECTIONS, SymbolCompiler, member
from kip_bridge.schema.refs import ELEMENT_KINDS, PACKAGE_ID, VERSION, unversioned, version_key
from kip_bridge.schema.values import Json, brief, content_digest, portable, violation

FORMAT = "KIP-Schema-Package"
_CORE_KINDS = {kind.title() for kind in ELEMENT_KINDS}


class Dependency(NamedTuple):
    package_id: str
    version: str
    required: bool
    digest: str | None


class Package:
    """A package's content. Make one with `read_package`, and leave `document` unchanged."""

    def __init__(self, document: Json) -> None:
        if document.get("format") != FORMAT:
            raise violation(f'a Schema Package needs "format": "{FORMAT}"')
        self.document = document
        manifest = member(document, "manifest", dict, "package", {})
        self.id, self.version = _identity(manifest, "manifest")
        self.ref = f"{self.id}@{self.version}"
        self.order = version_key(self.version)
        self.dependencies = tuple(
            map(_dependency, member(document, "dependencies", list, "package", []))
        )
        definitions = member(document, "definitions", dict, "package", {})
        aliases = member(document, "aliases", dict, "package", {})
        # Per section: the symbols in use, the other names for them, and old name to new name.
        self.definitions: dict[str, Json] = {}
        self.aliases: dict[str, dict[str, str]] = {}
        self.renames: dict[str, dict[str, str]] = {}
        for section in SECTIONS:
            self._read_section(section, member(definitions, section, dict, "definitions", {}))
            self._read_aliases(section, member(aliases, section, dict, "aliases", {}))

    @cached_property
    def digest(self) -> str:
        """Covers everything but the `integrity` block, where the digest itself may stand."""
        return content_digest({k: v for k, v in self.document.items() if k != "integrity"})

    def entries(self) -> Iterator[tuple[str, str, Json]]:
        for section, definitions in self.definitions.items():
            for name, definition in definitions.items():
                yield section, name, definition

    def _read_section(self, section: str, entries: Json) -> None:
        live, renames = self.definitions[section], self.renames[section] = {}, {}
        for name in entries:
            _check_name(name, section)
            definition = member(entries, name, dict, section, {})
            for key, expected in (("kind", SECTIONS[section]), ("ref", f"{self.ref}/{name}")):
                if definition.get(key, expected) != expected:
                    raise violation(f"{section}.{name}.{key} must be {expected}")
            if definition.get("reference_paths"):
                # Ignoring them would treat ids as text, which the specification forbids.
                message = f"{name}.reference_paths is not supported; use a structural field"
                raise KipError("UnsupportedCapability", message)
            if successor := member(definition, "renamed_to", str, name):
                renames[name] = successor
            elif not member(definition, "retired", bool, name):
                live[name] = definition
        for name, successor in renames.items():
            if successor not in live:
                raise violation(f"{name} is renamed to {brief(successor)}; define that symbol")
        if len(set(renames.values())) < len(renames):
            raise violation(f"two {section} are renamed to one; a rename cannot join lineages")

    def _read_aliases(self, section: str, entries: Json) -> None:
        self.aliases[section] = {}
        for alias in entries:
            _check_name(alias, f"aliases.{section}")
            target = member(entries, alias, str, f"aliases.{section}", "")
            if alias in self.definitions[section]:
                raise violation(f"the alias {alias} is also a symbol of the package; rename one")
            if target in self.definitions[section]:
                target = f"{self.ref}/{target}"
            elif not target.startswith("kip://"):
                raise violation(f"the alias {alias} names {brief(target)}; define that symbol")
            self.aliases[section][alias] = target


def _check_name(name: str, where: str) -> None:
    if not name or not name.isprintable() or any(mark in name for mark in " /@"):
        raise violation(f"{where}: {brief(name)} is no symbol name; leave out spaces, / and @")
    if name in _CORE_KINDS:
        raise violation(f"{where}: {name} is reserved by kip://core; choose another name")


def _identity(holder: Json, where: str) -> tuple[str, str]:
    ref = member(holder, "package_ref", str, where, "")
    package_id = member(holder, "package_id", str, where, ref.partition("@")[0])
    version = member(holder, "version", str, where, ref.partition("@")[2])
    if not PACKAGE_ID.fullmatch(package_id):
        raise violation(
            f"{where}.package_id must look like kip://acme/tools, in lower case; "
            f"it is {brief(package_id)}"
        )
    if not VERSION.fullmatch(version):
        raise violation(f"{where}.version must be exact, like 1.0.0; it is {brief(version)}")
    if ref and ref != f"{package_id}@{version}":
        raise violation(f"{where}.package_ref must be {package_id}@{version}")
    return package_id, version


def _dependency(entry: object) -> Dependency:
    if not isinstance(entry, dict):
        raise violation(f"a dependency must be an object with a package_ref, not {brief(entry)}")
    return Dependency(
        *_identity(entry, "dependency"),
        member(entry, "required", bool, "dependency", True),
        member(entry, "content_digest", str, "dependency"),
    )


def read_package(document: object) -> Package:
    """Validate a package on its own, its declared digest included. Nothing is activated."""
    if not isinstance(document, dict):
        raise KipError("TypeMismatch", f"a Schema Package is an object, not {brief(document)}")
    package = Package(portable(document, "the package"))
    compiler = SymbolCompiler(package.document, package.ref, str, unversioned)
    for entry in package.entries():
        compiler.compile(*entry)
    integrity = member(package.document, "integrity", dict, "package", {})
    declared = member(integrity, "content_digest", str, "integrity")
    if declared is not None and declared != package.digest:
        raise KipError(
            "DigestMismatch",
            f"{package.ref} declares the digest {brief(declared)} but its content has "
            f"{package.digest}; get an unaltered copy",
        )
    return package
