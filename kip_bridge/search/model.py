"""The embedding model: all-MiniLM-L6-v2, run by ONNX Runtime."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from contexts.errors import excerpt
from kip_bridge.errors import KipError

Matrix: TypeAlias = NDArray[np.float32]

SETTING = "KOINII_EMBEDDING_MODEL"
_DEFAULT = "Xenova/all-MiniLM-L6-v2"
_FILES = ("tokenizer.json", "onnx/model.onnx")
_MOST_TOKENS = 256
_MOST_CHARACTERS = 16 * _MOST_TOKENS
_BATCH = 64


class Model:
    def __init__(self, name: str) -> None:
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Padding, Tokenizer, Truncation

        tokenizer, weights = (_locate(name, file) for file in _FILES)
        self.name = name
        settings = Tokenizer.from_file(tokenizer)
        settings.truncation, settings.padding = Truncation(_MOST_TOKENS), Padding()
        self._tokenizer = settings.compile()
        options = onnxruntime.SessionOptions()
        # Idle threads would otherwise spin, and starve the search that follows the embedding.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> Matrix:
        """A unit vector for the start of each text. There must be at least one."""
        # Texts of like length go together, since a batch is padded to its longest.
        order = sorted(range(len(texts)), key=lambda place: len(texts[place]))
        cut = [texts[place][:_MOST_CHARACTERS] for place in order]
        batches = [self._run(cut[start : start + _BATCH]) for start in range(0, len(cut), _BATCH)]
        return np.concatenate(batches)[np.argsort(order)]

    def _run(self, texts: list[str]) -> Matrix:
        encodings = self._tokenizer.encode_batch(texts)
        ids = np.array([each.ids for each in encodings], np.int64)
        mask = np.array([each.attention_mask for each in encodings], np.int64)
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs = {each.name: given[each.name] for each in self._session.get_inputs()}
        tokens = self._session.run(None, inputs)[0]
        return unit((tokens * mask[:, :, None].astype(np.float32)).sum(axis=1))


def unit(vectors: NDArray[Any]) -> Matrix:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    scaled: Matrix = vectors / np.maximum(lengths, 1e-9)
    return scaled


def _locate(name: str, file: str) -> str:
    folder = Path(name).expanduser()
    if folder.is_dir():
        return str(folder / file)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, file)
    return cached if isinstance(cached, str) else hf_hub_download(name, file)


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
