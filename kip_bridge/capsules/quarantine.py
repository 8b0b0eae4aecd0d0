"""Capsules that wait for review. Nothing of one is an element, a move or searchable until then."""

import orjson

from contexts.engine import Engine
from kip_bridge.capsules.rights import is_owner
from kip_bridge.errors import KipError
from kip_bridge.schema.values import Json, brief
from kip_bridge.store.snapshot import Principal

_PART = 1_000_000
_OF_ONE = "FROM kip_quarantine WHERE import_id = ? AND principal = ?"


class Quarantine:
    """The owner sees all that waits, and another principal what it put there."""

    def __init__(self, engine: Engine, principal: Principal) -> None:
        self._store, self._journal = engine.store, engine.journal
        self._principal = principal

    def hold(self, summary: Json, text: str) -> None:
        key = summary["import_id"], self._principal.id
        first = orjson.dumps(summary | {"principal": key[1]}).decode()
        if self._store.rows(f"SELECT 1 {_OF_ONE} AND part = 0 AND content = ?", (*key, first)):
            return
        self._store.rows(f"DELETE {_OF_ONE}", key)
        parts = [first, *(text[start : start + _PART] for start in range(0, len(text), _PART))]
        rows = [(*key, number, part) for number, part in enumerate(parts)]
        self._store.run_many("INSERT INTO kip_quarantine VALUES (?, ?, ?, ?)", rows)
        self._journal.changed = True

    def summaries(self) -> list[Json]:
        sql = "SELECT principal, content FROM kip_quarantine WHERE part = 0 ORDER BY import_id, 1"
        return [
            orjson.loads(content)
            for principal, content in self._store.rows(sql)
            if is_owner(self._principal) or principal == self._principal.id
        ]

    def find(self, import_id: str | None) -> Json:
        """The summary with that id; given None, the only one."""
        found = [each for each in self.summaries() if import_id in (None, each["import_id"])]
        if not found:
            named = "Nothing" if import_id is None else f"No Capsule {brief(import_id)}"
            raise KipError("NotFoundOrNotVisible", f"{named} is in quarantine.")
        if len({each["import_id"] for each in found}) > 1:
            message = "Several Capsules are in quarantine; give the import id of one."
            raise KipError("IdentitySelectorRequired", message)
        return found[0]

    def text_of(self, summary: Json) -> str:
        key = summary["import_id"], summary["principal"]
        rows = self._store.rows(f"SELECT content {_OF_ONE} AND part > 0 ORDER BY part", key)
        return "".join(row[0] for row in rows)

    def remove(self, import_id: str, principal: str) -> None:
        if self._store.rows(f"DELETE {_OF_ONE} RETURNING 1", (import_id, principal)):
            self._journal.changed = True
