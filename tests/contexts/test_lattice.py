from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

import koinii
from contexts import edges, lattice


def edge(kb, viewer, seen):
    return kb.assert_(f"(genlCx {viewer} {seen})", "CxUniverse", strength="monotonic")


def texts(sentexes):
    return [sentex.text for sentex in sentexes]


def test_one_arm_of_a_diamond_is_enough(kb):
    left, right = edge(kb, "CxTop", "CxLeft"), edge(kb, "CxTop", "CxRight")
    edge(kb, "CxLeft", "CxBase"), edge(kb, "CxRight", "CxBase")
    kb.assert_("(p a)", "CxBase")
    assert texts(kb.match("(p ?x)", "CxTop")) == ["(p a)"]
    kb.retract(left)
    assert texts(kb.match("(p ?x)", "CxTop")) == ["(p a)"]
    before = kb.head
    kb.retract(right)
    assert kb.match("(p ?x)", "CxTop") == []
    assert texts(kb.match("(p ?x)", "CxTop", as_of=before)) == ["(p a)"]


def test_contexts_in_a_cycle_see_each_other(kb):
    edge(kb, "CxA", "CxB"), edge(kb, "CxB", "CxC")
    closing = edge(kb, "CxC", "CxA")
    assert kb.sees("CxC", "CxB")
    kb.retract(closing)
    assert not kb.sees("CxC", "CxB")


def test_a_late_edge_makes_a_clash_visible(kb):
    kb.assert_("(p a)", "CxA"), kb.assert_("(not (p a))", "CxB")
    edge(kb, "CxHub", "CxA")
    assert kb.contradictions() == []
    edge(kb, "CxHub", "CxB")
    assert [(c.first.context, c.second.context) for c in kb.contradictions()] == [("CxA", "CxB")]


def test_a_long_chain_is_walked_without_recursion(kb):
    with kb.transaction():
        for number in range(2000):
            edge(kb, f"CxN{number}", f"CxN{number + 1}")
    kb.assert_("(p a)", "CxN2000")
    assert kb.ask("(p ?x)", "CxN0")


def test_exact_reads_one_context_alone(deploy, atlas):
    atlas.claim("(p a)")
    assert deploy.match("(p ?x)", exact=True) == []
    assert texts(deploy.kb.match("(p ?x)", "CxAtlas", exact=True)) == ["(p a)"]


def test_edges_live_in_the_universe_and_are_timeless(kb, refused):
    assert kb.sentex(kb.assert_("(genlCx CxA CxB)", "CxOther")).context == "CxUniverse"
    refused("bad-period", kb.assert_, "(genlCx CxA CxC)", "CxUniverse", valid_from="2020-01-01")
    refused("naming", kb.assert_, "(genlCx CxA lower)", "CxUniverse")


_CONTEXTS = st.sampled_from([f"CxN{number}" for number in range(6)])


_STEPS = st.sampled_from(["ask", "ask", "change", "change", "change", "forget"])


@given(
    st.lists(st.tuples(_STEPS, _CONTEXTS, _CONTEXTS), max_size=30),
    st.integers(0, 5),
    st.sampled_from([0, 256]),
)
def test_sight_is_reachability_whatever_is_in_memory(steps, many, read_at_once):
    with (
        patch.object(lattice, "_MANY", many),
        patch.multiple(edges, _SAMPLE=3, _READ_AT_ONCE=read_at_once, _EDGES_PER_LOOKUP=1),
        koinii.open() as kb,
    ):
        handles = {}
        for step, viewer, seen in steps:
            if step == "ask":
                reached = {viewer}
                for _ in handles:
                    reached |= {upper for lower, upper in handles if lower in reached}
                assert kb.sees(viewer, seen) == (seen in reached)
            elif step == "forget":
                kb.engine.journal.cache.clear()
            elif (viewer, seen) in handles:
                kb.retract(handles.pop((viewer, seen)))
            else:
                handles[viewer, seen] = edge(kb, viewer, seen)


def test_joining_a_large_channel_reads_few_of_its_edges(kb, monkeypatch):
    crowd = kb.channel("CxCrowd")
    with kb.transaction():
        for number in range(500):
            crowd.join(f"Member{number}")
    kb.engine.journal.cache.clear()
    store, rows, counts = kb.engine.store, kb.engine.store.rows, []

    def counting(*arguments):
        found = rows(*arguments)
        counts.append(len(found))
        return found

    with monkeypatch.context() as patched, kb.transaction():
        patched.setattr(store, "rows", counting)
        _, context = kb.directory.join("CxCrowd", "Latecomer", share=False)
    assert sum(counts) < 300
    assert kb.sees("CxCrowd", context) and kb.sees("CxCrowd", "CxMember499")


def test_a_defeat_ends_when_two_edges_of_its_route_go_together(tmp_path):
    with koinii.open(tmp_path / "kb.db") as kb:
        route = [edge(kb, "CxA", "CxB"), edge(kb, "CxB", "CxC")]
        claim = kb.assert_("(p a)", "CxA")
        kb.assert_("(not (p a))", "CxC", strength="monotonic")
        assert not kb.sentex(claim).believed
    with koinii.open(tmp_path / "kb.db") as kb:
        with kb.transaction():
            kb.engine.retract_all([kb.sentex(handle) for handle in route])
        assert kb.sentex(claim).believed
