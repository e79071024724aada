"""Converts SmolLM2's published weights, which are bfloat16 safetensors, to 8-bit GGUF."""

import json
from collections.abc import Callable
from pathlib import Path

import gguf
import numpy as np

from ditto.data import Json

_EIGHT_BIT = gguf.GGMLQuantizationType.Q8_0


def convert(folder: Path, on_progress: Callable[[int, int], None]) -> Path:
    config, tokenizer = (json.loads((folder / f"{name}.json").read_text("utf-8")) for name in ("config", "tokenizer"))
    target = folder / "model.gguf"
    writer = gguf.GGUFWriter(target, "llama")
    _describe_network(writer, config)
    _describe_vocabulary(writer, config, tokenizer)
    _add_weights(writer, config, folder / "model.safetensors", on_progress)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return target


def _describe_network(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    for add, key in (
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
    ):
        add(config[key])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_vocabulary(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    by_number = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_number)
    for added in tokenizer["added_tokens"]:
        if added["special"]:
            kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_number[number] for number in range(len(by_number))])
    writer.add_token_types(kinds)
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    # With the model's own template, llama.cpp silently drops tools.
    writer.add_chat_template(Path(__file__).with_name("smollm.jinja").read_text("utf-8"))


def _add_weights(writer: gguf.GGUFWriter, config: Json, path: Path, on_progress: Callable[[int, int], None]) -> None:
    with path.open("rb") as file:
        header_size = int.from_bytes(file.read(8), "little")
        tensors = json.loads(file.read(header_size))
    tensors.pop("__metadata__", None)
    halves = np.memmap(path, dtype="<u2", mode="r", offset=8 + header_size)
    gguf_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for done, (name, tensor) in enumerate(tensors.items(), start=1):
        gguf_name = gguf_names.get_name(name, try_suffixes=(".weight",))
        if tensor["dtype"] != "BF16" or not gguf_name:
            raise ValueError(f"cannot convert {name}, of type {tensor['dtype']}")
        first, last = (offset // 2 for offset in tensor["data_offsets"])
        # A bfloat16 is the upper half of a float32.
        values = np.left_shift(np.asarray(halves[first:last]), 16, dtype="<u4").view("<f4").reshape(tensor["shape"])
        if heads := rotary_heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows; the original pairs each head's first half with its second.
            values = values[np.arange(len(values)).reshape(heads, 2, -1).transpose(0, 2, 1).ravel()]
        if values.ndim == 1:
            writer.add_tensor(gguf_name, values)
        else:
            writer.add_tensor(gguf_name, gguf.quantize(values, _EIGHT_BIT), raw_dtype=_EIGHT_BIT)
        on_progress(done, len(tensors))
