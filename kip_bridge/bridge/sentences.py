"""The sentence that a Proposition quotes."""

from typing import Any

from contexts.engine import Engine
from contexts.sentences import Literal, negate
from contexts.terms import List, Symbol, Term, relation
from kip_bridge.bridge.pairs import source_of
from kip_bridge.bridge.predicates import ENGINE_WORDS, RESERVED, Predicates, escaped
from kip_bridge.bridge.symbols import Symbols
from kip_bridge.schema import Environment
from kip_bridge.store.elements import Element

_CANONICAL_ID = Symbol("canonicalId")


class Sentences:
    def __init__(self, engine: Engine, symbols: Symbols, predicates: Predicates) -> None:
        self._engine = engine
        self._symbols = symbols
        self._predicates = predicates

    def literal_for(self, schema: Environment, proposition: Element, negated: bool) -> Literal:
        positive = self._as_first_said(proposition, negated) or self._tuple(schema, proposition)
        literal = Literal(negate(positive) if negated else positive)
        if self._engine.present.theory.traits(literal).other_arity is None:
            return literal
        # The vocabulary gives the name another number of arguments, so it means something else.
        positive = List((Symbol(escaped(literal.predicate)), *positive.items[1:]))
        return Literal(negate(positive) if negated else positive)

    def _as_first_said(self, proposition: Element, negated: bool) -> List | None:
        """The very sentence of the move that it mirrors, unless repeating that would forge one."""
        source = source_of(proposition)
        sentex = self._engine.rows.ever(source) if source else None
        if sentex is None or sentex.removal == "purged" or sentex.predicate in ENGINE_WORDS:
            return None
        if not negated and (sentex.predicate in RESERVED or sentex.positive.handles):
            return None
        return sentex.positive

    def _tuple(self, schema: Environment, proposition: Element) -> List:
        predicate = self._predicates.symbol_for(schema.predicate(proposition["predicate_ref"]))
        subject = self._symbols.term_for(proposition["subject"]["id"])
        return relation(predicate, subject, self._term(proposition["object"]))

    def _term(self, value: Any) -> Term:
        if type(value) is not dict:
            literal: Term = value
            return literal
        if "id" in value:
            return self._symbols.term_for(value["id"])
        return List((_CANONICAL_ID, value["canonical_id"]))
