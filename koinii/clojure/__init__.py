"""Clojure in the conversation. Java starts when something here is first called.

`koinii.clojure.vaelii` moves conversations to and from Vaelii.
"""

from koinii.clojure.calls import clojure_kb
from koinii.clojure.data import from_clojure, to_clojure
from koinii.clojure.running import Function, evaluate, run_script
from koinii.clojure.strategies import Strategy

__all__ = [
    "Function",
    "Strategy",
    "clojure_kb",
    "evaluate",
    "from_clojure",
    "run_script",
    "to_clojure",
]
