"""UPDATE."""

from itertools import groupby
from operator import attrgetter

from kip_bridge.errors import KipError
from kip_bridge.kml.edits import apply_edits
from kip_bridge.kml.plan import Plan, Target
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
    for selected, targets in groupby(plan.targets(clause.selection, edits), attrgetter("id")):
        element = plan.refer(selected, "The target of UPDATE")
        if beyond_facets and element["kind"] in _REFUSALS:
            code, cure = _REFUSALS[element["kind"]]
            raise KipError(code, f"UPDATE can change only the Facets of {selected}: {cure}.")
        canonical = [Target(element["id"], target.solution) for target in targets]
        apply_edits(plan, plan.tx.edit(element["id"]), edits, *canonical)
