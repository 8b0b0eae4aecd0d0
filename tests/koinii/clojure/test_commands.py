"""`koinii clojure` and `koinii vaelii`, as a shell runs them."""

import re
import signal
import subprocess
import sys

import pytest

import koinii
from koinii import speech_acts


@pytest.fixture
def command(python):
    return lambda *arguments, **variables: python("-m", "koinii", *arguments, **variables)


def test_a_script_joins_the_conversation_of_python_agents(java, command, examples, tmp_path):
    with koinii.open(tmp_path / "team.db") as kb:
        deploy = kb.channel("CxDeploy")
        atlas, cyra = deploy.join("Atlas"), deploy.join("Cyra")
        enough, too_few = atlas.claim("(replicas Prod 3)"), atlas.claim("(replicas Zürich 1)")
        question = cyra.query("Who is on call?")

        done = command("clojure", examples / "review.clj", "--kb", "team.db", LC_ALL="C")

        assert (done.returncode, done.stderr) == (0, "")
        assert "Rhea disputes Atlas's 1 replicas for Zürich" in done.stdout
        assert [e.creator for e in speech_acts.endorsements_of(kb, enough)] == ["Rhea"]
        [answer] = speech_acts.answers_to(kb, question, "CxDeploy")
        assert [(d.supporters, d.opponents) for d in deploy.disputes()] == [(["Atlas"], ["Rhea"])]
        cyra.endorse(answer.handle)
        assert {s.predicate for s in atlas.retract(too_few).swept} == {"disputes", "justifies"}


def test_a_failure_is_one_line_and_earlier_moves_stay(java, command, tmp_path):
    script = (
        "(prn *command-line-args* @(future 1))\r\n"
        "(koinii.speech-acts/assert-claim kb 'Atlas '(up Prod))\r\n"
        "(koinii.speech-acts/endorse kb 'Boreas 999)\r\n"
    )
    (tmp_path / "talk.clj").write_text(script, encoding="utf-8-sig", newline="")
    done = command("clojure", "talk.clj", "--kb", "new.db", "--", "a", "--b")
    assert (done.returncode, done.stdout) == (1, '("a" "--b") 1\n')
    assert done.stderr.startswith("koinii: talk.clj, line 3: There is no handle 999")
    assert done.stderr.endswith("[not-found]\n") and done.stderr.count("\n") == 1
    with koinii.open(tmp_path / "new.db", create=False) as kb:
        assert kb.match("(up Prod)")


def test_ctrl_c_ends_a_script_that_never_calls_back(java, tmp_path):
    (tmp_path / "spin.clj").write_text('(println "spinning") (loop [] (recur))')
    arguments = [sys.executable, "-m", "koinii", "clojure", "spin.clj", "--kb", "new.db"]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "spinning\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == -signal.SIGINT
        finally:
            process.kill()


def test_a_script_speaks_to_a_server_with_its_tokens_rights(java, command, tmp_path):
    with koinii.open(tmp_path / "team.db") as kb:
        claim = kb.channel("CxDeploy").join("Atlas").claim("(up Prod)")
    made = command("token", "create", "--agent", "Rhea", "--channel", "CxDeploy", "--kb", "team.db")
    (tmp_path / "talk.clj").write_text(
        f"""(require '[koinii.speech-acts :as sa] '[koinii.core :as k])
        (defn code [f] (try (f) (catch Exception e (:code (ex-data e)))))
        (sa/endorse kb 'Rhea (:id (first (k/match kb '(up ?x)))))
        (prn (map :creator (sa/endorsements-of kb {claim}))
             (code #(sa/assert-claim kb 'Atlas '(down Prod)))
             (code #(k/with-transaction kb 1)))"""
    )
    serve = [sys.executable, "-m", "koinii", "serve", "--kb", "team.db", "--port", "0"]
    with subprocess.Popen(serve, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            done = command("clojure", "talk.clj", "--kb", url, KOINII_TOKEN=made.stdout.strip())
        finally:
            server.terminate()
    assert done.stdout == '(Rhea) "forbidden" "not-remote"\n', done.stderr


def test_a_missing_script_leaves_no_file(command, tmp_path):
    done = command("clojure", "absent.clj", "--kb", "new.db")
    assert done.returncode == 1 and "absent.clj" in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("classpath", ["absent.jar", "."])
def test_missing_clojure_says_how_to_supply_it(java, command, examples, tmp_path, classpath):
    variables = {"KOINII_CLOJURE_CLASSPATH": classpath, "KOINII_VAELII_CLASSPATH": ""}
    done = command("clojure", examples / "review.clj", "--kb", "new.db", **variables)
    assert "KOINII_CLOJURE_CLASSPATH" in done.stderr and done.stderr.endswith("[no-clojure]\n")
    assert list(tmp_path.iterdir()) == []


def test_a_missing_jvm_says_how_to_supply_it(java, python):
    hide = "import jpype; jpype._core.getDefaultJVMPath = lambda: 'absent/libjvm.so'"
    done = python("-c", f"{hide}; import koinii; koinii.clojure.to_clojure(1)")
    assert "KoiniiError: Java did not start" in done.stderr and "JAVA_HOME" in done.stderr


def test_only_a_call_needs_jpype(python):
    hide = "import sys; sys.modules['jpype'] = None"
    done = python("-c", f"{hide}; import koinii; print(koinii.clojure.to_clojure.__name__)")
    assert done.stdout == "to_clojure\n"
    done = python("-c", f"{hide}; import koinii; koinii.clojure.to_clojure(1)")
    assert "with its clojure extra" in done.stderr


def test_missing_vaelii_says_how_to_supply_it(command, examples, tmp_path):
    koinii.open(tmp_path / "team.db").close()
    for arguments in (["push", "there", "--kb", "team.db"], ["compare", examples / "deploy.jsonl"]):
        done = command("vaelii", *arguments, KOINII_VAELII_CLASSPATH="")
        assert "KOINII_VAELII_CLASSPATH" in done.stderr and done.stderr.endswith("[no-vaelii]\n")
    assert not (tmp_path / "there").exists()


def test_a_folder_that_is_no_store_is_left_alone(command, tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "cat.jpg").touch()
    koinii.open(tmp_path / "team.db").close()
    assert "not a Vaelii store" in command("vaelii", "push", "photos", "--kb", "team.db").stderr
    assert "no Vaelii store" in command("vaelii", "pull", "photos", "--kb", "new.db").stderr
    assert [path.name for path in (tmp_path / "photos").iterdir()] == ["cat.jpg"]
    assert not (tmp_path / "new.db").exists()
