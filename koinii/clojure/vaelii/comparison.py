"""Playing a transcript on Koinii and on Vaelii, to see where they part."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import koinii
from contexts.errors import KoiniiError
from contexts.reader import read
from contexts.terms import Keyword, List, Map, Symbol, Term, Vector, show
from koinii.adjudication.lifecycle import sides_of
from koinii.clojure.data import keyed, name_term
from koinii.clojure.vaelii.beliefs import Finding, alteration, belief_differences, finding
from koinii.clojure.vaelii.koinii_side import KoiniiSide
from koinii.clojure.vaelii.sides import renumbered, with_handles
from koinii.clojure.vaelii.vaelii_side import VaeliiSide, check_is_data
from koinii.formats.report import Progress
from koinii.formats.transcripts import open_text, read_operations
from koinii.knowledge_base import KnowledgeBase
from koinii.operations import Caller, Operation
from koinii.operations.labels import Script
from koinii.operations.results.result import Json
from koinii.operations.table import split
from koinii.speaker import cite

_MALFORMED = frozenset({"bad-input", "bad-label", "syntax", "unknown-operation"})
_WRITES = frozenset({
    "join", "claim", "say", "query", "answer", "endorse", "justify", "dispute", "not_understood",
    "refuse", "vote", "disregard", "revise", "retract", "assert", "rule", "resolve_by_majority",
})  # fmt: skip


def _said(items: Iterable[Json]) -> Term:
    return List(Vector((read(item["sentence"]), Symbol(item["context"]))) for item in items)


def _sentexes(result: Json) -> Term:
    return _said(result["items"])


def _clashes(result: Json) -> Term:
    return List(_said(clash["sides"]) for clash in result["items"])


def _bindings(result: Json) -> Term:
    return List(Map((Symbol(v), read(t)) for v, t in item.items()) for item in result["items"])


_ANSWERS: dict[str, Callable[[Json], Term]] = {
    "join": lambda result: Symbol(result["context"]),
    "match": _sentexes,
    "answers_to": _sentexes,
    "endorsements_of": _sentexes,
    "ask": _bindings,
    "contradictions": _clashes,
    "conflicts": _clashes,
    "tally": lambda result: Vector((result["for"], result["against"])),
    "responder_of": lambda result: result["creator"],
    "strength_of": lambda result: result["strength"],
    "sees": lambda result: result["sees"],
    "argue": lambda result: result["verdict"],
}
"""Our result in the shape that koinii.vaelii/play gives Vaelii's. A list has no order."""


class Divergence(NamedTuple):
    where: str
    op: str
    koinii: str
    vaelii: str


class Unplayed(NamedTuple):
    where: str
    op: str
    reason: str


@dataclass
class Comparison:
    played: int = 0
    """How many operations both sides were given."""
    divergences: list[Divergence] = field(default_factory=list)
    """The operations that one side refused, or answered otherwise."""
    unplayed: list[Unplayed] = field(default_factory=list)
    beliefs: int = 0
    """How many beliefs Koinii had at the end."""
    differences: list[Finding] = field(default_factory=list)
    """What the two hold differently at the end."""

    @property
    def alike(self) -> bool:
        return not self.divergences and not self.differences


def compare(transcript: str | os.PathLike[str], *, progress: Progress | None = None) -> Comparison:
    """Play a transcript on a new knowledge base of each kind, both in memory."""
    with open_text(Path(transcript)) as file:
        steps = list(read_operations(file, str(transcript)))
    with koinii.open() as kb, VaeliiSide() as vaelii:
        match = _Match(kb, vaelii)
        for done, (where, body) in enumerate(steps, 1):
            try:
                match.play(where, *split(body))
            except KoiniiError as error:
                raise KoiniiError(error.code, f"{where}: {error.message}") from None
            if progress:
                progress(done, len(steps))
        return match.finish()


class _Unplayable(Exception):
    """Says why Vaelii cannot be given an operation."""


class _Match:
    def __init__(self, kb: KnowledgeBase, vaelii: VaeliiSide) -> None:
        self._kb = kb
        self._vaelii = vaelii
        self._script = Script(Caller.owner(kb))
        self._theirs: dict[int, int] = {}
        self._ours: dict[int, int] = {}
        self._comparison = Comparison()

    def play(self, where: str, operation: Operation, arguments: dict[str, Any]) -> None:
        op, comparison = operation.name, self._comparison
        if "limit" in operation.arguments:
            arguments["limit"] = None
        # Vaelii goes second, when running the operation has put handles in place of its labels.
        ours = _attempt(lambda: self._script.run_fields(operation, arguments))
        if isinstance(ours, KoiniiError) and ours.code in _MALFORMED:
            raise ours
        try:
            if isinstance(ours, KoiniiError) and ours.code == "unknown-label":
                raise _Unplayable(ours.message)
            fields = self._fields(operation, arguments)
        except _Unplayable as why:
            comparison.unplayed.append(Unplayed(where, op, str(why)))
            return
        theirs = _attempt(lambda: self._play_there(fields))
        comparison.played += 1
        if isinstance(ours, KoiniiError) != isinstance(theirs, KoiniiError):
            outcomes = (_verdict(ours), _verdict(theirs))
        elif isinstance(ours, KoiniiError):
            return
        elif op in _ANSWERS:
            outcomes = (_sorted(_ANSWERS[op](ours)), _sorted(renumbered(theirs, self._our_handle)))
        else:
            outcomes = self._pair_handles(ours, theirs)
        if outcomes[0] != outcomes[1]:
            comparison.divergences.append(Divergence(where, op, *outcomes))

    def _play_there(self, fields: dict[str, Any]) -> Any:
        for name in ("sentence", "upheld", "pattern"):
            check_is_data(fields.get(name))
        return self._vaelii.ask("play", keyed(fields))

    def _fields(self, operation: Operation, arguments: dict[str, Any]) -> dict[str, Any]:
        """The operation as Clojure data, with Vaelii's handles."""
        given = {name: value for name, value in arguments.items() if value is not None}
        if operation.name not in _WRITES and operation.name not in _ANSWERS:
            raise _Unplayable("Vaelii has no such operation.")
        if given.keys() & {"as_of", "at", "cursor"}:
            raise _Unplayable("Vaelii reads only the present, and all at once.")
        fields: dict[str, Any] = {"op": operation.name}
        try:
            if operation.name in ("rule", "resolve_by_majority"):
                fields["sides"] = self._sides(given)
            if given.get("cites"):
                fields["ground"] = renumbered(cite(*given["cites"]), self._their_handle)
            for name in given.keys() - {"cites", "dispute"}:
                holds = operation.arguments[name].field.holds
                fields[name] = self._field(name, given[name], holds, given.get("term", False))
        except KoiniiError as error:
            raise _Unplayable(error.message) from None
        return fields

    def _field(self, name: str, value: Any, holds: str | None, is_term: bool) -> Any:
        if name in ("agent", "arbiter", "creator"):
            return name_term(value)
        if name in ("channel", "context", "other"):
            return Symbol(value)
        if holds is None or (holds == "content" and not is_term):
            return value
        if isinstance(value, int):
            return self._their_handle(value)
        return renumbered(read(value), self._their_handle)

    def _sides(self, given: dict[str, Any]) -> list[int]:
        named = given.get("dispute") or given.get("target") or given["upheld"]
        with self._kb.engine.reading:
            lone = isinstance(named, list) and len(named) == 1
            sides = sides_of(self._kb.engine.present, named[0] if lone else named)
        return [self._their_handle(side.handle) for side in sides]

    def _their_handle(self, handle: int) -> int:
        if handle not in self._theirs and (sentex := self._kb.sentex(handle)):
            self._look_up(handle, sentex.sentence, sentex.context)
        if handle not in self._theirs:
            raise _Unplayable(f"It names handle {handle}, which Vaelii does not have.")
        return self._theirs[handle]

    def _our_handle(self, handle: int) -> Term:
        return self._ours.get(handle) or Symbol(f"vaelii-{handle}")

    def _look_up(self, handle: int, sentence: List, context: str) -> None:
        """Pair what no operation returned: an edge, a conclusion or a dispute's reason."""
        if all(named in self._theirs for named in sentence.handles):
            there = with_handles(sentence, self._theirs.get)
            if isinstance(found := _attempt(lambda: self._vaelii.find(there, context)), int):
                self._theirs[handle], self._ours[found] = found, handle

    def _pair_handles(self, ours: Json, theirs: Map | None) -> tuple[str, str]:
        """Learn the handles that a write gave, and check that it repeated and removed alike."""
        for name, there in theirs.entries() if theirs else ():
            here = ours.get(name.name) if isinstance(name, Keyword) else None
            if here is not None and isinstance(there, int):
                outcomes = (_novelty(here in self._theirs), _novelty(there in self._ours))
                self._theirs[here] = there
                self._ours.setdefault(there, here)
                if outcomes[0] != outcomes[1]:
                    return outcomes
        removed = [item for item in ours.get("removed", ()) if item["handle"] in self._theirs]
        kept = " ".join(
            item["sentence"]
            for item in removed
            if self._vaelii.ask("stored?", self._theirs[item["handle"]])
        )
        return (f"removed {kept}", "kept that") if kept else ("", "")

    def finish(self) -> Comparison:
        ours, theirs = KoiniiSide(self._kb).holdings(), self._vaelii.holdings()
        comparison, handles = self._comparison, self._theirs
        for held in ours.values():
            if held.handle not in handles and not held.built_in:
                self._look_up(held.handle, held.sentence, held.context)
            if held.stated and (stored := theirs.get(handles.get(held.handle, 0))):
                sent = with_handles(held.sentence, handles.get)
                if reason := alteration(held, sent, stored, "Vaelii"):
                    comparison.differences.append(finding("Koinii", held, reason))
        comparison.beliefs = sum(1 for h in ours.values() if h.believed and not h.built_in)
        comparison.differences += belief_differences(("Koinii", "Vaelii"), ours, theirs, handles)
        return comparison


def _attempt(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except KoiniiError as error:
        return error


def _verdict(outcome: object) -> str:
    return f"refused: {outcome.message}" if isinstance(outcome, KoiniiError) else "accepted"


def _novelty(known: bool) -> str:
    return "gave an earlier move's handle" if known else "gave a new handle"


def _sorted(answer: Term) -> str:
    """Printed with its rows in order, and the two sides of each clash too."""
    if type(answer) is not List:
        return show(answer)
    return f"({' '.join(sorted(map(_sorted, answer.items)))})"
