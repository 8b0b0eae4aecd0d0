import pytest

from kip_bridge import schema

NOON = "2026-03-01T12:00:00.000Z"


def test_attributes_follow_their_type(space):
    space.concept("Experience", goal="ship", outcome_status="failure", mood="grim")
    space.commit()
    for attributes, words in [
        ({}, "lacks the required goal, outcome_status"),
        ({"goal": 7}, "goal must be of type string"),
        ({"outcome_status": "fine"}, "must be one of"),
        ({"step_count": True}, "must be of type integer"),
        ({"surprise": 1.1}, "at most 1"),
        ({"started_at": "2026-03-01"}, "real UTC time"),
    ]:
        space.concept("Experience", **attributes)
        space.refuses(words)
    space.concept("Event", summary="lunch", started_at=0)
    space.refuses("real UTC time", "TypeMismatch")


def test_an_immutable_field_is_set_once(space, install):
    fields = {"serial": {"type": ["number", "boolean"], "mutable": False}}
    install(concept_types={"Saw": {"attributes": {"open": False, "fields": fields}}})
    saw = space.concept("Saw")
    space.commit()
    space.edit(saw, serial=1)
    space.commit()
    space.edit(saw, serial=True)
    space.refuses("immutable")
    space.edit(saw, colour="red")
    space.refuses("its fields are: serial")


def test_an_element_keeps_the_rules_of_its_version(space, install):
    install(concept_types={"Saw": {}})
    saw = space.concept("Saw")
    space.commit()
    owner = {"source": {"concept_types": ["Saw"]}, "cardinality": {"min": 1}}
    strict = {"attributes": {"fields": {"teeth": {"type": "integer"}}}}
    install(version="2.0.0", concept_types={"Saw": strict}, structural_fields={"owner": owner})
    space.edit(saw, teeth="many", links={"owner": [saw]})
    space.commit()
    space.concept("Saw", teeth=40)
    space.refuses("owner needs at least 1")


def test_a_facet_needs_the_right_carrier(space):
    space.new("evidence", {"MnemonicState": {"salience": 1}})
    space.refuses("belongs on a Concept")
    space.activity("inference", {"DecisionRecord": {}})
    space.refuses("activity_class is action_gate")
    space.activity("action_gate", {"DecisionRecord": {}}, status="running")
    space.refuses("finished Activity")


def test_structural_ends_and_counts(space):
    ann, bo = space.concept("Person"), space.concept("Person")
    space.commit()
    done = {"goal": "ship", "outcome_status": "success"}
    space.concept("Experience", links={"has_step": [ann]}, **done)
    space.refuses(f"ExperienceStep; {ann} is a Person")
    space.concept("Experience", links={"experienced_by": [ann, bo]}, **done)
    space.refuses("at most 1")
    space.edit(ann, links={"owed_to": [bo]})
    space.refuses("belongs on a Commitment")
    space.new("assertion", links={"evidence": [ann]})
    space.refuses("Evidence", "StructuralReferenceInvalid")


@pytest.mark.parametrize(
    ("name", "add", "remove", "expected"),
    [
        ("has_step", [("c", None), ("a", None), ("c", None)], "", "abc"),
        ("has_step", [("d", 3), ("c", 2)], "", "abcd"),
        ("has_step", [("b", 0)], "", "ba"),
        ("has_step", [("c", 0)], "a", "cb"),
        ("experienced_by", [("c", None)], "", "c"),
    ],
)
def test_edits_keep_the_order_dense(space, name, add, remove, expected):
    assert space.env.structural_field(name).edit("ab", add, remove) == list(expected)


@pytest.mark.parametrize(
    ("name", "add"),
    [
        ("has_step", [("c", 3)]),
        ("has_step", [("c", -1)]),
        ("has_step", [("c", True)]),
        ("has_step", [("c", 0), ("d", 0)]),
        ("has_step", [("c", 0), ("c", 1)]),
        ("about", [("c", 0)]),
    ],
)
def test_impossible_positions_are_refused(space, name, add, code_of):
    assert code_of(space.env.structural_field(name).edit, "ab", add) == "ConstraintViolation"


@pytest.mark.parametrize(
    ("declared", "good", "bad"),
    [
        ({}, [1, "a", {"id": "C-1"}], [None]),
        ({"concept_types": ["Person"]}, [{"id": "C-1"}, {"id": "C-99"}], [{"id": "C-2"}, "a"]),
        ({"kinds": ["Evidence"]}, [{"canonical_id": "urn:x"}], [{"id": "C-1"}]),
        ({"datatypes": ["kip:number"], "nullable": True}, [1, None], [True, {"id": "C-99"}]),
        ({"literal_types": ["string"], "format": "timestamp"}, [NOON], ["noon"]),
        ({"literal_types": ["string"], "format": "uri"}, ["urn:a:b"], ["a b"]),
        ({"literal_types": ["string"], "format": "code"}, ["AB"], ["ab"]),
    ],
)
def test_objects_follow_their_predicate(space, install, code_of, declared, good, bad):
    env = install(predicates={"p": {"object": declared}}, formats={"code": {"pattern": "^[A-Z]+$"}})
    space.concept("Person"), space.concept("Preference")

    def check(value):
        return schema.check_tuple(env, env.predicate("p"), {"id": "C-1"}, value, space.lookup)

    assert [check(value) for value in good] == good
    assert {code_of(check, value) for value in bad} == {"ConstraintViolation"}


def test_a_new_proposition_is_checked(space):
    tea, prefers = {"id": space.concept("Preference")}, space.env.predicate("prefers").ref
    space.new("proposition", subject=tea, predicate_ref=prefers, object=tea)
    space.refuses("subject of prefers must be a Person")
    space.new("proposition", subject="Ann", predicate_ref=prefers, object=tea)
    space.refuses("must be an element")


def test_working_state_is_never_evidence(space):
    space.new(
        "evidence", links={"source": [space.concept("WorkingState", summary="", basis_seq=1)]}
    )
    space.refuses("never Evidence")
