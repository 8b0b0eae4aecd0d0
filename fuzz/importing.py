"""Trying an import quickly, and verifying it in full when it stores something of a new shape."""

import io
import re
from contextlib import suppress
from itertools import count

import koinii
from koinii.formats.exporting import export
from tests.faults.mixed import open_kb

_ROWS = (
    "SELECT sentence, context, creator, confidence IS NULL, stated, belief, patches IS NULL, "
    "valid_from IS NULL, valid_until IS NULL, revised IS NULL, removal FROM sentexes"
)
_letters, _digits = re.compile(r"[A-Za-z]+"), re.compile(r"[0-9]+")


class Undo(Exception):
    pass


class Importing:
    """Opening, checking and exporting take ten times as long as most imports."""

    verify_every = 1
    """How often an input is verified though it is refused, or stores nothing of a new shape."""

    def __init__(self, *, used=False):
        self._used, self._kb = used, None
        self._rows, self._shapes, self._turns = set(), set(), count()

    def __call__(self, work):
        """The report of a check, if one was made of an accepted import."""
        if next(self._turns) % self.verify_every and not self._stores_a_new_shape(work):
            return None
        with self._new() as kb:
            head = kb.head
            try:
                work(kb)
            except koinii.KoiniiError:
                assert kb.head == head, "a refusal changed the knowledge base"
                return None
            # What can be stored can be read.
            kb.moves(), kb.disputes()
            for format in ("jsonl", "nquads"):
                export(kb, io.BytesIO(), format)
            return kb.check()

    def _new(self):
        kb = open_kb(max_firings=500)
        if self._used:
            kb.channel("CxDeploy").join("Atlas").claim("(up Prod)")
        return kb

    def _stores_a_new_shape(self, work):
        kb = self._kb = self._kb or self._new()
        rows = set()
        with suppress(Undo, koinii.KoiniiError), kb.transaction():
            work(kb)
            rows = set(kb.engine.store.rows(_ROWS)) - self._rows
            raise Undo
        self._rows |= rows if len(self._rows) < 100_000 else set()
        shapes = {_digits.sub("0", _letters.sub("a", repr(row))) for row in rows} - self._shapes
        self._shapes |= shapes
        return bool(shapes)
