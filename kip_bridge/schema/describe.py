"""The results of DESCRIBE and LIST for schema. Each is a fresh copy that the caller may change."""

from copy import deepcopy

from kip_bridge.schema.definitions import SECTIONS
from kip_bridge.schema.environment import Environment
from kip_bridge.schema.package import Package
from kip_bridge.schema.refs import GENERIC_ID
from kip_bridge.schema.symbols import Predicate, StructuralField, Symbol
from kip_bridge.schema.values import Json


def _symbol_row(symbol: Symbol, active: bool = True) -> Json:
    return {
        "ref": symbol.ref,
        "local_name": symbol.name,
        "package_ref": symbol.package_ref,
        "status": "active" if active else "deprecated",
    }


def list_symbols(env: Environment, section: str) -> list[Json]:
    return [_symbol_row(symbol) for symbol in env.symbols(section)]


def _defaults(symbol: Symbol) -> Json:
    if isinstance(symbol, Predicate):
        names = "functional", "open_world", "complete", "boolean_completeness", "temporal_conflict"
        return {name: getattr(symbol, name) for name in names}
    if isinstance(symbol, StructuralField):
        cardinality = {"min": symbol.minimum, "max": symbol.maximum}
        return {"cardinality": cardinality, "ordered": symbol.ordered, "unique": True}
    return {}


def describe_symbol(env: Environment, section: str, name: object) -> Json:
    structural = section == "structural_fields"
    symbol = env.structural_field(name) if structural else env.resolve(section, name)
    kind = SECTIONS[section]
    definition = {"ref": symbol.ref, "kind": kind, **deepcopy(symbol.definition)}
    return {
        **_symbol_row(symbol, env.is_current(section, symbol)),
        "kind": kind,
        "lineage": symbol.lineage,
        "definition": definition | _defaults(symbol),
    }


def _package_row(env: Environment, package: Package) -> Json:
    active = package.id == GENERIC_ID or env.package(package.id) is package
    return {
        "package_ref": package.ref,
        "package_id": package.id,
        "version": package.version,
        "status": "active" if active else "deprecated",
        "content_digest": package.digest,
    }


def list_packages(env: Environment, status: str | None = None) -> list[Json]:
    rows = [_package_row(env, package) for package in env.packages()]
    return [row for row in rows if status in (None, row["status"])]


def describe_package(env: Environment, name: object) -> Json:
    package = env.package(name)
    return {**_package_row(env, package), **deepcopy(package.document)}


def describe_environment(env: Environment) -> Json:
    return {"version": env.version, "packages": list_packages(env)}
