import pytest

from kip_bridge import schema

MORNING, NOON, EVENING = (f"2026-03-01T{hour}:00:00.000Z" for hour in ("08", "12", "18"))
GUARDED = {"guards": ["element"]}


@pytest.fixture
def watch(space):
    state = {
        "arm_generation": 1, "armed_seq": 5, "consumed_seq": 5, "matched": False,
        "condition_digest": schema.content_digest("a reply"), "authorization_view": "owner",
    }  # fmt: skip
    watch = space.concept(
        "Watch", {"WatchState": state},
        watch_class="silence", summary="", condition="a reply", status="armed", due_at=NOON,
    )  # fmt: skip
    space.commit()
    return watch


@pytest.fixture
def task(space):
    lease = {"owner": "ann", "fencing_token": 2, "expires_at": NOON, "attempt_count": 1}
    task = space.concept(
        "SleepTask", {"LeaseState": lease}, task_class="consolidate", summary="", status="running"
    )
    space.commit()
    return task


def test_silence_needs_the_deadline_and_full_coverage(space, watch):
    for now, words in ((MORNING, "after due_at"), (EVENING, "up to sequence 9")):
        space.edit(watch, status="fired")
        space.refuses(words, now=now, seq_at=lambda _: 9, **GUARDED)
    space.edit(watch, {"WatchState": {"consumed_seq": 9}}, status="fired")
    space.commit(now=EVENING, seq_at=lambda _: 9, **GUARDED)
    space.edit(watch, status="armed")
    space.refuses("arm_generation", **GUARDED)


def test_a_changed_watch_is_a_new_generation(space, watch):
    space.edit(watch, {"WatchState": {"consumed_seq": 6}})
    space.refuses("WatchState", "VersionConflict", guards=["attributes"])
    state = {"condition_digest": schema.content_digest("a call")}
    space.edit(watch, {"WatchState": state}, condition="a call")
    space.refuses("arm_generation", **GUARDED)
    space.edit(watch, {"WatchState": {**state, "arm_generation": 2}}, condition="a call")
    space.commit(**GUARDED)
    space.edit(watch, {"WatchState": None})
    space.refuses("cannot be removed", **GUARDED)
    space.activity("watch_fire", inputs=[watch])
    space.refuses(f"{watch}:2:", client_key=f"watch_fire:{watch}:1:silence:{NOON}")
    space.activity("watch_fire", inputs=[watch])
    space.commit(client_key=f"watch_fire:{watch}:2:silence:{NOON}")
    assert schema.as_imported(space[watch])["attributes"]["status"] == "disarmed"


def test_only_a_live_lease_finishes_a_task(space, task):
    space.edit(task, status="completed")
    space.refuses("expired", "VersionConflict", now=EVENING, **GUARDED)
    space.edit(task, status="completed")
    space.refuses("only ann", "NotAuthorized", now=MORNING, principal="bo", **GUARDED)
    space.edit(task, status="completed")
    space.commit(now=MORNING, principal="ann", **GUARDED)


def test_a_lease_is_taken_over_after_it_expires(space, task):
    takeover = {"LeaseState": {"owner": "bo", "fencing_token": 3, "attempt_count": 2}}
    space.edit(task, takeover)
    space.refuses("ann holds", "VersionConflict", now=MORNING, **GUARDED)
    space.edit(task, {"LeaseState": {"owner": "bo"}})
    space.refuses("higher fencing_token", now=EVENING, **GUARDED)
    space.edit(task, takeover)
    space.commit(now=EVENING, principal="bo", **GUARDED)
    space.edit(task, {"LeaseState": {"fencing_token": 2}})
    space.refuses("taken over", "VersionConflict", **GUARDED)


def test_a_truncated_recall_is_not_enough_to_act_on(space, basis):
    names = "constraints commitments dependencies failures experiences skills evidence"
    channels = {name: {"completed": True, "truncated": name == "skills"} for name in names.split()}
    record = {"basis": basis, "channels": channels, "unverified_preconditions": []}
    space.activity("recall_coverage", {"RecallCoverage": {**record, "action_eligible": False}})
    space.commit()
    space.activity("recall_coverage", {"RecallCoverage": {**record, "action_eligible": True}})
    space.refuses("action_eligible")
