"""Random debates, written out as docs/standing.md says, attack by attack, and solved by clingo."""

import re
from itertools import product

import clingo
from hypothesis import given, settings
from hypothesis import strategies as st

import koinii

COMPLETE_LABELLINGS = """
{ in(X) } :- arg(X).
out(X) :- att(Y, X), in(Y).
threatened(X) :- att(Y, X), not out(Y).
:- in(X), out(X).
:- in(X), threatened(X).
:- arg(X), not threatened(X), not in(X).
#show in/1. #show out/1.
"""

places = st.integers(0, 30)
grounds = st.lists(places, max_size=2)
moves = st.one_of(
    st.tuples(st.just("claim"), st.integers(0, 3), st.booleans()),
    st.tuples(st.just("dispute"), places, st.none() | grounds),
    st.tuples(st.just("justify"), places, grounds),
    st.tuples(st.just("endorse"), places),
    st.tuples(st.just("retract"), places),
)


def grounded(arguments, attacks):
    """What every complete labelling agrees on."""
    number = {argument: place for place, argument in enumerate(arguments)}
    facts = [f"arg({place})." for place in number.values()]
    facts += [f"att({number[one]}, {number[other]})." for one, other in attacks]
    control = clingo.Control(["--enum-mode=cautious", "--warn=none"])
    control.add(COMPLETE_LABELLINGS + "".join(facts))
    control.ground()
    models = []
    control.solve(on_model=lambda model: models.append(model.symbols(shown=True)))
    return {arguments[atom.arguments[0].number]: atom.name for atom in models[-1]}


def expected_labels(live):
    def position(sentence):
        if str(sentence[0]) == "not":
            text, sign = position(sentence[1])
            return text, not sign
        if str(sentence[0]) == "disputes" and (target := live.get(sentence[2][1])):
            text, sign = position(target)
            return text, not sign
        return str(sentence), True

    held = {position(sentence) for sentence in live.values()}
    argued = {("bare", side): side for side in held}
    attacks = []
    for handle, sentence in live.items():
        if str(sentence[0]) == "justifies":
            *cited, target = sentence.handles
            argued["justified", handle] = position(live[target])
            attacks += [
                (("doubt", position(live[h])), ("justified", handle)) for h in [*cited, handle]
            ]
    attacks += [(argument, ("doubt", side)) for argument, side in argued.items()]
    for (one, (text, sign)), (other, side) in product(argued.items(), repeat=2):
        if side == (text, not sign) and (one[0] == "justified" or other[0] == "bare"):
            attacks.append((one, other))
    labels = grounded([*argued, *(("doubt", side) for side in held)], attacks)
    names = {"out": "accepted", "in": "rejected", None: "undecided"}
    return {h: names[labels.get(("doubt", position(sentence)))] for h, sentence in live.items()}


def play(kb, agent, op, place, detail=None):
    handles = [row["handle"] for row in kb.moves() if not row["removed"]]
    if op == "claim" or not handles:
        agent.claim(f"(not (up Host{place}))" if detail is True else f"(up Host{place})")
        return
    target = handles[place % len(handles)]
    ground = None if detail is None else "I saw it."
    if detail:
        ground = koinii.cite(*(handles[cited % len(handles)] for cited in detail))
    if op == "retract":
        kb.retract(target)
    elif op == "endorse":
        agent.endorse(target)
    else:
        try:
            getattr(agent, op)(target, ground)
        except koinii.KoiniiError as error:
            # Disputing the denial of a move would forge that move.
            assert error.code == "reserved"


@settings(max_examples=max(300, settings.default.max_examples))
@given(st.lists(st.tuples(st.integers(0, 2), moves), min_size=6, max_size=25))
def test_labels_agree_with_clingo(script):
    with koinii.open() as kb:
        channel = kb.channel("CxDebate")
        agents = [channel.join(name) for name in ("Atlas", "Boreas", "Cyra")]
        for who, move in script:
            play(kb, agents[who], *move)
        rows = [row for row in kb.moves() if not row["removed"]]
        expected = expected_labels({r["handle"]: koinii.read(r["sentence"]) for r in rows})
        standings = channel.standing()
        assert {handle: standing.label for handle, standing in standings.items()} == {
            row["handle"]: expected[row["handle"]] for row in rows if row["op"] == "claim"
        }
        for standing in standings.values():
            assert standing.because or standing.reason == "Nobody opposes it."
            assert set(map(int, re.findall(r"#(\d+)", standing.reason))) <= set(standing.because)
