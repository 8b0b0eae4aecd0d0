"""The package for Koinii's own terms, which grows by one predicate at a time."""

import threading
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from kip_bridge.schema.definitions import SymbolCompiler
from kip_bridge.schema.package import FORMAT, Package
from kip_bridge.schema.refs import GENERIC, GENERIC_ID, unversioned
from kip_bridge.schema.symbols import Symbol

SYMBOL_TYPE = f"{GENERIC}/Symbol"
STATEMENT_TYPE = f"{GENERIC}/Statement"

_TYPES = {
    "Symbol": {"description": "Something that agents name with a symbol in their claims."},
    "Statement": {"description": "A sentence or term that has no subject-predicate-object form."},
}
_PREDICATE = {
    "description": "A predicate that an agent used in a claim. Any element or Literal fits it.",
    "object": {"nullable": True},
}
_growing = threading.Lock()


class Names:
    """An immutable set of names that grows in constant time.

    Each set is a prefix of one shared, append-only table; only a branch (after a rollback) copies.
    """

    def __init__(self, positions: dict[str, int] | None = None) -> None:
        self._positions = {} if positions is None else positions
        self._size = len(self._positions)

    def __contains__(self, name: str) -> bool:
        return self._positions.get(name, self._size) < self._size

    def __len__(self) -> int:
        return self._size

    def listed(self) -> list[str]:
        with _growing:
            return list(islice(self._positions, self._size))

    def plus(self, names: Iterable[str]) -> "Names":
        with _growing:
            positions = self._positions
            if len(positions) > self._size:
                positions = dict(islice(positions.items(), self._size))
            for name in names:
                positions.setdefault(name, len(positions))
            return Names(positions)


def generic_package(predicates: Iterable[str] = ()) -> Package:
    package = Package(
        {
            "format": FORMAT,
            "manifest": {
                "package_id": GENERIC_ID,
                "version": GENERIC.partition("@")[2],
                "description": "The symbols and predicates of claims made as Koinii moves.",
            },
            "definitions": {"concept_types": _TYPES},
        }
    )
    # Added after reading: a Koinii symbol may hold characters that a package's names may not.
    definitions = package.definitions["predicates"] = dict.fromkeys(predicates, _PREDICATE)
    package.document["definitions"]["predicates"] = definitions
    return package


@lru_cache(maxsize=4096)
def _compiled(section: str, name: str) -> Symbol:
    definition = _PREDICATE if section == "predicates" else _TYPES[name]
    return SymbolCompiler({}, GENERIC, str, unversioned).compile(section, name, definition)


def generic_names(section: str, predicates: Names) -> list[str]:
    if section == "predicates":
        return predicates.listed()
    return list(_TYPES) if section == "concept_types" else []


def generic_symbol(section: str, name: str, predicates: Names) -> Symbol | None:
    """The symbol that a local name, exact ref or lineage names in the generic package."""
    prefix = GENERIC if name.startswith(f"{GENERIC}/") else GENERIC_ID
    name = name.removeprefix(f"{prefix}/")
    if section == "predicates":
        return _compiled(section, name) if name in predicates else None
    return _compiled(section, name) if section == "concept_types" and name in _TYPES else None
