import pytest

ZONE = 'ASSERT ?%s (:alice, "timezone", "%s") {by: :alice, mode: "stated"}'
EARLY, LATE = "2026-01-01T00:00:00.000Z", "2026-02-01T00:00:00.000Z"


@pytest.fixture(autouse=True)
def records(kip):
    kip(ZONE % ("old", "+08:00"))
    for name in ("e1", "e2", "e3"):
        kip(f'CREATE EVIDENCE ?{name} {{ SET FIELDS {{evidence_class: "message"}} }}')
    kip('CREATE ACTIVITY ?x { SET FIELDS {activity_class: "review", started_at: :t} }', t=LATE)


def test_supersession_links_both_records_in_one_commit(kip):
    summary = kip(ZONE % ("new", "+01:00") + " SUPERSEDING :old")
    assert [change["op"] for change in summary["changes"]] == ["create", "create", "lifecycle"]
    assert kip.read("old", ".lifecycle") == {
        "status": "superseded",
        "supersedes": [],
        "superseded_by": [{"id": "A-2"}],
        "retracted_at": None,
    }
    assert kip.read("new", ".lifecycle.supersedes") == [{"id": "A-1"}]
    assert kip('TRANSITION :old TO "superseded" BY :new')["changes"] == []
    kip.refuses("InvalidLifecycleTransition", ZONE % ("third", "+02:00") + " SUPERSEDING :old")
    kip.refuses("InvalidLifecycleTransition", 'TRANSITION :old TO "retracted"')
    kip.refuses("SupersessionMismatch", 'TRANSITION :new TO "superseded" BY :old')


def test_a_keyed_correction_can_be_retried(kip):
    correction = ZONE.replace("}", ', key: "k"}') % ("new", "+01:00") + " SUPERSEDING :old"
    assert kip(correction)["changes"]
    assert kip(correction)["changes"] == []


@pytest.mark.parametrize(
    "command",
    [
        'ASSERT (:alice, "timezone", "+01:00") {by: :bob, mode: "stated"} SUPERSEDING :old',
        'ASSERT (:bob, "timezone", "+01:00") {by: :alice, mode: "stated"} SUPERSEDING :old',
        'ASSERT (:alice, "likes", :tea) {by: :alice, mode: "stated"} SUPERSEDING :old',
        ZONE.replace("}", ", context: [:tea]}") % ("a", "+01:00") + " SUPERSEDING :old",
        'TRANSITION :old TO "superseded" BY :old',
        'TRANSITION :old TO "superseded" BY :e1',
    ],
)
def test_supersession_is_only_an_actors_own_correction(kip, command):
    kip.refuses("SupersessionMismatch", command)


def test_evidence_is_corrected_by_lineage(kip):
    kip('TRANSITION :e1 TO "corrected" BY :e2')
    assert kip.read("e1", ".lifecycle.corrected_by") == [{"id": "E-2"}]
    assert kip.read("e2", ".lifecycle.corrects") == [{"id": "E-1"}]
    kip.refuses("EvidenceCorrectionConflict", 'TRANSITION :e1 TO "corrected" BY :e3')
    kip.refuses("EvidenceCorrectionConflict", 'TRANSITION :e2 TO "corrected" BY :e1')


@pytest.mark.parametrize("end", ["completed", "failed", "cancelled"])
def test_an_activity_is_finalised_once(kip, end):
    kip('TRANSITION :x TO "running"')
    finish = 'TRANSITION :x TO :end SET FIELDS {ended_at: :t} SET STRUCTURAL { ("outputs", :old) }'
    kip.refuses("ConstraintViolation", finish, end=end, t=EARLY)
    kip.refuses("ImmutableField", 'TRANSITION :x TO :e SET FIELDS {activity_class: "z"}', e=end)
    assert kip(finish, end=end, t=LATE)["changes"][0]["state"] == {"from": "running", "to": end}
    assert kip.read("x", ".outputs") == [{"id": "A-1"}]
    assert kip(finish, end=end, t=LATE)["changes"] == []
    kip.refuses("ActivityTerminal", finish.replace(":old", ":e1"), end=end, t=LATE)
    kip.refuses("InvalidLifecycleTransition", 'TRANSITION :x TO "running"')


def test_the_ladder_of_removal(kip):
    people = 'FIND(?p.name) WHERE { ?p {type: "Person"%s} }'
    kip('TRANSITION ?p TO "archived" WHERE { ?p {type: "Person"} } LIMIT 2')
    kip('TRANSITION :bob TO "tombstoned" EXPECT VERSION 2')
    assert kip(people % "") == ["Carol"]
    assert kip(people % ', state: "archived"') == ["Alice"]
    assert kip(people % ', _system: {state: "tombstoned"}') == ["Bob"]
    assert kip('FIND(?s.name) WHERE { (?s, "timezone", ?z) }') == ["Alice"]
    kip.refuses("InvalidLifecycleTransition", 'TRANSITION :bob TO "archived"')
    kip.refuses("NotFoundOrNotVisible", 'ENSURE PROPOSITION (:carol, "knows", :bob)')
    kip.refuses("IdentityConflict", 'UPSERT CONCEPT ?b { MATCH {type: "Person", key: "bob"} }')


@pytest.mark.parametrize(
    ("code", "command"),
    [
        ("InvalidLifecycleTransition", 'TRANSITION :alice TO "retracted"'),
        ("InvalidLifecycleTransition", 'TRANSITION :e1 TO "completed"'),
        ("InvalidLifecycleTransition", 'TRANSITION :old TO "expired"'),
        ("ConstraintViolation", 'TRANSITION :old TO "forgotten"'),
        ("InvalidSyntax", "TRANSITION :old TO :state"),
        ("VersionConflict", 'TRANSITION :old TO "retracted" EXPECT VERSION 2'),
        (
            "DuplicateMutationTarget",
            'MUTATE { TRANSITION :x TO "failed" TRANSITION :x TO "completed" }',
        ),
    ],
)
def test_refusals(kip, code, command):
    kip.refuses(code, command, state="superseded")


@pytest.mark.parametrize("order", [1, -1])
def test_the_order_of_transitions_in_a_block_decides_nothing(kip, order):
    for name in "abcd":
        kip(f'ASSERT ?{name} (:carol, "timezone", "{name}") {{by: :carol, mode: "stated"}}')
    circle = 'TRANSITION :a TO "superseded" BY :b TRANSITION :b TO "superseded" BY :a'
    kip.refuses("SupersessionMismatch", f"MUTATE {{ {circle} }}")
    moves = [
        'TRANSITION :a TO "superseded" BY :b',
        'TRANSITION :b TO "superseded" BY :c',
        'TRANSITION :d TO "retracted"',
        'TRANSITION :d TO "archived"',
    ]
    kip(f"MUTATE {{ {' '.join(moves[::order])} }}")
    statuses = [kip.read(name, ".lifecycle.status") for name in "abcd"]
    assert statuses == ["superseded", "superseded", "active", "retracted"]
    assert [each.text for each in kip.kb.match("(timezone carol ?zone)")] == [
        '(timezone carol "c")'
    ]
