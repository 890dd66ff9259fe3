"""The settings that the models of family_cases.py share.

Sizes differ from each other, and settings from llama.cpp's defaults, so that a rule which takes the wrong one
fails. A head has at least 6 rows, since with 4 the rotary permutation is its own inverse.
"""

TOKENS = 7
HIDDEN = 12

VOCABULARY = {"vocab_size": TOKENS, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
STACK = VOCABULARY | {"hidden_size": HIDDEN, "num_hidden_layers": 2, "max_position_embeddings": 22}
DECODER = STACK | {
    "intermediate_size": 10,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "rope_theta": 5000.0,
}


def without(settings, *keys):
    return {key: value for key, value in settings.items() if key not in keys}


# For classes that divide the hidden size among the heads. That makes the layers large, so there is only one.
DIVIDED = without(DECODER, "head_dim") | {"hidden_size": 48, "num_hidden_layers": 1}
UNGROUPED = without(DIVIDED, "num_key_value_heads") | {"hidden_size": 16, "num_attention_heads": 2}
GPT2 = VOCABULARY | {"n_embd": 16, "n_head": 2, "n_layer": 2, "n_positions": 22}

ROUTING = {"num_experts_per_tok": 2}
EXPERTS = ROUTING | {"num_experts": 3, "moe_intermediate_size": 5}
LOCAL_EXPERTS = ROUTING | {"num_local_experts": 3}
GROUPED_EXPERTS = ROUTING | {
    "n_routed_experts": 4,
    "n_shared_experts": 3,
    "moe_intermediate_size": 5,
    "n_group": 2,
    "topk_group": 1,
    "first_k_dense_replace": 1,
}
SHARED_EXPERT = {"shared_expert_intermediate_size": 9}
DENSE_THEN_SPARSE = {"mlp_layer_types": ["dense", "sparse"]}
SLIDING_THEN_FULL = {"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 11}
# A class with a RoPE base for each kind of layer takes no common one.
TWO_ROPES = (
    without(DECODER, "rope_theta")
    | SLIDING_THEN_FULL
    | {
        "rope_parameters": {
            "sliding_attention": {"rope_type": "default", "rope_theta": 3000.0},
            "full_attention": {"rope_type": "default", "rope_theta": 5000.0},
        }
    }
)
LATENT = without(DECODER, "head_dim") | {
    "num_attention_heads": 3,
    "num_key_value_heads": 3,
    "q_lora_rank": 9,
    "kv_lora_rank": 7,
    "qk_nope_head_dim": 4,
    "qk_rope_head_dim": 6,
    "v_head_dim": 5,
}
LINEAR_ATTENTION = DECODER | {
    "layer_types": ["linear_attention", "full_attention"],
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 6,
    "linear_key_head_dim": 5,
    "linear_value_head_dim": 4,
    "linear_conv_kernel_dim": 3,
}
LLAMA4 = DECODER | LOCAL_EXPERTS | {"intermediate_size_mlp": 14, "interleave_moe_layer_step": 2}
MAMBA2_MIXER = {
    "mamba_n_heads": 6,
    "mamba_d_head": 4,
    "mamba_n_groups": 2,
    "mamba_d_state": 5,
    "mamba_d_conv": 3,
}
GRANITE_SCALES = {
    "embedding_multiplier": 3.0,
    "residual_multiplier": 0.25,
    "logits_scaling": 5.0,
    "attention_multiplier": 0.125,
}
# For converters that lose any other RoPE base, which is rightly judged a fault.
FIXED_BASE = {"rope_theta": 10000.0}
# Published configs state it, and the converter has no other way to know.
SIGMOID = {"scoring_func": "sigmoid"}
