"""The Proposition of a sentence and the Concepts of its terms, made when first needed."""

from contextlib import suppress
from typing import Any

from contexts.sentences import Literal, digest
from contexts.sentex import Sentex
from contexts.terms import Collection, Keyword, List, Symbol, Term, is_symbol_name, show
from kip_bridge.bridge.actors import Actors
from kip_bridge.bridge.pairs import SOURCE, Pairs, source_of
from kip_bridge.bridge.predicates import RESERVED, STATEMENT, Predicates
from kip_bridge.bridge.symbols import Symbols
from kip_bridge.errors import KipError
from kip_bridge.kml.ensure import ensure_proposition
from kip_bridge.schema import (
    GENERIC,
    STATEMENT_TYPE,
    SYMBOL_TYPE,
    Predicate,
    canonical_literal,
    check_tuple,
)
from kip_bridge.schema.change import is_imported
from kip_bridge.store.elements import Element, state_of
from kip_bridge.store.tables import text_key
from kip_bridge.store.transaction import Transaction

HOLDS = "holds"
"""A statement is the Proposition (its Statement Concept, holds, true)."""
_LONGEST_SYMBOL = 200
_LONGEST_NAME = 200
# A record escapes its text twice more, and must itself fit in a sentence.
_LONGEST_TEXT = 400_000


class Propositions:
    def __init__(
        self, pairs: Pairs, symbols: Symbols, predicates: Predicates, actors: Actors
    ) -> None:
        self._pairs = pairs
        self._symbols = symbols
        self._predicates = predicates
        self._actors = actors

    def proposition_for(self, tx: Transaction, said: Sentex) -> str:
        """For the sentence of `said`, less its `not`."""
        literal = Literal(said.positive)
        # Whoever repeats or denies a sentence means the Proposition that it stands for already.
        known = self._pairs.proposition_for(literal.key)
        if known and is_imported(tx.need(known)):
            # A Capsule's words may name other things than ours, so only a reply means its own.
            known = self._pairs.proposition_behind(said.handle)
        if known and state_of(tx.need(known)) == "active":
            return known
        items, value = literal.positive.items, True
        if len(items) == 3 and _is_nameable(items[0]) and literal.predicate not in RESERVED:
            subject = self._concept_for(tx, items[1], said.handle)
            value = self._value_for(tx, items[2], said.handle)
            predicate = self._predicate_for(tx, literal.predicate, subject, value)
        else:
            subject = self._concept_for(tx, literal.positive, said.handle)
            predicate = _generic(tx, HOLDS)
        found = ensure_proposition(tx, subject, predicate, value)
        if tx.is_new(found):
            tx.edit(found)["_system"].setdefault(SOURCE, said.handle)
        return found

    def actor_for(self, tx: Transaction, name: str, source: int) -> str:
        """The Concept that an agent is bound to, or else one that is made to stand for it."""
        concept = self._actors.concept_of(name)
        if concept is None:
            concept = self._stand_in(tx, name, source)
            self._actors.add(name, concept)
        return _canonical(tx, concept)

    def _stand_in(self, tx: Transaction, name: str, source: int) -> str:
        if is_symbol_name(name) and len(name) <= _LONGEST_SYMBOL and name[0] != "?":
            named = self._concept_of_symbol(tx, name, source)
            # A name is never identity: a Concept that KIP made, or speaks through, is another's.
            if source_of(tx.need(named)) and not self._actors.agents_of(named):
                return named
        concept = _new_concept(tx, SYMBOL_TYPE, source, name=name)
        self._symbols.assign(concept)
        return str(concept["id"])

    def _value_for(self, tx: Transaction, term: Term, source: int) -> Any:
        if not isinstance(term, Symbol | Keyword | Collection) and len(show(term)) <= _LONGEST_TEXT:
            with suppress(KipError):
                return canonical_literal(term)
        return {"id": self._concept_for(tx, term, source)}

    def _concept_for(self, tx: Transaction, term: Term, source: int) -> str:
        if _is_nameable(term):
            return _canonical(tx, self._concept_of_symbol(tx, str(term), source))
        return _canonical(tx, _statement_for(tx, term, source))

    def _concept_of_symbol(self, tx: Transaction, name: str, source: int) -> str:
        concept_id = self._symbols.concept_named(name) or self._actors.concept_of(name)
        if concept_id is None:
            key = {} if _keyed(tx, SYMBOL_TYPE, name) else {"key": name}
            concept_id = str(_new_concept(tx, SYMBOL_TYPE, source, name=name, **key)["id"])
            self._symbols.add(concept_id, name)
        return concept_id

    def _predicate_for(self, tx: Transaction, name: str, subject: str, value: Any) -> Predicate:
        """A package's predicate if the tuple fits it, and otherwise the generic one."""
        found = tx.schema.find("predicates", self._predicates.lineage_named(name) or name)
        if found is not None and found.package_ref != GENERIC:
            with suppress(KipError):
                predicate = tx.schema.predicate(found.ref, write=True)
                check_tuple(tx.schema, predicate, {"id": subject}, value, tx.get)
                return predicate
        return _generic(tx, name)


def _is_nameable(term: Term) -> bool:
    return type(term) is Symbol and len(term.text) <= _LONGEST_SYMBOL


def _canonical(tx: Transaction, concept_id: str) -> str:
    return concept_id if tx.is_new(concept_id) else tx.snapshot.canonical(concept_id)


def _generic(tx: Transaction, name: str) -> Predicate:
    ref = f"{GENERIC}/{name}"
    if tx.schema.find("predicates", ref) is None:
        tx.install(None, name)
    return tx.schema.predicate(ref)


def _keyed(tx: Transaction, type_ref: str, key: str) -> list[Element]:
    return tx.snapshot.select(
        "concept", {"key": text_key(key), "type": tx.schema.lineage(type_ref)}
    )


def _new_concept(tx: Transaction, type_ref: str, source: int, **members: Any) -> Element:
    if tx.schema.find("concept_types", type_ref) is None:
        tx.install(None)
    concept = tx.create("concept", schema_ref=type_ref, **members)
    concept["_system"][SOURCE] = source
    return concept


def _statement_for(tx: Transaction, term: Term, source: int) -> str:
    """The Concept for a sentence or value that KIP has no form for."""
    text = show(term)
    key = digest(text)
    identity = STATEMENT_TYPE, key
    if identity not in tx.identities:
        stored = _keyed(tx, STATEMENT_TYPE, key)
        if stored and source_of(stored[0]):
            return str(stored[0]["id"])
        attributes: dict[str, Any] = {"sentence": text[:_LONGEST_TEXT]}
        if len(text) > _LONGEST_TEXT:
            attributes["truncated"] = True
        members = {"name": _wording(term)[:_LONGEST_NAME], "attributes": attributes}
        members |= {} if stored else {"key": key}
        tx.identities[identity] = _new_concept(tx, STATEMENT_TYPE, source, **members)["id"]
    return tx.identities[identity]


def _wording(term: Term) -> str:
    if type(term) is List and len(term) == 2 and term.text.startswith(f"({STATEMENT} "):
        term = term.items[1]
    return term if isinstance(term, str) and term else show(term)
