"""How far a transcript has been imported, so that one that has grown goes on from there."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Any

import orjson

from contexts import retries
from contexts.errors import KoiniiError
from contexts.journal import Journal
from koinii.formats.scratch import Scratch
from koinii.operations.labels import labels_in

# An archive's merge carries the retry keys of these scopes, and renumbers their handles.
_ENDS = "transcript"
_OPENINGS = "transcript opening"
_LABELS = "transcript labels {}"


class Bookmark:
    """An import is known by a digest of all its lines, however they are spaced or ordered within.

    The labels that it gave are kept under that digest, so two transcripts may start alike.
    """

    def __init__(
        self, journal: Journal, channel: str | None, operations: Iterable[tuple[str, Any]]
    ) -> None:
        self._journal = journal
        self._digest = blake2b(orjson.dumps(channel))
        self._opening, self._is_familiar = "", False
        self.total = 0
        self.imported = 0
        """How many of the first operations were imported before."""
        self.labels = Scratch[str]()
        """The labels that those gave."""
        given = Scratch[str]()
        for where, body in operations:
            self._count(where, body)
            # A transcript whose first line is new is spared a look-up for every other.
            if self._is_familiar:
                given.update(dict.fromkeys(labels_in(body), 0))
                if self._recall(_ENDS, end := self._digest.hexdigest()) is not None:
                    self._resume_after(end, given)
                    given = Scratch[str]()

    def move_to_end(self, labels: Mapping[str, int]) -> None:
        """Record that every line has now been run, and the labels that they gave."""
        end = self._digest.hexdigest()
        if not self._is_familiar:
            self._remember(_OPENINGS, self._opening)
        self._remember(_ENDS, end)
        for label, handle in labels.items():
            if label not in self.labels:
                self._remember(_LABELS.format(end[:32]), _key_for(label), str(handle))

    def _count(self, where: str, body: Any) -> None:
        try:
            self._digest.update(orjson.dumps(body, option=orjson.OPT_SORT_KEYS))
        except TypeError:
            raise KoiniiError("too-deep", f"{where}: No operation nests so deep.") from None
        if not self.total:
            self._opening = self._digest.hexdigest()
            self._is_familiar = self._recall(_OPENINGS, self._opening) is not None
        self.total += 1

    def _resume_after(self, end: str, given: Iterable[str]) -> None:
        self.imported = self.total
        for label in given:
            if handle := self._recall(_LABELS.format(end[:32]), _key_for(label)):
                self.labels[label] = int(handle)

    def _recall(self, scope: str, key: str) -> str | None:
        return retries.recall(self._journal, scope, key, "")

    def _remember(self, scope: str, key: str, result: str = "") -> None:
        retries.remember(self._journal, scope, key, "", result)


def _key_for(label: str) -> str:
    """Keys are normalised and labels are not, so two labels could otherwise share one."""
    return blake2b(label.encode()).hexdigest()
