"""Converts a SmolLM2 checkpoint to GGUF, a few rows at a time so that memory stays small."""

import json
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quant
from numpy.typing import NDArray

CHECKPOINT_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")

_ROWS_AT_ONCE = 1024
# Small models lose too much at four bits; large ones are too slow on a CPU at eight.
_FOUR_BITS_FROM_BYTES = 2_000_000_000


@dataclass(frozen=True)
class _Tensor:
    name: str
    shape: tuple[int, ...]
    offset: int
    quant: Quant
    rotary_heads: int | None

    @property
    def stored_shape(self) -> tuple[int, ...]:
        return tuple(gguf.quant_shape_to_byte_shape(self.shape, self.quant))


def convert(checkpoint: Path, target: Path, progress: Callable[[int, int], None]) -> None:
    """Write the checkpoint in the folder `checkpoint` to `target`, reporting tensors done."""
    config = json.loads((checkpoint / "config.json").read_bytes())
    weights = checkpoint / "model.safetensors"
    tensors = list(_list_tensors(weights, config))

    writer = gguf.GGUFWriter(target, "llama")
    _describe_architecture(writer, config)
    _describe_tokenizer(writer, checkpoint, config)
    for tensor in tensors:
        size = int(np.prod(tensor.stored_shape))
        writer.add_tensor_info(
            tensor.name, tensor.stored_shape, np.dtype(np.uint8), size, tensor.quant
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for done, tensor in enumerate(tensors, 1):
        writer.write_tensor_data(_quantize(weights, tensor))
        progress(done, len(tensors))
    writer.close()


def _list_tensors(weights: Path, config: dict[str, Any]) -> Iterator[_Tensor]:
    # The safetensors library maps the whole file, which would count as 3.4 GB of memory.
    with weights.open("rb") as file:
        (header_size,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(header_size))
    header.pop("__metadata__", None)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    large = weights.stat().st_size >= _FOUR_BITS_FROM_BYTES
    for source_name, entry in header.items():
        name = names.get_name(source_name, try_suffixes=(".weight",))
        if name is None or entry["dtype"] != "BF16":
            raise ValueError(f"{source_name} ({entry['dtype']}) is not a SmolLM2 tensor")
        if len(entry["shape"]) == 1:
            quant = Quant.F32
        else:
            quant = Quant.Q4_0 if large and name.startswith("blk.") else Quant.Q8_0
        offset = 8 + header_size + entry["data_offsets"][0]
        yield _Tensor(
            name, tuple(entry["shape"]), offset, quant, heads.get(source_name.split(".")[-2])
        )


def _quantize(weights: Path, tensor: _Tensor) -> NDArray[np.uint8]:
    halves = np.fromfile(weights, "<u2", int(np.prod(tensor.shape)), offset=tensor.offset)
    rows = halves.reshape(-1, tensor.shape[-1])
    if tensor.rotary_heads:
        # The checkpoint keeps each head's rotary pairs in two halves; llama.cpp interleaves them.
        by_head = rows.reshape(tensor.rotary_heads, 2, -1, rows.shape[1])
        rows = by_head.swapaxes(1, 2).reshape(rows.shape)
    blocks = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        floats = (rows[start : start + _ROWS_AT_ONCE].astype(np.uint32) << 16).view(np.float32)
        blocks.append(gguf.quantize(floats, tensor.quant).view(np.uint8))
    return np.concatenate(blocks)


def _describe_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((checkpoint / "tokenizer.json").read_bytes())
    settings = json.loads((checkpoint / "tokenizer_config.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])
