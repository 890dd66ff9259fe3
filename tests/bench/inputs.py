"""Makes the benchmark's checkpoints: Llama-3.2-1B's shapes cut to 4 layers, filled with normal noise."""

import json
import math
import shutil
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import bitsandbytes
import gguf
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import save_file

LAYERS, WIDTH, FEED_FORWARD, HEADS, KEY_HEADS = 4, 2048, 8192, 32, 8
TOKENS, MERGES = 128_256, 280_000
EMBEDDING = "model.embed_tokens.weight"
GPT2 = "openai-community/gpt2"


def llama_shapes(layers, tokens):
    keys = WIDTH // HEADS * KEY_HEADS
    layer = {
        "input_layernorm": (WIDTH,),
        "self_attn.q_proj": (WIDTH, WIDTH),
        "self_attn.k_proj": (keys, WIDTH),
        "self_attn.v_proj": (keys, WIDTH),
        "self_attn.o_proj": (WIDTH, WIDTH),
        "post_attention_layernorm": (WIDTH,),
        "mlp.gate_proj": (FEED_FORWARD, WIDTH),
        "mlp.up_proj": (FEED_FORWARD, WIDTH),
        "mlp.down_proj": (WIDTH, FEED_FORWARD),
    }
    body = {f"model.layers.{i}.{role}.weight": shape for i in range(layers) for role, shape in layer.items()}
    return {EMBEDDING: (tokens, WIDTH), **body, "model.norm.weight": (WIDTH,)}


def noise(seed):
    generator = torch.Generator().manual_seed(seed)
    return {
        name: (torch.randn(shape, generator=generator) * 0.02).bfloat16()
        for name, shape in llama_shapes(LAYERS, TOKENS).items()
    }


def stored_bytes(tensor):
    return tensor.view(torch.uint8).numpy()


def write_safetensors(path, shapes, chunks=(), type_of=lambda _: ("BF16", 2)):
    """With no chunks of data, the file is sparse."""
    header, end = {}, 0
    for name, shape in shapes.items():
        dtype, width = type_of(name)
        start, end = end, end + width * math.prod(shape)
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with open(path, "wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        file.writelines(chunks)
        file.truncate(8 + len(text) + end)


def write_model(path, seed):
    write_safetensors(path, llama_shapes(LAYERS, TOKENS), map(stored_bytes, noise(seed).values()))


def write_run(folder):
    """Ten steps, each a little larger than the last."""
    weights = noise(0)
    for step in range(1, 11):
        path = folder / f"checkpoint-{step}/model.safetensors"
        path.parent.mkdir(parents=True, exist_ok=True)
        chunks = (stored_bytes(tensor * (1 + step / 50)) for tensor in weights.values())
        write_safetensors(path, llama_shapes(LAYERS, TOKENS), chunks)


def write_dumps(folder, count):
    folder.mkdir(exist_ok=True)
    for number in range(count):
        np.save(folder / f"layers.{number // 20}.out{number % 20}.npy", np.full((8, 64), number, np.float32))


def write_tenfold(path):
    """Ten times the layers, and ten times the rows in the embedding."""
    embedding, *body, norm = map(stored_bytes, noise(0).values())
    write_safetensors(path, llama_shapes(10 * LAYERS, 10 * TOKENS), [embedding] * 10 + body * 10 + [norm])


def write_transposed(path):
    """The same values as the contiguous twin, stored column by column."""
    torch.save({name: tensor.t().contiguous().t() for name, tensor in noise(0).items()}, path)


def words(count, seed):
    """Distinct, and of uneven length as real tokens are."""
    lengths = np.random.default_rng(seed).integers(0, 6, count)
    return [f"{'etaoi'[:length]}{number:x}" for number, length in enumerate(lengths)]


def write_gguf(path):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(LAYERS)
    writer.add_context_length(131_072)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(FEED_FORWARD)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KEY_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(words(TOKENS, 0))
    writer.add_token_types([gguf.TokenType.NORMAL] * TOKENS)
    writer.add_token_merges([f"{word[:2]} {word}" for word in words(MERGES, 1)])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, LAYERS)
    for name, tensor in noise(0).items():
        short = names.get_name(name, try_suffixes=(".weight",))
        if tensor.dim() == 1:
            writer.add_tensor(short, tensor.float().numpy())
        else:
            writer.add_tensor(short, stored_bytes(tensor), raw_dtype=gguf.GGMLQuantizationType.BF16)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_packed(folder, scheme):
    """The embedding alone, as double-quantised NF4 or as FP8 in blocks."""
    weight = noise(0)[EMBEDDING]
    folder.mkdir(exist_ok=True)
    if scheme == "nf4":
        codes, state = bitsandbytes.functional.quantize_4bit(
            weight, quant_type="nf4", compress_statistics=True
        )
        parts = {
            "weight": codes,
            **{f"weight.{name}": part for name, part in state.as_dict(packed=True).items()},
        }
    else:
        scales = (1 + torch.rand(TOKENS // 128, WIDTH // 128)) / 5000
        parts = {"weight": (weight * 3000).to(torch.float8_e4m3fn), "weight_scale_inv": scales}
        (folder / "config.json").write_text(
            json.dumps({"quantization_config": {"weight_block_size": [128, 128]}})
        )
    save_file(parts, folder / "model.safetensors")


def write_shards(folder, shards):
    folder.mkdir(exist_ok=True)
    weight_map = {}
    for shard in range(shards):
        file = f"model-{shard + 1:05}-of-{shards:05}.safetensors"
        shapes = {f"model.layers.{shard}.mlp.experts.{i}.up_proj.weight": (16, 16) for i in range(625)}
        write_safetensors(folder / file, shapes)
        weight_map |= dict.fromkeys(shapes, file)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": weight_map}))


def deepseek_shapes(layers):
    """DeepSeek-V3's, whose 62 layers have 92,000 tensors."""
    width, vocabulary = 7168, 129_280
    shapes = {
        EMBEDDING: (vocabulary, width),
        "lm_head.weight": (vocabulary, width),
        "model.norm.weight": (width,),
    }
    for layer in range(layers):
        plain = {
            "input_layernorm.weight": (width,),
            "post_attention_layernorm.weight": (width,),
            "self_attn.q_a_layernorm.weight": (1536,),
            "self_attn.kv_a_layernorm.weight": (512,),
        }
        packed = {
            "self_attn.q_a_proj": (1536, width),
            "self_attn.q_b_proj": (24_576, 1536),
            "self_attn.kv_a_proj_with_mqa": (576, width),
            "self_attn.kv_b_proj": (32_768, 512),
            "self_attn.o_proj": (width, 16_384),
        }
        modules, inner = ["mlp"], 18_432
        if layer >= 3:
            modules, inner = ["mlp.shared_experts", *(f"mlp.experts.{i}" for i in range(256))], 2048
            plain |= {"mlp.gate.weight": (256, width), "mlp.gate.e_score_correction_bias": (256,)}
        for module in modules:
            packed |= {f"{module}.{name}_proj": (inner, width) for name in ("gate", "up")}
            packed[f"{module}.down_proj"] = (width, inner)
        for name, shape in packed.items():
            plain[f"{name}.weight"] = shape
            plain[f"{name}.weight_scale_inv"] = tuple(math.ceil(size / 128) for size in shape)
        shapes |= {f"model.layers.{layer}.{name}": shape for name, shape in plain.items()}
    return shapes


def write_deepseek(folder, layers, shards):
    """In FP8 with block scales, as sparse files."""
    folder.mkdir(exist_ok=True)
    shapes = deepseek_shapes(layers)

    def type_of(name):
        if name.endswith("_inv"):
            return "F32", 4
        return ("F8_E4M3", 1) if f"{name}_scale_inv" in shapes else ("BF16", 2)

    weight_map = {}
    for shard, names in enumerate(np.array_split(list(shapes), shards)):
        file = f"model-{shard + 1:05}-of-{shards:06}.safetensors"
        write_safetensors(folder / file, {name: shapes[name] for name in names.tolist()}, type_of=type_of)
        weight_map |= dict.fromkeys(names.tolist(), file)
    if shards > 1:
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": weight_map}, indent=2))
    packing = {"quant_method": "fp8", "fmt": "e4m3", "weight_block_size": [128, 128]}
    config = {"model_type": "deepseek_v3", "num_hidden_layers": layers, "quantization_config": packing}
    (folder / "config.json").write_text(json.dumps(config))


def write_fine_tune(path, share):
    """Each weight moves by that share of its size."""
    base, change = noise(0), noise(1)
    save_file(
        {name: (weight.float() + share * change[name].float()).bfloat16() for name, weight in base.items()},
        path,
    )


@dataclass
class Inputs:
    """Each file is made on first use, and kept for later runs."""

    folder: Path
    quantiser: Path

    def __getitem__(self, name):
        path = self.folder / name
        if not path.exists():
            unfinished = self.folder / f"unfinished-{name}"
            self.writers()[name](unfinished)
            unfinished.rename(path)
        return path

    def writers(self):
        return {
            "bf16.safetensors": lambda path: write_model(path, 0),
            "other.safetensors": lambda path: write_model(path, 1),
            "tuned.safetensors": lambda path: write_fine_tune(path, 0.05),
            "mixed.safetensors": lambda path: write_fine_tune(path, 0.03),
            "deepseek": lambda path: write_deepseek(path, 62, 163),
            "deepseek-whole": lambda path: write_deepseek(path, 62, 1),
            "gpt2": lambda path: shutil.copy(hf_hub_download(GPT2, "model.safetensors"), path),
            "deepseek-tenfold": lambda path: write_deepseek(path, 593, 1630),
            "tenfold.safetensors": write_tenfold,
            "bf16.pt": lambda path: torch.save(noise(0), path),
            "transposed.pt": write_transposed,
            "bf16.gguf": write_gguf,
            "q8_0.gguf": lambda path: self.quantise(path, "Q8_0"),
            "q4_k_m.gguf": lambda path: self.quantise(path, "Q4_K_M"),
            "q4_k.gguf": lambda path: self.quantise(path, "Q4_K_M", "--token-embedding-type", "q4_K"),
            "nf4": lambda path: write_packed(path, "nf4"),
            "fp8": lambda path: write_packed(path, "fp8"),
            "100k-tensors": lambda path: write_shards(path, 160),
            "10k-tensors": lambda path: write_shards(path, 16),
            "run": write_run,
            "20k-dumps": lambda path: write_dumps(path, 20_000),
            "2k-dumps": lambda path: write_dumps(path, 2_000),
            "1tb.safetensors": lambda path: write_safetensors(path, {"w": (2**29, 1024)}),
            "2kb.safetensors": lambda path: write_safetensors(path, {"w": (1, 1024)}),
        }

    def quantise(self, path, kind, *flags):
        subprocess.run(
            [self.quantiser, *flags, self["bf16.gguf"], path, kind], check=True, capture_output=True
        )
