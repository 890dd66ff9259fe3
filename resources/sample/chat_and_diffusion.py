"""Makes the samples of a chat model, two of its relatives, and a LoRA for Stable Diffusion.

Needs torch, transformers, tokenizers and peft.
"""

from typing import Any

import torch
from derive import FOLDER, TEXT, losses_of_training, write_folder
from peft import LoraConfig, get_peft_model
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM

START, END = "<|im_start|>", "<|im_end|>"
SIZES = {
    "vocab_size": 512,
    "hidden_size": 48,
    "intermediate_size": 64,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "tie_word_embeddings": True,
    "bos_token_id": 0,
    "eos_token_id": 1,
}
TEMPLATE = """\
{% for message in messages %}
{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>' }}
{% endfor %}
{% if add_generation_prompt %}
{{ '<|im_start|>assistant' }}
{% endif %}
"""


def train_tokenizer(text: str) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=SIZES["vocab_size"], special_tokens=[START, END], initial_alphabet=alphabet
    )
    tokenizer.train_from_iterator([text, "system\nuser\nassistant\n" * 500], trainer)
    return tokenizer


def write_chat_model(name: str, model: torch.nn.Module, tokenizer: Tokenizer, template: str) -> None:
    files: dict[str, Any] = {
        "config.json": {"architectures": ["LlamaForCausalLM"], "model_type": "llama", **SIZES},
        "tokenizer_config.json": {"bos_token": START, "eos_token": END, "chat_template": template},
        "model.safetensors": dict(model.named_parameters()),
    }
    write_folder(name, files)
    tokenizer.save(str(FOLDER / name / "tokenizer.json"), pretty=False)


def write_chat_models() -> None:
    """The copy's template has lost a line break. The tuned one has a LoRA merged into its attention."""
    text = bytes(TEXT.tolist()).decode()
    tokenizer = train_tokenizer(text)
    model = LlamaForCausalLM(LlamaConfig(**SIZES))
    list(losses_of_training(model, torch.tensor(tokenizer.encode(text).ids), 150))
    write_chat_model("tiny-chat", model, tokenizer, TEMPLATE)
    write_chat_model("tiny-chat-copy", model, tokenizer, TEMPLATE.replace("'\\n'", "' '"))

    # The tuning starts from the weights as they were saved.
    lora = get_peft_model(model.bfloat16().float(), LoraConfig(r=2, target_modules=["q_proj", "v_proj"]))
    list(losses_of_training(lora, torch.tensor(tokenizer.encode(text.upper()).ids), 30))
    write_chat_model("tiny-chat-tuned", lora.merge_and_unload(), tokenizer, TEMPLATE)


def write_diffusion_lora() -> None:
    """It has kohya's names and the shapes for SD 1.5's cross-attention. Its values are random."""
    rank, text_width = 2, 768
    widths = {"mid_block_attentions_0": 1280}
    for level, width in enumerate([320, 640, 1280]):
        widths |= {f"down_blocks_{level}_attentions_{number}": width for number in range(2)}
        widths |= {f"up_blocks_{3 - level}_attentions_{number}": width for number in range(3)}
    tensors = {}
    for block, width in widths.items():
        strength = 0.002 + 0.01 * torch.rand(())
        for projection in ["to_k", "to_v"]:
            module = f"lora_unet_{block}_transformer_blocks_0_attn2_{projection}"
            tensors[f"{module}.lora_down.weight"] = torch.randn(rank, text_width) / text_width**0.5
            tensors[f"{module}.lora_up.weight"] = strength * torch.randn(width, rank)
            tensors[f"{module}.alpha"] = torch.tensor(float(rank))
    metadata = {
        "modelspec.title": "Tensorloupe sample, with random values",
        "modelspec.trigger_phrase": "watercolour",
        "ss_network_dim": str(rank),
        "ss_network_alpha": str(rank),
    }
    halves = {name: tensor.half() for name, tensor in tensors.items()}
    save_file(halves, FOLDER / "watercolour-lora.safetensors", metadata)


if __name__ == "__main__":
    torch.manual_seed(0)
    write_chat_models()
    write_diffusion_lora()
