"""A Clojure function as an agent's strategy in a simulation."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from contexts.errors import KoiniiError, excerpt
from contexts.terms import Keyword, List, Map, Term, Vector, is_symbol_name, show
from koinii.clojure.data import decode, keyed, name_term, plain, to_clojure
from koinii.clojure.jvm import java_function, own
from koinii.clojure.running import Function, invoke, read_script, run_source

if TYPE_CHECKING:
    from koinii.simulation import Heard, Situation

_TERM_FIELDS = ("sentence", "question", "content", "ground", "reason")


class Strategy:
    """`Strategy("user/turn")`, or `Strategy("turn", "agents.clj")` to load a file first.

    The function takes a map of what its agent can see, and returns a move, several, or nil. Java
    starts on the first turn, so that a sweep can fork its workers before then.
    """

    def __init__(self, name: str, script: str | os.PathLike[str] | None = None) -> None:
        if not is_symbol_name(name):
            raise KoiniiError("bad-input", f"{excerpt(name)!r} is not a Clojure function's name.")
        self._name = name
        self._script = script
        self._source = None if script is None else read_script(script)

    def __repr__(self) -> str:
        return f"<Clojure strategy {self._name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Strategy, (self._name, self._script)

    @cached_property
    def _function(self) -> Any:
        if self._script is None:
            return Function(self._name).var
        # Resolved in the file's own namespace, and at once: another file may reuse the name.
        source = f"{self._source}\n(clojure.core/some-> (clojure.core/resolve '{self._name}) deref)"
        found = run_source(source, os.fspath(self._script))
        if found is None:
            raise KoiniiError("not-found", f"{self._script} does not define {self._name}.")
        return found

    def __call__(self, situation: "Situation", /, **options: Any) -> list[Any]:
        if self not in situation.memory:
            situation.memory[self] = self._begin(situation, options)
        turn = keyed(
            {
                "round": situation.round,
                "docket": _moves(situation.docket),
                "refusals": [
                    keyed({"code": refusal.code, "message": refusal.message})
                    for refusal in situation.refusals
                ],
            }
        )
        chosen = decode(str(invoke(situation.memory[self], to_clojure(turn))))
        if chosen is None:
            return []
        several = chosen.items if isinstance(chosen, List | Vector) else [chosen]
        return [_move(move) for move in several if move is not None]

    def _begin(self, situation: "Situation", options: dict[str, Any]) -> Any:
        fixed = {
            "name": name_term(situation.name),
            "neighbours": list(map(name_term, situation.neighbours)),
            "issues": list(situation.issues),
            "background": list(situation.background),
            "knows": list(situation.knows),
            "options": keyed({name.replace("_", "-"): value for name, value in options.items()}),
        }
        recall = java_function(lambda field: show(_moves(getattr(situation, str(field)))))
        seed = situation.random.getrandbits(63)
        return invoke(
            own("koinii.host/player"), self._function, to_clojure(keyed(fixed)), recall, seed
        )


def load(reference: str, folder: Path) -> Strategy:
    """For a scenario file's `clojure:file.clj:function` or `clojure:namespace/function`."""
    script, _, name = reference.rpartition(":")
    try:
        return Strategy(name, folder / script if script else None)
    except OSError as error:
        raise KoiniiError("bad-scenario", f"Cannot load {script}: {error.strerror}.") from None


def _moves(moves: Iterable["Heard"]) -> Vector:
    return Vector(
        keyed(
            move._asdict()
            | {"agent": name_term(move.agent), "op": Keyword(move.op.replace("_", "-"))}
        )
        for move in moves
    )


def _move(term: Term) -> Any:
    """Anything but a map is passed on as it is, for the simulation to record as a bad move."""
    if type(term) is not Map:
        return term
    fields = {str(plain(key)): value for key, value in term.entries()}
    return {name: _field(name, value) for name, value in fields.items()}


def _field(name: str, value: Term) -> Any:
    if name in _TERM_FIELDS:
        return value
    return list(map(plain, value)) if type(value) is List else plain(value)
