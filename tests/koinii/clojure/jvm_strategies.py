"""Clojure functions as the strategies of simulated agents."""

import pickle

import pytest

from koinii import KoiniiError, simulation
from koinii.clojure import Strategy, evaluate

pytestmark = pytest.mark.usefixtures("java")

CONTRARIAN = """
(ns agents.contrarian)
(defn turn [{:keys [news options memory random]}]
  (for [{:keys [op handle]} news
        :when (and (= op :claim) (< (:n (swap! memory update :n (fnil inc 0))) 2))]
    {:op :dispute :target handle
     :reason (list 'hunch (:how-sure options) (.nextInt random 1000000))}))
"""
SCENARIO = """
name = "duel"
rounds = 4
truth = ["(up Prod)"]
[[agents]]
name = "Ann"
strategy = "zealot"
claims = ["(up Prod)"]
[[agents]]
name = "Rhea"
strategy = "clojure:contrarian.clj:turn"
options = { how_sure = 0.5 }
"""


def duel(strategy, **options):
    agents = [
        {"name": "Ann", "strategy": "zealot", "claims": ["(up Prod)"]},
        {"name": "Rhea", "strategy": strategy, "options": options},
    ]
    return simulation.Scenario(name="duel", rounds=4, truth=["(up Prod)"], agents=agents)


def hunches(result):
    return [str(found["?sure"]) + " " + str(found["?n"]) for found in result.kb.ask(HUNCH)]


HUNCH = "(justifies Rhea (hunch ?sure ?n) ?target)"


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "contrarian.clj"
    path.write_text(CONTRARIAN)
    return path


def test_a_function_argues_with_python_agents_and_repeats_by_seed(script):
    scenario = duel(pickle.loads(pickle.dumps(Strategy("turn", script))), how_sure=0.5)
    first, again, other = (simulation.run(scenario, seed) for seed in (1, 1, 2))
    assert first.positions["(up Prod)"]["against"] == ["Rhea"]
    assert first.refusals == []
    assert hunches(first)[0].startswith("0.5 ")
    assert hunches(first) == hunches(again) != hunches(other)


def test_a_scenario_file_names_one_and_a_sweep_runs_it_in_workers(script, python):
    script.with_name("duel.toml").write_text(SCENARIO)
    with pytest.raises(KoiniiError, match="runs code"):
        simulation.load(script.with_name("duel.toml"))
    done = python(
        "-c",
        "from koinii.simulation import load, sweep\n"
        "print(len(sweep(load('duel.toml', allow_code=True), 2, workers=2).runs))",
    )
    assert done.stdout == "2\n", done.stderr


def test_a_bad_move_is_recorded_and_told_to_the_strategy():
    evaluate(
        """(defn clumsy [{:keys [round refusals]}]
             (cond (seq refusals) {:op :say :text (:code (first refusals))}
                   (= round 1) [nil {:op :endorse :target 999}]))"""
    )
    result = simulation.run(duel(Strategy("user/clumsy")))
    assert result.kb.match('(statement "not-heard")')


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("(defn turn [_] (/ 1 0))", "Rhea's strategy failed.*Divide by zero"),
        ("(ns elsewhere)", "does not define turn"),
        (
            "(defn turn [{:keys [memory heard]}] (seq (:old @memory)) (reset! memory {:old heard})"
            " {:op :say :text (str (rand))})",
            "earlier turn",
        ),
    ],
)
def test_a_failing_strategy_stops_the_run(script, source, words):
    script.write_text(source)
    with pytest.raises(KoiniiError, match=words):
        simulation.run(duel(Strategy("turn", script)))
