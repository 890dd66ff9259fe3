"""Writes merges/: a small base, a LoRA for it, and what peft makes of them. Needs transformers and peft."""

import copy
import warnings
from pathlib import Path

import torch
from peft import AdaLoraConfig, BdLoraConfig, KasaConfig, LoraConfig, get_peft_model
from safetensors.torch import save_file
from transformers.pytorch_utils import Conv1D

OUT = Path(__file__).with_name("merges")


def base_model():
    model = torch.nn.ModuleDict(
        {
            "embed": torch.nn.Embedding(40, 24),
            "layers": torch.nn.ModuleList(
                torch.nn.ModuleDict({"up": torch.nn.Linear(24, 48, bias=False)}) for _ in range(2)
            ),
            "conv": torch.nn.Conv2d(6, 16, 3),
            "c_proj": Conv1D(32, 32),
        }
    )
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.05)
    return model


def adapted(base, size, alpha=4):
    """The same factors on every call."""
    targets = ["embed", "up", "conv", "c_proj"]
    config = LoraConfig(
        r=2, lora_alpha=alpha, target_modules=targets, alpha_pattern={"1.up": 3 * alpha}, use_rslora=True
    )
    model = get_peft_model(copy.deepcopy(base), config)
    torch.manual_seed(1)
    for name, factor in model.named_parameters():
        if "lora_" in name:
            torch.nn.init.normal_(factor, std=size)
    return model


def write(folder, dtype, size):
    torch.manual_seed(0)
    base = base_model().to(dtype)
    adapted(base, size).save_pretrained(folder / "adapter", save_embedding_layers=False)
    (folder / "adapter/README.md").unlink()
    once = adapted(base, size).merge_and_unload()
    models = {
        "base": base,
        "once": once,
        "twice": adapted(once, size).merge_and_unload(),
        "unmerged": adapted(base, size).unload(),
        "half-alpha": adapted(base, size, alpha=2).merge_and_unload(),
    }
    for name, model in models.items():
        save_file(
            {key: value.contiguous() for key, value in model.state_dict().items()},
            folder / f"{name}.safetensors",
        )
    layers = adapted(base, size).named_modules()
    updates = {
        name: layer.get_delta_weight("default").detach().contiguous()
        for name, layer in layers
        if hasattr(layer, "get_delta_weight")
    }
    if dtype == torch.float32:
        save_file(updates, folder / "updates.safetensors")


def write_variants(folder):
    """Adapters that look like a plain LoRA and are not, each with the correct merge."""
    plain = {"r": 2, "lora_alpha": 4, "target_modules": ["up"]}
    configs = {
        "adalora": AdaLoraConfig(init_r=3, lora_alpha=4, target_modules=["up"], total_step=10),
        "kasa": LoraConfig(**plain, kasa_config=KasaConfig()),
        "pissa": LoraConfig(**plain, init_lora_weights="pissa"),
        "olora": LoraConfig(**plain, init_lora_weights="olora"),
        "bias": LoraConfig(**plain, lora_bias=True),
        "tokens": LoraConfig(**plain, trainable_token_indices={"embed": [1, 2]}),
        "blocks": LoraConfig(**plain, use_bdlora=BdLoraConfig(target_modules_bd_b=["up"], nblocks=2)),
    }
    torch.manual_seed(0)
    base = torch.nn.ModuleDict({"embed": torch.nn.Embedding(4, 16), "up": torch.nn.Linear(16, 24)})
    folder.mkdir(exist_ok=True)
    save_file(base.state_dict(), folder / "base.safetensors")
    for name, config in configs.items():
        model = get_peft_model(copy.deepcopy(base), config)
        for factor in model.parameters():
            if factor.requires_grad:
                factor.data = factor.data + torch.randn_like(factor) / 4
        model.save_pretrained(folder / name, save_embedding_layers=False)
        (folder / name / "README.md").unlink()
        before = model.base_model.model.up.base_layer.weight.detach().clone()
        merged = {key: value.contiguous() for key, value in model.merge_and_unload().state_dict().items()}
        save_file(merged, folder / f"{name}-merged.safetensors")
        if name in ("adalora", "kasa"):
            save_file({"update": merged["up.weight"] - before}, folder / f"{name}-update.safetensors")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    write(OUT / "f32", torch.float32, 0.02)
    # So small that rounding to BF16 swallows much of the update, as it does for a real adapter.
    write(OUT / "bf16", torch.bfloat16, 0.003)
    write_variants(OUT / "variants")
