import pickle

import pytest

from koinii import KoiniiError
from koinii.simulation import load, run

AGENT = '[[agents]]\nname = "Ann"\nstrategy = "expert"\n'
CODE = """
import pathlib
pathlib.Path(__file__).with_name("ran").touch()
def greet(me, word):
    return {"op": "say", "text": word}
"""


@pytest.fixture
def write(tmp_path):
    def write(content):
        path = tmp_path / "case.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "agents is missing"),
        ("agents = []", "no agents"),
        ("rounds = ", "not valid TOML"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("a" + ".a" * 3000 + " = 1", "too deep", id="dotted"),
        pytest.param("#" * 2_000_001, "over 2,000,000 bytes", id="long"),
        (AGENT.encode("utf-16"), "save it as UTF-8"),
        (AGENT + "rounds = 3", r"agents\[Ann\].rounds is not a known key"),
        (AGENT.replace("strategy", "stratgy"), "stratgy is not a known key"),
        (AGENT.replace("expert", "skeptic"), "did you mean sceptic"),
        ('rounds = "many"\n' + AGENT, "rounds: Input should be a valid integer, not 'many'"),
        ("rounds = 1_000_001\n" + AGENT, "less than or equal to 1000000"),
        (AGENT + 'knows = ["(wet Road"]', r"agents\[Ann\].knows\[1\].sentence: Line 1"),
        (AGENT + 'knows = ["(wet ?road)"]', "has the variable"),
        (AGENT + 'claims = ["(genlCx CxA CxB)"]', "An agent cannot claim genlCx"),
        (AGENT + "options = { candour = 2 }", "options.candour: Input should be less"),
        (AGENT + "options = { candor = 1 }", "options.candor is not a known key"),
        (AGENT + 'hears = ["Bob"]', "hears Bob, who is not"),
        (AGENT + 'count = "$many"', r"\$many has no value"),
        (AGENT + "count = 6000\n" + AGENT + "count = 6000", "at most 10,000 agents"),
        (AGENT + AGENT.replace("Ann", "AgentAnn"), "AgentAnn is taken"),
        ('adjudication = "arbiter"\n' + AGENT, "arbiter must be the name"),
        ('truth = ["(p A)", "(not (p A))"]\n' + AGENT, "and its negation"),
        ('background = ["(genlCx CxCase CxSecret)"]\n' + AGENT, "not moves, handles or genlCx"),
        ('network = { graph = "x" }\n' + AGENT, "takes a networkx graph"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(write, content, message):
    with pytest.raises(KoiniiError, match=message) as refusal:
        load(write(content))
    assert "case.toml" in refusal.value.message


def test_a_file_saved_on_windows_reads_the_same(write):
    text = AGENT + 'knows = { sentence = "(wet Straße)", because = """It\nrained.""" }\n'
    clean = run(write(text)).transcript
    assert len(clean) == 2
    assert run(write("\ufeff" + text.replace("\n", "\r\n"))).transcript == clean


def test_a_file_runs_code_only_when_allowed(write, tmp_path):
    (tmp_path / "mine.py").write_text(CODE)
    named = AGENT.replace("expert", "$kind") + 'options = { word = "Hello" }'
    path = write('parameters = { kind = "python:mine.py:greet" }\n' + named)
    for attempt in (run, load, lambda path: load(path, allow_llm=True)):
        with pytest.raises(KoiniiError, match="--allow-code"):
            attempt(path)
    assert not (tmp_path / "ran").exists()
    scenario = pickle.loads(pickle.dumps(load(path, allow_code=True)))
    assert [row["content"] for row in run(scenario).kb.moves(agent="Ann")] == ["Hello"]


def test_a_parameter_cannot_bring_in_code_or_a_model(write):
    scenario = load(write('parameters = { kind = "expert" }\n' + AGENT.replace("expert", "$kind")))
    for kind in ("python:json:dumps", "llm"):
        with pytest.raises(KoiniiError) as refusal:
            scenario.with_parameters(kind=kind)
        assert refusal.value.code == "not-allowed"


def test_a_file_may_name_the_strategies_that_it_is_given(write):
    given = {"mine": lambda me: {"op": "say", "text": "Mine."}}
    result = run(load(write(AGENT.replace("expert", "mine")), strategies=given))
    assert result.channel.name == "CxCase" and result.channel.match('(statement "Mine.")')


def test_an_unknown_parameter_lists_the_known_ones():
    with pytest.raises(KoiniiError, match="no parameter candor; it has candour"):
        run("debate", parameters={"candor": 1})
