"""Fetches SmolLM2's base, and makes a pruned model and a merge, in the current folder."""

import json
import re
import shutil
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file

TUNED = Path("SmolLM2")
BASE = Path("SmolLM2-base")
LAYERS = 30


def layer_of(name: str) -> int | None:
    found = re.search(r"layers\.(\d+)\.", name)
    return int(found[1]) if found else None


def save(folder: Path, weights: dict[str, torch.Tensor], layers: int) -> None:
    shutil.copytree(TUNED, folder, dirs_exist_ok=True)
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": layers}, indent=2))
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def with_layers(weights: dict[str, torch.Tensor], kept: list[int]) -> dict[str, torch.Tensor]:
    pruned = {}
    for name, weight in weights.items():
        layer = layer_of(name)
        if layer is None:
            pruned[name] = weight
        elif layer in kept:
            pruned[name.replace(f".{layer}.", f".{kept.index(layer)}.")] = weight
    return pruned


def share_of_tuned(name: str) -> float:
    """Attention and the feed-forward part get opposite gradients, as in many recipes."""
    layer = layer_of(name)
    if layer is None or "norm" in name:
        return 0.5
    depth = layer / (LAYERS - 1)
    return depth if "self_attn" in name else 1 - depth


def main() -> None:
    files = ["model.safetensors", "*config.json", "tokenizer.json"]
    snapshot = snapshot_download("HuggingFaceTB/SmolLM2-135M", allow_patterns=files)
    shutil.copytree(snapshot, BASE, dirs_exist_ok=True)
    tuned, base = (load_file(folder / "model.safetensors") for folder in (TUNED, BASE))

    kept = [*range(14), *range(18, LAYERS)]
    save(Path("SmolLM2-pruned"), with_layers(tuned, kept), len(kept))
    blend = {
        name: torch.lerp(base[name].float(), weight.float(), share_of_tuned(name)).bfloat16()
        for name, weight in tuned.items()
    }
    save(Path("SmolLM2-blend"), blend, LAYERS)


if __name__ == "__main__":
    main()
