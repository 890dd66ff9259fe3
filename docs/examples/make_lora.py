"""Writes a LoRA of noise for SD 1.5, with kohya's names and no metadata. One block is far stronger."""

import torch
from diffusers import UNet2DConditionModel
from safetensors.torch import save_file
from transformers import CLIPTextConfig, CLIPTextModel

RANK = 8
STRONG_BLOCK = "up_blocks.2.attentions.1"


def factors_for(model: torch.nn.Module, prefix: str, word: str) -> dict[str, torch.Tensor]:
    factors = {}
    for name, module in model.named_modules():
        if word not in name or not isinstance(module, torch.nn.Linear | torch.nn.Conv2d):
            continue
        outputs, inputs, *kernel = module.weight.shape
        strength = (15 if name.startswith(STRONG_BLOCK) else 1) * (0.7 + 0.6 * torch.rand(()).item())
        stem = prefix + name.removeprefix("text_model.").replace(".", "_")
        factors[f"{stem}.lora_down.weight"] = 0.03 * torch.randn(RANK, inputs, *kernel)
        factors[f"{stem}.lora_up.weight"] = 0.003 * strength * torch.randn(outputs, RANK, *kernel)
        factors[f"{stem}.alpha"] = torch.tensor(RANK / 2)
    return {name: tensor.half() for name, tensor in factors.items()}


torch.manual_seed(0)
with torch.device("meta"):
    unet = UNet2DConditionModel(cross_attention_dim=768)
    encoder = CLIPTextModel(CLIPTextConfig(hidden_size=768, intermediate_size=3072, num_attention_heads=12))
lora = factors_for(unet, "lora_unet_", "attentions") | factors_for(encoder, "lora_te_text_model_", "layers")
save_file(lora, "inkwash.safetensors")
