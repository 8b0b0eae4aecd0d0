"""koinii.speech-acts and koinii.core, called from Clojure."""

import pytest

from koinii import KoiniiError, Symbol, read, speech_acts
from koinii.clojure import Function, evaluate

pytestmark = pytest.mark.usefixtures("java")


@pytest.fixture
def run(kb):
    evaluate("(require '[koinii.speech-acts :as sa] '[koinii.core :as k])")
    return lambda source: evaluate(source, kb)


def test_the_speech_acts_and_their_arities(run):
    arities = run(
        """(into {} (for [[k v] (ns-publics 'koinii.speech-acts)]
                      [k (map count (:arglists (meta v)))]))"""
    )
    assert arities == read(
        """{answer (4) answers-to (2 3) assert-claim (3 4) dispute (3) endorse (3)
        endorsements-of (2 3) justify (4) load-speech-acts (1) not-understood (3) pose-query (3 4)
        refuse (3) responder-of (2) retract-move (2) speaker-context (3)}"""
    )


def test_clojure_and_python_hold_one_conversation(run, kb, deploy, atlas):
    claim, question = atlas.claim("(uses Prod Postgres)"), atlas.query("Which version?")
    assert run("(sa/speaker-context (sa/load-speech-acts kb) 'CxDeploy 'Rhea)") == Symbol("CxRhea")
    answer, *replies = run(
        f"""[(sa/answer kb 'Rhea "(not parsed)" {question}) (sa/endorse kb 'Rhea {claim})
             (sa/justify kb 'Rhea '(seen Logs) {claim}) (sa/dispute kb 'Rhea {claim})
             (sa/not-understood kb 'Rhea {claim}) (sa/refuse kb 'Rhea {claim})]"""
    )
    assert kb.sentex(answer).sentence[2] == "(not parsed)"
    assert deploy.disputes()[0].opponents == ["Rhea"]
    assert run("(map :creator (:sides (first (k/contradictions kb))))") == read("(Atlas Rhea)")
    thanks = atlas.endorse(answer)
    assert run(f"(sa/endorsements-of kb {answer} 'CxDeploy)") == read(
        f"""[{{:id {thanks} :handle {thanks} :sentence (endorses Atlas (sentexHandle {answer}))
              :context CxAtlas :creator Atlas :truth :true :strength :default}}]"""
    )
    counts = f"(for [cx '[?ctx CxDeploy CxAtlas]] (count (sa/answers-to kb {question} cx)))"
    assert run(counts) == read("(1 1 0)")
    assert run(f"(sa/responder-of kb {answer})") == Symbol("Rhea")

    assert set(run(f"(:removed (sa/retract-move kb {claim}))")) >= {claim, *replies[:3]}
    assert [bool(kb.sentex(reply)) for reply in replies] == [False, False, False, True, True]
    assert run(f"[(sa/responder-of kb {claim}) (k/sentex kb {claim})]") == read("[nil nil]")


def test_a_context_can_be_given(run, kb):
    moves = run("[(sa/assert-claim kb 'A '(p X) 'CxShared) (sa/pose-query kb 'A 'Why 'CxShared)]")
    assert {kb.sentex(move).context for move in moves} == {"CxShared"}
    assert run("(k/ask kb '(p ?x) 'CxShared)") == read("[{?x X}]")


@pytest.mark.parametrize(
    ("call", "code"),
    [
        ("(sa/endorse kb 'A 999)", "not-found"),
        ("(sa/endorse kb 'A nil)", "bad-input"),
        ("(sa/endorse nil 'A 1)", "bad-input"),
        ("(sa/assert-claim kb :a '(p X))", "naming"),
        ("(sa/assert-claim kb 'A '(p ?x))", "not-ground"),
        ("(sa/assert-claim kb 'A '[p X])", "not-well-formed"),
        ("(sa/assert-claim kb 'A '(p #{1}))", "bad-term"),
        ("(sa/assert-claim kb 'A (list 'p (symbol \"X) (q\")))", "syntax"),
        ("(sa/answers-to kb 1 'lower)", "naming"),
        ("(k/run kb 1)", "bad-input"),
        ("(k/run kb {:op :clam})", "unknown-operation"),
    ],
)
def test_a_refusal_is_an_ex_info_with_our_code(run, refused, call, code):
    caught = f"(try {call} (catch clojure.lang.ExceptionInfo e ((juxt :code :type) (ex-data e))))"
    assert run(caught) == read(f'["{code}" :{code}]')
    refused(code, run, call)


@pytest.mark.parametrize(
    "source", ["\n(/ 1 0)", "\n(undefined)", '\n(throw (ex-info "x" {:code 1}))']
)
def test_any_other_failure_names_its_line(run, refused, source):
    assert refused("clojure", run, source).startswith("source, line 2: ")


def test_a_function_that_is_absent_or_fails_lazily(run, refused):
    refused("not-found", Function, "user/absent")
    refused("not-found", Function, "unqualified")
    run("(defn ratios [] (map #(/ 1 %) [0]))")
    with pytest.raises(KoiniiError, match="Divide by zero"):
        Function("user/ratios")()


def test_a_transaction_is_one_commit_or_none(run, kb, refused):
    both = "(k/with-transaction kb (sa/endorse kb 'B (sa/assert-claim kb 'A '(p X))) %s)"
    refused("clojure", run, both % "(/ 1 0)")
    refused("not-found", run, both % "(sa/endorse kb 'B 999)")
    before = kb.head
    assert run(both % ":done") == read(":done")
    assert (kb.head, len(kb.moves())) == (before + 1, 2)


def test_clojure_threads_share_the_knowledge_base(run, kb):
    handles = run("(pmap #(sa/assert-claim kb 'A (list 'p %)) (range 100))")
    assert [kb.sentex(handle).sentence[1] for handle in handles] == list(range(100))


def test_any_operation_can_be_run(run, kb):
    labels = run(
        """((juxt :c :q) (:labels (k/run kb {:op :batch :operations
             [{:op :claim :agent 'A :sentence '(p X) :as :c
               :confidence 0.5 :valid-from "2020-01-01"}
              {:op :vote :agent "Dr. Who" :target :c :stance :for}
              {:op :query :agent 'A :question '[1 "a"] :as :q}
              {:op :answer :agent 'B :target :q :content "16"}]})))"""
    )
    claim, question = labels
    assert run(f"(:for (k/run kb {{:op :tally :target {claim}}}))") == 1
    assert run(f"((juxt :confidence :valid-from) (k/sentex kb {claim}))") == read(
        '[0.5 "2020-01-01T00:00:00Z"]'
    )
    assert kb.sentex(question).sentence[2] == read('[1 "a"]')
    assert speech_acts.answers_to(kb, question)[0].sentence[2] == "16"
    found = run("(map :sentence (:items (k/run kb {:op :match :pattern '(p ?x)})))")
    assert found == read("((p X))")
