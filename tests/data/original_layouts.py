"""Renames diffusers' weights to the original layouts, and has its single-file loader confirm each result."""

import re
from unittest import mock

import torch
from diffusers.loaders import single_file_utils as loader

RESNET = {
    "norm1": "in_layers.0",
    "conv1": "in_layers.2",
    "norm2": "out_layers.0",
    "conv2": "out_layers.3",
    "time_emb_proj": "emb_layers.1",
    "conv_shortcut": "skip_connection",
}
FINAL = [("^proj_out", "final_layer.linear"), ("^norm_out.linear", "final_layer.adaLN_modulation.1")]
IMAGE_QKV = ["attn.to_q", "attn.to_k", "attn.to_v"]
TEXT_QKV = ["attn.add_q_proj", "attn.add_k_proj", "attn.add_v_proj"]


def renamed(weights, changes):
    result = {}
    for name, tensor in weights.items():
        for pattern, replacement in changes:
            name = re.sub(pattern, replacement, name)
        result[name] = tensor
    return result


def fused(weights, start, pieces, whole):
    weights = dict(weights)
    for name in [name for name in weights if name.startswith(start) and f".{pieces[0]}." in name]:
        parts = [weights.pop(name.replace(pieces[0], piece)) for piece in pieces]
        weights[name.replace(pieces[0], whole)] = torch.cat(parts)
    return weights


def swapped(weights, *starts):
    return {
        name: torch.cat(tensor.chunk(2)[::-1]) if name.startswith(starts) else tensor
        for name, tensor in weights.items()
    }


def unet(weights, config):
    period = config["layers_per_block"] + 1
    child = {"resnets": 0, "attentions": 1}

    def upsampler(match):
        level = int(match[1])
        attends = any(name.startswith(f"up_blocks.{level}.attentions") for name in weights)
        return f"output_blocks.{period * level + period - 1}.{2 if attends else 1}"

    return renamed(
        weights,
        [
            (r"(resnets\.\d)\.(\w+)", lambda m: f"{m[1]}.{RESNET[m[2]]}"),
            (
                r"^down_blocks\.(\d)\.(resnets|attentions)\.(\d)",
                lambda m: f"input_blocks.{period * int(m[1]) + int(m[3]) + 1}.{child[m[2]]}",
            ),
            (
                r"^down_blocks\.(\d)\.downsamplers.0.conv",
                lambda m: f"input_blocks.{period * (int(m[1]) + 1)}.0.op",
            ),
            (
                r"^up_blocks\.(\d)\.(resnets|attentions)\.(\d)",
                lambda m: f"output_blocks.{period * int(m[1]) + int(m[3])}.{child[m[2]]}",
            ),
            (r"^up_blocks\.(\d)\.upsamplers.0", upsampler),
            (r"^mid_block.resnets.(\d)", lambda m: f"middle_block.{2 * int(m[1])}"),
            ("^mid_block.attentions.0", "middle_block.1"),
            (r"^time_embedding.linear_(\d)", lambda m: f"time_embed.{2 * int(m[1]) - 2}"),
            (r"^add_embedding.linear_(\d)", lambda m: f"label_emb.0.{2 * int(m[1]) - 2}"),
            ("^conv_in", "input_blocks.0.0"),
            ("^conv_norm_out", "out.0"),
            ("^conv_out", "out.2"),
            ("^controlnet_cond_embedding.conv_in", "input_hint_block.0"),
            ("^controlnet_cond_embedding.conv_out", "input_hint_block.14"),
            (r"^controlnet_cond_embedding.blocks.(\d)", lambda m: f"input_hint_block.{2 * int(m[1]) + 2}"),
            (r"^controlnet_down_blocks.(\d+)", r"zero_convs.\1.0"),
            ("^controlnet_mid_block", "middle_block_out.0"),
        ],
    )


def vae(weights, config):
    top = len(config["up_block_types"]) - 1
    weights = {
        name: tensor[..., None, None] if "attentions" in name and tensor.dim() == 2 else tensor
        for name, tensor in weights.items()
    }
    return renamed(
        weights,
        [
            (r"up_blocks\.(\d)", lambda m: f"up.{top - int(m[1])}"),
            ("down_blocks", "down"),
            (r"mid_block.resnets.(\d)", lambda m: f"mid.block_{int(m[1]) + 1}"),
            ("mid_block.attentions.0", "mid.attn_1"),
            (r"samplers\.0", "sample"),
            ("resnets", "block"),
            ("conv_shortcut", "nin_shortcut"),
            ("conv_norm_out", "norm_out"),
            ("group_norm", "norm"),
            ("to_out.0", "proj_out"),
            (r"to_([qkv])", r"\1"),
        ],
    )


def video_vae(weights, _config):
    return renamed(
        weights,
        [
            (r"\.norm([12])\.", lambda m: f".residual.{3 * int(m[1]) - 3}."),
            (r"\.conv([12])\.", lambda m: f".residual.{4 * int(m[1]) - 2}."),
            ("conv_shortcut", "shortcut"),
            (r"mid_block.resnets.(\d)", lambda m: f"middle.{2 * int(m[1])}"),
            ("mid_block.attentions.0", "middle.1"),
            ("down_blocks", "downsamples"),
            (r"up_blocks.(\d).resnets.(\d)", lambda m: f"upsamples.{4 * int(m[1]) + int(m[2])}"),
            (r"up_blocks.(\d).upsamplers.0", lambda m: f"upsamples.{4 * int(m[1]) + 3}"),
            ("conv_in", "conv1"),
            ("norm_out", "head.0"),
            ("conv_out", "head.2"),
            ("^quant_conv", "conv1"),
            ("^post_quant_conv", "conv2"),
        ],
    )


def sd3(weights, config):
    last = f"transformer_blocks.{config['num_layers'] - 1}.norm1_context"
    weights = fused(swapped(weights, "norm_out", last), "transformer", IMAGE_QKV, "x_block.attn.qkv")
    weights = fused(weights, "transformer", TEXT_QKV, "context_block.attn.qkv")
    weights = fused(weights, "transformer", [f"attn2.to_{each}" for each in "qkv"], "x_block.attn2.qkv")
    return renamed(
        weights,
        [
            *FINAL,
            ("^transformer_blocks", "joint_blocks"),
            (r"(attn2?).to_out.0", r"x_block.\1.proj"),
            (r"(attn2?).norm_([qk])", r"x_block.\1.ln_\2"),
            ("attn.to_add_out", "context_block.attn.proj"),
            (r"attn.norm_added_([qk])", r"context_block.attn.ln_\1"),
            ("norm1.linear", "x_block.adaLN_modulation.1"),
            ("norm1_context.linear", "context_block.adaLN_modulation.1"),
            (r"ff\.net", "x_block.mlp"),
            ("ff_context.net", "context_block.mlp"),
            ("mlp.0.proj", "mlp.fc1"),
            (r"mlp\.2", "mlp.fc2"),
            (
                r"time_text_embed.timestep_embedder.linear_(\d)",
                lambda m: f"t_embedder.mlp.{2 * int(m[1]) - 2}",
            ),
            (r"time_text_embed.text_embedder.linear_(\d)", lambda m: f"y_embedder.mlp.{2 * int(m[1]) - 2}"),
            ("^pos_embed.proj", "x_embedder.proj"),
            ("^pos_embed.pos_embed", "pos_embed"),
        ],
    )


def flux(weights, _config):
    weights = fused(swapped(weights, "norm_out"), "transformer", IMAGE_QKV, "img_attn.qkv")
    weights = fused(weights, "transformer", TEXT_QKV, "txt_attn.qkv")
    weights = fused(weights, "single_transformer", [*IMAGE_QKV, "proj_mlp"], "linear1")
    norm = {"q": "norm.query_norm.scale", "k": "norm.key_norm.scale"}
    return renamed(
        weights,
        [
            *FINAL,
            (
                r"^single_transformer_blocks(.\d+.)attn.norm_(.).weight",
                lambda m: f"single_blocks{m[1]}{norm[m[2]]}",
            ),
            (r"^single_transformer_blocks(.\d+.)(proj_out|attn.to_out)", r"single_blocks\1linear2"),
            ("^single_transformer_blocks", "single_blocks"),
            ("attn.to_qkv_mlp_proj", "linear1"),
            (r"\.norm.linear", ".modulation.lin"),
            ("^transformer_blocks", "double_blocks"),
            (r"attn.norm_(added_)?(.).weight", lambda m: f"{'txt' if m[1] else 'img'}_attn.{norm[m[2]]}"),
            ("attn.to_out.0", "img_attn.proj"),
            ("attn.to_add_out", "txt_attn.proj"),
            ("norm1.linear", "img_mod.lin"),
            ("norm1_context.linear", "txt_mod.lin"),
            (r"ff\.", "img_mlp."),
            ("ff_context.", "txt_mlp."),
            ("net.0.proj|linear_in", "0"),
            ("net.2|linear_out", "2"),
            (r"^time_\w+_embed.timestep_embedder", "time_in"),
            (r"^time_\w+_embed.guidance_embedder", "guidance_in"),
            (r"^time_\w+_embed.text_embedder", "vector_in"),
            ("linear_1", "in_layer"),
            ("linear_2", "out_layer"),
            (r"(modulation\w*).linear", r"\1.lin"),
            ("^x_embedder", "img_in"),
            ("^context_embedder", "txt_in"),
        ],
    )


def wan(weights, _config):
    return renamed(
        weights,
        [
            (
                r"^condition_embedder.(\w+)_embedder.linear_(\d)",
                lambda m: f"{m[1]}_embedding.{2 * int(m[2]) - 2}",
            ),
            ("^condition_embedder.time_proj", "time_projection.1"),
            ("^condition_embedder.image_embedder.norm1", "img_emb.proj.0"),
            ("^condition_embedder.image_embedder.ff.net.0.proj", "img_emb.proj.1"),
            ("^condition_embedder.image_embedder.ff.net.2", "img_emb.proj.3"),
            ("^condition_embedder.image_embedder.norm2", "img_emb.proj.4"),
            ("^scale_shift_table", "head.modulation"),
            ("scale_shift_table", "modulation"),
            ("^proj_out", "head.head"),
            ("attn1", "self_attn"),
            ("attn2", "cross_attn"),
            ("to_out.0", "o"),
            (r"to_([qkv])", r"\1"),
            (r"add_(.)_proj", r"\1_img"),
            ("norm_added_k", "norm_k_img"),
            ("net.0.proj", "0"),
            ("net.2", "2"),
            ("norm2", "norm3"),
        ],
    )


def z_image(weights, _config):
    weights = fused(weights, "", [f"attention.to_{each}" for each in "qkv"], "attention.qkv")
    return renamed(
        weights, [(r"^all_(\w+).2-1", r"\1"), ("to_out.0", "out"), (r"norm_([qk])\.", r"\1_norm.")]
    )


def open_clip(weights):
    weights = renamed(weights, [("^text_model.", "")])
    weights = fused(weights, "", [f"self_attn.{each}_proj" for each in "qkv"], "attn.in_proj")
    if "text_projection.weight" in weights:
        weights["text_projection"] = weights.pop("text_projection.weight").T.contiguous()
    return renamed(
        weights,
        [
            ("encoder.layers", "transformer.resblocks"),
            (r"in_proj\.", "in_proj_"),
            ("self_attn", "attn"),
            ("final_layer_norm", "ln_final"),
            ("layer_norm", "ln_"),
            ("fc1", "c_fc"),
            ("fc2", "c_proj"),
            ("embeddings.position_embedding.weight", "positional_embedding"),
            ("embeddings.token", "token"),
        ],
    )


def load_flux(checkpoint, config):
    """The loader takes the width for 3072, so its one split is scaled to that of the model."""
    split = torch.split

    def scaled_split(tensor, sizes, dim):
        return split(tensor, [size * len(tensor) // sum(sizes) for size in sizes], dim)

    with mock.patch("torch.split", scaled_split):
        return loader.convert_flux_transformer_checkpoint_to_diffusers(checkpoint, config=config)


def load_unet(checkpoint, config):
    return loader.convert_ldm_unet_checkpoint(renamed(checkpoint, [("^", "model.diffusion_model.")]), config)


LAYOUTS = {
    "UNet2DConditionModel": (unet, load_unet),
    "ControlNetModel": (unet, loader.convert_controlnet_checkpoint),
    "AutoencoderKL": (vae, loader.convert_ldm_vae_checkpoint),
    "AutoencoderKLWan": (video_vae, loader.convert_wan_vae_to_diffusers),
    "SD3Transformer2DModel": (sd3, loader.convert_sd3_transformer_checkpoint_to_diffusers),
    "FluxTransformer2DModel": (flux, load_flux),
    "Flux2Transformer2DModel": (flux, loader.convert_flux2_transformer_checkpoint_to_diffusers),
    "WanTransformer3DModel": (wan, loader.convert_wan_transformer_to_diffusers),
    "ZImageTransformer2DModel": (z_image, loader.convert_z_image_transformer_checkpoint_to_diffusers),
}


def require_equal(loaded, weights):
    for name, tensor in weights.items():
        assert loaded[name].shape == tensor.shape, name
        assert tensor.is_meta or torch.equal(loaded[name], tensor), name


def original_of(model):
    weights = model.state_dict()
    if type(model).__name__ not in LAYOUTS:
        return weights
    convert, load = LAYOUTS[type(model).__name__]
    original = convert(weights, model.config)
    require_equal(load(dict(original), config=dict(model.config)), weights)
    return original


def open_clip_of(encoder):
    original = open_clip(encoder.state_dict())
    loaded = loader.convert_open_clip_checkpoint(encoder, original, prefix="")
    without_wrapper = [("^text_model.", "")]
    require_equal(renamed(loaded, without_wrapper), renamed(encoder.state_dict(), without_wrapper))
    return original
