#include "model/families/expected_shapes.h"

#include <algorithm>
#include <array>

#include "model/families/families.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

enum class Extent : uint8_t {
  None,
  Tokens,
  Positions,
  TokenTypes,
  Hidden,
  HeadSize,
  Queries,
  Keys,
  Values,
  Attended,
  FusedQkv,
  FeedForward,
  GateAndUp,
  Experts,
  ExpertWidth,
  SharedWidth,
};

struct ModuleShape {
  std::string_view modules;
  std::array<Extent, 3> weight;
  std::string_view onlyIn;  ///< architectures
};

// The first row that fits wins. A bias has its weight's shape without the last axis of a matrix.
constexpr auto kModuleShapes = [] {
  using enum Extent;
  return std::to_array<ModuleShape>({
      {"ffn_up", {GateAndUp, Hidden}, "phi3"},
      {"token_embd output", {Tokens, Hidden}},
      {"position_embd", {Positions, Hidden}},
      {"token_types", {TokenTypes, Hidden}},
      {"token_embd_norm output_norm attn_norm ffn_norm attn_output_norm layer_output_norm "
       "post_attention_norm "
       "post_ffw_norm ffn_gate_inp_shexp",
       {Hidden}},
      {"attn_q_norm attn_k_norm", {HeadSize}},
      {"attn_q", {Queries, Hidden}},
      {"attn_k", {Keys, Hidden}},
      {"attn_v", {Values, Hidden}},
      {"attn_qkv", {FusedQkv, Hidden}},
      {"attn_output", {Hidden, Attended}},
      {"ffn_gate ffn_up", {FeedForward, Hidden}},
      {"ffn_down", {Hidden, FeedForward}},
      {"ffn_gate_inp", {Experts, Hidden}},
      {"ffn_gate_exps ffn_up_exps", {Experts, ExpertWidth, Hidden}},
      {"ffn_down_exps", {Experts, Hidden, ExpertWidth}},
      {"ffn_gate_shexp ffn_up_shexp", {SharedWidth, Hidden}},
      {"ffn_down_shexp", {Hidden, SharedWidth}},
  });
}();

/// The rules lead one way only, so an absent tensor is named by trying these. '#' is the layer.
constexpr std::string_view kUsualModules =
    "embed_in embed_out final_layer_norm layers.#.attention.query_key_value layers.#.attention.dense "
    "layers.#.mlp.dense_h_to_4h layers.#.mlp.dense_4h_to_h embed_tokens norm lm_head "
    "layers.#.self_attn.q_proj "
    "layers.#.self_attn.k_proj layers.#.self_attn.v_proj layers.#.self_attn.o_proj layers.#.mlp.gate_proj "
    "layers.#.mlp.up_proj layers.#.mlp.down_proj wte ln_f h.#.attn.c_attn h.#.attn.c_proj h.#.mlp.c_fc "
    "h.#.mlp.c_proj embeddings.word_embeddings encoder.layer.#.attention.self.query "
    "encoder.layer.#.attention.self.key encoder.layer.#.attention.self.value "
    "encoder.layer.#.attention.output.dense encoder.layer.#.intermediate.dense encoder.layer.#.output.dense";

Dimension doubled(const Dimension& width) {
  if (!width.size) return {"gate and up"};
  return {fmt::format("gate and up, 2 × {}", *width.size), 2 * *width.size, width.source, 2};
}

class LayerSizes {
public:
  LayerSizes(const Hyperparameters& hyperparameters, int layer)
      : hyperparameters_(hyperparameters), layer_(layer) {}

  Dimension dimensionOf(Extent extent) const {
    switch (extent) {
      case Extent::Tokens: return {"tokens"};
      case Extent::Positions: return plain("positions", Size::Positions);
      case Extent::TokenTypes: return plain("token types", Size::TokenTypes);
      case Extent::HeadSize: return plain("head size", Size::KeySize);
      case Extent::Queries: return ofHeads("heads", Size::Heads, Size::KeySize);
      case Extent::Keys: return ofHeads("KV heads", Size::KeyValueHeads, Size::KeySize);
      case Extent::Values: return ofHeads("KV heads", Size::KeyValueHeads, Size::ValueSize);
      case Extent::Attended: return ofHeads("heads", Size::Heads, Size::ValueSize);
      case Extent::FusedQkv: return fused();
      case Extent::FeedForward: return plain("feed-forward size", Size::FeedForward);
      case Extent::GateAndUp: return doubled(dimensionOf(Extent::FeedForward));
      case Extent::Experts: return plain("experts", Size::Experts);
      case Extent::ExpertWidth: return plain("expert's feed-forward size", Size::ExpertFeedForward);
      case Extent::SharedWidth: return plain("shared expert's feed-forward size", Size::SharedFeedForward);
      default: return plain("hidden size", Size::Hidden);
    }
  }

private:
  Dimension plain(std::string meaning, Size which) const {
    const auto size = hyperparameters_.size(which, layer_);
    return size ? Dimension{std::move(meaning), size->value, size->source} : Dimension{std::move(meaning)};
  }

  Dimension ofHeads(std::string_view noun, Size count, Size width) const {
    const auto heads = hyperparameters_.size(count, layer_);
    const auto each = hyperparameters_.size(width, layer_);
    if (!heads || !each) return {fmt::format("{} × head size", noun)};
    if (heads->value == 1) noun.remove_suffix(1);
    return {fmt::format("{} {} × {}", heads->value, noun, each->value), heads->value * each->value,
            fmt::format("{}, {}", heads->source, each->source), heads->value};
  }

  Dimension fused() const {
    const Dimension q = dimensionOf(Extent::Queries);
    const Dimension k = dimensionOf(Extent::Keys);
    const Dimension v = dimensionOf(Extent::Values);
    if (!q.size || !k.size || !v.size) return {"Q, K and V"};
    if (q.size == k.size && q.size == v.size)
      return {"Q, K and V of " + q.meaning, 3 * *q.size, q.source, 3 * q.groups};
    return {fmt::format("Q of {}, K and V of {}", q.meaning, k.meaning), *q.size + *k.size + *v.size,
            fmt::format("{}; {}", q.source, k.source), q.groups + k.groups + v.groups};
  }

  const Hyperparameters& hyperparameters_;
  int layer_;
};

/// From the converted tensor's shape back to its source's.
void undo(const Transform& transform, ExpectedShape& shape) {
  if (shape.size() < 2) return;
  if (transform.kind == Transform::Kind::Transpose) std::ranges::reverse(shape);
  if (transform.kind == Transform::Kind::Half) shape[shape.size() - 2] = doubled(shape[shape.size() - 2]);
  if (transform.kind == Transform::Kind::Expert) shape.erase(shape.begin());
}

}  // namespace

std::optional<ExpectedShape> alignedWith(const Shape& shape, const ExpectedShape& expected) {
  if (shape.size() == expected.size()) return expected;
  ExpectedShape wide = expected;
  std::erase_if(wide, [](const Dimension& dimension) { return dimension.size == 1; });
  if (std::ssize(shape) - std::ranges::count(shape, 1) != std::ssize(wide)) return std::nullopt;
  ExpectedShape aligned;
  auto next = wide.begin();
  for (const int64_t size : shape) aligned.push_back(size == 1 ? Dimension{.size = 1} : *next++);
  return aligned;
}

FamilyTables::FamilyTables(const Hyperparameters& hyperparameters)
    : hyperparameters_(hyperparameters),
      rules_(parseRules(
          fmt::format("{}{}", hyperparameters.isGguf() ? "" : conversionRules(hyperparameters.architecture()),
                      bufferRules()))) {}

std::optional<KnownRole> FamilyTables::roleOf(std::string_view name) {
  const auto match =
      hyperparameters_.isGguf() ? Rule::Match{std::string(name)} : firstRenaming(rules_, unwrapped(name));
  if (!match) return std::nullopt;
  const auto parts = split(match->target, '.');
  const auto layer = parts.size() == 4 && parts[0] == "blk" ? parseNumber<int>(parts[1]) : std::nullopt;
  if (layer ? *layer < 0 : parts.size() != 2) return std::nullopt;
  KnownRole role{layer, std::string(parts[parts.size() - 2])};
  const auto* row = std::ranges::find_if(kModuleShapes, [&](const ModuleShape& each) {
    return isAmong(role.module, each.modules) &&
           (each.onlyIn.empty() || isAmong(hyperparameters_.architecture(), each.onlyIn));
  });
  if (row == kModuleShapes.end()) return std::nullopt;
  if (parts.back() != "weight" && parts.back() != "bias") return role;

  std::string key = match->target;
  for (const Transform& transform : match->transforms)
    key += fmt::format(" {}", static_cast<int>(transform.kind));
  auto& known = shapes_[key];
  if (!known) {
    ExpectedShape shape;
    for (const Extent extent : row->weight)
      if (extent != Extent::None)
        shape.push_back(LayerSizes(hyperparameters_, layer.value_or(0)).dimensionOf(extent));
    if (parts.back() == "bias" && shape.size() > 1) shape.pop_back();
    for (const Transform& transform : match->transforms) undo(transform, shape);
    known = std::make_shared<const ExpectedShape>(std::move(shape));
  }
  role.shape = known;
  return role;
}

bool FamilyTables::isOptional(std::string_view name) const {
  return std::ranges::any_of(rules_,
                             [&](const Rule& rule) { return rule.explain(unwrapped(name)).has_value(); });
}

std::optional<std::string> FamilyTables::nameOf(std::string_view module, std::optional<int> layer,
                                                std::string_view wrapper) {
  if (hyperparameters_.isGguf())
    return fmt::format("{}{}.weight", layer ? fmt::format("blk.{}.", *layer) : "", module);
  for (const std::string_view usual : split(kUsualModules, ' ')) {
    std::string name = fmt::format("{}.weight", usual);
    if (const size_t mark = name.find('#'); mark != std::string::npos)
      name.replace(mark, 1, std::to_string(layer.value_or(0)));
    const auto role = roleOf(name);
    if (role && role->module == module) return fmt::format("{}{}", module == "output" ? "" : wrapper, name);
  }
  return std::nullopt;
}

}  // namespace loupe
