"""Every META statement, by its name in the grammar."""

from collections.abc import Callable
from functools import partial

from kip_bridge.call import Answer
from kip_bridge.capsules import statements as capsules
from kip_bridge.meta import dependents, describe, history, lists, preview, validate, verify
from kip_bridge.meta.capabilities import describe_capabilities
from kip_bridge.search.statement import search

# A handler takes the call, then the statement's operands as syntax nodes.
STATEMENTS: tuple[tuple[str, Callable[..., Answer]], ...] = (
    ("describe_primer", describe.primer),
    ("describe_protocol", describe.protocol),
    ("describe_capabilities", describe_capabilities),
    ("describe_space", describe.space),
    ("describe_environment", describe.environment_at),
    ("describe_snapshot", describe.snapshot),
    ("describe_snapshot_at", describe.snapshot_at),
    ("describe_type", partial(describe.symbol, "concept_types")),
    ("describe_predicate", partial(describe.symbol, "predicates")),
    ("describe_facet", partial(describe.symbol, "facets")),
    ("describe_structural_field", partial(describe.symbol, "structural_fields")),
    ("describe_package", describe.package),
    ("describe_compatibility", describe.compatibility),
    ("describe_error", describe.error),
    ("describe_capsule", capsules.describe),
    ("describe_policy", describe.epistemic_policy),
    ("describe_trust", describe.trust),
    ("describe_access", describe.access),
    ("describe_transaction", history.transaction),
    ("describe_transaction_by_key", history.transaction_by_key),
    ("list_spaces", lists.spaces),
    ("list_types", partial(lists.symbols, "concept_types")),
    ("list_predicates", partial(lists.symbols, "predicates")),
    ("list_facets", partial(lists.symbols, "facets")),
    ("list_structural_fields", partial(lists.symbols, "structural_fields")),
    ("list_policies", lists.policies),
    ("list_packages", lists.packages),
    ("list_dependents", dependents.dependents),
    ("search", search),
    ("history_element", history.of_element),
    ("history_space", history.of_space),
    ("changes_since", history.changes_since),
    ("changes_after", history.changes_after),
    ("verify_capsule", capsules.verify),
    ("verify_package", verify.package),
    ("verify_receipt", verify.receipt),
    ("validate_kql", partial(validate.command, "KQL")),
    ("validate_kml", partial(validate.command, "KML")),
    ("validate_capsule", capsules.validate),
    ("validate_package", validate.package),
    ("validate_import_plan", capsules.validate_plan),
    ("preview_kml", preview.kml),
    ("preview_import", capsules.preview),
)
HANDLERS = dict(STATEMENTS)
REHEARSED = frozenset(
    ("validate_kml", "preview_kml", "validate_capsule", "validate_import_plan", "preview_import")
)
"""These write and then roll back, so they wait their turn as writers."""
