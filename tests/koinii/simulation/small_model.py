"""SmolLM2-135M-Instruct (Apache 2.0, by Hugging Face), downloaded and rewritten for llama.cpp."""

import json
from pathlib import Path

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def write_gguf(path):
    import gguf
    from huggingface_hub import snapshot_download

    folder = Path(snapshot_download(REPOSITORY, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_text())
    heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(shared_heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in _tensors(folder / "model.safetensors"):
        if count := {"q_proj": heads, "k_proj": shared_heads}.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows of a head together, not its two halves.
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        target = names.get_name(name, try_suffixes=(".weight",))
        if weights.ndim == 1:
            writer.add_tensor(target, weights)
        else:
            eight_bits = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(target, gguf.quantize(weights, eight_bits), raw_dtype=eight_bits)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensors(path):
    """NumPy has no bfloat16, which is the upper half of a float32."""
    import numpy as np

    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = np.fromfile(file, np.uint16)
    header.pop("__metadata__", None)
    for name, entry in header.items():
        assert entry["dtype"] == "BF16"
        start, end = entry["data_offsets"]
        widened = data[start // 2 : end // 2].astype(np.uint32) << 16
        yield name, widened.view(np.float32).reshape(entry["shape"])
