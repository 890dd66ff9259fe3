"""The models that make_families.py converts: one or more for each family of language models."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field

from family_relayouts import (
    adding,
    renaming,
    with_fused_projections,
    with_mtp_module,
    with_mxfp4_experts,
    with_prediction_layer,
    with_three_kv_heads_last,
)
from family_settings import (
    DECODER,
    DENSE_THEN_SPARSE,
    DIVIDED,
    EXPERTS,
    FIXED_BASE,
    GPT2,
    GRANITE_SCALES,
    GROUPED_EXPERTS,
    HIDDEN,
    LATENT,
    LINEAR_ATTENTION,
    LLAMA4,
    LOCAL_EXPERTS,
    MAMBA2_MIXER,
    ROUTING,
    SHARED_EXPERT,
    SIGMOID,
    SLIDING_THEN_FULL,
    STACK,
    TOKENS,
    TWO_ROPES,
    UNGROUPED,
    VOCABULARY,
    without,
)


@dataclass
class Case:
    # "ARCHITECTURE/LABEL", where the architecture is the one that the GGUF must have.
    name: str
    model_class: str
    settings: dict
    _: KW_ONLY
    # What published configs have, and the class does not write.
    published_keys: dict = field(default_factory=dict)
    # What the class writes, and published configs do not have.
    unpublished_keys: tuple = ()
    # From the names and shapes that the class saves to those of a published checkpoint.
    relayout: Callable[[dict], dict] = dict
    # For the converter, such as fuse_qkv.
    options: dict = field(default_factory=dict)
    keeps_prediction_layers: bool = False
    # Only where it is not the model class's own.
    config_class: str = ""

    def published(self, config):
        return without(config, *self.unpublished_keys) | self.published_keys

    @property
    def architecture(self):
        return self.name.split("/")[0]


def posing_as(model_class, model_type):
    """The keys that give a model the identity of a class that transformers lacks, but is laid out alike."""
    return {"architectures": [model_class], "model_type": model_type}


def llama_like_cases():
    yarn = {
        "rope_type": "yarn",
        "rope_theta": 5000.0,
        "factor": 2.0,
        "original_max_position_embeddings": 11,
        "beta_fast": 24.0,
        "beta_slow": 3.0,
    }
    llama3 = {
        "rope_type": "llama3",
        "rope_theta": 5000.0,
        "factor": 2.0,
        "original_max_position_embeddings": 11,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
    }
    biased = DECODER | {"attention_bias": True, "mlp_bias": True}
    meta_names = {
        "model.": "",
        "embed_tokens": "tok_embeddings",
        "lm_head": "output",
        "input_layernorm": "attention_norm",
        "post_attention_layernorm": "ffn_norm",
        "self_attn.": "attention.w",
        "mlp.gate": "feed_forward.w1",
        "mlp.down": "feed_forward.w2",
        "mlp.up": "feed_forward.w3",
        "_proj": "",
    }
    minicpm_scales = {"scale_emb": 12, "scale_depth": 1.4, "dim_model_base": 6}
    return [
        Case("llama/llama", "LlamaForCausalLM", biased | {"rope_parameters": llama3}),
        Case("llama/fused-qkv", "LlamaForCausalLM", biased, options={"fuse_qkv": True}),
        Case("llama/meta-names", "LlamaForCausalLM", DECODER, relayout=renaming(meta_names)),
        Case("llama/exaone", "LlamaForCausalLM", DECODER, config_class="ExaoneConfig"),
        Case("llama/mixtral", "MixtralForCausalLM", DECODER | LOCAL_EXPERTS),
        Case(
            "mistral3/ministral3",
            "Ministral3ForCausalLM",
            DECODER
            | {"rope_parameters": yarn | {"llama_4_scaling_beta": 0.1, "mscale": 1.0, "mscale_all_dim": 1.0}},
        ),
        Case("arcee/arcee", "ArceeForCausalLM", DECODER),
        Case("smollm3/smollm3", "SmolLM3ForCausalLM", DIVIDED),
        Case("olmo/olmo", "OlmoForCausalLM", DIVIDED),
        Case("deci/deci", "LlamaForCausalLM", DECODER, published_keys=posing_as("DeciLMForCausalLM", "deci")),
        Case(
            "deci/varying-heads",
            "LlamaForCausalLM",
            DECODER,
            published_keys=posing_as("DeciLMForCausalLM", "deci") | {"num_key_value_heads_per_layer": [2, 3]},
            relayout=with_three_kv_heads_last,
        ),
        Case(
            "minicpm/minicpm",
            "LlamaForCausalLM",
            DIVIDED,
            published_keys=posing_as("MiniCPMForCausalLM", "minicpm") | minicpm_scales,
        ),
        Case(
            "xverse/xverse",
            "LlamaForCausalLM",
            UNGROUPED,
            published_keys=posing_as("XverseForCausalLM", "xverse"),
        ),
    ]


def dense_cases():
    cohere = DIVIDED | {"logit_scale": 0.25}
    return [
        Case("apertus/apertus", "ApertusForCausalLM", DIVIDED),
        Case("chatglm/glm", "GlmForCausalLM", DECODER | FIXED_BASE),
        Case("cohere2/cohere2", "Cohere2ForCausalLM", cohere, published_keys={"rotary_pct": 1.0}),
        Case("command-r/cohere", "CohereForCausalLM", cohere | {"use_qk_norm": True}),
        Case("ernie4_5/ernie4_5", "Ernie4_5ForCausalLM", DECODER),
        Case("ernie4_5/fused", "Ernie4_5ForCausalLM", DECODER, relayout=with_fused_projections),
        Case("exaone4/exaone4", "Exaone4ForCausalLM", DECODER | SLIDING_THEN_FULL),
        Case("glm4/glm4", "Glm4ForCausalLM", DECODER),
        Case(
            "hrm_text/hrm_text",
            "HrmTextForCausalLM",
            without(DECODER, "num_key_value_heads") | {"num_attention_heads": 3},
        ),
        Case("hunyuan-dense/hunyuan_v1_dense", "HunYuanDenseV1ForCausalLM", DECODER),
        Case("jais2/jais2", "Jais2ForCausalLM", UNGROUPED),
        Case("minicpm3/minicpm3", "MiniCPM3ForCausalLM", LATENT | FIXED_BASE),
        Case("nemotron/nemotron", "NemotronForCausalLM", DIVIDED),
        Case("olmo2/olmo2", "Olmo2ForCausalLM", DIVIDED),
        Case("phi2/phi", "PhiForCausalLM", UNGROUPED | FIXED_BASE),
        Case("phi3/phi3", "Phi3ForCausalLM", DIVIDED | {"original_max_position_embeddings": 22}),
        Case("qwen2/qwen2", "Qwen2ForCausalLM", DIVIDED),
        Case("qwen3/qwen3", "Qwen3ForCausalLM", DECODER),
        Case("seed_oss/seed_oss", "SeedOssForCausalLM", DECODER),
        # The converter fails on a model with norms of Q and K.
        Case("stablelm/stablelm", "StableLmForCausalLM", DIVIDED | FIXED_BASE),
        Case("starcoder2/starcoder2", "Starcoder2ForCausalLM", DIVIDED),
    ]


def fused_attention_cases():
    falcon = (
        without(DIVIDED, "intermediate_size", "num_key_value_heads") | FIXED_BASE | {"ffn_hidden_size": 10}
    )
    return [
        Case("bloom/bloom", "BloomForCausalLM", VOCABULARY | {"hidden_size": 16, "n_head": 2, "n_layer": 1}),
        Case(
            "falcon/grouped",
            "FalconForCausalLM",
            falcon | {"new_decoder_architecture": True, "num_kv_heads": 2},
        ),
        Case(
            "falcon/multi-query",
            "FalconForCausalLM",
            falcon
            | {"hidden_size": 18, "num_attention_heads": 3, "num_kv_heads": 1, "tie_word_embeddings": False},
        ),
        Case("gpt2/gpt2", "GPT2LMHeadModel", GPT2 | {"n_layer": 1}, published_keys={"n_ctx": 22}),
        Case(
            "gptneox/gpt_neox",
            "GPTNeoXForCausalLM",
            UNGROUPED | FIXED_BASE,
            published_keys={"rotary_pct": 0.25},
        ),
        Case("starcoder/gpt_bigcode", "GPTBigCodeForCausalLM", GPT2 | {"n_layer": 1}),
    ]


def expert_cases():
    deepseek = LATENT | GROUPED_EXPERTS
    indexed = deepseek | {"index_n_heads": 2, "index_head_dim": 8}
    predicting = {"num_nextn_predict_layers": 1}
    shared = {"num_shared_experts": 2}
    whole_blocks = (
        DECODER | LOCAL_EXPERTS | {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    )
    mxfp4 = {"quantization_config": {"quant_method": "mxfp4"}}
    ernie = {"moe_num_experts": 4, "moe_k": 2, "moe_num_shared_experts": 3, "moe_intermediate_size": 5}
    return [
        Case("afmoe/afmoe", "AfmoeForCausalLM", DECODER | EXPERTS | SLIDING_THEN_FULL | shared),
        Case(
            "beam/beam",
            "BeamForCausalLM",
            without(DECODER, "rope_theta") | EXPERTS | SLIDING_THEN_FULL | DENSE_THEN_SPARSE,
        ),
        Case(
            "cohere2moe/cohere2_moe",
            "Cohere2MoeForCausalLM",
            DECODER
            | ROUTING
            | SLIDING_THEN_FULL
            | DENSE_THEN_SPARSE
            | {"num_experts": 3, "prefix_dense_intermediate_size": 14},
        ),
        Case("deepseek2/deepseek_v2", "DeepseekV2ForCausalLM", deepseek | {"q_lora_rank": None}),
        Case(
            "deepseek2/deepseek_v3",
            "DeepseekV3ForCausalLM",
            deepseek,
            published_keys=predicting | SIGMOID,
            relayout=with_prediction_layer,
            keeps_prediction_layers=True,
        ),
        Case("deepseek32/deepseek_v32", "DeepseekV32ForCausalLM", indexed, published_keys=SIGMOID),
        Case("dots1/dots1", "Dots1ForCausalLM", DECODER | GROUPED_EXPERTS, published_keys=SIGMOID),
        Case("ernie4_5-moe/ernie4_5_moe", "Ernie4_5_MoeForCausalLM", DECODER | ernie),
        Case(
            "exaone-moe/exaone_moe",
            "ExaoneMoeForCausalLM",
            DECODER | EXPERTS | SLIDING_THEN_FULL | shared,
            published_keys=SIGMOID,
        ),
        Case("glm-dsa/glm_moe_dsa", "GlmMoeDsaForCausalLM", indexed),
        Case(
            "glm4moe/glm4_moe",
            "Glm4MoeForCausalLM",
            DECODER | GROUPED_EXPERTS,
            published_keys=predicting,
            relayout=with_prediction_layer,
            keeps_prediction_layers=True,
        ),
        Case(
            "glm4moe/prediction-left-out",
            "Glm4MoeForCausalLM",
            DECODER | GROUPED_EXPERTS,
            published_keys=predicting,
            relayout=with_prediction_layer,
        ),
        Case(
            "glm4moe/sarvam_moe",
            "Glm4MoeForCausalLM",
            DECODER | GROUPED_EXPERTS,
            config_class="SarvamMoEConfig",
        ),
        Case("gpt-oss/gpt_oss", "GptOssForCausalLM", DECODER | LOCAL_EXPERTS | SLIDING_THEN_FULL),
        Case(
            "gpt-oss/mxfp4",
            "GptOssForCausalLM",
            whole_blocks,
            published_keys=mxfp4,
            relayout=with_mxfp4_experts,
        ),
        Case("hy_v3/hy_v3", "HYV3ForCausalLM", DECODER | EXPERTS | DENSE_THEN_SPARSE | shared),
        Case(
            "kolibri1/kolibri1",
            "Kolibri1ForCausalLM",
            without(DECODER, "intermediate_size")
            | LOCAL_EXPERTS
            | SHARED_EXPERT
            | SLIDING_THEN_FULL
            | {"moe_intermediate_size": 5},
        ),
        Case(
            "laguna/laguna",
            "LagunaForCausalLM",
            TWO_ROPES
            | EXPERTS
            | SHARED_EXPERT
            | DENSE_THEN_SPARSE
            | {"num_attention_heads_per_layer": [4, 6]},
        ),
        Case("llama4/llama4_text", "Llama4ForCausalLM", LLAMA4),
        Case("mellum/mellum", "MellumForCausalLM", TWO_ROPES | LOCAL_EXPERTS | {"moe_intermediate_size": 5}),
        Case(
            "minimax-m2/minimax_m2",
            "MiniMaxM2ForCausalLM",
            DECODER | LOCAL_EXPERTS | {"rotary_dim": 4},
            published_keys=SIGMOID,
        ),
        Case("olmoe/olmoe", "OlmoeForCausalLM", DIVIDED | ROUTING | {"num_experts": 3}),
        Case("qwen2moe/qwen2_moe", "Qwen2MoeForCausalLM", DECODER | EXPERTS | SHARED_EXPERT),
        Case("qwen3moe/qwen3_moe", "Qwen3MoeForCausalLM", DECODER | EXPERTS),
    ]


def gemma_cases():
    caps = {"attn_logit_softcapping": 40.0, "final_logit_softcapping": 20.0}
    # The converter cuts off the embedding's rows that have no token.
    spare_rows = {"vocab_size": TOKENS + 2}
    own_inputs = {"hidden_size_per_layer_input": 3, "vocab_size_per_layer_input": TOKENS}
    gemma3 = {"query_pre_attn_scalar": DECODER["head_dim"], "layer_types": ["sliding_attention"] * 2}
    gemma3n = {
        # The converter pads this embedding to the number of tokens.
        "vocab_size_per_layer_input": TOKENS - 2,
        "laurel_rank": 5,
        "num_kv_shared_layers": 0,
        "activation_sparsity_pattern": [0.95, 0.95],
    }
    gemma4 = without(TWO_ROPES, "rope_parameters") | {"global_head_dim": 16, "num_attention_heads": 4}
    experts = {"enable_moe_block": True, "num_experts": 3, "top_k_experts": 2, "moe_intermediate_size": 5}
    assistant = {
        "text_config": gemma4 | {"num_kv_shared_layers": 2},
        "backbone_hidden_size": 14,
        "use_ordered_embeddings": True,
        "num_centroids": 1,
        "centroid_intermediate_top_k": 1,
    }
    return [
        Case("gemma/gemma", "GemmaForCausalLM", DECODER | FIXED_BASE),
        Case("gemma2/gemma2", "Gemma2ForCausalLM", DECODER | FIXED_BASE | SLIDING_THEN_FULL | caps),
        Case("gemma3/gemma3_text", "Gemma3ForCausalLM", TWO_ROPES | spare_rows | gemma3),
        Case("gemma3n/gemma3n_text", "Gemma3nForCausalLM", TWO_ROPES | own_inputs | gemma3n),
        Case("gemma4/gemma4_text", "Gemma4ForCausalLM", gemma4 | own_inputs | experts),
        Case("gemma4-assistant/assistant", "Gemma4UnifiedAssistantForCausalLM", assistant),
    ]


def granite_cases():
    granite = DIVIDED | GRANITE_SCALES
    shared = LOCAL_EXPERTS | {"shared_intermediate_size": 9}
    hybrid = (
        granite
        | MAMBA2_MIXER
        | {"hidden_size": 24, "num_attention_heads": 4, "num_hidden_layers": 2, "mamba_expand": 1}
    )
    # The converter knows only these older names, and otherwise leaves Q and K unpermuted.
    layers = {"layer_types": ["mamba", "attention"]}
    return [
        Case("granite/granite", "GraniteForCausalLM", granite),
        Case("granitemoe/granitemoeshared", "GraniteMoeSharedForCausalLM", granite | shared),
        Case("granite_swa/granitemoe_swa", "GraniteMoeSWAForCausalLM", granite | shared),
        Case(
            "granitehybrid/experts",
            "GraniteMoeHybridForCausalLM",
            hybrid | layers | shared,
            published_keys=layers,
        ),
        Case(
            "granitehybrid/dense",
            "GraniteMoeHybridForCausalLM",
            hybrid | layers | shared | {"num_local_experts": 0, "num_experts_per_tok": 0},
            published_keys=layers,
        ),
        Case(
            "granitehybrid/bamba",
            "BambaForCausalLM",
            without(hybrid, *GRANITE_SCALES) | {"attn_layer_indices": [1]},
        ),
    ]


def recurrent_cases():
    mamba = without(STACK, "max_position_embeddings") | {"state_size": 5, "conv_kernel": 3}
    # All different, so that none can stand for another.
    multipliers = {
        "embedding_multiplier": 2.0,
        "lm_head_multiplier": 0.5,
        "attention_in_multiplier": 3.0,
        "attention_out_multiplier": 0.75,
        "key_multiplier": 0.25,
        "mlp_multipliers": [1.5, 2.5],
        "ssm_in_multiplier": 4.0,
        "ssm_out_multiplier": 0.125,
        "ssm_multipliers": [5.0, 6.0, 7.0, 1.25, 1.75],
    }
    falcon_h1 = DECODER | MAMBA2_MIXER | multipliers | {"mamba_d_ssm": 24, "mamba_rms_norm": True}
    jamba = (
        without(DIVIDED, "rope_theta")
        | ROUTING
        | {
            "hidden_size": 16,
            "num_attention_heads": 4,
            "num_hidden_layers": 2,
            "num_experts": 3,
            "attn_layer_offset": 1,
            "attn_layer_period": 2,
            "mamba_d_state": 5,
            "mamba_d_conv": 3,
            "mamba_dt_rank": 6,
        }
    )
    nemotron = without(DECODER, "num_hidden_layers", "rope_theta") | {
        # The converter wants their product to be a multiple of 64.
        "mamba_num_heads": 4,
        "mamba_head_dim": 16,
        "n_groups": 2,
        "ssm_state_size": 5,
    }
    nemotron_experts = without(GROUPED_EXPERTS, "first_k_dense_replace") | {
        "moe_shared_expert_intermediate_size": 9
    }
    lfm = DECODER | {"layer_types": ["conv", "full_attention"], "conv_L_cache": 5}
    qwen_experts = LINEAR_ATTENTION | EXPERTS | SHARED_EXPERT
    return [
        Case("mamba/mamba", "MambaForCausalLM", mamba | {"time_step_rank": 4}),
        Case("mamba2/mamba2", "Mamba2ForCausalLM", mamba | {"num_heads": 6, "head_dim": 4, "n_groups": 2}),
        Case("falcon-h1/falcon_h1", "FalconH1ForCausalLM", falcon_h1),
        Case("jamba/jamba", "JambaForCausalLM", jamba),
        # The converter takes any config that mentions experts for nemotron_h_moe.
        Case(
            "nemotron_h/dense",
            "NemotronHForCausalLM",
            nemotron | {"hybrid_override_pattern": "M*-"},
            published_keys={"hybrid_override_pattern": "M*-"},
            unpublished_keys=("num_experts_per_tok", "n_routed_experts"),
        ),
        Case(
            "nemotron_h_moe/experts",
            "NemotronHForCausalLM",
            nemotron | nemotron_experts | {"hybrid_override_pattern": "M*E"},
        ),
        Case("lfm2/lfm2", "Lfm2ForCausalLM", lfm | {"block_multiple_of": 4}),
        Case("lfm2moe/lfm2_moe", "Lfm2MoeForCausalLM", lfm | EXPERTS | {"num_dense_layers": 1}),
        Case("lfm3/lfm3", "Lfm3ForCausalLM", lfm),
        Case("qwen3next/qwen3_next", "Qwen3NextForCausalLM", qwen_experts),
        Case(
            "qwen3next/fused-experts",
            "Qwen3NextForCausalLM",
            qwen_experts,
            options={"fuse_gate_up_exps": True},
        ),
        Case(
            "qwen35/qwen3_5_text",
            "Qwen3_5ForCausalLM",
            LINEAR_ATTENTION,
            published_keys={"mtp_num_hidden_layers": 1},
            relayout=with_mtp_module,
            keeps_prediction_layers=True,
        ),
        Case(
            "qwen35moe/qwen3_5_moe_text", "Qwen3_5MoeForCausalLM", without(qwen_experts, "intermediate_size")
        ),
    ]


def encoder_cases():
    bert = STACK | {"intermediate_size": 10, "num_attention_heads": 3, "type_vocab_size": 2}
    distilbert = VOCABULARY | {
        "dim": HIDDEN,
        "hidden_dim": 10,
        "n_heads": 3,
        "n_layers": 2,
        "max_position_embeddings": 22,
    }
    old_norm_names = {"LayerNorm.weight": "LayerNorm.gamma", "LayerNorm.bias": "LayerNorm.beta"}
    labels = {"id2label": {0: "no", 1: "yes"}}
    t5 = VOCABULARY | {
        "d_model": HIDDEN,
        "d_ff": 10,
        "d_kv": 5,
        "num_heads": 3,
        "num_layers": 2,
        "num_decoder_layers": 1,
        "relative_attention_num_buckets": 4,
        "decoder_start_token_id": 0,
    }
    # Published checkpoints have these, though the classes no longer save them.
    t5_extras = {
        "lm_head.weight": (TOKENS, HIDDEN),
        "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight": (4, 3),
    }
    return [
        Case("bert/bert", "BertForMaskedLM", bert, relayout=renaming(old_norm_names)),
        Case("bert/fused-qkv", "BertModel", bert, options={"fuse_qkv": True}),
        Case("bert/roberta", "RobertaForSequenceClassification", bert | {"pad_token_id": 1}),
        Case("bert/distilbert", "DistilBertForSequenceClassification", distilbert | labels),
        Case("bert/reranker", "BertForSequenceClassification", bert | {"num_labels": 1}),
        Case(
            "t5/t5",
            "T5ForConditionalGeneration",
            t5,
            published_keys={"n_positions": 22},
            relayout=adding(t5_extras),
        ),
        Case("t5/umt5", "UMT5ForConditionalGeneration", t5),
        Case("t5encoder/t5", "T5EncoderModel", t5, relayout=renaming({"shared": "encoder.embed_tokens"})),
    ]


def with_image_positions(text, sections, **rope):
    rope |= {"rope_type": "default", "rope_theta": 5000.0, "mrope_section": sections}
    return without(text, "rope_theta") | {"rope_parameters": rope}


def vision_cases():
    """A model is converted twice where there are rules for both its text and its projector."""
    # The converter numbers a projector's layers like the tower's, and so fails with fewer than three.
    tower = {"depth": 3, "num_heads": 2, "patch_size": 2}
    merged_tower = tower | {"hidden_size": 8, "intermediate_size": 6, "out_hidden_size": HIDDEN}
    plain_tower = {
        "hidden_size": 8,
        "intermediate_size": 6,
        "num_attention_heads": 2,
        "num_hidden_layers": 3,
        "patch_size": 2,
        "image_size": 8,
    }
    qwen_text = with_image_positions(DECODER, [2, 1, 1])
    qwen25 = {
        "text_config": qwen_text | {"hidden_size": 48, "num_hidden_layers": 1},
        "vision_config": merged_tower | {"fullatt_block_indexes": [1]},
    }
    qwen3_tower = merged_tower | {"num_position_embeddings": 9, "deepstack_visual_indexes": [1]}
    qwen3 = {"text_config": qwen_text, "vision_config": qwen3_tower}
    glm = {
        "text_config": with_image_positions(
            DIVIDED | {"hidden_size": 48, "num_attention_heads": 4}, [1, 1, 1], partial_rotary_factor=0.5
        ),
        "vision_config": merged_tower | {"image_size": 6},
    }
    llama4_projector = {"vision_output_dim": 10, "projector_input_dim": 10, "projector_output_dim": 10}
    llama4 = {"text_config": LLAMA4, "vision_config": plain_tower | llama4_projector}
    minicpm = {
        "text_config": LINEAR_ATTENTION | {"model_type": "qwen3_5_text"},
        "vision_config": plain_tower,
        "insert_layer_id": 0,
    }
    voxtral = {
        "text_config": DECODER,
        "audio_config": {
            "hidden_size": 8,
            "intermediate_size": 6,
            "num_attention_heads": 2,
            "head_dim": 4,
            "num_hidden_layers": 1,
            "num_mel_bins": 3,
        },
    }
    return [
        Case("qwen2vl/qwen2_5_vl", "Qwen2_5_VLForConditionalGeneration", qwen25),
        Case("clip/qwen2_5_vl", "Qwen2_5_VLForConditionalGeneration", qwen25),
        Case("qwen3vl/qwen3_vl", "Qwen3VLForConditionalGeneration", qwen3),
        Case("clip/qwen3_vl", "Qwen3VLForConditionalGeneration", qwen3),
        Case(
            "qwen3vlmoe/qwen3_vl_moe",
            "Qwen3VLMoeForConditionalGeneration",
            qwen3 | {"text_config": qwen_text | EXPERTS},
        ),
        Case("glm4/glm4v", "Glm4vForConditionalGeneration", glm),
        Case("clip/glm4v", "Glm4vForConditionalGeneration", glm),
        Case("clip/llama4", "Llama4ForConditionalGeneration", llama4),
        Case("clip/minicpmv4_6", "MiniCPMV4_6ForConditionalGeneration", minicpm),
        Case(
            "paddleocr/paddleocr_vl",
            "PaddleOCRVLForConditionalGeneration",
            {"text_config": qwen_text, "vision_config": plain_tower},
        ),
        Case("mistral3/voxtral_realtime", "VoxtralRealtimeForConditionalGeneration", voxtral),
    ]


def all_cases():
    return [
        *llama_like_cases(),
        *dense_cases(),
        *fused_attention_cases(),
        *expert_cases(),
        *gemma_cases(),
        *granite_cases(),
        *recurrent_cases(),
        *encoder_cases(),
        *vision_cases(),
    ]
