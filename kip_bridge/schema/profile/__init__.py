"""The rules of the Cognitive Memory Profile that span fields or elements, one subject a file.

They run after the package's own checks, so every Facet here already has its declared shape.
"""

from kip_bridge.schema.change import Change, facet_of, is_imported, type_of
from kip_bridge.schema.profile import attention, dependencies, evaluations, records, skills

_BY_TYPE = {
    "Skill": skills.check_skill,
    "SkillRevision": skills.check_revision,
    "Watch": attention.check_watch,
    "SleepTask": attention.check_lease,
}
_BY_RECORD = {
    "DependencyBasis": dependencies.check_basis,
    "DecisionRecord": records.check_decision,
    "AttemptRecord": records.check_attempt,
    "OutcomeRecord": records.check_outcome,
    "RecallCoverage": records.check_coverage,
    "TrialRecord": evaluations.check_trial,
    "EvaluationRecord": evaluations.check_evaluation,
}


def check_invariants(change: Change) -> None:
    element = change.after
    if element["kind"] == "concept":
        if check := _BY_TYPE.get(type_of(element) or ""):
            check(change)
        return
    records.check_sources(change)
    # An imported record tells of another Space. It can be read here, and never grades anything.
    if is_imported(element):
        return
    if change.before is None and element.get("activity_class") == "watch_fire":
        attention.check_firing(change)
    for name, check_record in _BY_RECORD.items() if element.get("facets") else ():
        record = facet_of(element, name)
        if record is not None and facet_of(change.before, name) is None:
            check_record(change, record)
