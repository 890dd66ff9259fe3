"""Writes dumps of GPT-2's activations into the current folder: a reference, and a port with a fault."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

GPT2 = "openai-community/gpt2"
TEXT = "A port is right when each of its layers gives the numbers that the reference gives for the same text."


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
        model(**AutoTokenizer.from_pretrained(GPT2)(TEXT, return_tensors="pt"))


if __name__ == "__main__":
    dump(AutoModelForCausalLM.from_pretrained(GPT2, attn_implementation="eager"), Path("reference"))
    port = AutoModelForCausalLM.from_pretrained(GPT2)
    port.transformer.h[2].mlp.act = torch.nn.ReLU()
    dump(port, Path("port"))
