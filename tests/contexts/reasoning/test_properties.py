"""The engine against the naive model, on random histories.

KOINII_SEEDS=5000 runs longer, and KOINII_SEEDS=70:71 runs one history again.
"""

import os
from contextlib import suppress
from random import Random

import pytest

import koinii
from tests.contexts.reasoning import model
from tests.contexts.reasoning.worlds import CONTEXTS, DAYS, Dice, World, parse

SEEDS = range(*map(int, os.environ.get("KOINII_SEEDS", "16").split(":")))
STEPS = 30
QUERIES = [
    [parse(text) for text in query]
    for query in (["(c ?x)"], ["(q ?x)"], ["(path ?x ?y)"], ["(s ?x)", "(t ?x)"], ["(not (r ?x))"])
]

each_seed = pytest.mark.parametrize("seed", SEEDS)


def begin(seed, path=None):
    dice, world = Dice(Random(seed)), World(path)
    for _ in range(dice.random.choice((0, 3, 6))):
        world.write(dice.edge())
    return dice, world


def assert_agrees(world, expected, as_of=None):
    for number, (found, beliefs) in enumerate(zip(world.strengths(as_of), expected, strict=True)):
        wanted = beliefs.strengths()
        extra, missing = found.items() - wanted.items(), wanted.items() - found.items()
        assert not extra and not missing, f"{world}\nday {number}: {extra=}\n{missing=}"


def assert_reads_agree(world, expected, number, as_of=None):
    beliefs = expected[number]
    assert world.clashes(number, as_of) == beliefs.clashes(), str(world)
    for context in CONTEXTS:
        for query in QUERIES:
            found = world.answers(query, number, context, as_of)
            assert found == beliefs.ask(query, context), f"{world}\n{query} in {context}"


def assert_once_proper(world, firings):
    """The model takes earlier copies on trust, so each must have been in its place once."""
    lattices = [model.Lattice(CONTEXTS, {}), *world.lattices]
    for rule, facts, edges, context in firings:
        if all(edge.sentence[0] == "genlCx" for edge in edges):
            needed = [node.context for node in (rule, *facts)]
            assert any(context in lattice.placements(needed) for lattice in lattices), str(world)


def has_earlier_copies(world):
    with_them, without = world.expected(world.firings()), world.expected()
    return [day.levels for day in with_them] != [day.levels for day in without]


@each_seed
def test_beliefs_are_the_models_after_every_write_and_as_of_it(seed):
    dice, world = begin(seed)
    history = {}
    for _ in range(STEPS):
        world.step(dice)
        firings = world.firings()
        assert_once_proper(world, firings)
        history[world.kb.head] = expected = world.expected(firings)
        assert_agrees(world, expected)
    assert_reads_agree(world, expected, dice.random.choice(DAYS))
    for commit, expected in history.items():
        assert_agrees(world, expected, commit)
    commit = dice.random.choice(list(history))
    assert_reads_agree(world, history[commit], dice.random.choice(DAYS), commit)


@each_seed
@pytest.mark.parametrize("in_parts", [False, True])
def test_beliefs_follow_the_lattice_as_it_churns(seed, in_parts, monkeypatch):
    if in_parts:
        monkeypatch.setattr("contexts.rows.Rows.count_with_predicate", lambda _, __, most: most)
        monkeypatch.setattr("contexts.edges._SAMPLE", 3 + seed % 3)
        monkeypatch.setattr("contexts.lattice._MANY", 1 + seed % 3)
    dice, world = Dice(Random(seed)), World()
    random = dice.random
    dice.contexts = CONTEXTS[: random.choice((2, 3, 5))]
    for _ in range(random.choice((8, 16))):
        world.write(dice.write(list(world.asserted)))
    dice.contexts = CONTEXTS
    for _ in range(STEPS):
        if in_parts and random.random() < 0.7:
            world.kb.engine.journal.cache.clear()
        edges = [node for node in world.asserted if node.sentence[0] == "genlCx"]
        if len(edges) > random.randrange(2, 9):
            world.retract(*random.sample(edges, random.choice((1, 1, 2))))
        else:
            world.write(dice.edge())
        assert_agrees(world, world.expected(world.firings()))


@each_seed
def test_arrival_order_does_not_matter(seed):
    dice, world = begin(seed)
    writes = [dice.edge() for _ in range(4)]
    world = World()
    for write in writes:
        world.write(write)
    for _ in range(STEPS // 2):
        write = dice.write(list(world.asserted))
        if world.write(write) is None:
            writes.append(write)
    for _ in range(3):
        other, waiting = World(), dice.random.sample(writes, len(writes))
        for write in waiting:
            sentence = write.node.sentence
            if sentence[0] == "except" and sentence[1] not in other.handles:
                waiting.append(write)
            elif other.write(write):
                # R7 refuses whichever opponent comes second, so this order is another history.
                break
        else:
            if has_earlier_copies(world) or has_earlier_copies(other):
                assert_agrees(other, world.expected(other.firings()))
            else:
                assert other.strengths() == world.strengths(), str(other)


@each_seed
def test_without_defeat_or_hiding_earlier_copies_change_no_answer(seed):
    dice, world = begin(seed)
    dice.hiding = 0
    dice.sentences = [s for s in dice.sentences if not {"not", "disjoint", "functional"} & {*s}]
    dice.sentences = [s for s in dice.sentences if s[-1][0] not in ("not", "disjoint")]
    for _ in range(STEPS):
        world.step(dice)
    for number, beliefs in enumerate(world.expected()):
        for context in dice.contexts:
            for query in QUERIES:
                found = world.answers(query, number, context)
                assert found == beliefs.ask(query, context), f"{world}\n{query} in {context}"


@each_seed
def test_asserting_then_retracting_leaves_the_beliefs_of_never_asserting(seed):
    dice, world = begin(seed)
    for _ in range(STEPS // 2):
        world.write(dice.write(list(world.asserted)))
    for _ in range(8):
        before, known = world.strengths(), dict(world.asserted)
        had_copies = has_earlier_copies(world)
        write = dice.edge() if dice.random.random() < 0.3 else dice.write(list(known))
        if write.node not in known and world.write(write) is None:
            world.retract(write.node)
            if had_copies or has_earlier_copies(world):
                assert_agrees(world, world.expected(world.firings()))
            else:
                assert world.strengths() == before, str(world)
    world.retract(*world.asserted)
    assert world.stored() == {}, str(world)


class Undo(Exception):
    pass


@each_seed
def test_rollback_and_reopening_leave_no_trace(seed, tmp_path):
    dice, world = begin(seed, tmp_path / "kb.db")
    for _ in range(5):
        before = world.stored()
        kept = dict(world.asserted), set(world.strict), dict(world.handles)
        with suppress(Undo), world.kb.transaction():
            for _ in range(3):
                world.step(dice)
            raise Undo
        world.log.append("the last three were rolled back")
        world.asserted, world.strict, world.handles = kept
        assert world.stored() == before
        with world.kb.transaction():
            for _ in range(5):
                world.step(dice)
        if dice.random.random() < 0.5:
            world.kb.close()
            world.kb = koinii.open(tmp_path / "kb.db", durability="process")
        expected = world.expected(world.firings())
        assert_agrees(world, expected)
    assert_reads_agree(world, expected, dice.random.choice(DAYS))
    world.kb.close()
