"""The chain from a decision through an attempt to its outcome, and what may count as Evidence."""

from kip_bridge.schema.change import Change, facet_of, ids, is_imported, type_of
from kip_bridge.schema.values import Json, brief, violation

_IDENTITIES = {"AttemptRecord": "attempt_id", "OutcomeRecord": "observation_key"}


def unique_keys(element: Json) -> list[tuple[str, str]]:
    """The (field, value) pairs of `element` that no other element of the Space may have."""
    if not element.get("facets") or is_imported(element):
        return []
    found = ((field, facet_of(element, name)) for name, field in _IDENTITIES.items())
    return [(field, record[field]) for field, record in found if record]


def check_sources(change: Change) -> None:
    for source in ids(change.after.get("source")):
        if type_of(change.lookup(source)) == "WorkingState":
            raise violation(f"{source} is a WorkingState, never Evidence; cite what it summarises")


def require_revisions(change: Change, refs: list[str], where: str) -> None:
    for ref in refs:
        if type_of(change.lookup(ref)) != "SkillRevision":
            raise violation(f"{where} must name SkillRevisions; {brief(ref)} is not one")


def check_decision(change: Change, decision: Json) -> None:
    applied = decision["applied_revisions"]
    require_revisions(change, applied, "DecisionRecord.applied_revisions")
    if missing := set(applied).difference(ids(change.after.get("inputs"))):
        raise violation(f"the decision applied {', '.join(sorted(missing))}; add it to its inputs")


def check_attempt(change: Change, attempt: Json) -> None:
    gate = attempt["decision_ref"]
    decision = change.record(gate, "DecisionRecord", "AttemptRecord.decision_ref")
    if decision["decision"] != "act":
        raise violation(f"{gate} decided to {decision['decision']}; an attempt follows an act")
    applied = set(attempt["applied_revisions"])
    if applied != set(decision["applied_revisions"]):
        raise violation(f"AttemptRecord.applied_revisions must be those of the decision {gate}")
    if (trial_ref := attempt["trial_ref"]) is None:
        return
    trial = change.record(trial_ref, "TrialRecord", "AttemptRecord.trial_ref")
    if applied != set(trial["revision_refs"]):
        raise violation(f"the trial {trial_ref} tests other revisions than this attempt applied")
    decided_now = any(element["id"] == gate for element in change.written)
    if not decided_now and _creation_order(gate) < _creation_order(trial_ref):
        raise violation(f"{gate} was decided before {trial_ref} opened; set trial_ref to null")


def _creation_order(element_id: str) -> tuple[int, str]:
    """Ids of one kind are a counter, which orders even what one millisecond created."""
    return len(element_id), element_id


def check_outcome(change: Change, outcome: Json) -> None:
    if change.after.get("evidence_class") != "outcome":
        raise violation('OutcomeRecord belongs on Evidence whose evidence_class is "outcome"')
    if (attempt_ref := outcome["attempt_ref"]) is None:
        return
    attempt = change.record(attempt_ref, "AttemptRecord", "OutcomeRecord.attempt_ref")
    if reporters := _acting(change, attempt_ref, attempt) & set(ids(change.after.get("source"))):
        raise violation(
            f"{min(reporters)} made the attempt, so its own report is no outcome; "
            "record it as an agent_statement"
        )


def _acting(change: Change, attempt_ref: str, attempt: Json) -> set[str]:
    activities = (change.lookup(ref) or {} for ref in (attempt_ref, attempt["decision_ref"]))
    return {actor for activity in activities for actor in ids(activity.get("associated_actors"))}


def is_attributed(change: Change, evidence: Json, attempt_ref: str, attempt: Json) -> bool:
    """Whether someone other than the actor linked this outcome to the attempt's decision."""
    acting = _acting(change, attempt_ref, attempt)
    known = change.producers(evidence["id"]) if change.producers else ()
    generators = filter(None, map(change.lookup, ids(evidence.get("generated_by"))))
    return any(
        activity.get("activity_class") == "outcome_observation"
        and activity.get("status") == "completed"
        and not is_imported(activity)
        and evidence["id"] in ids(activity.get("outputs"))
        and attempt["decision_ref"] in ids(activity.get("inputs"))
        and acting.isdisjoint(ids(activity.get("associated_actors")))
        for activity in (*known, *generators, *change.written)
    )


def check_coverage(change: Change, coverage: Json) -> None:
    whole = all(c["completed"] and not c["truncated"] for c in coverage["channels"].values())
    if coverage["action_eligible"] and (not whole or coverage["unverified_preconditions"]):
        raise violation("an incomplete or unverified recall cannot be action_eligible; say false")
