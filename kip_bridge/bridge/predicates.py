"""How sentences spell KIP's predicates, so that none of them is read as an act, mark or rule."""

from itertools import chain, count

from contexts import names
from contexts.engine import Engine
from contexts.terms import Symbol, is_symbol_name
from kip_bridge.bridge.symbols import NAMESPACE, spelled
from kip_bridge.schema import GENERIC, Predicate

ENDORSES, DISPUTES, STATEMENT = "endorses", "disputes", "statement"
SUPERSEDES = names.SUPERSEDES

ENGINE_WORDS = names.THEORY_PREDICATES | {names.AND, names.NOT, names.DEFAULT_RULE}
ACTS = frozenset(
    {
        "queries", "answers", "justifies", ENDORSES, DISPUTES,
        "notUnderstood", "refuse", "votesFor", "votesAgainst",
    }
)  # fmt: skip
"""Their first argument is the speaker."""
_RECORDS = {
    SUPERSEDES, "contested", "disputeNotified", "disputeStale", "rulingOn", "registeredAgent",
    "kipRecord", "purged", "sentexHandle",
}  # fmt: skip
RESERVED = ENGINE_WORDS | ACTS | _RECORDS
"""This layer cannot import Koinii's vocabulary; a test keeps the two in step."""

_CACHE = "kip predicates"


def escaped(name: str) -> str:
    return NAMESPACE + (spelled(name) or "predicate")


class _Spellings:
    def __init__(self, engine: Engine) -> None:
        rows = engine.store.rows("SELECT lineage, name FROM kip_predicates")
        self.symbols = {lineage: Symbol(name) for lineage, name in rows}
        self.lineages: dict[str, str] = {name: lineage for lineage, name in rows}


class Predicates:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def _known(self) -> _Spellings:
        return self._engine.cached(_CACHE, lambda: _Spellings(self._engine))

    def lineage_named(self, name: str) -> str | None:
        return self._known().lineages.get(name)

    def symbol_for(self, predicate: Predicate) -> Symbol:
        """Its local name, unless that is reserved or another package's predicate has it."""
        known = self._known()
        if predicate.lineage in known.symbols:
            return known.symbols[predicate.lineage]
        name = predicate.name
        usable = name not in RESERVED and _is_predicate_name(name)
        if usable and predicate.package_ref == GENERIC:
            return Symbol(name)
        base = escaped(name)
        spellings = chain([name] if usable else [], [base], (f"{base}-{n}" for n in count(2)))
        name = next(each for each in spellings if each not in known.lineages)
        sql = "INSERT INTO kip_predicates VALUES (?, ?)"
        self._engine.store.rows(sql, (predicate.lineage, name))
        self._engine.journal.cache_changed()
        known.lineages[name] = predicate.lineage
        symbol = known.symbols[predicate.lineage] = Symbol(name)
        return symbol


def _is_predicate_name(name: str) -> bool:
    return is_symbol_name(name) and name[0] != "?"
