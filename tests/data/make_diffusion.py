"""Writes diffusion/. Needs diffusers, transformers, peft and lycoris-lora.

headers.json.z  the names and shapes of the published models, from diffusers' classes on the meta device
layouts/        tiny models in both layouts, with adapters and merges that cross between them
adapters/       what LyCORIS and peft make of a small network: each adapter, its updates and its merge
"""

import copy
import json
import shutil
import zlib
from pathlib import Path

import diffusers
import lycoris
import peft
import torch
from diffusers.loaders.lora_conversion_utils import _convert_xlabs_flux_lora_to_diffusers
from original_layouts import load_flux, open_clip_of, original_of, renamed
from safetensors.torch import save_file
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTextModelWithProjection

OUT = Path(__file__).with_name("diffusion")
UNet = diffusers.UNet2DConditionModel
ATTENDS_DOWN, ATTENDS_UP = "CrossAttnDownBlock2D", "CrossAttnUpBlock2D"
SD2 = {"cross_attention_dim": 1024, "use_linear_projection": True, "attention_head_dim": [5, 10, 20, 20]}
SDXL = {
    "block_out_channels": [320, 640, 1280],
    "down_block_types": ["DownBlock2D", ATTENDS_DOWN, ATTENDS_DOWN],
    "up_block_types": [ATTENDS_UP, ATTENDS_UP, "UpBlock2D"],
    "transformer_layers_per_block": [1, 2, 10],
    "attention_head_dim": [5, 10, 20],
    "cross_attention_dim": 2048,
    "use_linear_projection": True,
    "addition_embed_type": "text_time",
    "addition_time_embed_dim": 256,
    "projection_class_embeddings_input_dim": 2816,
}
REFINER = SDXL | {
    "block_out_channels": [384, 768, 1536, 1536],
    "down_block_types": ["DownBlock2D", ATTENDS_DOWN, ATTENDS_DOWN, "DownBlock2D"],
    "up_block_types": ["UpBlock2D", ATTENDS_UP, ATTENDS_UP, "UpBlock2D"],
    "transformer_layers_per_block": 4,
    "attention_head_dim": [6, 12, 24, 24],
    "cross_attention_dim": 1280,
    "projection_class_embeddings_input_dim": 2560,
}


def sd3(blocks, **settings):
    return diffusers.SD3Transformer2DModel(
        num_layers=blocks, num_attention_heads=blocks, caption_projection_dim=64 * blocks, **settings
    )


def vae(channels, latents, **settings):
    return diffusers.AutoencoderKL(
        block_out_channels=channels,
        latent_channels=latents,
        down_block_types=["DownEncoderBlock2D"] * len(channels),
        up_block_types=["UpDecoderBlock2D"] * len(channels),
        **settings,
    )


def published_models():
    flux2, wan = diffusers.Flux2Transformer2DModel, diffusers.WanTransformer3DModel
    return {
        "SD 1.5": UNet(cross_attention_dim=768),
        "SD 1.5 (inpainting)": UNet(cross_attention_dim=768, in_channels=9),
        "SD 2": UNet(**SD2),
        "SDXL": UNet(**SDXL),
        "SDXL refiner": UNet(**REFINER),
        "SD3 Medium": sd3(24),
        "SD3 Medium (3.5)": sd3(24, qk_norm="rms_norm", dual_attention_layers=tuple(range(13))),
        "SD3 Large (3.5)": sd3(38, qk_norm="rms_norm"),
        "Flux.1 (dev-like)": diffusers.FluxTransformer2DModel(guidance_embeds=True),
        "Flux.1 (schnell-like)": diffusers.FluxTransformer2DModel(),
        "Flux.2 dev": flux2(),
        "Flux.2 klein 4B": flux2(
            num_layers=5, num_single_layers=20, num_attention_heads=24, joint_attention_dim=7680
        ),
        "Wan 1.3B": wan(num_attention_heads=12, ffn_dim=8960, num_layers=30),
        "Wan 14B (image-to-video)": wan(in_channels=36, image_dim=1280, added_kv_proj_dim=5120),
        "Qwen-Image": diffusers.QwenImageTransformer2DModel(),
        "Z-Image": diffusers.ZImageTransformer2DModel(),
        "ControlNet for SD 1.5": diffusers.ControlNetModel(cross_attention_dim=768),
        "VAE for SD 1.5, SD 2 or SDXL": vae([128, 256, 512, 512], 4, layers_per_block=2),
        "VAE for SD3, Flux.1 or Z-Image": vae([128, 256, 512, 512], 16, layers_per_block=2),
        "VAE for Wan or Qwen-Image": diffusers.AutoencoderKLWan(),
        "Chroma": diffusers.ChromaTransformer2DModel(),
        "HunyuanVideo": diffusers.HunyuanVideoTransformer3DModel(),
        "Lumina 2": diffusers.Lumina2Transformer2DModel(),
        "Stable Video Diffusion": diffusers.UNetSpatioTemporalConditionModel(),
    }


def write_headers():
    def shapes(weights):
        return {name: list(tensor.shape) for name, tensor in weights.items()}

    with torch.device("meta"):
        headers = {
            title: {"diffusers": shapes(model.state_dict()), "original": shapes(original_of(model))}
            for title, model in published_models().items()
        }
        encoder = CLIPTextModel(
            CLIPTextConfig(hidden_size=768, intermediate_size=3072, num_attention_heads=12)
        )
        headers["CLIP"] = {"diffusers": shapes(encoder.state_dict())}
    text = json.dumps(headers, separators=(",", ":")).encode()
    # Qt's qUncompress wants the length first.
    (OUT / "headers.json.z").write_bytes(len(text).to_bytes(4, "big") + zlib.compress(text, 9))


def save(weights, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file({name: tensor.detach().clone().contiguous() for name, tensor in weights.items()}, path)


def noisy(model):
    for tensor in model.state_dict().values():
        if tensor.is_floating_point():
            tensor.normal_(std=0.1)
    return model


def tiny_denoisers():
    heads = {"num_attention_heads": 1, "attention_head_dim": 8}
    joint = heads | {"in_channels": 4, "num_layers": 2, "joint_attention_dim": 6}
    return {
        "sd3": diffusers.SD3Transformer2DModel(
            **joint,
            caption_projection_dim=8,
            pooled_projection_dim=6,
            pos_embed_max_size=2,
            qk_norm="rms_norm",
            dual_attention_layers=(0,),
        ),
        "flux1": diffusers.FluxTransformer2DModel(
            **joint, num_single_layers=2, pooled_projection_dim=6, guidance_embeds=True
        ),
        "flux2": diffusers.Flux2Transformer2DModel(
            **joint, num_single_layers=2, timestep_guidance_channels=4
        ),
        "wan": diffusers.WanTransformer3DModel(
            **heads, num_layers=2, text_dim=6, freq_dim=4, ffn_dim=12, image_dim=4, added_kv_proj_dim=8
        ),
        "z-image": z_image_with_small_time_embedder(),
        "controlnet": diffusers.ControlNetModel(
            block_out_channels=[4, 4],
            down_block_types=[ATTENDS_DOWN, "DownBlock2D"],
            layers_per_block=1,
            norm_num_groups=2,
            cross_attention_dim=6,
            attention_head_dim=2,
            conditioning_embedding_out_channels=[2, 2, 2, 2],
        ),
        "video-vae": diffusers.AutoencoderKLWan(base_dim=1, z_dim=1, dim_mult=[1, 2, 4, 4]),
    }


def z_image_with_small_time_embedder():
    model = diffusers.ZImageTransformer2DModel(
        dim=6, n_heads=1, n_kv_heads=1, n_layers=2, n_refiner_layers=1, cap_feat_dim=4, axes_dims=[2, 2, 2]
    )
    model.t_embedder.mlp[0] = torch.nn.Linear(4, 4)
    model.t_embedder.mlp[2] = torch.nn.Linear(4, 4)
    return model


def write_pipeline(folder):
    """As SDXL is: a single file, and the folder that diffusers makes of it."""
    text = CLIPTextConfig(
        vocab_size=12, hidden_size=8, intermediate_size=12, num_hidden_layers=2, num_attention_heads=2,
        projection_dim=8, max_position_embeddings=6, bos_token_id=0, eos_token_id=1,
    )  # fmt: skip
    unet = UNet(
        block_out_channels=[4, 4],
        down_block_types=["DownBlock2D", ATTENDS_DOWN],
        up_block_types=[ATTENDS_UP, "UpBlock2D"],
        norm_num_groups=2,
        cross_attention_dim=16,
        attention_head_dim=2,
        addition_embed_type="text_time",
        addition_time_embed_dim=2,
        projection_class_embeddings_input_dim=20,
    )
    pipeline = diffusers.StableDiffusionXLPipeline(
        vae=noisy(vae([4, 6], 2, norm_num_groups=2)),
        text_encoder=noisy(CLIPTextModel(text)),
        text_encoder_2=noisy(CLIPTextModelWithProjection(text)),
        tokenizer=None,
        tokenizer_2=None,
        unet=noisy(unet),
        scheduler=diffusers.EulerDiscreteScheduler(),
        add_watermarker=False,
    )
    pipeline.save_pretrained(folder / "pipeline")
    first = renamed(pipeline.text_encoder.state_dict(), [("^(text_model.)?", "text_model.")])
    parts = {
        "model.diffusion_model.": original_of(pipeline.unet),
        "first_stage_model.": original_of(pipeline.vae),
        "conditioner.embedders.0.transformer.": first,
        "conditioner.embedders.1.model.": open_clip_of(pipeline.text_encoder_2)
        | {"logit_scale": torch.ones(())},
    }
    single = {prefix + name: tensor for prefix, part in parts.items() for name, tensor in part.items()}
    save(single, folder / "single.safetensors")


def write_crossing_merges(model, folder):
    """Adapters in the original's names and in XLabs', each with the merged model in diffusers' layout."""
    original = original_of(model)
    kohya, merged = {}, dict(original)
    for module in [
        "double_blocks.1.img_attn.qkv",
        "single_blocks.0.linear1",
        "final_layer.adaLN_modulation.1",
    ]:
        rows, columns = original[f"{module}.weight"].shape
        down, up = torch.randn(2, columns) / 4, torch.randn(rows, 2) / 4
        name = "lora_unet_" + module.replace(".", "_")
        kohya |= {
            f"{name}.lora_down.weight": down,
            f"{name}.lora_up.weight": up,
            f"{name}.alpha": torch.ones(()),
        }
        merged[f"{module}.weight"] = original[f"{module}.weight"] + up @ down / 2
    save(kohya, folder / "kohya.safetensors")
    save(load_flux(merged, model.config), folder / "kohya-merged.safetensors")

    xlabs = {}
    for module, rows in {"qkv_lora1": 24, "qkv_lora2": 24, "proj_lora1": 8, "proj_lora2": 8}.items():
        xlabs[f"double_blocks.0.processor.{module}.down.weight"] = torch.randn(2, 8) / 4
        xlabs[f"double_blocks.0.processor.{module}.up.weight"] = torch.randn(rows, 2) / 4
    save(xlabs, folder / "xlabs.safetensors")
    converted = _convert_xlabs_flux_lora_to_diffusers(dict(xlabs))
    save(converted, folder / "xlabs-in-diffusers.safetensors")
    fused = copy.deepcopy(model)
    fused.load_lora_adapter(converted)
    fused.fuse_lora()
    fused.unload_lora()
    save(fused.state_dict(), folder / "xlabs-merged.safetensors")


def write_layouts(folder):
    for name, model in tiny_denoisers().items():
        save(noisy(model).state_dict(), folder / f"{name}-diffusers.safetensors")
        save(original_of(model), folder / f"{name}-original.safetensors")
        if name == "flux1":
            write_crossing_merges(model, folder)
    write_pipeline(folder)


def write_lycoris(base, name, folder, **settings):
    model = copy.deepcopy(base)
    lycoris.LycorisNetwork.apply_preset({"target_module": ["Linear", "Conv2d"]})
    network = lycoris.create_lycoris(
        model, 1.0, linear_dim=2, linear_alpha=1, conv_dim=2, conv_alpha=3, **settings
    )
    network.apply_to()
    for weight in network.parameters():
        weight.data = weight.data + torch.randn_like(weight) / 4
    save(network.state_dict(), folder / f"{name}.safetensors")
    # The forward pass is what training saw, so the merged weights are read off from it.
    merged = dict(base.state_dict())
    for module, layer in model.items():
        shape = base[module].weight.shape
        inputs = torch.eye(shape[1:].numel()).reshape(-1, *shape[1:])
        merged[f"{module}.weight"] = layer(inputs).reshape(len(inputs), -1).T.reshape(shape)
    save(merged, folder / f"{name}-merged.safetensors")


def write_peft(base, name, folder, config):
    model = peft.get_peft_model(copy.deepcopy(base), config)
    for weight in model.parameters():
        if weight.requires_grad:
            weight.data = weight.data + torch.randn_like(weight) / 4
    model.save_pretrained(folder / name)
    (folder / name / "README.md").unlink()
    save(model.merge_and_unload().state_dict(), folder / f"{name}-merged.safetensors")


def write_adapters(folder):
    layers = {
        "linear": torch.nn.Linear(24, 36, bias=False),
        "conv": torch.nn.Conv2d(12, 36, (2, 2), bias=False),
    }
    base = noisy(torch.nn.ModuleDict(layers))
    save(base.state_dict(), folder / "base.safetensors")
    for name, settings in {
        "locon": {"algo": "locon"},
        "locon-tucker": {"algo": "locon", "use_tucker": True},
        "loha": {"algo": "loha"},
        "loha-tucker": {"algo": "loha", "use_tucker": True},
        "lokr": {"algo": "lokr", "factor": 2},
        "lokr-tucker": {"algo": "lokr", "factor": 2, "use_tucker": True},
        "lokr-both": {"algo": "lokr", "decompose_both": True},
        "lokr-whole": {"algo": "lokr", "full_matrix": True},
        "dora": {"algo": "locon", "dora_wd": True, "wd_on_output": True},
        "dora-inputs": {"algo": "locon", "dora_wd": True, "wd_on_output": False},
        "doha": {"algo": "loha", "dora_wd": True, "wd_on_output": False},
    }.items():
        write_lycoris(base, name, folder, **settings)
    targets = {"r": 2, "target_modules": list(layers)}
    write_peft(base, "peft-dora", folder, peft.LoraConfig(**targets, lora_alpha=3, use_dora=True))
    write_peft(base, "peft-loha", folder, peft.LoHaConfig(**targets, alpha=3))
    write_peft(base, "peft-lokr", folder, peft.LoKrConfig(**targets, alpha=3))


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    write_headers()
    write_layouts(OUT / "layouts")
    write_adapters(OUT / "adapters")
