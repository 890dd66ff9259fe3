"""Makes the other samples, after train.py: a LoRA, two dumps of activations, a run and a botched save.

Needs torch, transformers and peft.
"""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from safetensors.torch import load_file, save_file
from train import CONFIG
from transformers import LlamaConfig, LlamaForCausalLM

FOLDER = Path(__file__).parent
TEXT = torch.tensor(list("\n".join(topics.values()).encode()))


def sample_model() -> LlamaForCausalLM:
    model = LlamaForCausalLM(CONFIG)
    model.load_state_dict(load_file(FOLDER / "tiny-llama.safetensors"), strict=False)
    return model


def losses_of_training(model: torch.nn.Module, text: torch.Tensor, steps: int) -> Iterator[float]:
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3)
    windows = text.unfold(0, 64, 1)
    for _ in range(steps):
        batch = windows[torch.randint(len(windows), (16,))]
        loss = model(batch, labels=batch).loss
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        yield loss.item()


def write_folder(name: str, files: dict[str, Any]) -> None:
    """Each file is a dict, of settings or of tensors."""
    (FOLDER / name).mkdir(exist_ok=True)
    for file, content in files.items():
        if file.endswith(".json"):
            (FOLDER / name / file).write_text(json.dumps(content) + "\n")
        else:
            save_file({key: t.detach().bfloat16() for key, t in content.items()}, FOLDER / name / file)


def write_lora() -> None:
    """It teaches the model to write in capitals."""
    settings = {"peft_type": "LORA", "r": 4, "lora_alpha": 8}
    model = get_peft_model(sample_model(), LoraConfig(**settings, target_modules="all-linear"))
    list(losses_of_training(model, torch.tensor(list(bytes(TEXT.tolist()).upper())), 100))
    files = {"adapter_config.json": settings, "adapter_model.safetensors": get_peft_model_state_dict(model)}
    write_folder("tiny-llama-lora", files)


def write_activations(model: torch.nn.Module, name: str) -> None:
    outputs = {}

    def keep(module_name: str, _module: object, _inputs: object, output: torch.Tensor) -> None:
        outputs[module_name] = output.numpy()

    for module_name, module in model.named_modules():
        if module_name.endswith(("embed_tokens", "norm", "o_proj", "act_fn", "down_proj", "lm_head")):
            module.register_forward_hook(partial(keep, module_name))
    with torch.no_grad():
        model(TEXT[None, :8])
    np.savez(FOLDER / name, **outputs)


def write_run_and_botched_save() -> None:
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 8, "num_attention_heads": 2}
    sizes |= {"vocab_size": 256, "tie_word_embeddings": True}
    model = LlamaForCausalLM(LlamaConfig(**sizes))
    history = []
    for step, loss in enumerate(losses_of_training(model, TEXT, 200), 1):
        history.append({"step": step, "loss": round(loss, 3)})
        if step == 120:
            # As a model is saved after torch.compile.
            weights = {f"_orig_mod.{name}": weight for name, weight in model.named_parameters()}
            config = {"model_type": "llama", **sizes}
            write_folder("botched-save", {"config.json": config, "model.safetensors": weights})
        if step == 135:
            model.model.layers[5].mlp.down_proj.weight.data *= 200
        if step % 20 == 0:
            write_folder("training-run", {f"step-{step}.safetensors": dict(model.named_parameters())})
    write_folder("training-run", {"trainer_state.json": {"log_history": history}})


if __name__ == "__main__":
    torch.manual_seed(0)
    write_lora()
    write_activations(sample_model(), "reference.npz")
    port = sample_model()
    port.model.layers[2].mlp.act_fn = torch.nn.GELU()
    write_activations(port, "port.npz")
    write_run_and_botched_save()
