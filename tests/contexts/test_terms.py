import copy
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contexts.errors import KoiniiError
from contexts.limits import MAX_TERM_DEPTH, MAX_TERM_LENGTH
from contexts.patterns import fill, unify
from contexts.reader import _read_plain, read, read_all
from contexts.terms import (
    Keyword,
    List,
    Map,
    Symbol,
    Vector,
    is_symbol_name,
    normal_text,
    show,
    to_term,
)

names = st.text(min_size=1, max_size=6).map(normal_text).filter(is_symbol_name)
leaves = st.one_of(
    names.map(Symbol),
    names.map(Keyword),
    st.text(),
    st.integers(),
    st.floats(allow_nan=False, allow_infinity=False),
    st.booleans(),
    st.none(),
).map(to_term)
terms = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=4).map(List)
        | st.lists(inner, max_size=4).map(Vector)
        | st.lists(st.tuples(inner, inner), max_size=3, unique_by=lambda e: show(e[0])).map(Map)
    ),
    max_leaves=12,
)


@given(terms)
def test_what_is_printed_reads_back_equal(term):
    again = read(show(term))
    assert again == term
    assert type(again) is type(term)
    assert show(again) == show(term)


@given(st.text('()[]{} ,;"\\\nab1.:?-é', max_size=14) | terms.map(show))
def test_the_shortcut_agrees_with_the_grammar(text):
    try:
        parsed = [show(term) for _, _, term in read_all(text)]
    except KoiniiError:
        parsed = None
    quick = _read_plain(text)
    assert quick is None or [show(term) for term in quick] == parsed


def test_look_alikes_are_different_terms():
    sentences = [
        read(f"(p {text})") for text in ("a", '"a"', ":a", "1", "1.0", "true", "(a)", "[a]")
    ]
    assert len(set(sentences)) == len(sentences)
    assert Symbol("a") != "a"
    assert unify(read("(p ?x ?x)"), read("(p 1 1.0)"), {}) is None
    assert unify(read("(p 1)"), read("(p true)"), {}) is None


def test_text_is_normalised():
    assert read('(cafe\u0301 "cafe\\u0301")') == read('(café "café")')
    # The n of an escape must not combine with an accent that follows it.
    assert read(show(to_term("\n\u0303"))) == "\n\u0303"


def test_a_map_has_no_order():
    assert read("{:b 2, :a 1}") == read("{:a 1 :b 2}") == Map({Keyword("a"): 1, Keyword("b"): 2})


def test_python_values_become_terms():
    assert show(to_term((Symbol("p"), [1, None], {"k": True}))) == '(p [1 nil] {"k" true})'


def test_terms_can_be_copied_and_pickled():
    term = read('(p [1 :k] {a "b"} (sentexHandle 3))')
    assert pickle.loads(pickle.dumps(term)) == copy.deepcopy(term) == term


def test_variables_are_filled_at_any_depth():
    bindings = unify(read("(p [?x] {:k ?y})"), read("(p [1] {:k (q b)})"), {})
    assert str(fill(read("(r ?y [?x ?z])"), bindings)) == "(r (q b) [1 ?z])"


@pytest.mark.parametrize(
    ("text", "where", "cause"),
    [
        ("(p a", "Line 1, column 1", "never closed"),
        ("(p\n  (q a]", "Line 2, column 7", "Expected )"),
        ("(p a))", "Line 1, column 6", "closes nothing"),
        ('(p\n "abc)', "Line 2, column 2", "string is never closed"),
        ("(p 1x)", "Line 1, column 4", "not a symbol"),
        ("(p 007)", "Line 1, column 4", "not a symbol"),
        ('(p "\\q")', "Line 1, column 4", "escape"),
        ("(p {:a})", "Line 1, column 7", "value for each key"),
        ("(p {:a 1 :a 2})", "Line 1, column 14", "twice"),
        ("The sky is blue", "Line 1, column 5", "statement"),
        ("  ; only a comment", "Line 1, column 1", "nothing to read"),
    ],
)
def test_a_syntax_error_says_where_and_why(text, where, cause):
    with pytest.raises(KoiniiError) as caught:
        read(text)
    assert caught.value.code == "syntax"
    assert str(caught.value).startswith(where)
    assert cause in str(caught.value)


def circular():
    loop = []
    loop.append(loop)
    return loop


def doubling():
    term = List(["x" * 1000])
    for _ in range(40):
        term = List([term, term])


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda: read("(" * 100_000), "too-deep"),
        (lambda: read("[" * (MAX_TERM_DEPTH + 1) + "]" * (MAX_TERM_DEPTH + 1)), "too-deep"),
        (lambda: to_term(circular()), "too-deep"),
        (lambda: read('"' + "x" * (MAX_TERM_LENGTH + 1) + '"'), "too-large"),
        (doubling, "too-large"),
        (lambda: read("9" * 5000), "too-large"),
        (lambda: to_term(10**5000), "too-large"),
        (lambda: read("1e999"), "bad-term"),
        (lambda: to_term(float("nan")), "bad-term"),
        (lambda: to_term(object()), "bad-term"),
        (lambda: to_term("\ud800"), "bad-text"),
        (lambda: read('"\\ud800"'), "bad-text"),
        (lambda: Symbol("two words"), "syntax"),
        (lambda: Symbol("nil"), "syntax"),
    ],
)
def test_what_is_not_a_term_is_refused(make, code):
    with pytest.raises(KoiniiError) as caught:
        make()
    assert caught.value.code == code
