"""UPDATE."""

from kip_bridge.errors import KipError
from kip_bridge.kml.edits import apply_edits
from kip_bridge.kml.plan import Plan
from kip_bridge.language import ast

_REFUSALS = {
    "proposition": ("ImmutableField", "a Proposition is its tuple; ENSURE another"),
    "assertion": ("EpistemicRevisionRequired", "ASSERT the new claim, SUPERSEDING this one"),
    "evidence": ("EvidenceCorrectionRequired", 'TRANSITION it TO "corrected" BY new Evidence'),
    "activity": ("ImmutableField", "an Activity is finalised by TRANSITION, and then fixed"),
}


def apply(plan: Plan, clause: ast.Update) -> None:
    edits = clause.edits
    beyond_facets = (
        edits.fields or edits.attributes or edits.unset_attributes
    ) or edits.links + edits.unset_links
    for target in plan.targets(clause.selection, edits):
        element = plan.refer(target.id, "The target of UPDATE")
        if beyond_facets and element["kind"] in _REFUSALS:
            code, cure = _REFUSALS[element["kind"]]
            raise KipError(code, f"UPDATE can change only the Facets of {target.id}: {cure}.")
        target = target._replace(id=element["id"])
        apply_edits(plan, plan.tx.edit(target.id), edits, target)
