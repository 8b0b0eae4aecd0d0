"""Random writes, and a knowledge base that makes them with the model looking on."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import koinii
from contexts.supports import supports_of
from tests.contexts.reasoning import model
from tests.contexts.reasoning.model import ALL_TIME, DEFAULT, MONOTONIC, Firing, Node, Rule

CONTEXTS = ("CxA", "CxB", "CxC", "CxD", "CxE")
DAYS = (0, 1, 2, 3)
_EPOCH = datetime(2020, 1, 1, tzinfo=UTC)
_PERIODS = [(start, end) for start in DAYS for end in (1, 2, 3, 99) if start < end]


def parse(text):
    return from_term(koinii.read(text), {})


def from_term(term, nodes):
    if not isinstance(term, koinii.List):
        return koinii.show(term)
    head = str(term[0])
    if head == "sentexHandle":
        return nodes[term[1]]
    parts = [from_term(item, nodes) for item in term.items]
    if head in ("implies", "exceptWhen"):
        body = parts[1][1:] if parts[1][0] == "and" else (parts[1],)
        return Rule(body, parts[2]) if head == "implies" else (head, body, parts[2])
    return tuple(parts)


def printed(sentence):
    if type(sentence) is Rule:
        return printed(("implies", ("and", *sentence.antecedents), sentence.conclusion))
    return sentence if type(sentence) is str else f"({' '.join(map(printed, sentence))})"


def _each(*texts):
    return [parse(text) for text in texts]


# A theme is a few sentences that bear on one another, so that short runs meet hard cases.
THEMES = {
    "chains": _each(
        "(implies (p ?x) (q ?x))", "(implies (q ?x) (r ?x))", "(implies (r ?x) (p ?x))",
        "(implies (and (p ?x) (s ?x)) (not (r ?x)))", "(implies (not (r ?x)) (t ?x))",
        "(p X)", "(q X)", "(s X)", "(not (q X))", "(not (p X))", "(r X)", "(m X)", "(p Y)",
        "(not (implies (p ?x) (q ?x)))", "(not (m X))", "(implies (s ?x) (m ?x))",
    ),
    "paths": _each(
        "(implies (link ?x ?y) (path ?x ?y))",
        "(implies (and (link ?x ?y) (path ?y ?z)) (path ?x ?z))",
        "(implies (and (path ?x ?y) (path ?y ?z)) (path ?x ?z))",
        "(link X Y)", "(link Y Z)", "(link Z X)", "(path Y X)", "(not (path X Z))", "(m X)",
        "(not (link X Y))",
    ),
    "types": _each(
        "(implies (c ?x) (q ?x))", "(implies (and (b ?x) (s ?x)) (t ?x))",
        "(implies (s ?x) (a ?x))", "(genl a b)", "(genl b c)", "(genl a c)", "(genl a b)",
        "(genl b m)", "(not (genl a b))", "(a X)", "(a X)", "(b X)", "(s X)", "(not (q X))",
        "(not (a X))",
    ),
    "derived types": _each(
        "(implies (kind ?x ?y) (genl ?x ?y))", "(implies (c ?x) (q ?x))",
        "(implies (q ?x) (genl a c))", "(implies (s ?x) (genl b m))", "(kind a b)", "(kind b c)",
        "(kind c a)", "(genl a b)", "(genl b c)", "(genl a c)", "(a X)", "(s X)",
        "(not (kind a b))", "(not (genl a c))",
    ),
    "constraints": _each(
        "(disjoint c d)", "(disjoint c d)", "(genl a b)", "(genl b c)", "(a X)", "(c X)", "(d X)",
        "(implies (s ?x) (d ?x))", "(implies (s ?x) (a ?x))", "(implies (d ?x) (t ?x))", "(s X)",
        "(functional port)", "(port X 1)", "(port X 2)", "(implies (s ?x) (port ?x 3))", "(m X)",
        "(not (disjoint c d))", "(implies (rivals ?x ?y) (disjoint ?x ?y))", "(rivals c d)",
    ),
}  # fmt: skip
_CONDITIONS = [
    tuple(_each(*texts))
    for texts in (["(m ?x)"], ["(m ?x)"], ["(not (m ?x))"], ["(m ?w)", "(s ?w)"], ["(t ?x)"])
]


class Write(NamedTuple):
    node: Node
    level: int
    strict: bool = True
    conditions: tuple = ()


class Dice:
    """Makes writes on one theme. Each run leaves some features out, to dig deeper in the rest."""

    def __init__(self, random):
        self.random = random
        self.sentences = THEMES[random.choice(sorted(THEMES))]
        self.contexts = CONTEXTS[: random.choice((1, 2, 3, 3, 4, 5))]
        self.timed, self.hiding, self.excepting = (random.choice((0, 0.2, 0.4)) for _ in range(3))
        # A transitive rule over a cycle of contexts has too many firings for the model.
        self.cycles = random.random() < 0.35 and self.sentences is not THEMES["paths"]

    def level(self):
        return self.random.choice((DEFAULT, MONOTONIC))

    def edge(self):
        ends = self.random.sample(self.contexts if self.contexts[1:] else CONTEXTS, 2)
        ends = ends if self.cycles else sorted(ends, reverse=True)
        return Write(Node(("genlCx", *ends), "CxUniverse"), self.level())

    def write(self, live):
        random = self.random
        context = random.choice(self.contexts)
        period = random.choice(_PERIODS) if random.random() < self.timed else ALL_TIME
        if live and random.random() < self.hiding / 2:
            node = Node(("except", random.choice(live)), context, period)
            return Write(node, self.level())
        node = Node(random.choice(self.sentences), context, period)
        if live and random.random() < 0.1:
            again = random.choice(live)
            node = node if again.sentence[0] == "exceptWhen" else again
        if type(node.sentence) is not Rule:
            return Write(node, self.level())
        conditions = random.choice(_CONDITIONS) if random.random() < self.excepting * 2 else ()
        return Write(node, self.level(), random.random() < 0.7, conditions)


def day(number):
    return _EPOCH + timedelta(days=number)


class World:
    def __init__(self, path=None):
        self.kb = koinii.open(path, durability="process")
        self.first_handle = self.kb.engine.journal.last_handle + 1
        self.asserted = {}
        self.strict = set()
        self.handles = {}
        self.lattices = []
        self.log = []

    def write(self, write):
        """Make the write, and return the code of its refusal if it is refused."""
        node, level, strict, conditions = write
        if node.sentence[0] == "except":
            text = f"(except (sentexHandle {self.handles[node.sentence[1]]}))"
        else:
            text = printed(node.sentence)
        text = text if strict else f"(set/defaultRule {text})"
        if conditions:
            text = f"(exceptWhen {printed(('and', *conditions))} {text})"
        start, end = node.period
        try:
            handle = self.kb.assert_(
                text,
                node.context,
                strength="monotonic" if level == MONOTONIC else "default",
                valid_from=day(start) if start else None,
                valid_until=day(end) if end < 99 else None,
            )
        except koinii.KoiniiError as error:
            self.log.append(f"refused as {error.code}: {text} in {node.context}")
            return error.code
        self.log.append(f"#{handle} {text} in {node.context}, level {level}, days {node.period}")
        if conditions:
            self._note(node._replace(sentence=("exceptWhen", conditions, node)), handle, level)
            handle = self.kb.sentex(handle).sentence.handles[0]
        self._note(node, handle, level)
        if strict:
            self.strict.add(node)
        return None

    def _note(self, node, handle, level):
        self.handles[node] = handle
        self.asserted[node] = max(level, self.asserted.get(node, 0))
        if node.sentence[0] == "genlCx":
            self.lattices.append(model.Lattice(CONTEXTS, self.asserted))

    def retract(self, *nodes):
        """Retract them in one change, with whatever names them, since a handle is not reused."""
        going = list(nodes)
        for node in going:
            going += [n for n in self.asserted if n.sentence[-1] == node and n not in going]
        self.log.append(f"retract {[self.handles[node] for node in going]}")
        with self.kb.transaction():
            self.kb.engine.retract_all([self.kb.sentex(self.handles[node]) for node in going])
        for node in going:
            del self.asserted[node]
            self.strict.discard(node)
        self.lattices.append(model.Lattice(CONTEXTS, self.asserted))

    def step(self, dice):
        roll, live = dice.random.random(), list(self.asserted)
        if roll < 0.18 and live:
            self.retract(*dice.random.sample(live, min(len(live), dice.random.choice((1, 1, 3)))))
        else:
            self.write(dice.edge() if roll < 0.35 else dice.write(live))

    # What the engine holds, in the model's terms

    def stored(self, as_of=None):
        """Each sentex that this world has added and not removed, with its node."""
        nodes, live = {}, {}
        with self.kb.engine.reading:
            for sentex in self.kb.engine.view(as_of).rows.scan(self.first_handle - 1):
                start, end = sentex.valid_from, sentex.valid_until
                period = ((start - _EPOCH).days if start else 0, (end - _EPOCH).days if end else 99)
                node = Node(from_term(sentex.sentence, nodes), sentex.context, period)
                nodes[sentex.handle] = node
                if sentex.removed is None:
                    live[sentex] = node
        return live

    def strengths(self, as_of=None):
        """For each day, the strength of each sentence in each context."""
        days = [{} for _ in DAYS]
        for sentex, node in self.stored(as_of).items():
            for number, found in enumerate(days):
                instant = int(day(number).timestamp()) * 10**6
                level = sum(
                    any(a <= instant < b for a, b in zip(spans[::2], spans[1::2], strict=True))
                    for spans in sentex.label
                )
                if level > found.get(node[:2], 0):
                    found[node[:2]] = level
        return days

    def firings(self):
        nodes = {sentex.handle: node for sentex, node in self.stored().items()}
        with self.kb.engine.reading:
            supports = supports_of(self.kb.engine.store, nodes)
        return {
            Firing(
                nodes[support.rule],
                tuple(nodes[handle] for handle in support.facts),
                tuple(nodes[handle] for handle in support.edges),
                nodes[support.conclusion].context,
            )
            for support in supports
        }

    def answers(self, patterns, number, context, as_of=None):
        query = printed(("and", *patterns))
        return {
            frozenset((name, koinii.show(value)) for name, value in bindings.items())
            for bindings in self.kb.ask(query, context, at=day(number), as_of=as_of)
        }

    def clashes(self, number, as_of=None):
        nodes = {sentex.handle: node for sentex, node in self.stored(as_of).items()}
        when = {"at": day(number), "as_of": as_of}
        return {
            (kind, frozenset({nodes[one.handle][:2], nodes[other.handle][:2]}))
            for kind, one, other in self.kb.contradictions(**when) + self.kb.conflicts(**when)
        }

    def expected(self, kept=()):
        """The model's beliefs on each day."""
        timed = any(node.period != ALL_TIME for node in self.asserted)
        days = [
            model.believe(CONTEXTS, self.asserted, self.strict, number, kept)
            for number in (DAYS if timed else DAYS[:1])
        ]
        return days if timed else days * len(DAYS)

    def __str__(self):
        return "\n".join(self.log)
