"""A Vaelii store as one side of a transfer."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Self, cast

from contexts import names
from contexts.errors import KoiniiError
from contexts.identity import THE_MAJORITY, agent_key
from contexts.sentences import predicate_of
from contexts.terms import Keyword, List, Symbol, Term, is_symbol_name
from koinii.clojure import jvm
from koinii.clojure.data import decode, keyed, name_term, to_clojure
from koinii.clojure.running import call, invoke
from koinii.clojure.vaelii.sides import (
    Held,
    Holdings,
    Qualities,
    pair_of,
    predicates_in,
    without_wrapper,
)

_OLDEST_JAVA = 21
_MARKS_CONTEXT = "CxDisputes"
_UNREADABLE = Symbol("unreadable")


class VaeliiSide:
    """The store in a folder, or a new one in memory. Use it in a `with`."""

    name = "Vaelii"

    def __init__(self, folder: str | os.PathLike[str] | None = None, *, writing: bool = True):
        self._closer = "discard-from-memory" if folder is None else "close-folder"
        if folder is None:
            self._kb = invoke(_function("open-in-memory"))
            return
        path = Path(folder).expanduser().absolute()
        _check_folder(path, writing)
        opener = _function("open-folder")
        try:
            self._kb = invoke(opener, str(path))
            if writing:
                invoke(_function("with-vocabulary"), self._kb)
        except KoiniiError as error:
            raise KoiniiError("vaelii", f"Vaelii cannot open {path}: {error.message}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.ask(self._closer)

    def ask(self, function: str, *terms: Any) -> Any:
        """Call a function of koinii.vaelii on this store."""
        return call(_function(function), self._kb, *map(to_clojure, terms))

    def holdings(self) -> Holdings:
        rows = invoke(_function("rows"), self._kb)
        found = [self._held(decode(str(facts)), str(sentence)) for facts, sentence in rows]
        _name_members(found)
        return {held.handle: held for held in found}

    def _held(self, facts: Any, encoded: str) -> Held:
        handle, context, creator, stated, believed, built_in, kind, pairs, other_keys, ours = facts
        try:
            sentence, obstacle = decode(encoded), kind and f"Koinii has no way to hold {kind}."
        except KoiniiError as error:
            sentence, obstacle = List((_UNREADABLE, self.ask("printed", handle))), error.message
        held = Held(handle, sentence, context, creator, stated, believed, built_in)
        held.member, held.qualities = ours[0], Qualities(*ours[1:])
        held.rules_on = tuple(pair_of(*pair) for pair in pairs)
        held.obstacle = obstacle
        if context == _MARKS_CONTEXT:
            held.obstacle = "Koinii keeps its own marks on disputes."
        if stated is None and obstacle is None and _acts_on(predicate_of(sentence)):
            # Such as the (binaryPredicate p) that Vaelii concludes from an (arity p 2).
            held.built_in = predicate_of(sentence) not in (names.GENL, names.DISJOINT, "equals")
        if other_keys:
            held.caveat = f"Koinii has no place for {', '.join(sorted(other_keys))} in provenance."
        return held

    def find(self, sentence: List, context: str) -> int | None:
        if _command_in(sentence):
            return None
        return cast(
            int | None, self.ask("find-handle", [without_wrapper(sentence), Symbol(context)])
        )

    def store(self, held: Held, sentence: List) -> int:
        check_is_data(sentence)
        provenance = {
            "created": held.created_ms,
            "koinii/agent": held.member,
            "koinii/confidence": held.qualities.confidence,
            "koinii/valid-from": held.qualities.valid_from,
            "koinii/valid-until": held.qualities.valid_until,
        }
        options = keyed(
            {
                "creator": name_term(held.creator),
                "strength": Keyword(held.stated or "default"),
                "provenance": keyed(provenance),
            }
        )
        return cast(int, self.ask("store", [sentence, Symbol(held.context), options]))

    def spend_handle(self) -> int:
        return cast(int, self.ask("spend-handle"))

    def mark_ruling(self, handle: int, pair: tuple[int, int]) -> None:
        self.ask("mark-ruling", handle, list(pair))

    def in_one_batch(self, work: Callable[[], object]) -> None:
        def run(_: object) -> None:
            work()

        invoke(_function("in-one-batch"), self._kb, jvm.java_function(run))


def foreign_meaning(sentence: List) -> str | None:
    """A warning, if Vaelii's engine acts on a predicate that is an ordinary one in Koinii."""
    for predicate in predicates_in(sentence):
        if predicate not in names.THEORY_PREDICATES and _acts_on(predicate):
            return f"Vaelii gives {predicate} a meaning; to Koinii it is an ordinary predicate."
    return None


def check_is_data(sentence: Term) -> None:
    """An agent's claim must not run a command in Vaelii, nor write another's context there."""
    if command := _command_in(sentence):
        raise KoiniiError("vaelii", f"Vaelii would take ({command} …) as a command, not store it.")


def _command_in(sentence: Term) -> str | None:
    commands = (p for p in predicates_in(sentence) if p == "ist" or p.startswith(("do/", "set/")))
    return next(commands, None)


@cache
def _acts_on(predicate: str | None) -> bool:
    if predicate is None or predicate == names.NOT or not is_symbol_name(predicate):
        return False
    return bool(call(_function("acts-on?"), to_clojure(Symbol(predicate))))


def _name_members(found: list[Held]) -> None:
    """Vaelii does not record who has joined a channel, but the edges that joining makes show it."""
    speakers = {"Cx" + agent_key(h.creator): h.creator for h in reversed(found) if h.creator}
    edges = [
        (held, str(held.sentence.items[1]), str(held.sentence.items[2]))
        for held in found
        if predicate_of(held.sentence) == names.GENL_CX and held.stated and not held.built_in
    ]
    hubs = {viewer for _, viewer, seen in edges if seen in speakers}
    speaking = {viewer for _, viewer, seen in edges if seen == names.SPEECH_ACTS} - hubs
    shared = {h.context for h in found if h.stated and speakers.get(h.context, "") != h.creator}
    silent = {
        context: context[2:] for context in speaking - shared if not names.is_built_in(context)
    }
    agents = silent | speakers | {THE_MAJORITY.home: THE_MAJORITY.name}
    for held, viewer, seen in edges:
        if held.member is None and viewer not in agents and not names.is_built_in(viewer):
            held.member = agents.get(seen)


def _check_folder(path: Path, writing: bool) -> None:
    if (path / "records").is_dir():
        return
    if not writing:
        raise KoiniiError(
            "not-found", f"{path} holds no Vaelii store; give the :dir of one that is on disk."
        )
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise KoiniiError(
            "bad-input", f"{path} is not a Vaelii store; give one, or a new or empty folder."
        )


def _function(name: str) -> Any:
    _load_vaelii()
    return jvm.own(f"koinii.vaelii/{name}")


@cache
def _load_vaelii() -> None:
    if not jvm.classpath(jvm.VAELII_CLASSPATH):
        raise KoiniiError(
            "no-vaelii",
            f"Vaelii is not part of Koinii. Set {jvm.VAELII_CLASSPATH} to your own copy and its "
            "libraries, as `lein classpath` prints them in its folder.",
        )
    jvm.start()
    java = int(jvm.java_class("java.lang.Runtime").version().feature())
    if java < _OLDEST_JAVA:
        raise KoiniiError(
            "no-vaelii",
            f"Vaelii needs Java {_OLDEST_JAVA} or later, and this is Java {java}; set JAVA_HOME.",
        )
    try:
        invoke(jvm.own("koinii.host/find-function"), "vaelii.core/open-kb")
    except KoiniiError as error:
        raise KoiniiError(
            "no-vaelii", f"Vaelii did not load; check {jvm.VAELII_CLASSPATH}. {error.message}"
        ) from error
