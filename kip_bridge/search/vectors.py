"""A vector for each text: made when a search first needs it, then kept in the store."""

from contextlib import suppress
from functools import partial

import numpy as np

from contexts.errors import KoiniiError
from kip_bridge.call import Call
from kip_bridge.search.index import texts_at
from kip_bridge.search.model import Matrix, Model
from kip_bridge.search.texts import text_of
from kip_bridge.store.space import Space

_STORED = np.dtype("<f2")
_KNOWN, _CORPUS = "kip vectors", "kip corpus"
_AT_ONCE = 512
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
    moment, corpora = cache.get(_CORPUS, (None, {}))
    if moment != (seq, model.name):
        _, corpora = cache[_CORPUS] = (seq, model.name), {}
    if scope not in corpora:
        texts = {number: each for number, each, marks in texts_at(space, seq) if scope in marks}
        known: dict[int, bytes] = cache.setdefault((_KNOWN, model.name), {})
        sql = "SELECT number, vector FROM kip_vectors WHERE model = ? AND number IN ({})"
        for number, vector in space.store.rows_in(sql, texts.keys() - known.keys(), model.name):
            known[number] = bytes(vector)
        missing = [number for number in texts if number not in known]
        for start in range(0, len(missing), _AT_ONCE):
            call.check_deadline()
            batch = {number: texts[number] for number in missing[start : start + _AT_ONCE]}
            known.update(_embed(space, seq, batch, model))
        corpora[scope] = Corpus(list(texts.values()), [known[number] for number in texts])
    corpus: Corpus = corpora[scope]
    return corpus


def _embed(space: Space, seq: int, texts: dict[int, str], model: Model) -> dict[int, bytes]:
    elements = space.snapshot(seq=seq).get_many(list(texts.values()))
    matrix = model.embed([str(text_of(element)) for element in elements]).astype(_STORED)
    made = {number: vector.tobytes() for number, vector in zip(texts, matrix, strict=True)}
    save = partial(_save, space, [(model.name, made[number], number) for number in made])
    if space.journal.depth:
        save()
    else:
        space.after_reading.append(save)
    return made


def _save(space: Space, rows: list[tuple[str, bytes, int]]) -> None:
    # A store that is read-only or full can still be searched; the vectors stay in memory.
    with suppress(KoiniiError), space.journal:
        space.store.run_many(_SAVE, rows)
