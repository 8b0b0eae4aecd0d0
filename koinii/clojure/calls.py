"""What the namespaces koinii.speech-acts and koinii.core do to a knowledge base.

Each call takes the terms that Clojure passed and returns its result as EDN. Stored sentences are
EDN already, so a result is put together from their text without parsing them.
"""

from collections.abc import Callable, Iterable
from typing import Any

from contexts.errors import KoiniiError, excerpt
from contexts.instants import to_iso
from contexts.reader import read
from contexts.sentex import Sentex
from contexts.terms import List, Map, Symbol, Term, Vector, is_variable, show
from koinii import speech_acts
from koinii.clojure.data import decode, name_term, plain
from koinii.clojure.jvm import java_function, own
from koinii.knowledge_base import KnowledgeBase


def clojure_kb(kb: KnowledgeBase) -> Any:
    """The value that Clojure code passes as `kb`."""

    def call(request: Any) -> str:
        name, _, arguments = str(request).partition(" ")
        try:
            return _CALLS[name](kb, *decode(arguments))
        except KoiniiError as error:
            return _refusal(error)

    def transact(body: Any) -> str:
        try:
            # Not kb.transaction(): in a server's, a move has no handle yet to give to Clojure.
            with kb.engine.writing:
                body.invoke()
        except KoiniiError as error:
            return _refusal(error)
        return "nil"

    make = own("koinii.wire/knowledge-base")
    return make.invoke(java_function(call), java_function(transact), repr(kb))


def _refusal(error: KoiniiError) -> str:
    return f"![{show(error.code)} {show(error.message)}]"


def sentex_map(sentex: Sentex | None) -> str:
    if sentex is None:
        return "nil"
    strength, extras = sentex.strength, ""
    if sentex.confidence is not None:
        extras += f" :confidence {sentex.confidence!r}"
    if start := sentex.valid_from:
        extras += f' :valid-from "{to_iso(start)}"'
    if end := sentex.valid_until:
        extras += f' :valid-until "{to_iso(end)}"'
    return (
        f"{{:id {sentex.handle} :handle {sentex.handle} :sentence {sentex.text} "
        f":context {sentex.context} :creator {show(name_term(sentex.creator))} "
        f":truth {':false' if sentex.negated else ':true'} "
        f":strength {':' + strength if strength else 'nil'}{extras}}}"
    )


def _vector(members: Iterable[str]) -> str:
    return f"[{' '.join(members)}]"


def _scope(context: Any) -> Any:
    """A variable, such as `?ctx`, stands for anywhere."""
    return None if is_variable(context) else context


def _move(make: Callable[..., int]) -> Callable[..., str]:
    return lambda *arguments: str(make(*arguments))


def _listing(find: Callable[..., list[Sentex]]) -> Callable[..., str]:
    return lambda kb, subject, context=None: _vector(
        map(sentex_map, find(kb, subject, _scope(context)))
    )


def _load_speech_acts(kb: KnowledgeBase) -> str:
    speech_acts.load_speech_acts(kb)
    return "nil"


def _retract_move(kb: KnowledgeBase, handle: int) -> str:
    retraction = speech_acts.retract_move(kb, handle)
    removed = _vector(map(str, retraction.handles))
    return f"{{:removed-sentexes {retraction.removed_sentexes} :removed {removed}}}"


def _ask(kb: KnowledgeBase, pattern: Any, context: Any = None) -> str:
    return _vector(
        Map((Symbol(variable), value) for variable, value in bindings.items()).text
        for bindings in kb.ask(pattern, _scope(context))
    )


def _contradictions(kb: KnowledgeBase, context: Any = None) -> str:
    return _vector(
        f"{{:kind :{kind} :sides [{sentex_map(first)} {sentex_map(second)}]}}"
        for kind, first, second in kb.contradictions(_scope(context))
    )


def _run(kb: KnowledgeBase, body: Term) -> str:
    from koinii import operations

    if speech_acts.is_remote(kb):
        raise KoiniiError("not-remote", "run needs the store itself; use the other functions.")
    return _from_json(operations.run(operations.Caller.owner(kb), _fields(body)))


def _fields(body: Term) -> dict[str, Any]:
    """An operation as JSON has it."""
    from koinii import operations

    if type(body) is not Map:
        raise KoiniiError(
            "bad-input", f"An operation is a map with an :op, not {excerpt(show(body))}."
        )
    given = {str(plain(key)): value for key, value in body.entries()}
    fields = {name: plain(value) for name, value in given.items()}
    for name, argument in operations.find(fields.get("op")).arguments.items():
        value = given.get(name)
        if argument.field.holds == "content" and not isinstance(value, str | None):
            fields |= {name: show(value), "term": True}
        elif name == "operations" and isinstance(value, List | Vector):
            fields[name] = list(map(_fields, value))
    return fields


def _from_json(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{' '.join(_entry(name, member) for name, member in value.items())}}}"
    return _vector(map(_from_json, value)) if isinstance(value, list | tuple) else show(value)


def _entry(name: str, value: Any) -> str:
    # Only our own field names are keywords; a variable or a label stays text.
    key = ":" + name.replace("_", "-") if name.isascii() and name.isidentifier() else show(name)
    is_sentence = name == "sentence" and isinstance(value, str)
    return f"{key} {show(read(value)) if is_sentence else _from_json(value)}"


_CALLS: dict[str, Callable[..., str]] = {
    "load-speech-acts": _load_speech_acts,
    "speaker-context": speech_acts.speaker_context,
    "assert-claim": _move(speech_acts.assert_claim),
    "pose-query": _move(speech_acts.pose_query),
    "answer": _move(speech_acts.answer),
    "endorse": _move(speech_acts.endorse),
    "justify": _move(speech_acts.justify),
    "dispute": _move(speech_acts.dispute),
    "not-understood": _move(speech_acts.not_understood),
    "refuse": _move(speech_acts.refuse),
    "retract-move": _retract_move,
    "responder-of": lambda kb, handle: show(name_term(speech_acts.responder_of(kb, handle))),
    "answers-to": _listing(speech_acts.answers_to),
    "endorsements-of": _listing(speech_acts.endorsements_of),
    "sentex": lambda kb, handle: sentex_map(kb.sentex(handle)),
    "match": _listing(lambda kb, pattern, context: kb.match(pattern, context)),
    "ask": _ask,
    "contradictions": _contradictions,
    "run": _run,
}
