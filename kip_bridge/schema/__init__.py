"""KIP Schema Packages, without storage. Every refusal is a `KipError`.

Environments are immutable, so keep one per `version` and drop it on rollback:

    env = base_environment()                       # Core and the Cognitive Memory Profile
    env = env.with_package(read_package(document)) # the same object if it is already installed
    env = env.with_generic("usesDatabase")         # Koinii's own predicates, in constant time

Names are local names, aliases, lineages or exact refs. Pass `write=True` when creating:

    env.concept_type(name), env.predicate(name), env.facet(name)
    env.structural_field(name, kind)    # a Core field (`.core`) on its own kind of element
    env.structural_fields(name)         # for a read pattern: Core's, a package's, or both
    env.find("predicates", name)        # None instead of an error

A symbol has `name`, `ref` (store it) and `lineage` (index and match by it; `env.lineage(ref)`).
`env.key_in(element["facets"], facet)` finds its key whichever version wrote it, and
`field.edit(ids, add=[(id, index)], remove=[id])` applies SET and UNSET STRUCTURAL.

Check each element that a transaction wrote once, when all its statements have run:

    check_element(env, before, after, lookup, guards=..., written=..., producers=..., now=...)

Elements are wire-shaped dicts: lower-case `kind`, `facets` and `structural` keyed by exact ref,
references as `{"id": ...}`. `before` is None on creation. `lookup(id)` gives the element as the
transaction leaves it, or None. The rest serves the profile's invariants:

    guards      what EXPECT VERSION guarded: "element", "attributes", "structural", Facet refs
    written     the elements that the transaction created; those it only changed may be left out
    producers   id -> the Activities that have it among their outputs
    now         the transaction's timestamp
    client_key  the element's CLIENT KEY
    principal   who is writing, which a LeaseState's owner must be
    seq_at      timestamp -> the Space's sequence then, for a silence Watch's deadline

Before that check, pass an updated Concept through `reset_standing(before, after)` and an imported
element through `as_imported`. The store keeps `unique_keys(element)` unique. On a read,
`dependency_validity(element, lookup, producers, at)` gives that virtual field, less its `basis`.

`check_tuple(env, predicate, subject, object, lookup)` checks a tuple before it is an element.
Pass outside values through `portable`, `canonical_literal` or `check_timestamp` first.

META: `describe_symbol(env, section, name)` and `list_symbols(env, section)`, where a section is
"concept_types", "predicates", "facets" or "structural_fields"; `describe_package`,
`list_packages`, `describe_compatibility` and `describe_environment`. Lists are ordered and whole.
"""

from kip_bridge.schema.change import Lookup
from kip_bridge.schema.compatibility import describe_compatibility
from kip_bridge.schema.describe import (
    describe_environment,
    describe_package,
    describe_symbol,
    list_packages,
    list_symbols,
)
from kip_bridge.schema.elements import WITHOUT_INVARIANTS, check_element, check_tuple
from kip_bridge.schema.environment import Environment, base_environment
from kip_bridge.schema.generic import STATEMENT_TYPE, SYMBOL_TYPE
from kip_bridge.schema.package import Package, read_package
from kip_bridge.schema.profile.dependencies import dependency_validity
from kip_bridge.schema.profile.imports import as_imported
from kip_bridge.schema.profile.records import unique_keys
from kip_bridge.schema.profile.skills import behavior_digest, reset_standing
from kip_bridge.schema.refs import CORE, GENERIC, PROFILE, local_name
from kip_bridge.schema.symbols import (
    CORE_FIELDS,
    ConceptType,
    Facet,
    Predicate,
    StructuralField,
    Symbol,
)
from kip_bridge.schema.values import (
    canonical_literal,
    canonical_number,
    check_timestamp,
    content_digest,
    literal_type,
    portable,
    same_value,
)

__all__ = [
    "CORE",
    "CORE_FIELDS",
    "GENERIC",
    "PROFILE",
    "STATEMENT_TYPE",
    "SYMBOL_TYPE",
    "WITHOUT_INVARIANTS",
    "ConceptType",
    "Environment",
    "Facet",
    "Lookup",
    "Package",
    "Predicate",
    "StructuralField",
    "Symbol",
    "as_imported",
    "base_environment",
    "behavior_digest",
    "canonical_literal",
    "canonical_number",
    "check_element",
    "check_timestamp",
    "check_tuple",
    "content_digest",
    "dependency_validity",
    "describe_compatibility",
    "describe_environment",
    "describe_package",
    "describe_symbol",
    "list_packages",
    "list_symbols",
    "literal_type",
    "local_name",
    "portable",
    "read_package",
    "reset_standing",
    "same_value",
    "unique_keys",
]
