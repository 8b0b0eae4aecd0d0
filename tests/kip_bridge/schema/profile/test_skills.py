import pytest

from kip_bridge import schema

DIGEST = "sha256:" + "a" * 64
PIN = {"artifact_ref": "artifact-1", "content_digest": DIGEST}
NOON = "2026-03-01T12:00:00.000Z"
GUARDED = {"guards": ["element"]}


class Lab:
    """A Skill, and the records that it takes to grade it."""

    def __init__(self, space, basis):
        self.space, self.basis = space, basis
        self.actor = space.concept("Person")
        self.skill = space.concept("Skill", skill_class="recovery", summary="", status="proposed")
        self.revision = self.revise("restart it")
        self.trial = None
        space.commit()

    def revise(self, procedure):
        behavior = {"task_family": "ops/restart", "procedure": procedure}
        behavior["behavior_digest"] = schema.behavior_digest(behavior)
        revision = self.space.concept(
            "SkillRevision", {}, {"revision_of": [self.skill]}, **behavior
        )
        self.space.edit(self.skill, links={"current_revision": [revision]})
        return revision

    def attempt(self, decision="act", **changes):
        applied = [self.revision] if self.trial else []
        record = {
            "decision": decision, "retrieved_refs": [], "used_refs": [],
            "applied_revisions": applied, "basis": self.basis,
        }  # fmt: skip
        facets = {"DecisionRecord": record}
        self.gate = self.space.activity(
            "action_gate", facets, inputs=applied, associated_actors=[self.actor]
        )
        record = {
            "attempt_id": f"try-{self.gate}", "decision_ref": self.gate, "context": {},
            "applied_revisions": applied, "trial_ref": self.trial, "environment_digest": DIGEST,
            "tool_versions": {}, "selection_policy": PIN, "preconditions_satisfied": "yes",
            "started_at": NOON, **changes,
        }  # fmt: skip
        return self.space.activity("action_attempt", {"AttemptRecord": record})

    def outcome(self, attempt, status="success", linked=True, **members):
        record = {
            "task_family": "ops/restart", "attempt_ref": attempt, "metric": "up", "window": "run",
            "terminal": True, "observation_key": f"seen-{self.space.count}",
            "observer_config_digest": DIGEST, "outcome_status": status,
        }  # fmt: skip
        members = {"evidence_class": "outcome", "observed_at": NOON, **members}
        evidence = self.space.new("evidence", {"OutcomeRecord": record}, **members)
        if linked:
            self.space.activity("outcome_observation", inputs=[self.gate], outputs=[evidence])
        return evidence

    def runs(self, *statuses, **members):
        attempts, outcomes = [], []
        for status in statuses:
            attempts.append(self.attempt())
            outcomes.append(self.outcome(attempts[-1], status, **members))
        self.space.commit()
        return {"attempt_refs": attempts, "outcome_refs": outcomes}

    def open_trial(self):
        self.trial = None
        baseline = self.runs("failure", "failure")
        comparability = {
            "method": "stratified", "environment_digest": DIGEST, "strata_weights": {"all": 1},
            "metric": "up", "minimum_effect": 0.1, "uncertainty_rule": "hoeffding",
            "missingness_policy": "count_as_failure", "observer_control_digest": DIGEST,
            "sampling_unit": "attempt", "correlation_policy": "independent",
        }  # fmt: skip
        record = {
            "revision_refs": [self.revision], "basis": self.basis, "rule": PIN, "parameters": PIN,
            **{f"baseline_{name}": refs for name, refs in baseline.items()},
            "comparability": comparability, "quota": 2, "observation_window": "run",
            "replay_artifact": PIN,
            "evaluation_policy": {"id": "strict", "version": "1", "content_digest": DIGEST},
        }  # fmt: skip
        self.trial = self.space.activity("trial_open", {"TrialRecord": record})
        self.verdict("trialed")
        state = {"trial_ref": self.trial, "revision_ref": self.revision}
        self.space.edit(self.skill, {"TrialState": state})
        self.space.commit(**GUARDED)

    def verdict(self, status, grades=None, **changes):
        record = {
            "trial_ref": self.trial, "revision_refs": [self.revision], "to_status": status,
            "from_status": self.space[self.skill]["attributes"]["status"], "rule_digest": DIGEST,
            "parameters_digest": DIGEST, "cutoff": NOON, "attempt_refs": [], "outcome_refs": [],
            "excluded_samples": [], "missing_attempt_refs": [], "replay_artifact": PIN,
            "comparison": {"status": "improved", "effect": 0.5, "uncertainty": {}}, **changes,
        }  # fmt: skip
        verdict = self.space.activity("lifecycle_verdict", {"EvaluationRecord": record})
        cache = grades and {"revision_ref": self.revision, "evaluation_ref": verdict, **grades}
        self.space.edit(self.skill, cache and {"GradingState": cache}, status=status)
        return verdict


@pytest.fixture
def lab(space, basis):
    return Lab(space, basis)


@pytest.fixture
def trial(lab):
    lab.open_trial()
    return lab


def test_a_skill_earns_loses_and_regains_its_standing(trial, space):
    grades = {"success_count": 2, "failure_count": 1, "graded_count": 3}
    trial.verdict("adopted", grades, **trial.runs("success", "failure", "success"))
    space.commit(guards=["attributes", space.env.facet("GradingState").ref])
    trial.verdict("revoked")
    space.commit(**GUARDED)
    trial.verdict("trialed")
    space.refuses("new trial", **GUARDED)
    trial.open_trial()
    assert space[trial.skill]["attributes"]["status"] == "trialed"


def test_standing_needs_a_guard_and_a_fresh_verdict(lab, space):
    space.edit(lab.skill, status="adopted")
    space.refuses("EXPECT VERSION", "VersionConflict")
    space.edit(lab.skill, status="adopted")
    space.refuses("lifecycle_verdict", **GUARDED)
    lab.verdict("adopted")
    space.refuses("not adopted", **GUARDED)
    unused = lab.verdict("revoked")
    del space.staged[lab.skill]
    space.commit()
    space.edit(unused)
    space.edit(lab.skill, status="revoked")
    space.refuses("same transaction", **GUARDED)
    space.staged[space.edit(unused)]["_system"].update(version=1, updated_at=NOON)
    space.edit(lab.skill, status="revoked")
    space.refuses("same transaction", now="2026-04-01T00:00:00.000Z", **GUARDED)
    space.edit(lab.skill, {"MnemonicState": {"utility": 0.2}}, summary="Turn it off and on")
    space.commit()


@pytest.mark.parametrize(
    ("statuses", "members", "words"),
    [
        (["success"], {}, "quota"),
        (["success", "failure"], {}, "more than one successful"),
        (["success"] * 2, {"linked": False}, "outcome_observation"),
        (["success"] * 2, {"lifecycle": {"status": "corrected"}}, "corrected"),
        (["success"] * 2, {"observed_at": "2026-04-01T00:00:00.000Z"}, "cutoff"),
        (["success"] * 2, {"_system": {"origin": {"import_id": "i-1"}}}, "imported"),
    ],
)
def test_what_does_not_earn_adoption(trial, space, statuses, members, words):
    trial.verdict("adopted", **trial.runs(*statuses, **members))
    space.refuses(words, **GUARDED)


def test_repeated_observations_are_one_sample(trial, space):
    runs = trial.runs("failure", "success")
    runs["outcome_refs"].append(trial.outcome(runs["attempt_refs"][1]))
    trial.verdict("adopted", **runs)
    space.refuses("more than one successful", **GUARDED)


def test_a_verdict_keeps_to_its_trial(trial, space):
    runs = trial.runs("success", "success")
    trial.verdict("adopted", {"success_count": 9}, **runs)
    space.refuses("success_count must be 2", **GUARDED)
    trial.verdict("adopted", rule_digest="sha256:" + "b" * 64, **runs)
    space.refuses("pinned", **GUARDED)
    weak = {"status": "improved", "effect": 0.05, "uncertainty": {}}
    trial.verdict("adopted", comparison=weak, **runs)
    space.refuses("at least 0.1", **GUARDED)
    trial.verdict("adopted", attempt_refs=[trial.attempt(trial_ref=None)])
    space.refuses("not assigned", **GUARDED)


def test_a_malformed_verdict_is_refused_whichever_element_is_checked_first(lab, space):
    space.edit(lab.skill, status="revoked")
    space.activity("lifecycle_verdict", {"EvaluationRecord": {"to_status": "revoked"}})
    space.refuses("lacks the required", **GUARDED)


def test_new_behavior_starts_again(trial, space):
    trial.revise("wait")
    space.refuses("starts as", **GUARDED)
    trial.revise("wait")
    space.staged[trial.skill] = schema.reset_standing(space[trial.skill], space.staged[trial.skill])
    space.commit(**GUARDED)
    skill = space[trial.skill]
    assert (skill["attributes"]["status"], skill["facets"]) == ("proposed", {})


def test_a_revision_is_fixed_and_has_one_skill(lab, space):
    space.edit(lab.revision, procedure="other")
    space.refuses("immutable")
    space.edit(lab.revision, recovery="call Ann")
    space.refuses("cannot gain", "ImmutableField")
    space.edit(lab.revision, links={"revision_of": []})
    space.refuses("at least 1")
    attributes = space[lab.skill]["attributes"]
    space.concept("Skill", **attributes)
    space.refuses("current_revision needs at least 1")
    space.concept("Skill", links={"current_revision": [lab.revision]}, **attributes)
    space.refuses("whose revision_of is this Skill")
    space.edit(lab.revise("wait"), behavior_digest=DIGEST)
    space.refuses("write sha256:", "DigestMismatch", **GUARDED)


def test_an_outcome_is_a_fixed_report_by_someone_else(lab, space):
    lab.outcome(lab.attempt(), source=[{"id": lab.actor}])
    space.refuses("agent_statement")
    lab.outcome(None, linked=False, evidence_class="agent_statement")
    space.refuses("evidence_class")
    lab.attempt("defer")
    space.refuses("decided to defer")
    (evidence,) = lab.runs("failure")["outcome_refs"]
    assert [field for field, _ in schema.unique_keys(space[evidence])] == ["observation_key"]
    space.edit(evidence, {"OutcomeRecord": {"outcome_status": "success"}})
    space.refuses("immutable")
    space.edit(evidence, {"OutcomeRecord": {"magnitude": 1}})
    space.refuses("cannot gain", "ImmutableField")
    space.edit(evidence, {"OutcomeRecord": None})
    space.refuses("cannot be removed")


def test_a_decision_lists_what_it_applied_and_follows_its_trial(trial, space):
    trial.attempt()
    space.edit(trial.gate, links={"inputs": []})
    space.refuses("add it to its inputs")
    trial.runs("success")
    earlier_decision = trial.gate
    trial.open_trial()
    trial.attempt(decision_ref=earlier_decision)
    space.refuses("decided before")


def test_standing_does_not_travel(trial, space):
    arrived = schema.as_imported(space[trial.skill])
    assert (arrived["attributes"]["status"], arrived["facets"]) == ("proposed", {})
    assert space[trial.skill]["attributes"]["status"] == "trialed"
    assert schema.as_imported({"kind": "assertion", "mode": "observed"})["mode"] == "imported"
