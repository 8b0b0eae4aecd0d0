"""Trials and verdicts: which outcomes may grade a Skill revision, and what adoption needs."""

from collections import Counter

from kip_bridge.schema.change import Change
from kip_bridge.schema.profile.records import is_attributed, require_revisions
from kip_bridge.schema.values import Json, violation

_NEXT_STATUSES = {
    "proposed": ("proposed", "trialed", "revoked"),
    "trialed": ("trialed", "adopted", "revoked"),
    "adopted": ("adopted", "trialed", "revoked"),
    "revoked": ("revoked", "trialed"),
}


def _require_completed(change: Change, name: str) -> None:
    if change.after["status"] != "completed":
        raise violation(f"{name} belongs on a completed Activity")


def check_trial(change: Change, trial: Json) -> None:
    _require_completed(change, "TrialRecord")
    require_revisions(change, trial["revision_refs"], "TrialRecord.revision_refs")
    attempts = set(trial["baseline_attempt_refs"])
    for ref in attempts:
        change.record(ref, "AttemptRecord", "TrialRecord.baseline_attempt_refs")
    for ref in trial["baseline_outcome_refs"]:
        outcome = change.record(ref, "OutcomeRecord", "TrialRecord.baseline_outcome_refs")
        if outcome["attempt_ref"] not in attempts:
            raise violation(f"{ref} is no outcome of a baseline attempt; leave it out")


def check_evaluation(change: Change, evaluation: Json) -> None:
    _require_completed(change, "EvaluationRecord")
    require_revisions(change, evaluation["revision_refs"], "EvaluationRecord.revision_refs")
    start, end = evaluation["from_status"], evaluation["to_status"]
    if end not in _NEXT_STATUSES[start]:
        raise violation(f"a {start} Skill can be {' or '.join(_NEXT_STATUSES[start])}, not {end}")
    if evaluation["trial_ref"] is None:
        if (
            end in ("trialed", "adopted")
            or evaluation["attempt_refs"]
            or evaluation["outcome_refs"]
        ):
            raise violation("a verdict that grades, trials or adopts needs a trial_ref")
        return
    trial = change.record(evaluation["trial_ref"], "TrialRecord", "EvaluationRecord.trial_ref")
    _check_terms(evaluation, trial)
    _check_samples(change, evaluation, trial)
    if (start, end) == ("trialed", "adopted"):
        _check_promotion(evaluation, trial, tally(change, evaluation))


def _check_terms(evaluation: Json, trial: Json) -> None:
    if set(evaluation["revision_refs"]) != set(trial["revision_refs"]):
        raise violation("EvaluationRecord.revision_refs must be those of its trial")
    for name in ("rule", "parameters"):
        if evaluation[f"{name}_digest"] != trial[name]["content_digest"]:
            raise violation(f"EvaluationRecord.{name}_digest must be the one that its trial pinned")


def _check_samples(change: Change, evaluation: Json, trial: Json) -> None:
    attempts = {}
    for ref in (*evaluation["attempt_refs"], *evaluation["missing_attempt_refs"]):
        attempt = attempts[ref] = change.record(ref, "AttemptRecord", "an evaluated attempt")
        if attempt["trial_ref"] != evaluation["trial_ref"]:
            raise violation(f"the attempt {ref} was not assigned to this trial; leave it out")
    if len({attempt["attempt_id"] for attempt in attempts.values()}) < len(attempts):
        raise violation("two evaluated attempts share an attempt_id; count it once")
    selected = set(evaluation["attempt_refs"])
    measure = trial["comparability"]["metric"], trial["observation_window"]
    for ref in evaluation["outcome_refs"]:
        outcome = change.record(ref, "OutcomeRecord", "EvaluationRecord.outcome_refs")
        evidence, attempt_ref = change.lookup(ref) or {}, outcome["attempt_ref"]
        if attempt_ref not in selected:
            why = "it is of no attempt in attempt_refs, and a shared task_family is not enough"
        elif not is_attributed(change, evidence, attempt_ref, attempts[attempt_ref]):
            why = "no instrument's outcome_observation links it to the attempt's decision"
        elif evidence.get("lifecycle", {}).get("status") == "corrected":
            why = "it has been corrected"
        elif evidence.get("observed_at", "") > evaluation["cutoff"]:
            why = "it was observed after the cutoff"
        elif (outcome["metric"], outcome["window"]) != measure:
            why = "its metric or window is not the trial's"
        else:
            continue
        raise violation(f"the outcome {ref} cannot grade this trial: {why}")


def tally(change: Change, evaluation: Json) -> Counter[str]:
    """Attempts by result. Observations of one attempt count once; clashing ones are unknown."""
    results: dict[str, set[str]] = {}
    for ref in evaluation["outcome_refs"]:
        outcome = change.record(ref, "OutcomeRecord", "EvaluationRecord.outcome_refs")
        if outcome["terminal"]:
            results.setdefault(outcome["attempt_ref"], set()).add(outcome["outcome_status"])
    return Counter(min(seen) if len(seen) == 1 else "unknown" for seen in results.values())


def _check_promotion(evaluation: Json, trial: Json, results: Counter[str]) -> None:
    comparison, margin = evaluation["comparison"], trial["comparability"]["minimum_effect"]
    effect = comparison["effect"]
    if len(evaluation["attempt_refs"]) < trial["quota"]:
        need = f"the trial's quota of {trial['quota']} independent attempts"
    elif results["success"] < 2:
        need = "more than one successful attempt"
    elif not trial["baseline_outcome_refs"]:
        need = "a trial with a baseline to compare with"
    elif comparison["status"] != "improved" or effect is None or effect <= 0 or effect < margin:
        need = f"an improved comparison, with a positive effect of at least {margin}"
    else:
        return
    raise violation(f"adoption needs {need}; keep the Skill trialed")
