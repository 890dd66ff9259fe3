#include "model/families/families.h"

#include <algorithm>

#include "model/tensor/text.h"

namespace loupe {
namespace {

// The first rule whose target exists wins, so a family puts its exceptions before the tables that it shares.
// clang-format off
constexpr std::string_view kLlamaNames = R"(
embed_tokens\.weight -> token_embd.weight
norm\.(\w+) -> output_norm.\1
lm_head\.(\w+) -> output.\1
layers\.(\d+)\.input_layernorm\.(\w+) -> blk.\1.attn_norm.\2
layers\.(\d+)\.post_attention_layernorm\.(\w+) -> blk.\1.ffn_norm.\2
layers\.(\d+)\.self_attn\.(q|k|v|qkv)_proj\.(\w+) -> blk.\1.attn_\2.\3
layers\.(\d+)\.self_attn\.(q|k)_norm\.(\w+) -> blk.\1.attn_\2_norm.\3
layers\.(\d+)\.self_attn\.o_proj\.(\w+) -> blk.\1.attn_output.\2
layers\.(\d+)\.mlp\.(gate|up|down)_proj\.(\w+) -> blk.\1.ffn_\2.\3
layers\.(\d+)\.mlp\.gate_up_proj\.(\w+) -> blk.\1.ffn_up.\2
)";

constexpr std::string_view kRotaryPermutation = R"(
layers\.(\d+)\.self_attn\.q_proj\.(\w+) -> blk.\1.attn_q.\2 permute(heads)
layers\.(\d+)\.self_attn\.k_proj\.(\w+) -> blk.\1.attn_k.\2 permute(kv_heads)
)";

/// Meta's and Mistral's own checkpoints, whose rows are already in ggml's order.
constexpr std::string_view kNativeLlamaNames = R"(
tok_embeddings\.weight -> token_embd.weight
layers\.(\d+)\.attention_norm\.weight -> blk.\1.attn_norm.weight
layers\.(\d+)\.ffn_norm\.weight -> blk.\1.ffn_norm.weight
layers\.(\d+)\.attention\.w(q|k|v)\.weight -> blk.\1.attn_\2.weight
layers\.(\d+)\.attention\.wo\.weight -> blk.\1.attn_output.weight
layers\.(\d+)\.feed_forward\.w1\.weight -> blk.\1.ffn_gate.weight
layers\.(\d+)\.feed_forward\.w2\.weight -> blk.\1.ffn_down.weight
layers\.(\d+)\.feed_forward\.w3\.weight -> blk.\1.ffn_up.weight
)";

constexpr std::string_view kExperts = R"(
layers\.(\d+)\.(?:mlp|block_sparse_moe)\.gate\.weight -> blk.\1.ffn_gate_inp.weight
layers\.(\d+)\.block_sparse_moe\.experts\.(\d+)\.w1\.weight -> blk.\1.ffn_gate_exps.weight expert(\2)
layers\.(\d+)\.block_sparse_moe\.experts\.(\d+)\.w2\.weight -> blk.\1.ffn_down_exps.weight expert(\2)
layers\.(\d+)\.block_sparse_moe\.experts\.(\d+)\.w3\.weight -> blk.\1.ffn_up_exps.weight expert(\2)
layers\.(\d+)\.mlp\.experts\.(\d+)\.(gate|up|down)_proj\.weight -> blk.\1.ffn_\3_exps.weight expert(\2)
layers\.(\d+)\.mlp\.experts\.gate_up_proj(?:\.weight)? -> blk.\1.ffn_gate_exps.weight half(0)
layers\.(\d+)\.mlp\.experts\.gate_up_proj(?:\.weight)? -> blk.\1.ffn_up_exps.weight half(1)
layers\.(\d+)\.mlp\.experts\.down_proj(?:\.weight)? -> blk.\1.ffn_down_exps.weight
layers\.(\d+)\.mlp\.shared_experts?\.(gate|up|down)_proj\.weight -> blk.\1.ffn_\2_shexp.weight
layers\.(\d+)\.mlp\.shared_expert_gate\.weight -> blk.\1.ffn_gate_inp_shexp.weight
)";

constexpr std::string_view kGemmaNorms = R"(
norm\.weight -> output_norm.weight add(1)
layers\.(\d+)\.input_layernorm\.weight -> blk.\1.attn_norm.weight add(1)
layers\.(\d+)\.post_attention_layernorm\.weight -> blk.\1.ffn_norm.weight add(1)
layers\.(\d+)\.self_attn\.(q|k)_norm\.weight -> blk.\1.attn_\2_norm.weight add(1)
(?:vision_tower|multi_modal_projector)\..* unpaired the vision part is converted to a file of its own
)";

constexpr std::string_view kSandwichNorms = R"(
layers\.(\d+)\.post_attention_layernorm\.weight -> blk.\1.post_attention_norm.weight add(1)
layers\.(\d+)\.pre_feedforward_layernorm\.weight -> blk.\1.ffn_norm.weight add(1)
layers\.(\d+)\.post_feedforward_layernorm\.weight -> blk.\1.post_ffw_norm.weight add(1)
)";

constexpr std::string_view kGpt2 = R"(
wte\.weight -> token_embd.weight
wpe\.weight -> position_embd.weight
ln_f\.(\w+) -> output_norm.\1
lm_head\.weight -> output.weight
h\.(\d+)\.ln_1\.(\w+) -> blk.\1.attn_norm.\2
h\.(\d+)\.ln_2\.(\w+) -> blk.\1.ffn_norm.\2
h\.(\d+)\.attn\.c_attn\.weight -> blk.\1.attn_qkv.weight transpose
h\.(\d+)\.attn\.c_proj\.weight -> blk.\1.attn_output.weight transpose
h\.(\d+)\.mlp\.c_fc\.weight -> blk.\1.ffn_up.weight transpose
h\.(\d+)\.mlp\.c_proj\.weight -> blk.\1.ffn_down.weight transpose
h\.(\d+)\.attn\.c_attn\.bias -> blk.\1.attn_qkv.bias
h\.(\d+)\.attn\.c_proj\.bias -> blk.\1.attn_output.bias
h\.(\d+)\.mlp\.c_fc\.bias -> blk.\1.ffn_up.bias
h\.(\d+)\.mlp\.c_proj\.bias -> blk.\1.ffn_down.bias
)";

constexpr std::string_view kGptNeoX = R"(
embed_in\.weight -> token_embd.weight
embed_out\.weight -> output.weight
final_layer_norm\.(\w+) -> output_norm.\1
layers\.(\d+)\.attention\.query_key_value\.(\w+) -> blk.\1.attn_qkv.\2 regroup(heads)
layers\.(\d+)\.attention\.dense\.(\w+) -> blk.\1.attn_output.\2
layers\.(\d+)\.mlp\.dense_h_to_4h\.(\w+) -> blk.\1.ffn_up.\2
layers\.(\d+)\.mlp\.dense_4h_to_h\.(\w+) -> blk.\1.ffn_down.\2
)";

constexpr std::string_view kBert = R"(
embeddings\.word_embeddings\.weight -> token_embd.weight
embeddings\.position_embeddings\.weight -> position_embd.weight
embeddings\.token_type_embeddings\.weight -> token_types.weight
embeddings\.LayerNorm\.(?:weight|gamma) -> token_embd_norm.weight
embeddings\.LayerNorm\.(?:bias|beta) -> token_embd_norm.bias
encoder\.layer\.(\d+)\.attention\.self\.(q|k|v)(?:uery|ey|alue)\.(\w+) -> blk.\1.attn_\2.\3
encoder\.layer\.(\d+)\.attention\.output\.dense\.(\w+) -> blk.\1.attn_output.\2
encoder\.layer\.(\d+)\.attention\.output\.LayerNorm\.(?:weight|gamma) -> blk.\1.attn_output_norm.weight
encoder\.layer\.(\d+)\.attention\.output\.LayerNorm\.(?:bias|beta) -> blk.\1.attn_output_norm.bias
encoder\.layer\.(\d+)\.intermediate\.dense\.(\w+) -> blk.\1.ffn_up.\2
encoder\.layer\.(\d+)\.output\.dense\.(\w+) -> blk.\1.ffn_down.\2
encoder\.layer\.(\d+)\.output\.LayerNorm\.(?:weight|gamma) -> blk.\1.layer_output_norm.weight
encoder\.layer\.(\d+)\.output\.LayerNorm\.(?:bias|beta) -> blk.\1.layer_output_norm.bias
(?:pooler\.dense|cls\.predictions|cls\.seq_relationship)\..* unpaired converters drop the pooler and the pre-training heads
)";

constexpr std::string_view kBuffers = R"(
.*rotary_emb\.inv_freq unpaired rotary frequencies, which converters drop and loaders recompute
.*\.(?:attn|attention)\.(?:bias|masked_bias) unpaired an attention mask, which converters drop
.*embeddings\.position_ids unpaired a list of positions, which converters drop
rope_(?:freqs|factors_long|factors_short)\.weight unpaired rotary scaling, which converters compute from the config
)";
// clang-format on

struct FamilyRow {
  std::string_view architectures;
  std::array<std::string_view, 4> tables;
};

constexpr auto kFamilies = std::to_array<FamilyRow>({
    {"llama smollm3 deci xverse minicpm olmo",
     {kRotaryPermutation, kLlamaNames, kExperts, kNativeLlamaNames}},
    {"gemma", {kGemmaNorms, kLlamaNames}},
    {"gemma2 gemma3", {kSandwichNorms, kGemmaNorms, kLlamaNames}},
    {"gpt2", {kGpt2}},
    {"gptneox", {kGptNeoX, kLlamaNames}},
    {"bert", {kBert}},
    // The last also stands in for any architecture that is not listed.
    {"qwen2 qwen2moe qwen3 qwen3moe phi3", {kLlamaNames, kExperts}},
});

struct ModelTypes {
  std::string_view architecture;
  std::string_view types;
};

/// The architectures whose shapes expected_shapes.cpp knows, with their names in config.json.
constexpr auto kModelTypes = std::to_array<ModelTypes>({
    {"llama", "llama mistral mixtral"},
    {"smollm3", "smollm3"},
    {"olmo", "olmo"},
    {"gemma", "gemma"},
    {"gemma2", "gemma2"},
    {"gemma3", "gemma3 gemma3_text"},
    {"gpt2", "gpt2"},
    {"gptneox", "gpt_neox"},
    {"bert", "bert roberta xlm-roberta"},
    {"qwen2", "qwen2"},
    {"qwen2moe", "qwen2_moe"},
    {"qwen3", "qwen3"},
    {"qwen3moe", "qwen3_moe"},
    {"phi3", "phi3"},
});

constexpr auto kWrappers =
    std::to_array<std::string_view>({"state_dict.", "module.", "model.", "_orig_mod.", "transformer.",
                                     "language_model.", "gpt_neox.", "bert.", "roberta."});

bool isWeightOf(std::string_view name, std::initializer_list<std::string_view> modules) {
  const auto parts = split(unwrapped(name), '.');
  return parts.size() >= 2 && parts.back() == "weight" && !roleOf(name).layer &&
         std::ranges::count(modules, parts[parts.size() - 2]) > 0;
}

}  // namespace

Family familyOf(const Checkpoint& checkpoint) {
  const auto* architecture = std::get_if<std::string>(checkpoint.findMetadata("general.architecture"));
  if (!architecture) return {};
  const auto count = [&](std::string_view key) -> int64_t {
    const MetadataValue* value = checkpoint.findMetadata(fmt::format("{}.attention.{}", *architecture, key));
    return value ? std::clamp<int64_t>(wholeNumber(*value).value_or(0), 0, 1 << 20) : 0;
  };
  const std::string text = conversionRules(*architecture);
  return {text,
          parseRules(text),
          {count("head_count"), count("head_count_kv") > 0 ? count("head_count_kv") : count("head_count")}};
}

std::string conversionRules(std::string_view architecture) {
  const auto* family = std::find_if(kFamilies.begin(), kFamilies.end() - 1, [&](const FamilyRow& each) {
    return isAmong(architecture, each.architectures);
  });
  return joined({family->tables.begin(), family->tables.end()}, "");
}

std::string_view architectureOfModelType(std::string_view modelType) {
  const auto* found = std::ranges::find_if(
      kModelTypes, [&](const ModelTypes& each) { return isAmong(modelType, each.types); });
  return found == kModelTypes.end() ? "" : found->architecture;
}

bool hasKnownShapes(std::string_view architecture) {
  return std::ranges::count(kModelTypes, architecture, &ModelTypes::architecture) > 0;
}

std::string_view bufferRules() {
  return kBuffers;
}

std::string_view unwrapped(std::string_view name) {
  while (true) {
    const auto* wrapper =
        std::ranges::find_if(kWrappers, [&](std::string_view prefix) { return name.starts_with(prefix); });
    if (wrapper == kWrappers.end()) return name;
    name.remove_prefix(wrapper->size());
  }
}

bool isTokenEmbedding(std::string_view name) {
  return isWeightOf(
      name, {"token_embd", "embed_tokens", "wte", "embed_in", "word_embeddings", "tok_embeddings", "shared"});
}

bool isOutputHead(std::string_view name) {
  return isWeightOf(name, {"output", "lm_head", "embed_out", "decoder"});
}

Role roleOf(std::string_view tensorName) {
  Role role;
  std::vector<std::string> parts;
  for (const std::string_view part : split(unwrapped(tensorName), '.')) {
    const auto number = parseNumber<int>(part);
    if (number && !role.layer) {
      role = {joined(parts, "."), number};
      parts.clear();
    } else {
      parts.emplace_back(number ? "*" : part);
    }
  }
  role.name = joined(parts, ".");
  return role;
}

}  // namespace loupe
