"""A vector for each text: made when a search first needs it, then kept in the store."""

import re
from contextlib import suppress
from functools import partial
from hashlib import sha256
from weakref import WeakKeyDictionary

import numpy as np

from contexts.errors import KoiniiError
from kip_bridge.call import Call
from kip_bridge.governance.gate import may_write
from kip_bridge.search.index import texts_at
from kip_bridge.search.model import Matrix, Model
from kip_bridge.search.texts import text_of
from kip_bridge.store.elements import Element
from kip_bridge.store.space import Space

_STORED = np.dtype("<f2")
_KNOWN, _CORPUS = "kip vectors", "kip corpus"
_AT_ONCE = 1024
_SEPARATORS = re.compile(r"[\s_-]+")
_UNSAVED: WeakKeyDictionary[Space, dict[bytes, bytes]] = WeakKeyDictionary()
"""The vectors that readers have made, by a digest of model and wording, so none goes stale."""
# Another process may have purged the text since it was read.
_SAVE = (
    "INSERT INTO kip_vectors SELECT number, ?, ? FROM kip_texts WHERE number = ? AND entries <> '' "
    "ON CONFLICT (number) DO UPDATE SET model = excluded.model, vector = excluded.vector"
)


class Corpus:
    """The texts in one scope at one sequence, newest first, and their vectors."""

    def __init__(self, ids: list[str], vectors: list[bytes]) -> None:
        self.ids = ids
        flat = np.frombuffer(b"".join(vectors), _STORED).astype(np.float32)
        self.matrix: Matrix = flat.reshape(len(ids), -1 if ids else 0)


def corpus_at(call: Call, seq: int, scope: str, model: Model) -> Corpus:
    space = call.space
    # A transaction's own texts may yet be rolled back, so nothing seen in one is remembered.
    cache = {} if space.journal.depth else space.journal.cache
    # Readers are kept apart, so that what they could not save is saved by the next who can.
    saves = may_write(call.snapshot.principal)
    moment, corpora = cache.get((_CORPUS, saves), (None, {}))
    if moment != (seq, model.identity):
        _, corpora = cache[_CORPUS, saves] = (seq, model.identity), {}
    if scope not in corpora:
        texts = {number: each for number, each, marks in texts_at(space, seq) if scope in marks}
        known: dict[int, bytes] = cache.setdefault((_KNOWN, saves, model.identity), {})
        sql = "SELECT number, vector FROM kip_vectors WHERE model = ? AND number IN ({})"
        for number, vector in space.store.rows_in(sql, texts.keys() - known.keys(), model.identity):
            known[number] = bytes(vector)
        missing = [number for number in texts if number not in known]
        for start in range(0, len(missing), _AT_ONCE):
            call.check_deadline()
            batch = {number: texts[number] for number in missing[start : start + _AT_ONCE]}
            made = _embed(space, seq, batch, model, saves)
            known.update(made)
            if saves:
                _save_soon(space, [(model.identity, made[number], number) for number in made])
        corpora[scope] = Corpus(list(texts.values()), [known[number] for number in texts])
    corpus: Corpus = corpora[scope]
    return corpus


def _embed(
    space: Space, seq: int, texts: dict[int, str], model: Model, saves: bool
) -> dict[int, bytes]:
    wordings = list(map(_wording, space.snapshot(seq=seq).get_many(list(texts.values()))))
    keys = [sha256(f"{model.identity}{wording}".encode()).digest() for wording in wordings]
    unsaved = _UNSAVED.setdefault(space, {})
    if new := {key: each for key, each in zip(keys, wordings, strict=True) if key not in unsaved}:
        matrix = model.embed(list(new.values())).astype(_STORED)
        unsaved.update(zip(new, (vector.tobytes() for vector in matrix), strict=True))
    made = {number: unsaved[key] for number, key in zip(texts, keys, strict=True)}
    for key in set(keys) if saves else ():
        del unsaved[key]
    return made


def _wording(element: Element) -> str:
    """Its text, less each part that only spells an earlier one again, as a key does a name."""
    labels, details = text_of(element) or ([], [])
    parts: dict[str, str] = {}
    for part in labels + details:
        parts.setdefault(_SEPARATORS.sub("", part.casefold()), part)
    return "; ".join(parts.values())


def _save_soon(space: Space, rows: list[tuple[str, bytes, int]]) -> None:
    if space.journal.depth:
        _save(space, rows)
    else:
        space.after_reading.append(partial(_save, space, rows))


def _save(space: Space, rows: list[tuple[str, bytes, int]]) -> None:
    # A store that is read-only or full can still be searched; the vectors stay in memory.
    with suppress(KoiniiError), space.journal:
        space.store.run_many(_SAVE, rows)
