"""A runaway is refused before it is stored, and nothing else is."""

from contextlib import suppress
from random import Random

import pytest

import koinii
from contexts import joins
from contexts.reasoning import forecast, settlement
from contexts.reasoning.settlement import Settlement
from contexts.sentex import STRENGTHS
from tests.contexts.reasoning.test_properties import SEEDS

BASE = "(implies (parent ?x ?y) (ancestor ?x ?y))"
STEP = "(implies (and (parent ?x ?y) (ancestor ?y ?z)) (ancestor ?x ?z))"


@pytest.fixture
def forecasts(monkeypatch):
    """Forecast at each write's first firing; give each count, with how many really fired."""
    counts, pairs = [], []
    count, refuse, run = (
        forecast._Forecast.run,
        forecast.refuse_if_bound_to_run_away,
        Settlement.run,
    )

    def counting(self, facts):
        count(self, facts)
        counts.append(self._budget.firings)

    def running(self):
        counts.clear()
        run(self)
        pairs.extend((foreseen, self._budget.firings) for foreseen in counts)

    monkeypatch.setattr(settlement, "_FORECAST_AFTER", 1)
    monkeypatch.setattr(forecast, "refuse_if_bound_to_run_away", lambda *a: refuse(*a[:-1], 10**6))
    monkeypatch.setattr(forecast._Forecast, "run", counting)
    monkeypatch.setattr(Settlement, "run", running)
    return pairs


def test_it_is_never_too_high(forecasts):
    for seed in SEEDS:
        for _ in range(6):
            _tell_a_story(Random(f"{seed} {len(forecasts)}"))
    assert sum(foreseen > 1 for foreseen, _ in forecasts) > len(SEEDS)
    assert all(foreseen <= fired for foreseen, fired in forecasts)


def _tell_a_story(draw):
    """Plain rules, with now and then something that can stop them."""
    kb, handles = koinii.open(), []
    kb.assert_("(genlCx CxA CxB)", "CxUniverse")

    def literal(arguments):
        text = f"({draw.choice('pq')} {draw.choice(arguments)} {draw.choice(arguments)})"
        text = f"({draw.choice('st')} {draw.choice(arguments)})" if draw.random() < 0.3 else text
        return f"(not {text})" if draw.random() < 0.1 else text

    for _ in range(40):
        roll, sentence = draw.random(), literal("123")
        if roll < 0.25:
            parts = [literal(["?x", "?y", "?z"]) for _ in range(draw.randint(1, 2))]
            bound = [name for name in ("?x", "?y", "?z") if name in "".join(parts)]
            sentence = f"(implies (and {' '.join(parts)}) {literal(bound)})"
            sentence = f"(exceptWhen {literal(bound)} {sentence})" if roll < 0.03 else sentence
        elif roll < 0.29:
            sentence = draw.choice(["(genl s t)", "(disjoint s t)", "(functional p)"])
        elif roll < 0.33 and handles:
            sentence = f"(except (sentexHandle {draw.choice(handles)}))"
        context, strength = draw.choice(["CxA", "CxA", "CxB", "CxC"]), draw.choice(STRENGTHS[1:])
        until = "2001-01-01" if draw.random() < 0.05 else None
        with suppress(koinii.KoiniiError):
            if roll > 0.95 and handles:
                kb.retract(draw.choice(handles))
            else:
                handles.append(kb.assert_(sentence, context, None, strength, valid_until=until))


@pytest.mark.parametrize("seed", range(12))
def test_it_finds_every_match_of_plain_rules(forecasts, seed):
    draw, kb = Random(seed), koinii.open()
    agents = [kb.channel("CxA").join(name) for name in ("Atlas", "Boreas")]

    def literal(arguments):
        return f"({draw.choice('pq')} {draw.choice(arguments)} {draw.choice(arguments)})"

    for _ in range(25):
        sentence = literal(["a", "b", "1", '"1"'])
        if draw.random() < 0.25:
            parts = [literal(["?x", "?y", "?z", "a"]) for _ in range(draw.randint(1, 3))]
            bound = [name for name in ("?x", "?y", "?z") if name in "".join(parts)]
            sentence = f"(implies (and {' '.join(parts)}) {literal([*bound, 'b'])})"
        forecasts.clear()
        before = kb.engine.store.rows("SELECT count(*) FROM supports")[0][0]
        draw.choice(agents).claim(sentence)
        stored = kb.engine.store.rows("SELECT count(*) FROM supports")[0][0] - before
        assert [foreseen for foreseen, _ in forecasts] in ([stored], [])
        assert forecasts or not stored


@pytest.mark.parametrize("last", [BASE, STEP, "(parent P20 P21)"])
def test_a_recursive_runaway_is_refused_early_and_its_neighbour_is_not(monkeypatch, last):
    monkeypatch.setattr(settlement, "_FORECAST_AFTER", 20)
    sentences = [BASE, STEP, *(f"(parent P{number} P{number + 1})" for number in range(40))]
    firings = {BASE: 820, STEP: 780, "(parent P20 P21)": 420}[last]

    def knowing_the_rest(max_firings):
        kb = koinii.open(max_firings=max_firings)
        for sentence in sentences:
            if sentence != last:
                kb.assert_(sentence, "CxA")
        return kb

    enough = knowing_the_rest(firings)
    enough.assert_(last, "CxA")
    assert len(enough.match("(ancestor ?x ?y)")) == 820

    short, inserted = knowing_the_rest(firings - 1), []
    insert = short.engine.table.insert
    monkeypatch.setattr(short.engine.table, "insert", lambda *a: inserted.append(a) or insert(*a))
    with pytest.raises(koinii.KoiniiError, match=f"over {firings - 1} times"):
        short.assert_(last, "CxA")
    assert len(inserted) < firings / 2


def test_an_ask_is_counted_exactly_before_it_is_joined(monkeypatch):
    kb = koinii.open()
    for one in range(8):
        for other in range(one):
            kb.assert_(f"(edge {one} {other})", "CxA", valid_until="2001-01-01" if other else None)
    query = "(and (edge ?a ?b) (edge ?b ?c) (edge ?c ?d))"
    whole = kb.ask(query, at="any")
    assert len(whole) == 70
    monkeypatch.setattr(joins, "_COUNT_AFTER", 0)
    monkeypatch.setattr(joins, "_MOST_ROWS", 56 + 70)
    assert kb.ask(query, at="any") == whole
    monkeypatch.setattr(joins, "_MOST_ROWS", 56 + 69)
    with pytest.raises(koinii.KoiniiError, match="joins over"):
        kb.ask(query, at="any")
