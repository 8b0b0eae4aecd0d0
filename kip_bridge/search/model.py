"""The embedding model: all-MiniLM-L6-v2, run by ONNX Runtime."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from contexts.errors import excerpt
from kip_bridge.errors import KipError

Matrix: TypeAlias = NDArray[np.float32]
Tokens: TypeAlias = tuple[int, ...]

SETTING = "KOINII_EMBEDDING_MODEL"
_DEFAULT = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_IDENTITY = "51aa60daa2ad08f8f1c08b1542668838"
_FILES = ("tokenizer.json", "onnx/model.onnx")
_MOST_TOKENS = 256
_MOST_CHARACTERS = 16 * _MOST_TOKENS
_BATCH_TOKENS = 512
"""A larger batch leaves the processor's cache, and costs half as much again for each token."""


class Model:
    def __init__(self, name: str) -> None:
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer, Truncation

        tokenizer, weights = files = _locate(name)
        self.identity = _identity_of(files)
        """Stored with each vector, so that those of different weights are never compared."""
        if name == _DEFAULT and self.identity != _IDENTITY:
            raise ValueError(f"its files are not those of revision {_REVISION}")
        settings = Tokenizer.from_file(tokenizer)
        settings.truncation, settings.padding = Truncation(_MOST_TOKENS), None
        self._tokenizer = settings.compile()
        options = onnxruntime.SessionOptions()
        # A batch to each core is quicker than every core on each batch.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> Matrix:
        """A unit vector for the start of each text. There must be at least one."""
        encodings = self._tokenizer.encode_batch([text[:_MOST_CHARACTERS] for text in texts])
        tokenized = [tuple(each.ids) for each in encodings]
        batches = list(_batches(set(tokenized)))
        if len(batches) == 1:
            matrices = [self._run(batches[0])]
        else:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                matrices = list(pool.map(self._run, batches))
        places = {tokens: place for place, tokens in enumerate(chain.from_iterable(batches))}
        return np.concatenate(matrices)[[places[tokens] for tokens in tokenized]]

    def _run(self, batch: list[Tokens]) -> Matrix:
        ids = np.array(batch, np.int64)
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        inputs = {each.name: given[each.name] for each in self._session.get_inputs()}
        return unit(self._session.run(None, inputs)[0].sum(axis=1))


def _batches(texts: set[Tokens]) -> Iterator[list[Tokens]]:
    """Each has texts of one length, so no time goes on padding."""
    for length, group in groupby(sorted(texts, key=len, reverse=True), len):
        alike, size = list(group), _BATCH_TOKENS // length
        for start in range(0, len(alike), size):
            yield alike[start : start + size]


def unit(vectors: NDArray[Any]) -> Matrix:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    scaled: Matrix = vectors / np.maximum(lengths, 1e-9)
    return scaled


def _identity_of(files: list[str]) -> str:
    digests = hashlib.sha256()
    for file in files:
        with open(file, "rb") as content:
            digests.update(hashlib.file_digest(content, "sha256").digest())
    return digests.hexdigest()[:32]


def _locate(name: str) -> list[str]:
    folder = Path(name).expanduser()
    if folder.is_dir():
        return [str(folder / file) for file in _FILES]
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

    def fetch(revision: str) -> list[str]:
        cached = {file: try_to_load_from_cache(name, file, revision=revision) for file in _FILES}
        return [
            path if isinstance(path, str) else hf_hub_download(name, file, revision=revision)
            for file, path in cached.items()
        ]

    if name == _DEFAULT:
        # A mirror of the hub may have only the main branch. The files are checked either way.
        with suppress(HfHubHTTPError, LocalEntryNotFoundError):
            return fetch(_REVISION)
    return fetch("main")


def chosen_model() -> Model:
    return _load(os.environ.get(SETTING) or _DEFAULT)


@lru_cache(maxsize=1)
def _load(name: str) -> Model:
    try:
        return Model(name)
    except Exception as error:  # The three libraries share no narrower base.
        raise KipError(
            "SearchIndexUnavailable",
            f"Cannot load the embedding model {name} ({excerpt(error, 200)}). Check the network, "
            f"or set {SETTING} to a folder that has {' and '.join(_FILES)}.",
        ) from error
