from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

import koinii
from contexts import lattice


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


@given(st.lists(st.tuples(st.booleans(), _CONTEXTS, _CONTEXTS), max_size=25), st.integers(0, 5))
def test_sight_is_reachability_whichever_closures_are_kept(steps, many):
    with patch.object(lattice, "_MANY", many), koinii.open() as kb:
        edges = {}
        for asks, viewer, seen in steps:
            if asks:
                reached = {viewer}
                for _ in edges:
                    reached |= {upper for lower, upper in edges if lower in reached}
                assert kb.sees(viewer, seen) == (seen in reached)
            elif (viewer, seen) in edges:
                kb.retract(edges.pop((viewer, seen)))
            else:
                edges[viewer, seen] = edge(kb, viewer, seen)
