"""What earlier imports into a channel made of each node, kept with the retry keys."""

import json
from collections.abc import Callable

from contexts import retries
from contexts.journal import Journal
from contexts.sentences import digest

# The key says all there is to say about an entry.
_REQUEST = None


class Ledger:
    """An entry outlives its move, so that importing again does not undo a retraction."""

    def __init__(self, journal: Journal, channel: str) -> None:
        self._journal = journal
        self._scope = f"aif {channel}"

    def recall(self, entry: object) -> int | None:
        handle = retries.recall(self._journal, self._scope, _key(entry), repr(_REQUEST))
        return None if handle is None else int(handle)

    def once(self, entry: object, move: Callable[[], int]) -> int:
        """The handle that `entry` has, from `move` if it has none yet."""
        return retries.once(self._journal, self._scope, _key(entry), _REQUEST, move)


def _key(entry: object) -> str:
    return digest(json.dumps(entry))
