import pytest
from hypothesis import given
from hypothesis import strategies as st

import koinii
from contexts.patterns import unify
from contexts.sentences import strip_negation

LONG = '"' + "long text " * 10 + '"'
values = st.sampled_from(["a", "ab", "1", "1.0", '"a"', LONG, "(f a)", "[a]", "(sentexHandle 3)"])
holes = st.sampled_from(["?x", "?y", "?z", "(f ?x)", "(sentexHandle ?h)"])


def sentences(heads, arguments):
    lengths = st.sampled_from([0, 1, 1, 2, 2, 2, 3, 3, 7])
    plain = st.builds(
        lambda head, rest: "(" + " ".join([head, *rest]) + ")",
        st.sampled_from(heads),
        lengths.flatmap(lambda n: st.lists(arguments, min_size=n, max_size=n)),
    )
    return plain | plain.map("(not {})".format)


@given(st.lists(sentences(["p", "p!", "pq"], values), min_size=1, max_size=25), st.data())
def test_every_index_finds_what_a_scan_would(facts, data):
    kb = koinii.open()
    handles = {kb.assert_(fact, f"CxC{n % 2}") for n, fact in enumerate(facts)}
    stored, then = [kb.sentex(handle) for handle in sorted(handles)], kb.head
    kb.retract(stored[0].handle)
    for _ in range(8):
        model = data.draw(st.sampled_from(stored))
        head, *rest = map(koinii.show, model.positive)
        parts = [data.draw(st.sampled_from([head, head, "?p"]))]
        parts += [data.draw(st.just(text) | holes) for text in rest]
        pattern = "(" + " ".join(parts) + ")"
        pattern = f"(not {pattern})" if model.negated else pattern
        positive, negated = strip_negation(koinii.read(pattern))
        wanted = [
            s
            for s in stored
            if s.negated == negated and unify(positive, s.positive, {}) is not None
        ]
        assert [s for s in kb.match(pattern, as_of=then) if s.handle in handles] == wanted
        assert kb.match(pattern, "CxC1") == [s for s in wanted if s.context == "CxC1"]


def test_a_positive_pattern_never_matches_a_negation(kb):
    kb.assert_("(not (p a))", "CxA")
    assert kb.match("(?predicate ?argument)", "CxA") == []
    assert len(kb.match("(not ?what)", "CxA")) == len(kb.match("?all", "CxA")) == 1
    assert kb.match("(not (not (not (p ?x))))") == kb.match("(not (p a))")


def test_ask_gives_distinct_bindings(kb):
    kb.assert_("(p a 1)", "CxA"), kb.assert_("(p a 1)", "CxB"), kb.assert_("(p a 1.0)", "CxB")
    assert [koinii.show(found["?n"]) for found in kb.ask("(p a ?n)")] == ["1", "1.0"]
    assert kb.ask("(p a 1)", "CxA") == [{}]


@pytest.mark.parametrize("pattern", ["p", "42", '"(p a)"', "()", "(1 2)", "[p a]"])
def test_a_pattern_is_a_list_with_a_predicate(kb, refused, pattern):
    refused("not-well-formed", kb.match, pattern)
    refused("not-well-formed", kb.assert_, pattern, "CxA")


def test_no_move_or_indexed_read_scans_a_table():
    kb = koinii.open()
    deploy = kb.channel("CxDeploy")
    atlas, boreas = deploy.join("Atlas"), deploy.join("Boreas")
    statements = {}
    store = kb.engine.store
    run = store.rows
    store.rows = lambda sql, values=(): run(statements.setdefault(sql, (sql, values))[0], values)
    claim = atlas.claim("(p a b c)")
    question = boreas.query("Why?")
    atlas.answer(question, "Because.")
    boreas.justify(claim, koinii.cite(question))
    dispute = boreas.dispute(claim, reason="No.")
    for as_of in (None, kb.head):
        for pattern in (
            "(p a ?y ?z)",
            "(p ?x b ?z)",
            "(p ?x ?y c)",
            "(p ?x ?y ?z)",
            "(?p ?x ?y c)",
        ):
            assert kb.match(pattern, as_of=as_of) == deploy.match(pattern, as_of=as_of) != []
        deploy.thread(claim, as_of=as_of), deploy.disputes(as_of=as_of)
        deploy.answers_to(question, as_of=as_of), kb.why(dispute, as_of=as_of)
    atlas.inbox(), kb.changes(kb.head - 1), kb.history(claim), deploy.moves()
    boreas.withdraw_dispute(dispute)
    atlas.revise(claim, "(p a b d)")
    for sql, values in statements.values():
        if sql.startswith(("SELECT", "UPDATE")) and "DESC LIMIT 1" not in sql:
            plan = " | ".join(step[3] for step in run("EXPLAIN QUERY PLAN " + sql, values))
            assert "SCAN" not in plan or "live_negated" in plan or "extensions" in plan, (sql, plan)
            assert "removals (removed>?)" not in plan or "removed > ?" in sql, (sql, plan)
