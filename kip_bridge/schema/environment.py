"""The Schema Environment: the packages of a Space, and what a name means among them."""

import json
from collections.abc import Callable, Mapping
from copy import copy
from functools import cache
from pathlib import Path
from typing import cast

import kb_resources
from kip_bridge.errors import KipError
from kip_bridge.schema.definitions import SECTIONS, SymbolCompiler
from kip_bridge.schema.generic import Names, generic_names, generic_package, generic_symbol
from kip_bridge.schema.package import FORMAT, Package
from kip_bridge.schema.refs import CORE, CORE_ID, GENERIC, GENERIC_ID, unversioned
from kip_bridge.schema.symbols import (
    CORE_FIELDS,
    ConceptType,
    Facet,
    Predicate,
    StructuralField,
    Symbol,
)
from kip_bridge.schema.values import brief, violation

_NOUNS = {
    "concept_types": ("type", "LIST TYPES"),
    "predicates": ("predicate", "LIST PREDICATES"),
    "facets": ("Facet", "LIST FACETS"),
    "structural_fields": ("structural field", "LIST STRUCTURAL FIELDS"),
}


class Environment:
    """Immutable: the `with_` methods return a new one, or this one if nothing is new."""

    def __init__(self, packages: tuple[Package, ...] = ()) -> None:
        self.installed = packages
        self.version = len(packages)
        self._generic: Names | None = None
        self._renamed: dict[str, str] = {}  # Unversioned ref: the lineage that it continues.
        # Per section. Names: exact refs, lineages, local names and aliases.
        self._names: dict[str, dict[str, Symbol]] = {section: {} for section in SECTIONS}
        self._ambiguous: dict[str, dict[str, list[str]]] = {section: {} for section in SECTIONS}
        self._current: dict[str, dict[str, Symbol]] = {section: {} for section in SECTIONS}
        self._required: dict[str, tuple[StructuralField, ...]] = {}
        self._compiled: dict[str, list[tuple[str, Symbol]]] = {}

    def with_package(self, package: Package) -> "Environment":
        """Activate `package`. The highest version of a package is the one that writes use."""
        if package.id in (CORE_ID, GENERIC_ID):
            raise violation(f"{package.id} is built in; give the package another id")
        for other in self.installed:
            if other.ref == package.ref:
                if other.digest == package.digest:
                    return self
                raise KipError(
                    "SchemaSymbolConflict",
                    f"{package.ref} is installed with other content; give this a new version",
                )
        self._check_dependencies(package)
        extended = Environment((*self.installed, package))
        extended.version, extended._generic = self.version + 1, self._generic
        extended._renamed = self._lineages_after(package)
        extended._compiled = {**self._compiled, package.ref: extended._compile(package, self)}
        extended._index()
        return extended

    def with_generic(self, *predicates: str) -> "Environment":
        """Activate the generic package and add `predicates` to it, each in constant time."""
        known = self._generic
        if known is not None and all(name in known for name in predicates):
            return self
        extended = copy(self)
        extended._generic = (known or Names()).plus(predicates)
        # Counted by name, so that adding names one by one or all at once gives the same version.
        extended.version = len(self.installed) + 1 + len(extended._generic)
        return extended

    def with_generic_names(self, narrow: Callable[[Names], Names]) -> "Environment":
        """A reader's view, which has the generic package and only some of its predicates."""
        narrowed = copy(self)
        narrowed._generic = narrow(Names() if self._generic is None else self._generic)
        return narrowed

    def concept_type(self, name: object, *, write: bool = False) -> ConceptType:
        return cast(ConceptType, self.resolve("concept_types", name, write=write))

    def predicate(self, name: object, *, write: bool = False) -> Predicate:
        return cast(Predicate, self.resolve("predicates", name, write=write))

    def facet(self, name: object, *, write: bool = False) -> Facet:
        return cast(Facet, self.resolve("facets", name, write=write))

    def structural_field(
        self, name: object, kind: str | None = None, *, write: bool = False
    ) -> StructuralField:
        """The field of that name on an element of `kind`: Core's own comes first on its kind."""
        core = _core_field(name)
        if core and kind in core.source.kinds:
            return core
        if core and kind is None and not self.find("structural_fields", str(name)):
            return core
        return cast(StructuralField, self.resolve("structural_fields", name, write=write))

    def structural_fields(self, name: object) -> list[StructuralField]:
        """Every field that a read pattern of that name reaches: Core's, a package's, or both."""
        field, core = self.structural_field(name), _core_field(name)
        return [core, field] if core and core is not field else [field]

    def find(self, section: str, name: str) -> Symbol | None:
        """The symbol of that name, or None if there is none or several."""
        symbol = self._names[section].get(name)
        if symbol or self._generic is None or name in self._ambiguous[section]:
            return symbol
        return generic_symbol(section, name, self._generic)

    def resolve(self, section: str, name: object, *, write: bool = False) -> Symbol:
        if not isinstance(name, str):
            noun = _NOUNS[section][0]
            raise KipError("TypeMismatch", f"a {noun} is named by a string, not {brief(name)}")
        symbol = self.find(section, name)
        if symbol is None:
            raise self._unresolved(section, name)
        if not write or symbol.package_ref == GENERIC:
            return symbol
        current = self._current[section].get(symbol.lineage)
        if current is None:
            raise KipError(
                "SchemaSymbolNotFound",
                f"{symbol.ref} is retired and can only be read; see {_NOUNS[section][1]}",
            )
        return current

    def lineage(self, ref: str) -> str:
        """The lineage of an exact ref. Installing a package never changes it."""
        plain = unversioned(ref)
        return self._renamed.get(plain, plain)

    def key_in(self, entries: Mapping[str, object], symbol: Symbol) -> str:
        """The key for `symbol` in an element's `facets` or `structural`, whatever its version."""
        if symbol.ref in entries:
            return symbol.ref
        return next((key for key in entries if self.lineage(key) == symbol.lineage), symbol.ref)

    def symbols(self, section: str) -> list[Symbol]:
        """The symbols that can be written, ordered by ref."""
        symbols = list(self._current[section].values())
        if self._generic is not None:
            names = generic_names(section, self._generic)
            symbols += [self.resolve(section, f"{GENERIC}/{name}") for name in names]
        return sorted(symbols, key=lambda symbol: symbol.ref)

    def is_current(self, section: str, symbol: Symbol) -> bool:
        built_in = symbol.package_ref in (CORE, GENERIC)
        return built_in or self._current[section].get(symbol.lineage) is symbol

    def required_fields(self, package_ref: str) -> tuple[StructuralField, ...]:
        """The structural fields with a minimum that bind the types of that package version."""
        return self._required.get(package_ref, self._required.get("", ()))

    def packages(self) -> list[Package]:
        """Every installed version, and the generic package once it is in use."""
        generic = [] if self._generic is None else [generic_package(self._generic.listed())]
        return sorted([*self.installed, *generic], key=lambda package: (package.id, package.order))

    def package(self, name: object) -> Package:
        """The package with that ref, or the highest version with that id."""
        if not isinstance(name, str):
            raise KipError("TypeMismatch", f"a package is named by a string, not {brief(name)}")
        if name in (CORE, CORE_ID):
            return _core_package()
        candidates = self.packages() if name.startswith(GENERIC_ID) else self.installed
        found = [package for package in candidates if name in (package.ref, package.id)]
        if not found:
            raise KipError(
                "SchemaPackageUnavailable",
                f"the package {brief(name)} is not installed; see LIST SCHEMA PACKAGES",
            )
        return max(found, key=lambda package: package.order)

    def _unresolved(self, section: str, name: str) -> KipError:
        noun, listing = _NOUNS[section]
        if refs := self._ambiguous[section].get(name):
            message = f"the {noun} {brief(name)} is ambiguous; write {' or '.join(refs)}"
            return KipError("SchemaSymbolAmbiguous", message)
        from difflib import get_close_matches

        close = get_close_matches(name[:200], self._names[section], 1)
        cure = f"did you mean {close[0]}?" if close else f"see {listing}, or install its package"
        return KipError("SchemaSymbolNotFound", f"there is no {noun} {brief(name)}; {cure}")

    def _check_dependencies(self, package: Package) -> None:
        installed = {other.ref: other for other in self.installed}
        for needed in package.dependencies:
            ref = f"{needed.package_id}@{needed.version}"
            if ref in installed and needed.digest not in (None, installed[ref].digest):
                # Engines word the profile differently, so its digest cannot be pinned.
                if installed[ref] is not _profile():
                    message = f"{package.ref} pins other content for {ref} than is installed"
                    raise KipError("DigestMismatch", message)
            elif needed.required and ref != CORE and ref not in installed:
                message = f"{package.ref} depends on {ref}; install that first"
                raise KipError("SchemaPackageUnavailable", message)

    def _lineages_after(self, package: Package) -> dict[str, str]:
        """A renamed symbol keeps its first lineage, so that nothing stored needs rewriting."""
        renamed = dict(self._renamed)
        for section, renames in package.renames.items():
            for old, new in renames.items():
                lineage, successor = self.lineage(f"{package.id}/{old}"), f"{package.id}/{new}"
                known = self._names[section].get(successor)
                if known and known.lineage != lineage:
                    raise violation(f"{old} cannot be renamed to {new}, which has its own history")
                renamed[successor] = lineage
        return renamed

    def _compile(self, package: Package, earlier: "Environment") -> list[tuple[str, Symbol]]:
        own = {*package.definitions["concept_types"], *package.renames["concept_types"]}
        present = {other.id for other in self.installed}

        def qualify(name: str) -> str:
            local = name.removeprefix(f"{package.ref}/").removeprefix(f"{package.id}/")
            if local in own:
                return f"{package.ref}/{local}"
            if "@" in name and name.partition("@")[0] not in present:
                return name  # It matches by lineage once its package arrives.
            return earlier.concept_type(unversioned(name)).ref

        compiler = SymbolCompiler(package.document, package.ref, qualify, self.lineage)
        return [(entry[0], compiler.compile(*entry)) for entry in package.entries()]

    def _index(self) -> None:
        ascending = sorted(self.installed, key=lambda package: package.order)
        latest = {package.id: package for package in ascending}
        newest: dict[str, dict[str, Symbol]] = {section: {} for section in SECTIONS}
        meanings: dict[tuple[str, str], set[str]] = {}
        for package in ascending:
            for section, symbol in self._compiled[package.ref]:
                self._names[section][symbol.ref] = newest[section][symbol.lineage] = symbol
                meanings.setdefault((section, symbol.name), set()).add(symbol.lineage)
                meanings[section, unversioned(symbol.ref)] = {symbol.lineage}
                if package is latest[package.id]:
                    self._current[section][symbol.lineage] = symbol
        for package in latest.values():
            for section in SECTIONS:
                former = {
                    old: f"{package.id}/{new}" for old, new in package.renames[section].items()
                }
                for alias, target in (package.aliases[section] | former).items():
                    if self.lineage(target) not in newest[section]:
                        raise self._unresolved(section, target)
                    meanings.setdefault((section, alias), set()).add(self.lineage(target))
        for (section, name), lineages in meanings.items():
            # A retired symbol gives its name up to one that is still in use.
            candidates = lineages & self._current[section].keys() or lineages
            symbols = [newest[section][lineage] for lineage in candidates]
            if len(symbols) == 1:
                self._names[section][name] = symbols[0]
            else:
                self._ambiguous[section][name] = sorted(symbol.ref for symbol in symbols)
        for section, by_lineage in newest.items():
            self._names[section].update(by_lineage)
        self._index_required(latest)

    def _index_required(self, latest: dict[str, Package]) -> None:
        """An upgrade that adds a required field must not make the older elements invalid."""

        def required(packages: Mapping[str, Package]) -> tuple[StructuralField, ...]:
            return tuple(
                symbol
                for package in packages.values()
                for _, symbol in self._compiled[package.ref]
                if isinstance(symbol, StructuralField) and symbol.minimum
            )

        self._required[""] = required(latest)
        for package in self.installed:
            if package is not latest[package.id]:
                self._required[package.ref] = required({**latest, package.id: package})


def _core_field(name: object) -> StructuralField | None:
    return CORE_FIELDS.get(name.removeprefix(f"{CORE}/")) if isinstance(name, str) else None


@cache
def _core_package() -> Package:
    fields = {name: field.definition for name, field in CORE_FIELDS.items()}
    manifest = {"package_ref": CORE, "description": "The element kinds and their built-in fields."}
    definitions = {"structural_fields": fields}
    return Package({"format": FORMAT, "manifest": manifest, "definitions": definitions})


@cache
def _profile() -> Package:
    path = Path(kb_resources.__file__).parent / "packages" / "cognitive-memory.json"
    return Package(json.loads(path.read_bytes()))


@cache
def base_environment() -> Environment:
    """Core and the Cognitive Memory Profile."""
    return Environment().with_package(_profile())
