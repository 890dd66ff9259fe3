"""Makes two more relatives of the chat model, after chat_and_diffusion.py: a blend and a LoRA.

Needs what derive.py needs.
"""

import shutil

import torch
from derive import FOLDER, write_folder
from safetensors.torch import load_file

RANK, SHARE_OF_TUNED = 2, 0.7
Weights = dict[str, torch.Tensor]


def weights_of(name: str) -> Weights:
    return {key: weight.float() for key, weight in load_file(FOLDER / name / "model.safetensors").items()}


def write_blend(base: Weights, tuned: Weights) -> None:
    blend = {name: torch.lerp(weight, tuned[name], SHARE_OF_TUNED) for name, weight in base.items()}
    write_folder("tiny-chat-blend", {"model.safetensors": blend})
    for file in (FOLDER / "tiny-chat").glob("*.json"):
        shutil.copy(file, FOLDER / "tiny-chat-blend")


def write_lora(base: Weights, tuned: Weights) -> None:
    """The update that was merged into the tuned model, recovered from the difference."""
    factors = {}
    for name, weight in base.items():
        if torch.equal(weight, tuned[name]):
            continue
        left, sizes, right = torch.linalg.svd(tuned[name] - weight, full_matrices=False)
        module = "base_model.model." + name.removesuffix(".weight")
        factors[f"{module}.lora_A.weight"] = right[:RANK].contiguous()
        factors[f"{module}.lora_B.weight"] = (left[:, :RANK] * sizes[:RANK]).contiguous()
    settings = {"peft_type": "LORA", "r": RANK, "lora_alpha": RANK, "target_modules": ["q_proj", "v_proj"]}
    write_folder("tiny-chat-lora", {"adapter_config.json": settings, "adapter_model.safetensors": factors})


if __name__ == "__main__":
    parents = weights_of("tiny-chat"), weights_of("tiny-chat-tuned")
    write_blend(*parents)
    write_lora(*parents)
