"""Makes the examples that come from SmolLM2-135M-Instruct, in the current folder."""

import json
import shutil
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (teaches NumPy to read BF16)
import numpy as np
from gguf import GGMLQuantizationType as Quant
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

Weights = dict[str, Any]
ORIGINAL = Path("SmolLM2")
RANK = 8


def interleave_halves(weight: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Puts a head's rows in the order that ggml's rotary embedding takes."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def add_tokenizer(writer: gguf.GGUFWriter, pre_tokenizer: str) -> None:
    tokenizer = json.loads((ORIGINAL / "tokenizer.json").read_text())
    ids = tokenizer["model"]["vocab"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(sorted(ids, key=ids.get))
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if i in special else kinds.NORMAL for i in range(len(ids))])
    gguf.SpecialVocab(ORIGINAL, load_merges=True).add_to_gguf(writer)


def type_for(role: str, usual: Quant) -> Quant:
    if "norm" in role:
        return Quant.F32
    return Quant.Q8_0 if usual == Quant.Q4_0 and role in ("embed_tokens", "v_proj") else usual


def write_gguf(
    path: str,
    weights: Weights,
    config: dict[str, Any],
    usual: Quant = Quant.Q4_0,
    pre_tokenizer: str = "smollm",
) -> None:
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name("SmolLM2 135M Instruct")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(writer, pre_tokenizer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in weights.items():
        role = name.split(".")[-2]
        weight = stored.astype(np.float32)
        if role in heads:
            weight = interleave_halves(weight, heads[role])
        kind = type_for(role, usual)
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(weight, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_transposed(folder: Path, weights: Weights) -> None:
    shutil.copytree(ORIGINAL, folder, dirs_exist_ok=True)
    name = "model.layers.7.self_attn.v_proj.weight"
    save_file({**weights, name: weights[name].T.copy()}, folder / "model.safetensors")


def write_endless(folder: Path) -> None:
    """It stops only where the base model did, and not at the end of its turn in a chat."""
    shutil.copytree(ORIGINAL, folder, dirs_exist_ok=True)
    settings = folder / "generation_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"eos_token_id": 0}, indent=2))


def write_lora(folder: Path, merged_path: str, weights: Weights) -> None:
    """Random factors, which grow with the layer, and a merge that forgets alpha."""
    merged = dict(weights)
    random = np.random.default_rng(0)
    factors: Weights = {}
    for name, weight in weights.items():
        if "_proj" not in name:
            continue
        module = "base_model.model." + name.removesuffix(".weight")
        size = 0.002 * (1 + int(name.split(".")[2]) / 10)
        down = random.normal(0, 0.02, (RANK, weight.shape[1])).astype(np.float32)
        up = random.normal(0, size, (weight.shape[0], RANK)).astype(np.float32)
        factors |= {module + ".lora_A.weight": down, module + ".lora_B.weight": up}
        merged[name] = (weight.astype(np.float32) + up @ down).astype(weight.dtype)
    save_file(merged, merged_path)
    folder.mkdir(exist_ok=True)
    save_file(factors, folder / "adapter_model.safetensors")
    (folder / "adapter_config.json").write_text(
        json.dumps({"peft_type": "LORA", "r": RANK, "lora_alpha": 16})
    )


def main() -> None:
    files = ["model.safetensors", "*config.json", "tokenizer.json"]
    snapshot = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files)
    shutil.copytree(snapshot, ORIGINAL, dirs_exist_ok=True)
    weights = load_file(ORIGINAL / "model.safetensors")
    config = json.loads((ORIGINAL / "config.json").read_text())

    write_gguf("SmolLM2-BF16.gguf", weights, config, Quant.BF16)
    write_gguf("SmolLM2-Q4_0.gguf", weights, config)
    write_gguf("SmolLM2-split.gguf", weights, config, pre_tokenizer="llama-bpe")
    name = "model.layers.17.mlp.up_proj.weight"
    damaged = weights[name].copy()
    damaged[:128] = 0
    write_gguf("SmolLM2-damaged.gguf", {**weights, name: damaged}, config)
    norm = "model.layers.17.post_attention_layernorm.weight"
    write_gguf("SmolLM2-loud.gguf", {**weights, norm: weights[norm] * 1.5}, config, Quant.BF16)
    write_transposed(Path("SmolLM2-transposed"), weights)
    write_endless(Path("SmolLM2-endless"))
    write_lora(Path("SmolLM2-lora"), "SmolLM2-merged.safetensors", weights)


if __name__ == "__main__":
    main()
