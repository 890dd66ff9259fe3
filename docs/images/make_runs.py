"""Writes dumps of GPT-2's activations and a small training run, with faults, into the current folder."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, LlamaForCausalLM

GPT2 = "openai-community/gpt2"
TEXT = (Path(__file__).parent.parent / "architecture.md").read_text()


def save_output(
    path: Path, _module: object, _inputs: object, output: torch.Tensor | tuple[torch.Tensor, ...]
) -> None:
    first = output[0] if isinstance(output, tuple) else output
    if torch.is_tensor(first):
        np.save(path, first.numpy())


def dump(model: torch.nn.Module, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, module in model.named_modules():
        if name and "drop" not in name:
            module.register_forward_hook(partial(save_output, folder / f"{name}.npy"))
    with torch.no_grad():
        model(**AutoTokenizer.from_pretrained(GPT2)(TEXT[-200:], return_tensors="pt"))


def train(folder: Path) -> None:
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 12, "num_attention_heads": 4}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=256, **sizes))
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3)
    text = torch.tensor(list(TEXT.encode())).unfold(0, 64, 1)
    history = []
    for step in range(1, 201):
        if step == 135:
            model.model.layers[5].mlp.down_proj.weight.data *= 200
        batch = text[torch.randint(len(text), (8,))]
        loss = model(batch, labels=batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        history.append({"step": step, "loss": loss.item()})
        if step % 20 == 0:
            model.save_pretrained(folder / f"checkpoint-{step}")
    (folder / "trainer_state.json").write_text(json.dumps({"log_history": history}))


if __name__ == "__main__":
    torch.manual_seed(0)
    dump(AutoModelForCausalLM.from_pretrained(GPT2, attn_implementation="eager"), Path("reference"))
    port = AutoModelForCausalLM.from_pretrained(GPT2)
    port.transformer.h[2].mlp.act = torch.nn.ReLU()
    dump(port, Path("port"))
    train(Path("run"))
