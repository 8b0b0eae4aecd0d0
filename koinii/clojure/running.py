"""Running Clojure code from Python."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from contexts.errors import KoiniiError, excerpt
from contexts.terms import Term, to_term
from koinii.clojure.calls import clojure_kb
from koinii.clojure.data import decode, to_clojure
from koinii.clojure.jvm import java_class, own
from koinii.knowledge_base import KnowledgeBase
from koinii.speech_acts import is_remote


def evaluate(source: str, kb: KnowledgeBase | None = None) -> Term:
    """Run Clojure source as a script is run, and return its last value. None if that is a `def`."""
    value = run_source(source, "source", kb)
    if isinstance(value, java_class("clojure.lang.Var")):
        return None
    return to_term(decode(str(invoke(own("koinii.wire/encode"), value))))


def run_script(
    path: str | os.PathLike[str], kb: KnowledgeBase | None = None, arguments: Sequence[str] = ()
) -> None:
    """Run a file in the namespace `user`, with `kb` bound there and our namespaces loaded."""
    run_source(read_script(path), os.fspath(path), kb, arguments)


def read_script(path: str | os.PathLike[str]) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise KoiniiError("bad-text", f"{path} is not UTF-8; save it as UTF-8.") from None


class Function:
    """A Clojure function, such as `Function("my.app/review")`, that takes and returns terms.

    A knowledge base among the arguments arrives as a `kb`.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.var = invoke(own("koinii.host/find-function"), name)
        if self.var is None:
            raise KoiniiError(
                "not-found",
                f"Clojure has no function {excerpt(name)!r}; name it with its namespace, as in "
                "user/review, after the script that defines it has run.",
            )

    def __repr__(self) -> str:
        return f"<Clojure function {self.name}>"

    def __call__(self, *arguments: Any) -> Term:
        values = [
            clojure_kb(argument) if _is_kb(argument) else to_clojure(argument)
            for argument in arguments
        ]
        return call(self.var, *values)


def _is_kb(value: object) -> bool:
    return isinstance(value, KnowledgeBase) or is_remote(value)


def call(function: Any, *values: Any) -> Term:
    """As `invoke`, for a result that is a term."""
    return to_term(decode(str(invoke(own("koinii.host/call"), function, *values))))


def invoke(function: Any, *values: Any) -> Any:
    """Call a function with Clojure values. What it throws becomes a KoiniiError."""
    try:
        return function.invoke(*values)
    except java_class("java.lang.Throwable") as error:
        raise _translated(error) from error


def run_source(
    source: str, path: str, kb: KnowledgeBase | None = None, arguments: Sequence[str] = ()
) -> Any:
    """The last value, as Clojure has it."""
    run, bound = own("koinii.host/run"), None if kb is None else clojure_kb(kb)
    # Java writes to the same descriptor from a buffer of its own.
    sys.stdout.flush()
    return invoke(run, source, path, os.path.basename(path), bound, to_clojure(list(arguments)))


def _translated(error: Any) -> KoiniiError:
    code, message, place = own("koinii.host/describe").invoke(error)
    return KoiniiError(str(code or "clojure"), f"{place}: {message}" if place else str(message))
