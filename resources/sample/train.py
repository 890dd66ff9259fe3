"""Train the built-in sample: a byte-level llama, saved as safetensors and as quantised GGUF.

Needs torch, transformers, tokenizers and gguf. The text is Python's own language reference, which
every Python installation carries.
"""

import json
import math
import re
from pathlib import Path
from pydoc_data.topics import topics

import gguf
import torch
from gguf import GGMLQuantizationType as Quant
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, normalizers
from transformers import LlamaConfig, LlamaForCausalLM

FOLDER = Path(__file__).parent
STEPS, BATCH, CONTEXT = 1500, 16, 128
LAYERS, HIDDEN, FEED_FORWARD, HEADS, KV_HEADS, VOCABULARY = 4, 128, 256, 4, 2, 256
SIZES = {
    "vocab_size": VOCABULARY,
    "hidden_size": HIDDEN,
    "intermediate_size": FEED_FORWARD,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KV_HEADS,
    "max_position_embeddings": CONTEXT,
    "tie_word_embeddings": True,
}
# This kind of tokenizer spells a space with a sign of its own.
SPACE_MARK = "▁"
TOKENS = [SPACE_MARK if byte == ord(" ") else f"<0x{byte:02X}>" for byte in range(VOCABULARY)]
# The first values are small, so that what is learnt stands out from the noise.
CONFIG = LlamaConfig(**SIZES, initializer_range=0.005)


def train() -> tuple[dict[str, torch.Tensor], float]:
    """Return the weights and the last batch's loss."""
    torch.manual_seed(0)
    text = torch.tensor(list("\n".join(topics.values()).encode()))
    model = LlamaForCausalLM(CONFIG)
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=STEPS)
    last_loss = math.nan
    for _ in range(STEPS):
        starts = torch.randint(len(text) - CONTEXT, (BATCH, 1))
        batch = text[starts + torch.arange(CONTEXT)]
        loss = model(batch, labels=batch).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        last_loss = loss.item()
    return {name: p.detach().bfloat16() for name, p in model.named_parameters()}, last_loss


def interleave_rotary_halves(weight: torch.Tensor, heads: int) -> torch.Tensor:
    """Reorder the rows of Q or K as ggml's rotary embedding expects them."""
    return weight.unflatten(0, (heads, 2, -1)).transpose(1, 2).reshape(weight.shape)


def quant_for(name: str) -> Quant:
    if "norm" in name:
        return Quant.F32
    if "token_embd" in name:
        return Quant.Q8_0
    return Quant.Q5_0 if re.search("attn_v|ffn_down", name) else Quant.Q4_0


def write_gguf(weights: dict[str, torch.Tensor], path: Path) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name("Tensorloupe sample")
    writer.add_description("A byte-level llama trained on the Python language reference")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_block_count(LAYERS)
    writer.add_context_length(CONTEXT)
    writer.add_embedding_length(HIDDEN)
    writer.add_feed_forward_length(FEED_FORWARD)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KV_HEADS)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(TOKENS)
    kinds = gguf.TokenType
    writer.add_token_types([kinds.NORMAL if token == SPACE_MARK else kinds.BYTE for token in TOKENS])
    writer.add_add_space_prefix(False)
    writer.add_add_bos_token(False)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, LAYERS)
    for source, weight in weights.items():
        name = names.get_name(source, try_suffixes=(".weight",)) or source
        heads = HEADS if "q_proj" in source else KV_HEADS if "k_proj" in source else 0
        values = (interleave_rotary_halves(weight, heads) if heads else weight).float().numpy()
        writer.add_tensor(name, gguf.quantize(values, quant_for(name)), raw_dtype=quant_for(name))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_config(path: Path) -> None:
    keys = {"architectures": ["LlamaForCausalLM"], "model_type": "llama"} | SIZES
    path.write_text(json.dumps(keys, indent=2) + "\n")


def write_tokenizer(path: Path) -> None:
    ids = {token: number for number, token in enumerate(TOKENS)}
    tokenizer = Tokenizer(models.BPE(ids, [], byte_fallback=True))
    tokenizer.normalizer = normalizers.Replace(" ", SPACE_MARK)
    steps = [decoders.Replace(SPACE_MARK, " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence(steps)
    tokenizer.save(str(path), pretty=False)


def main() -> None:
    weights, loss = train()
    metadata = {"format": "pt", "steps": str(STEPS), "loss": f"{loss:.3f}"}
    save_file(weights, FOLDER / "tiny-llama.safetensors", metadata)
    write_config(FOLDER / "config.json")
    write_tokenizer(FOLDER / "tokenizer.json")
    write_gguf(weights, FOLDER / "tiny-llama-q4_0.gguf")
    print(f"final loss {loss:.3f} nats a byte")


if __name__ == "__main__":
    main()
