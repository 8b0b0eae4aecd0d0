import pytest

from kip_bridge import schema


@pytest.fixture
def derive(space, basis):
    def insight(*sources, role="all_of", output=None, **pin):
        output = output or space.concept("Insight", summary="")
        pins = [{"id": source, "version": 1, **pin} for source in sources]
        record = {"basis_seq": 1, "groups": [{"role": role, "pins": pins}], "policy_basis": basis}
        space.activity("reflection", {"DependencyBasis": record}, outputs=[output])
        return output

    return insight


@pytest.fixture
def validity(space):
    def judge(element_id, at=None):
        space.commit()
        found = schema.dependency_validity(space[element_id], space.lookup, space.producers, at)
        return found and (found["status"], *found["reasons"])

    return judge


def test_a_changed_root_reaches_all_that_needs_it(space, derive, validity):
    root, spare = space.concept("Person"), space.concept("Person")
    first, either = derive(root), derive(root, spare, role="any_of")
    second, untouched_plane = derive(first, root), derive(root, planes={"structural": 0})
    assert (validity(root), validity(second)) == (None, ("current",))
    space.edit(root, display_name="Ann")
    assert validity(second) == ("needs_review", "source_changed")
    assert validity(either) == validity(untouched_plane) == ("current",)
    derive(root, output=first, version=2)
    assert validity(first) == ("current",)


def test_a_premise_expires(space, derive, validity):
    insight = derive(space.new("assertion", valid_time={"until": "2026-03-01T00:00:00.000Z"}))
    assert validity(insight, "2026-02-01T00:00:00.000Z") == ("current",)
    assert validity(insight, "2026-03-01T00:00:00.000Z") == ("needs_review", "source_expired")


def test_what_cannot_be_traced_is_unverifiable(space, derive, validity):
    bare = space.concept("Insight", summary="")
    assert validity(derive(bare)) == ("unverifiable", "missing_basis")
    derive(derive(bare), output=bare)
    assert validity(bare) == ("unverifiable", "cycle")
    only_context = derive(space.concept("Person"), role="context")
    assert validity(only_context) == ("unverifiable", "context_only")


def test_a_long_chain_is_walked_without_recursion(space, derive, validity):
    last = space.concept("Person")
    for _ in range(1100):
        last = derive(last)
    assert validity(last) == ("current",)


def test_a_pin_names_a_version_that_exists(space, derive):
    derive(space.concept("Person"), version=2)
    space.refuses("pin the version that was read")
