"""Sentexes as N-Quads. Every other syntax, and every query, starts from these.

The default graph describes what was said. A context's own graph has what holds there.
"""

from collections import defaultdict
from collections.abc import Iterator

from contexts import names
from contexts.identity import agent_key
from contexts.sentex import STRENGTHS, Sentex
from contexts.spans import ALWAYS, DAWN, DOOM, contains
from contexts.supports import supports_of
from contexts.terms import Collection, Keyword, List, Symbol, Term, handle_of
from koinii import vocabulary
from koinii.conversation.moves import content_of, op_of
from koinii.formats.rdf.names import (
    PREFIXES,
    boolean,
    double,
    integer,
    iri,
    sentex_iri,
    text,
    time,
)
from koinii.formats.selection import Selection


def _ours(name: str) -> str:
    return iri("koinii", name)


_TYPE = iri("rdf", "type")
_LABEL = iri("rdfs", "label")
_IS_SENTEX = f"{_TYPE} {_ours('Sentex')}", f"{_TYPE} {iri('prov', 'Entity')}"
_SENTENCE, _CONTEXT, _PREDICATE, _ARITY, _NEGATED, _STATUS, _STRENGTH, _COMMIT, _ACT, _HOLDS = map(
    _ours,
    (
        "sentence", "context", "predicate", "arity", "negated", "status", "strength", "commit",
        "act", "holds",
    ),
)  # fmt: skip
_GENERATED_AT = iri("prov", "generatedAtTime")
_ATTRIBUTED_TO = iri("prov", "wasAttributedTo")
_CITATIONS = {
    vocabulary.ANSWERS: iri("cito", "repliesTo"),
    vocabulary.ENDORSES: iri("cito", "agreesWith"),
    vocabulary.DISPUTES: iri("cito", "disputes"),
    vocabulary.JUSTIFIES: iri("cito", "supports"),
    vocabulary.VOTES_FOR: iri("cito", "agreesWith"),
    vocabulary.VOTES_AGAINST: iri("cito", "disagreesWith"),
    vocabulary.NOT_UNDERSTOOD: iri("cito", "repliesTo"),
    vocabulary.REFUSE: iri("cito", "repliesTo"),
}
_BELIEVED = "believed"


def _lines(subject: str, properties: list[str]) -> str:
    return f"{subject} " + f" .\n{subject} ".join(properties) + " .\n"


class Quads:
    """Iterating gives N-Quads in UTF-8, a page of sentexes at a time."""

    def __init__(self, selection: Selection, *, named_graphs: bool = True) -> None:
        self._selection = selection
        self._named_graphs = named_graphs
        self._agents: dict[str, str] = {}
        self._contexts: set[str] = set()
        self._graphs: defaultdict[str, list[str]] = defaultdict(list)
        self.count = 0
        """How many sentexes have been described."""
        self.true_until = DOOM
        """When a period next begins or ends, so that a status may change without a commit."""

    def __iter__(self) -> Iterator[bytes]:
        selection = self._selection
        for page in selection.pages():
            live = [
                sentex
                for sentex in page
                if sentex.removed is None and not sentex.context.startswith(names.RECORDS_PREFIX)
            ]
            with selection.engine.reading:
                statuses = [self._status(sentex) for sentex in live]
                premises = self._premises(live)
            parts = [
                self._describe(sentex, status, premises.get(sentex.handle))
                for sentex, status in zip(live, statuses, strict=True)
            ]
            for context, triples in self._graphs.items():
                self._contexts.add(context)
                if self._named_graphs and triples:
                    ending = f" {iri('context', context)} .\n"
                    parts.append(ending.join(triples) + ending)
            self._graphs.clear()
            self.count += len(live)
            yield "".join(parts).encode()
        yield "".join((*self._describe_contexts(), *self._describe_agents())).encode()

    def _status(self, sentex: Sentex) -> str:
        view = self._selection.view
        at = view.at
        assert at is not None
        if not sentex.timeless:
            bounds = (self.true_until, *sentex.period, *sentex.held)
            self.true_until = min(bound for bound in bounds if bound > at)
        if not sentex.holds_at(at):
            start, end = sentex.period
            return "expired" if at >= end else "pending" if at < start else "defeated"
        if sentex.handle in view.theory.excepts.by_key:
            viewer = self._selection.context or sentex.context
            if contains(view.hidden(sentex.handle, viewer), at):
                return "hidden"
        return _BELIEVED

    def _premises(self, sentexes: list[Sentex]) -> dict[int, set[int]]:
        """The rules and facts that each follows from. A layer's records are not among them."""
        found: defaultdict[int, set[int]] = defaultdict(set)
        store, handles = self._selection.engine.store, [sentex.handle for sentex in sentexes]
        for support in supports_of(store, handles, self._selection.commit):
            if support.rule is not None:
                found[support.conclusion].update((support.rule, *support.facts))
        rows = self._selection.view.rows
        if rows.guard is None:
            return found
        readable = rows.many(set[int]().union(*found.values())).keys()
        return {handle: premises & readable for handle, premises in found.items()}

    def _describe(self, sentex: Sentex, status: str, premises: set[int] | None) -> str:
        node, sentence, negated = sentex_iri(sentex.handle), sentex.positive, sentex.negated
        terms = _Terms(sentex.handle)
        head, *arguments = map(terms.write, sentence.items)
        context = iri("context", sentex.context)
        properties = [
            *_IS_SENTEX,
            f"{_SENTENCE} {text(sentex.text)}",
            f"{_CONTEXT} {context}",
            f'{_STATUS} "{status}"',
            f"{_NEGATED} {boolean(negated)}",
            f"{_PREDICATE} {head}",
            f"{_ARITY} {integer(len(arguments))}",
            *[f"{_ours(f'arg{place}')} {value}" for place, value in enumerate(arguments, 1)],
            f"{_COMMIT} {integer(sentex.added)}",
            f"{_GENERATED_AT} {time(sentex.created)}",
            *self._qualifiers(sentex, terms),
        ]
        holds = status == _BELIEVED
        if sentex.is_move:
            properties += _as_move(sentex, sentence, holds)
        if sentex.predicate == names.IMPLIES and not negated:
            properties += [
                f"{_TYPE} {_ours('Rule')}",
                f"{_ours('antecedent')} {arguments[0]}",
                f"{_ours('conclusion')} {arguments[1]}",
                f"{_ours('defeasible')} {boolean(bool(sentex.defeasible))}",
            ]
        if premises:
            derived = iri("prov", "wasDerivedFrom")
            properties += [f"{derived} {sentex_iri(premise)}" for premise in sorted(premises)]
        graph = self._graphs[sentex.context]
        if holds:
            graph.append(f"{context} {_HOLDS} {node}")
            if not negated and len(arguments) in (1, 2) and _is_subject(sentence.items[1]):
                subject, *rest = arguments
                graph.append(f"{subject} {head} {rest[0]}" if rest else f"{subject} {_TYPE} {head}")
        return _lines(node, properties) + "".join(terms.descriptions)

    def _qualifiers(self, sentex: Sentex, terms: "_Terms") -> Iterator[str]:
        if sentex.creator is not None:
            key = agent_key(sentex.creator)
            self._agents.setdefault(key, sentex.creator)
            yield f"{_ATTRIBUTED_TO} {iri('agent', key)}"
        if not sentex.stated:
            yield f"{_ours('asserted')} {boolean(False)}"
        if level := sentex.belief or sentex.stated:
            yield f'{_STRENGTH} "{STRENGTHS[level]}"'
        if sentex.confidence is not None:
            yield f"{_ours('confidence')} {double(sentex.confidence)}"
        if sentex.period is not ALWAYS:
            yield from _bounds(*sentex.period)
        if sentex.patches is not None and (held := sentex.held) != sentex.period:
            for start, end in zip(held[::2], held[1::2], strict=True):
                yield f"{_ours('believedDuring')} {terms.node('Period', list(_bounds(start, end)))}"

    def _describe_contexts(self) -> Iterator[str]:
        selection = self._selection
        with selection.engine.reading:
            edges = selection.view.theory.lattice.edges()
        sees: defaultdict[str, list[str]] = defaultdict(list)
        for viewer, seen in edges:
            hidden = viewer.startswith(names.RECORDS_PREFIX) or seen.startswith(
                names.RECORDS_PREFIX
            )
            if not hidden and (selection.seen is None or viewer in selection.seen):
                sees[viewer].append(f"{_ours('sees')} {iri('context', seen)}")
                self._contexts.update((viewer, seen))
        for context in sorted(self._contexts):
            properties = [f"{_TYPE} {_ours('Context')}", f"{_LABEL} {text(context)}"]
            yield _lines(iri("context", context), properties + sees[context])

    def _describe_agents(self) -> Iterator[str]:
        for key, name in self._agents.items():
            properties = [f"{_TYPE} {iri('prov', 'Agent')}", f"{_LABEL} {text(name)}"]
            yield _lines(iri("agent", key), properties)


def _as_move(sentex: Sentex, sentence: List, holds: bool) -> Iterator[str]:
    op = op_of(sentex)
    yield f'{_ACT} "{op}"'
    if isinstance(content := content_of(sentex), str):
        yield f"{_ours('content')} {text(content)}"
    if op in ("claim", "query") or (target := handle_of(sentence.items[-1])) is None:
        return
    yield f"{_ours('target')} {sentex_iri(target)}"
    # A citation reads as a fact about the present, so a lapsed reply makes none.
    if holds and sentex.predicate in _CITATIONS:
        yield f"{_CITATIONS[sentex.predicate]} {sentex_iri(target)}"
        if sentex.predicate == vocabulary.JUSTIFIES:
            for cited in dict.fromkeys(sentence.handles[:-1]):
                yield f"{iri('cito', 'citesAsEvidence')} {sentex_iri(cited)}"


def _is_subject(term: Term) -> bool:
    return type(term) is Symbol or handle_of(term) is not None


def _bounds(start: int, end: int) -> Iterator[str]:
    if start != DAWN:
        yield f"{_ours('validFrom')} {time(start)}"
    if end != DOOM:
        yield f"{_ours('validUntil')} {time(end)}"


class _Terms:
    """The terms of one sentex. A collection gets an IRI, so no reader can rename or merge it."""

    def __init__(self, handle: int) -> None:
        self._handle = handle
        self.descriptions: list[str] = []

    def write(self, term: Term) -> str:
        if type(term) is Symbol:
            name = term.text
            return iri("variable", name[1:]) if name[0] == "?" else iri("symbol", name)
        if isinstance(term, str):
            return text(term)
        if isinstance(term, Collection):
            if (handle := handle_of(term)) is not None:
                return sentex_iri(handle)
            members = enumerate(map(self.write, term.items), 1)
            properties = [f"{iri('rdf', f'_{place}')} {member}" for place, member in members]
            return self.node(type(term).__name__, properties)
        if isinstance(term, Keyword):
            return iri("keyword", term.name)
        if isinstance(term, bool):
            return boolean(term)
        if isinstance(term, int):
            return integer(term)
        return double(term) if isinstance(term, float) else _ours("nil")

    def node(self, kind: str, properties: list[str]) -> str:
        node = f"<{PREFIXES['term']}{self._handle}-{len(self.descriptions) + 1}>"
        self.descriptions.append(_lines(node, [f"{_TYPE} {_ours(kind)}", *properties]))
        return node
