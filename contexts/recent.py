"""The rows that short reads have found since the last commit, by anyone.

Agents that wait for a reply ask the same thing again and again, and SQLite takes longer to lock
and unlock a file than to find the rows.
"""

from collections.abc import Callable
from typing import Any

from contexts.sentex import Sentex
from contexts.store import Store

_MOST_BYTES = 4_000_000
_BYTES_EACH = 500
"""About what a key, or a sentex apart from its text, takes."""
_MOST_ROWS = 64


class RecentReads:
    def __init__(self, store: Store, holding_now: Callable[[list[Sentex]], list[Sentex]]) -> None:
        self._store = store
        self._holding_now = holding_now
        self._stamp: object = None
        self._found: dict[object, list[Sentex]] = {}
        self._bytes = 0

    def believed(
        self, key: str | tuple[str, int], find: Callable[..., list[Sentex]], *arguments: Any
    ) -> list[Sentex]:
        """Those of `find(*arguments)` that hold now. It must run one statement, and no more.

        That is then its own snapshot. `key` names the read.
        """
        store = self._store
        with store.lock:
            # Taken first: a commit that comes before the statement then only spoils the stamp.
            stamp = store.stamp()
            if stamp is None:
                return self._holding_now(find(*arguments))
            if stamp != self._stamp or self._bytes > _MOST_BYTES:
                self._found, self._bytes, self._stamp = {}, 0, stamp
            found = self._found.get(key)
            if found is None:
                found = find(*arguments)
                if len(found) <= _MOST_ROWS:
                    self._bytes += _BYTES_EACH + len(key)
                    for sentex in found:
                        self._bytes += _BYTES_EACH + len(sentex.text)
                    self._found[key] = found
            return self._holding_now(found) if found else []
