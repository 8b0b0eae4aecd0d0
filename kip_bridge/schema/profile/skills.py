"""A Skill's standing belongs to one immutable revision, and moves only with a verdict."""

from kip_bridge.errors import KipError
from kip_bridge.schema.change import Change, facet_of, is_imported, target_of
from kip_bridge.schema.profile.evaluations import tally
from kip_bridge.schema.values import Json, content_digest, violation

STANDING_FACETS = ("GradingState", "TrialState")


def behavior_digest(attributes: Json) -> str:
    """The digest that a SkillRevision with these attributes must carry."""
    return content_digest({k: v for k, v in attributes.items() if k != "behavior_digest"})


def check_revision(change: Change) -> None:
    if change.before is not None:
        if target_of(change.before, "revision_of") != target_of(change.after, "revision_of"):
            raise KipError("ImmutableField", "a SkillRevision stays with its Skill; make a new one")
        return
    attributes = change.after["attributes"]
    if attributes["behavior_digest"] != (digest := behavior_digest(attributes)):
        raise KipError(
            "DigestMismatch", f"behavior_digest must cover the other attributes; write {digest}"
        )


def check_skill(change: Change) -> None:
    before, skill = change.before, change.after
    revision = target_of(skill, "current_revision")
    if before is None or revision != target_of(before, "current_revision"):
        _check_selection(change, revision)
        return
    moved = before["attributes"]["status"] != skill["attributes"]["status"]
    if moved or any(facet_of(before, name) != facet_of(skill, name) for name in STANDING_FACETS):
        change.require_guards("changing a Skill's standing")
        _check_standing(change, before, revision)


def _check_selection(change: Change, revision: str | None) -> None:
    skill = change.after
    if change.before is not None:
        change.require_guards("selecting another revision")
    if revision is None or target_of(change.lookup(revision), "revision_of") != skill["id"]:
        raise violation("current_revision must be a SkillRevision whose revision_of is this Skill")
    graded = any(facet_of(skill, name) is not None for name in STANDING_FACETS)
    if graded or skill["attributes"]["status"] != "proposed":
        raise violation(
            'new behavior starts as "proposed", without GradingState or TrialState; '
            "standing comes from a lifecycle_verdict"
        )


def reset_standing(before: Json | None, after: Json) -> Json:
    """`after`, less the standing that a Skill would otherwise pass on to a new revision."""
    selected = target_of(after, "current_revision")
    if before is None or selected is None or selected == target_of(before, "current_revision"):
        return after
    attributes = dict(after.get("attributes") or {})
    if attributes.get("status") == before["attributes"]["status"]:
        attributes["status"] = "proposed"
    # What the statement itself changed stays, for the check to refuse.
    inherited = [
        facet_of(after, name)
        for name in STANDING_FACETS
        if facet_of(after, name) == facet_of(before, name)
    ]
    facets = {ref: v for ref, v in (after.get("facets") or {}).items() if v not in inherited}
    return {**after, "attributes": attributes, "facets": facets}


def _find_verdict(change: Change, before: Json, revision: str | None) -> tuple[str, Json]:
    move = before["attributes"]["status"], change.after["attributes"]["status"]
    for activity in change.written:
        # An old verdict that the transaction merely touched cannot be used again.
        system = activity.get("_system", {})
        reused = system.get("version", 1) > 1 or system.get("updated_at") not in (None, change.now)
        if reused or is_imported(activity) or facet_of(activity, "EvaluationRecord") is None:
            continue
        evaluation = change.record(activity["id"], "EvaluationRecord", "a verdict")
        fits = (evaluation["from_status"], evaluation["to_status"]) == move
        if fits and revision in evaluation["revision_refs"]:
            return activity["id"], evaluation
    raise violation(
        "a Skill's status and grades change only with a lifecycle_verdict Activity in the same "
        f"transaction, whose EvaluationRecord takes {revision} from {move[0]} to {move[1]}"
    )


def _check_standing(change: Change, before: Json, revision: str | None) -> None:
    verdict_id, evaluation = _find_verdict(change, before, revision)
    start, end = evaluation["from_status"], evaluation["to_status"]
    trial = {"trial_ref": evaluation["trial_ref"], "revision_ref": revision}
    was, now = facet_of(before, "TrialState"), facet_of(change.after, "TrialState")
    if now != trial and (end == "trialed" or now not in (None, was)):
        raise violation(f"TrialState must name the verdict's trial and the revision {revision}")
    if (start, end) == ("trialed", "adopted") and was != trial:
        raise violation("adoption must rest on the trial that the Skill is in; see its TrialState")
    if end == "trialed" and start != "trialed" and was == trial:
        raise violation("a Skill goes back on trial only in a new trial; open one")
    grades = facet_of(change.after, "GradingState")
    if grades is not None and grades != facet_of(before, "GradingState"):
        if (grades["revision_ref"], grades["evaluation_ref"]) != (revision, verdict_id):
            raise violation(f"GradingState must name the revision {revision} and {verdict_id}")
        _check_counts(change, grades, evaluation)


def _check_counts(change: Change, grades: Json, evaluation: Json) -> None:
    results = tally(change, evaluation)
    attempts = len({*evaluation["attempt_refs"], *evaluation["missing_attempt_refs"]})
    # Whether a missing or unclear result counts, and as a failure, is the trial's own policy.
    ranges = {
        "success_count": (results["success"], results["success"]),
        "failure_count": (results["failure"], attempts - results["success"]),
        "graded_count": (results.total(), attempts),
    }
    for name, (least, most) in ranges.items():
        if not least <= grades.get(name, least) <= most:
            counted = least if least == most else f"{least} to {most}"
            raise violation(f"GradingState.{name} must be {counted}, as its evaluation counts")
