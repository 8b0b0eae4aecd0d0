"""Making a move that is given as plain data, within its agent's rights and hearing."""

from collections.abc import Iterable, Mapping
from typing import Any

from contexts.checks import check_handle, require
from contexts.errors import KoiniiError, excerpt
from contexts.terms import Collection, List, Term, to_term
from koinii.agent import Agent
from koinii.conversation.rebuttals import rebuttal_of
from koinii.simulation.board import Board, Heard
from koinii.simulation.situation import Move, sentence_of
from koinii.speaker import cite, statement

FIELDS = {
    "claim": (("sentence",), ()),
    "say": (("text",), ()),
    "query": (("question",), ()),
    "answer": (("target", "content"), ()),
    "endorse": (("target",), ()),
    "justify": (("target",), ("ground", "cites")),
    "dispute": (("target",), ("reason", "cites")),
    "revise": (("target", "sentence"), ()),
    "retract": (("target",), ()),
    "vote": (("target", "stance"), ()),
    "refuse": (("target",), ()),
    "not_understood": (("target",), ()),
    "rule": (("sentence",), ()),
    "wait": ((), ()),
}
"""For each op, the fields that it needs and those that it may have."""

_ALLOWED = {
    op: frozenset({"op", "as", "confidence", "prompted_by", *needed, *optional})
    for op, (needed, optional) in FIELDS.items()
}


class Lapsed(Exception):
    """The move's target went after the move was chosen, which is no fault of its speaker."""


def check_form(move: object) -> str:
    """The move's op."""
    if type(move) is not dict and not isinstance(move, Mapping):
        raise _malformed(f'A move is a dict such as {{"op": "wait"}}, not {excerpt(repr(move))}.')
    op = move.get("op")
    if not isinstance(op, str) or op not in FIELDS:
        raise _malformed(f"{excerpt(repr(op))} is not an op; choose from {', '.join(FIELDS)}.")
    for field in FIELDS[op][0]:
        if move.get(field) is None:
            raise _malformed(f"The op {op} needs the field {field}.")
    if not _ALLOWED[op].issuperset(move):
        extra = next(field for field in move if field not in _ALLOWED[op])
        raise _malformed(f"The op {op} has no field {excerpt(extra)}.")
    return op


def _malformed(message: str) -> KoiniiError:
    return KoiniiError("bad-move", message)


class Mouthpiece:
    """Makes one agent's moves in the knowledge base, and posts them on the board."""

    def __init__(self, agent: Agent, name: str, board: Board) -> None:
        self.agent = agent
        self.name = name
        self._board = board
        self.labels: dict[str, int | None] = {}
        """The handles of this turn's moves by their `as`; None for a move that was not made."""

    def make(self, op: str, move: Move) -> Heard | None:
        """The move as others hear it; None if it only repeats one that stands."""
        label = move.get("as")
        if label is not None:
            if not isinstance(label, str):
                raise _malformed(f"A label given with as is text, not {excerpt(repr(label))}.")
            self.labels[label] = None
        confidence = move.get("confidence")
        details = {} if confidence is None else {"confidence": confidence}
        made: list[Heard] = getattr(self, "_" + op)(move, details)
        if label is not None and made[0].op != "retract":
            self.labels[label] = made[0].handle
        return self._publish(made)

    def cast_ballot(self, target: int, stance: str) -> Heard | None:
        return self._publish(self._ballot(target, stance, {}))

    def admit_puzzlement(self, target: int) -> Heard | None:
        """Record `notUnderstood` about any move in the channel."""
        return self._publish(self._puzzled_by(target, {}))

    def _publish(self, made: list[Heard]) -> Heard | None:
        board, new = self._board, False
        for heard in made:
            if heard.op == "retract":
                self._forget(heard.handle)
            elif heard.handle not in board.moves:
                board.add(heard, _named_by(heard))
            else:
                continue
            new = True
        return made[0] if new else None

    def heard(self, reference: object) -> Heard:
        """The move that a handle or label names, standing or not, if it reached this agent."""
        if isinstance(reference, str):
            if reference not in self.labels:
                raise _malformed(
                    f"No earlier move of this turn has the label {excerpt(reference)}."
                )
            if (reference := self.labels[reference]) is None:
                raise Lapsed
        handle = check_handle(reference)
        move = self._board.moves.get(handle)
        if move is None or not self._board.reaches(move, self.name):
            raise KoiniiError("not-heard", f"{self.name} has heard no move {excerpt(handle)}.")
        return move

    def all_heard(self, references: object) -> list[Heard]:
        if isinstance(references, str | Mapping) or not isinstance(references, Iterable):
            raise _malformed(f"Expected a list of handles, not {excerpt(repr(references))}.")
        return [self.heard(reference) for reference in references]

    def _target(self, reference: object) -> Heard:
        move = self.heard(reference)
        if move.handle not in self._board.standing:
            raise Lapsed
        return move

    def _revocable(self, reference: object) -> int:
        move = self._target(reference)
        if move.op == "rule":
            raise _malformed("A ruling stands for the rest of the run.")
        return move.handle

    def _content(self, value: Any) -> Term:
        term = to_term(value)
        for handle in term.handles if isinstance(term, Collection) else ():
            self._target(handle)
        return term

    def _sentence(self, value: Any) -> List:
        sentence = sentence_of(value)
        for handle in sentence.handles:
            self.heard(handle)
        return sentence

    def _post(
        self,
        handle: int,
        op: str,
        sentence: List | None = None,
        target: int | None = None,
        content: Term = None,
    ) -> Heard:
        return Heard(handle, self._board.round, self.name, op, sentence, target, content)

    def _forget(self, handle: int) -> None:
        """Take a move off the board, with the replies that the knowledge base swept."""
        board, waiting = self._board, [handle]
        while waiting:
            gone = waiting.pop()
            if gone in board.standing:
                board.remove(gone, "retract" if gone == handle else "swept")
                waiting += (
                    reply
                    for reply in board.naming.pop(gone, ())
                    if reply in board.standing and self.agent.kb.sentex(reply) is None
                )

    # One method for each op. Each returns what it wrote, the move itself first.

    def _claim(self, move: Move, details: Any) -> list[Heard]:
        sentence = self._sentence(move["sentence"])
        return [self._post(self.agent.claim(sentence, **details), "claim", sentence)]

    def _say(self, move: Move, details: Any) -> list[Heard]:
        return self._claim({"sentence": statement(move["text"])}, details)

    def _query(self, move: Move, details: Any) -> list[Heard]:
        question = self._content(move["question"])
        return [self._post(self.agent.query(question, **details), "query", content=question)]

    def _answer(self, move: Move, details: Any) -> list[Heard]:
        target, content = self._target(move["target"]).handle, self._content(move["content"])
        handle = self.agent.answer(target, content, **details)
        return [self._post(handle, "answer", None, target, content)]

    def _endorse(self, move: Move, details: Any) -> list[Heard]:
        target = self._target(move["target"])
        handle = self.agent.endorse(target.handle, **details)
        return [self._post(handle, "endorse", target.sentence, target.handle)]

    def _justify(self, move: Move, details: Any) -> list[Heard]:
        target, grounds = self._target(move["target"]), self._grounds(move, "ground")
        if not grounds:
            raise Lapsed if move.get("cites") else _malformed("justify needs a ground or cites.")
        with self.agent.kb.transaction():
            return [self._give(target.handle, ground, details) for ground in grounds]

    def _dispute(self, move: Move, details: Any) -> list[Heard]:
        target, grounds = self._target(move["target"]), self._grounds(move, "reason")
        engine = self.agent.kb.engine
        with engine.writing:
            handle = self.agent.dispute(target.handle, **details)
            rebuttal = rebuttal_of(engine.rows, require(engine.present, handle))
            assert rebuttal is not None
            return [
                self._post(rebuttal.handle, "claim", rebuttal.sentence),
                self._post(handle, "dispute", rebuttal.sentence, target.handle),
                *(self._give(rebuttal.handle, ground, {}) for ground in grounds),
            ]

    def _grounds(self, move: Move, field: str) -> list[Term]:
        grounds = [] if move.get(field) is None else [self._content(move[field])]
        cited = [heard.handle for heard in self.all_heard(move.get("cites") or ())]
        if standing := [handle for handle in cited if handle in self._board.standing]:
            grounds.append(cite(*standing))
        return grounds

    def _give(self, target: int, ground: Term, details: Any) -> Heard:
        handle = self.agent.justify(target, ground, **details)
        return self._post(handle, "justify", None, target, ground)

    def _revise(self, move: Move, details: Any) -> list[Heard]:
        old, sentence = self._revocable(move["target"]), self._sentence(move["sentence"])
        new = self._post(self.agent.revise(old, sentence, **details), "claim", sentence)
        return [new] if new.handle == old else [new, self._post(old, "retract")]

    def _retract(self, move: Move, _details: Any) -> list[Heard]:
        target = self._revocable(move["target"])
        self.agent.retract(target)
        return [self._post(target, "retract")]

    def _vote(self, move: Move, details: Any) -> list[Heard]:
        return self._ballot(self._target(move["target"]).handle, move["stance"], details)

    def _ballot(self, target: int, stance: str, details: Any) -> list[Heard]:
        return [
            self._post(self.agent.vote(target, stance, **details), "vote", None, target, stance)
        ]

    def _refuse(self, move: Move, details: Any) -> list[Heard]:
        target = self.heard(move["target"]).handle
        return [self._post(self.agent.refuse(target, **details), "refuse", None, target)]

    def _not_understood(self, move: Move, details: Any) -> list[Heard]:
        return self._puzzled_by(self.heard(move["target"]).handle, details)

    def _puzzled_by(self, target: int, details: Any) -> list[Heard]:
        handle = self.agent.not_understood(target, **details)
        return [self._post(handle, "not_understood", None, target)]


def _named_by(move: Heard) -> tuple[int, ...]:
    cited = move.content.handles if isinstance(move.content, Collection) else ()
    return cited if move.target is None else (move.target, *cited)
