"""From the names and shapes that a class of transformers saves to those of a published checkpoint."""

import re

from family_settings import DECODER, HIDDEN, TOKENS


def renaming(new_by_old):
    def renamed(name):
        for old, new in new_by_old.items():
            name = name.replace(old, new)
        return name

    return lambda shapes: {renamed(name): shape for name, shape in shapes.items()}


def adding(extra_shapes):
    return lambda shapes: shapes | extra_shapes


def with_mxfp4_experts(shapes):
    packed = {}
    for name, shape in shapes.items():
        if name.endswith(("experts.gate_up_proj", "experts.down_proj")):
            experts, inputs, outputs = shape
            packed[f"{name}_blocks"] = (experts, outputs, inputs // 32, 16)
            packed[f"{name}_scales"] = (experts, outputs, inputs // 32)
        else:
            packed[name] = shape
    return packed


def with_three_kv_heads_last(shapes):
    rows = 3 * DECODER["head_dim"]
    return shapes | {f"model.layers.1.self_attn.{kind}_proj.weight": (rows, HIDDEN) for kind in "kv"}


def with_fused_projections(shapes):
    """As ERNIE's checkpoints from PaddlePaddle have them."""
    fused = {}
    for name, shape in shapes.items():
        name = re.sub(r"\b(gate|up)_proj", "up_gate_proj", re.sub(r"\b[qkv]_proj", "qkv_proj", name))
        earlier_rows = fused[name][0] if name in fused else 0
        fused[name] = (earlier_rows + shape[0], *shape[1:])
    return fused


def last_layer_copied_to(prefix, shapes):
    last = re.compile(r"model\.layers\.1\.")
    return {last.sub(prefix, name): shape for name, shape in shapes.items() if last.match(name)}


def with_prediction_layer(shapes):
    """As DeepSeek stores it, after the other layers. No class of transformers saves one."""
    return (
        shapes
        | last_layer_copied_to("model.layers.2.", shapes)
        | {
            "model.layers.2.eh_proj.weight": (HIDDEN, 2 * HIDDEN),
            "model.layers.2.enorm.weight": (HIDDEN,),
            "model.layers.2.hnorm.weight": (HIDDEN,),
            "model.layers.2.embed_tokens.weight": (TOKENS, HIDDEN),
            "model.layers.2.shared_head.head.weight": (TOKENS, HIDDEN),
            "model.layers.2.shared_head.norm.weight": (HIDDEN,),
        }
    )


def with_mtp_module(shapes):
    """A prediction layer as Qwen stores it."""
    return (
        shapes
        | last_layer_copied_to("mtp.layers.0.", shapes)
        | {
            "mtp.fc.weight": (HIDDEN, 2 * HIDDEN),
            "mtp.pre_fc_norm_embedding.weight": (HIDDEN,),
            "mtp.pre_fc_norm_hidden.weight": (HIDDEN,),
            "mtp.norm.weight": (HIDDEN,),
        }
    )
