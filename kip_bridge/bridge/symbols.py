"""The symbol by which sentences name each Concept."""

import re

from contexts.engine import Engine
from contexts.identity import agent_key
from contexts.sentences import digest
from contexts.terms import Symbol, is_symbol_name, normal_text
from kip_bridge.bridge.pairs import number_of
from kip_bridge.schema import local_name
from kip_bridge.store.elements import Element

NAMESPACE = "kip/"
_LONGEST = 48
_MOST_REMEMBERED = 50_000
_CACHE = "kip symbols"
_words = re.compile(r"[^\W_]+").findall
_TAKEN = (
    "SELECT 1 FROM kip_symbols WHERE symbol IN (?, ?) UNION ALL SELECT 1 FROM agents WHERE key = ?"
)


def spelled(text: str) -> str | None:
    """`text` if it is a plain symbol; else its words run together, if they make one."""
    name = normal_text(text[: 4 * _LONGEST])
    if len(name) > _LONGEST or not _is_plain(name):
        name = normal_text("".join(word[0].upper() + word[1:] for word in _words(name))[:_LONGEST])
    return name if _is_plain(name) else None


def _is_plain(name: str) -> bool:
    return name[:1].isalpha() and "/" not in name and is_symbol_name(name)


class Symbols:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._store = engine.store
        engine.journal.on_rollback(lambda: engine.journal.cache.pop(_CACHE, None))

    def assign(self, concept: Element) -> None:
        """Name a new Concept. It never gets an agent's name, nor one that another has had."""
        wanted = spelled(concept.get("key", "")) or spelled(concept.get("name", ""))
        suffix = f"-C{number_of(concept['id'])}"
        name = wanted or (spelled(local_name(concept["schema_ref"])) or "Concept") + suffix
        while self._store.rows(_TAKEN, (name, digest(name), agent_key(name))):
            name += suffix
        self.add(concept["id"], name)

    def add(self, concept_id: str, name: str) -> None:
        self._store.rows("INSERT INTO kip_symbols VALUES (?, ?)", (number_of(concept_id), name))

    def concept_named(self, name: str) -> str | None:
        rows = self._store.rows("SELECT concept FROM kip_symbols WHERE symbol = ?", (name,))
        return f"C-{rows[0][0]}" if rows else None

    def name_of(self, element_id: str) -> str | None:
        """None for what is not a Concept, and for a Concept that has lost or never had one."""
        sql = "SELECT symbol FROM kip_symbols WHERE concept = ?"
        rows = self._store.rows(sql, (number_of(element_id),)) if element_id[0] == "C" else []
        return rows[0][0] if rows and rows[0][0][0] != "#" else None

    def term_for(self, element_id: str) -> Symbol:
        """An element with no symbol of its own goes by its id, as in `kip/E-3`."""
        known: dict[str, Symbol] = self._engine.cached(_CACHE, dict)
        if element_id not in known:
            if len(known) >= _MOST_REMEMBERED:
                known.clear()
            known[element_id] = Symbol(self.name_of(element_id) or NAMESPACE + element_id)
        return known[element_id]

    def erase(self, concept_id: str, name: str) -> None:
        """Keep only a digest, by which the symbol stays taken."""
        kept = digest(name)
        self._store.rows("DELETE FROM kip_symbols WHERE symbol = ?", (kept,))
        sql = "UPDATE kip_symbols SET symbol = ? WHERE concept = ?"
        self._store.rows(sql, (kept, number_of(concept_id)))
        self._engine.journal.cache.pop(_CACHE, None)
        self._engine.journal.cache_changed()
