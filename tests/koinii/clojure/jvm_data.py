"""Terms against the real Clojure reader and printer."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import koinii
from koinii import Keyword, KoiniiError, List, Map, Symbol, Vector, read, show
from koinii.clojure import Function, evaluate, from_clojure, to_clojure
from koinii.clojure.running import run_source

pytestmark = pytest.mark.usefixtures("java")
thorough = settings(max_examples=max(400, settings().max_examples))

AWKWARD = "aN1M0e.+-/:#'?%&*<=>!$_|٣é中😀\u0301\u200d"
names = st.text(AWKWARD, min_size=1, max_size=4) | st.text(min_size=1, max_size=3)


def accepted(make, inputs):
    def attempt(value):
        try:
            return [make(value)]
        except KoiniiError:
            return []

    return inputs.map(attempt).filter(bool).map(lambda made: made[0])


atoms = st.one_of(
    accepted(Symbol, names),
    accepted(Keyword, names),
    st.text().map(lambda text: List([text])[0]),
    st.integers() | st.integers(-(10**40), 10**40),
    st.floats(allow_nan=False, allow_infinity=False),
    st.sampled_from([None, True, False]),
)
terms = st.recursive(
    atoms,
    lambda inner: (
        st.lists(inner, max_size=4).map(List)
        | st.lists(inner, max_size=4).map(Vector)
        | accepted(Map, st.lists(st.tuples(inner, inner), max_size=3))
    ),
    max_leaves=10,
)


def raw(name):
    return Function(name).var.invoke


@thorough
@given(terms)
@example('\0\x7f\u2028 " \\ #=(System/exit 1) 😀')
@example(List([1, 1.0, True, -0.0, 1e22, 5e-324, 2**63, -(2**63), 10**999]))
def test_a_term_survives_the_crossing_and_both_of_clojures_readers(term):
    value = to_clojure(term)
    assert show(from_clojure(value)) == show(term)
    assert show(from_clojure(raw("clojure.core/read-string")(show(term)))) == show(term)
    assert show(read(str(raw("clojure.core/pr-str")(value)))) == show(term)


spellings = st.text(AWKWARD + '"\\ ,;()[]{}u^@~`\n\r\t\f\u3000', max_size=6)


@thorough
@given(accepted(lambda text: (text, read(f"[{text}\n]")), spellings))
@example(('1. +1 -0 1.e3 1E+2 "\\\\/"', read('[1. +1 -0 1.e3 1E+2 "\\\\/"]')))
def test_what_we_read_means_the_same_to_clojure(case):
    text, ours = case
    assert from_clojure(raw("clojure.edn/read-string")(f"[{text}\n]")) == ours


def test_each_kind_arrives_as_clojures_own():
    evaluate("(defn kinds [xs] (mapv #(when (some? %) (.getSimpleName (class %))) xs))")
    kinds = Function("user/kinds")(read('[a :k "a" 1 1.0 true nil (a) [a] {a 1}]'))
    assert list(kinds) == [
        "Symbol", "Keyword", "String", "Long", "Double", "Boolean", None,
        "PersistentList", "PersistentVector", "PersistentArrayMap",
    ]  # fmt: skip


def test_false_is_false_there():
    evaluate("(defn verdict [x] (if x :yes :no))")
    assert [Function("user/verdict")(x).name for x in (False, None, True, 0)] == [
        "no",
        "no",
        "yes",
        "yes",
    ]


def test_clojures_other_collections_and_numbers_are_terms():
    source = """(defrecord Point [x])
        [(map inc [1]) (cons 'a ()) (first {:a 1}) (->Point 1)
         (sorted-map 1 2) (int 1) 1N (float 0.5)]"""
    assert evaluate(source) == read("[(2) (a) [:a 1] {:x 1} {1 2} 1 1 0.5]")


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        ("#{1}", "bad-term", "set #{1}"),
        ("\\a", "bad-term", "character"),
        ("1/2", "bad-term", "ratio"),
        ("1.5M", "bad-term", "BigDecimal"),
        ('#inst "2026"', "bad-term", "Date"),
        ("##NaN", "bad-term", "finite"),
        ("(str (char 0xd800))", "bad-text", "surrogate"),
        ('(symbol "two words")', "syntax", "not a symbol"),
        ('(symbol "a) (b")', "syntax", "not a symbol"),
        ('(symbol "nil")', "syntax", "not a symbol"),
        ('(keyword "1")', "syntax", "not a keyword"),
        ("(range)", "too-large", "characters"),
        ("(.pow (biginteger 10) 5000)", "too-large", "digits"),
        ("(nth (iterate list 1) 100000)", "too-deep", "nest"),
    ],
)
def test_what_is_no_term_is_refused(source, code, words):
    with pytest.raises(KoiniiError, match=words.replace("{", r"\{")) as caught:
        from_clojure(run_source(source, "source"))
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\\a", "character"),
        ("#{1}", "set"),
        ("1/2", "ratio"),
        ("1N", "suffix"),
        ("1.5M", "suffix"),
        ('#inst "2026"', "tagged value"),
        ("##Inf", "infinite"),
        ("#_a", "discarded"),
        ("#:a{:b 1}", "namespaced map"),
    ],
)
def test_the_edn_that_we_refuse_is_named(text, words):
    raw("clojure.edn/read-string")(f"(p {text})")
    with pytest.raises(KoiniiError, match=words):
        read(f"(p {text})")


@pytest.mark.parametrize(
    "text", ["٣a", "-٣", '"\\/"', "{[1] a (1) b}", "{0.0 a -0.0 b}", "{{1 [0.0]} a {1 (-0.0)} b}"]
)
def test_we_refuse_what_clojure_cannot_read(text):
    with pytest.raises(KoiniiError):
        Function("clojure.edn/read-string")(text)
    with pytest.raises(KoiniiError):
        read(text)


@pytest.mark.parametrize("name", ["Dr. Who", "007", "٣Atlas", "nil", "?x", "a;b", "#1", "(x)"])
def test_a_name_that_clojure_cannot_spell_is_a_string(kb, deploy, name):
    question = deploy.join(name).query("Why?")
    found = Function("koinii.core/sentex")(kb, question)
    fields = {key.name: value for key, value in found.entries()}
    assert fields["creator"] == fields["sentence"][1] == name


def test_any_python_thread_can_load_a_namespace():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: Function("clojure.data/diff")(1, 1)).result() == read(
            "[nil nil 1]"
        )


def report_crossing(results):
    try:
        koinii.clojure.to_clojure(1)
    except KoiniiError as error:
        results.put(error.code)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_is_refused_rather_than_left_to_hang():
    to_clojure(1)
    forking = multiprocessing.get_context("fork")
    results = forking.Queue()
    child = forking.Process(target=report_crossing, args=(results,))
    child.start()
    assert results.get(timeout=30) == "no-java"
    child.join()
