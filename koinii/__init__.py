"""Koinii: a knowledge base that several agents share.

>>> import koinii
>>> deploy = koinii.open().channel("CxDeploy")
>>> claim = deploy.join("Atlas").claim("(usesDatabase Prod Postgres)")
>>> _ = deploy.join("Cyra").dispute(claim, reason="We moved in May.")
>>> [(dispute.supporters, dispute.opponents) for dispute in deploy.disputes()]
[(['Atlas'], ['Cyra'])]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from contexts.clashes import Clash
from contexts.engine import Retraction
from contexts.errors import KoiniiError
from contexts.feed import Change
from contexts.reader import read
from contexts.sentex import Sentex
from contexts.terms import Keyword, List, Map, Symbol, Term, Vector, show
from koinii import speech_acts
from koinii.adjudication.disputes import Dispute
from koinii.agent import Agent
from koinii.channel import Channel
from koinii.conversation.moves import Move
from koinii.knowledge_base import KnowledgeBase
from koinii.opening import open
from koinii.speaker import cite, statement

if TYPE_CHECKING:
    from koinii import clojure, temporal
    from koinii.formats.rdf import to_rdflib

__all__ = [
    "Agent",
    "Change",
    "Channel",
    "Clash",
    "Dispute",
    "Keyword",
    "KnowledgeBase",
    "KoiniiError",
    "List",
    "Map",
    "Move",
    "Retraction",
    "Sentex",
    "Symbol",
    "Term",
    "Vector",
    "cite",
    "clojure",
    "open",
    "read",
    "show",
    "speech_acts",
    "statement",
    "temporal",
    "to_rdflib",
]


def __getattr__(name: str) -> Any:
    """The parts that need heavy libraries load when first named."""
    if name == "to_rdflib":
        return import_module("koinii.formats.rdf").to_rdflib
    if name in ("clojure", "simulation", "temporal"):
        return import_module(f"koinii.{name}")
    raise AttributeError(f"module 'koinii' has no attribute {name!r}")
