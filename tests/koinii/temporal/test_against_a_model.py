"""Both time axes against a model that copies its whole state at every step."""

from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

import koinii

DAYS = range(1, 9)
FIRST, LAST = 0, 9  # Open bounds


def date(day):
    return None if day in (FIRST, LAST) else f"2026-09-{day:02}"


periods = st.tuples(st.integers(FIRST, LAST), st.integers(FIRST, LAST)).filter(
    lambda p: p[0] < p[1]
)
facts = st.tuples(st.sampled_from("EF"), st.sampled_from("xyz"), st.sampled_from("ST"), periods)
steps = st.tuples(st.sampled_from(["assert", "assert", "add", "retract"]), facts)


def after_assert(state, fact):
    entity, value, source, (start, end) = fact
    if fact in state:
        return state
    kept = {fact}
    for old in state:
        its_entity, its_value, its_source, (since, until) = old
        if (its_entity, its_source) != (entity, source) or until <= start or end <= since:
            kept.add(old)
        elif its_value != value:
            kept |= {(*old[:3], p) for p in ((since, start), (end, until)) if p[0] < p[1]}
        elif since != start:
            kept.add(old)
    return kept


def after_retract(state, fact):
    start, end = fact[3]
    named = {
        old
        for old in state
        if old[:3] == fact[:3] and start in (FIRST, old[3][0]) and end in (LAST, old[3][1])
    }
    return state - ({fact} if fact in state else named)


def check(reply, state, day):
    holding = [fact for fact in state if day is None or fact[3][0] <= day < fact[3][1]]
    fields = ("entity", "value", "source", "valid_from", "valid_until")

    def shown(fact):
        return (*fact[:3], *(date(bound) and f"{date(bound)}T00:00:00Z" for bound in fact[3]))

    found = {a["handle"]: tuple(a[field] for field in fields) for a in reply["current_assertions"]}
    assert sorted(found.values(), key=str) == sorted(map(shown, holding), key=str)
    rivals = {
        shown(fact)
        for one, other in combinations(holding, 2)
        if one[0] == other[0] and one[1] != other[1]
        if max(one[3][0], other[3][0]) < min(one[3][1], other[3][1])
        for fact in (one, other)
    }
    listed = {h for c in reply["conflicts"] for side in c["values"] for h in side["handles"]}
    assert {found[handle] for handle in listed} == rivals


@settings(max_examples=60, derandomize=True, deadline=None)
@given(days=st.lists(st.lists(steps, max_size=4), min_size=len(DAYS), max_size=len(DAYS)))
def test_reads_match_the_model(new_desk, days):
    desk, state, states, history = new_desk(), set(), {}, []
    for today, moves in zip(DAYS, days, strict=True):
        for operation, fact in moves:
            entity, value, source, (start, end) = fact
            row = desk.fact(value, source, date(start), date(end), entity=entity)
            if operation == "add":
                desk.send("assert", row | {"replace": False})
                state = state | {fact}
            elif operation == "assert":
                desk.send("assert", row)
                state = after_assert(state, fact)
            else:
                before, state = state, after_retract(state, fact)
                try:
                    desk.send("retract", row)
                    assert state != before
                except koinii.KoiniiError:
                    assert state == before
        check(desk.send("query-current"), state, today)
        earlier, history = history, desk.send("query-history")["history"]
        assert history[: len(earlier)] == earlier
        states[today] = state, history
        desk.wait(days=1)
    for known, (state, history) in states.items():
        check(desk.send("query-as-of", as_of=date(known)), state, known)
        check(desk.send("query-as-of", as_of=date(known), at="any"), state, None)
        assert desk.send("query-history", as_of=date(known))["history"] == history
        for day in DAYS:
            check(desk.send("query-as-of", as_of=date(known), at=date(day)), state, day)
