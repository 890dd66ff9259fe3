#include <algorithm>
#include <array>
#include <set>

#include "model/families/families.h"
#include "model/health/checks.h"
#include "model/health/codes.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

struct Need {
  std::string_view module;
  std::string_view alternatives;
  std::string_view exemptArchitectures;
};

constexpr auto kLayerNeeds = std::to_array<Need>({
    {"attn_q", "attn_qkv", "gpt2 gptneox phi3"},
    {"attn_k", "attn_qkv", "gpt2 gptneox phi3"},
    {"attn_v", "attn_qkv", "gpt2 gptneox phi3"},
    {"attn_qkv", "attn_q attn_k attn_v"},
    {"attn_output"},
    {"ffn_gate", "ffn_gate_inp ffn_down_exps", "gpt2 gptneox phi3 bert"},
    {"ffn_up", "ffn_gate_inp ffn_down_exps"},
    {"ffn_down", "ffn_gate_inp ffn_down_exps"},
});
constexpr auto kModelNeeds = std::to_array<Need>({{"token_embd"}, {"output_norm", "", "bert olmo"}});
constexpr auto kOutputNeed = std::to_array<Need>({{"output"}});

/// What a layer holds, or what lies outside the layers.
struct Contents {
  std::set<std::string, std::less<>> modules;
  /// Then a module may well be there under a name that the tables lack.
  bool hasUnknownNames = false;
  TensorId firstTensor{};
};

std::optional<Finding> mismatchOf(const Shape& shape, const ExpectedShape& expected,
                                  const Hyperparameters& given) {
  const auto aligned = alignedWith(shape, expected);
  Shape wanted;
  std::vector<std::string> reasons;
  FindingCode code = codes::kConfigMismatch;
  for (const Dimension& dimension : aligned.value_or(expected)) {
    const size_t axis = wanted.size();
    // In a transposed embedding, the tokens are along the other axis.
    const bool isFlipped = shape.size() == 2 && expected.size() == 2 &&
                           expected[1 - axis].size == shape[axis] && shape[0] != shape[1];
    const int64_t actual = axis < shape.size() ? shape[isFlipped && !dimension.size ? 1 - axis : axis] : 1;
    wanted.push_back(dimension.size.value_or(actual));
    if (!dimension.size || (aligned && dimension.size == actual)) continue;
    code = code.because(dimension.source);
    reasons.push_back(fmt::format("{} = {} ({})", wanted.back(), dimension.meaning, dimension.source));
  }
  if (reasons.empty()) return std::nullopt;
  const bool isTransposed = wanted == reversed(shape);
  return Finding{code.because(isTransposed),
                 fmt::format("its shape is {}, but {} gives {}{}: {}", shapeText(shape, given.isGguf()),
                             given.origin(), shapeText(wanted, given.isGguf()),
                             isTransposed ? ", so it looks transposed" : "", joined(reasons, "; "))};
}

class FamilyCheck {
public:
  explicit FamilyCheck(Examination& examined)
      : examined_(examined), given_(examined.hyperparameters), tables_(given_) {}

  void checkShape(TensorId id) {
    const TensorInfo& tensor = examined_.tensor(id);
    const auto role = tables_.roleOf(tensor.name);
    if (!role) {
      if (!tables_.isOptional(tensor.name)) contentsOf(roleOf(tensor.name).layer).hasUnknownNames = true;
      return;
    }
    Contents& contents = contentsOf(role->layer);
    if (contents.modules.empty()) contents.firstTensor = id;
    contents.modules.insert(role->module);
    if (role->layer) wrapper_ = tensor.name.substr(0, tensor.name.size() - unwrapped(tensor.name).size());
    if (!role->shape || isPackedCodes(tensor) || !isSoundShape(tensor.shape)) return;
    examined_.expectedShapes[id] = role->shape;
    if (auto mismatch = mismatchOf(tensor.shape, *role->shape, given_))
      examined_.findings.push_back({mismatch->code, std::move(mismatch->message), tensor.name});
  }

  void checkCompleteness() {
    std::erase_if(layers_, [](const auto& layer) { return layer.second.modules.empty(); });
    if (layers_.empty() || isIncomplete(*examined_.checkpoint)) return;
    checkLayerCount();
    requireAll(kModelNeeds, outside_, std::nullopt);
    if (given_.needsOwnOutput()) requireAll(kOutputNeed, outside_, std::nullopt);
    if (given_.variesByLayer()) return;
    for (const auto& [layer, contents] : layers_) requireAll(kLayerNeeds, contents, layer);
  }

private:
  Contents& contentsOf(std::optional<int> layer) { return layer ? layers_[*layer] : outside_; }

  void checkLayerCount() {
    const auto stated = given_.size(Size::Layers);
    if (!stated) return;
    const std::string claim =
        fmt::format("{} gives {} ({})", given_.origin(), plural(stated->value, "layer"), stated->source);
    const auto beyond = layers_.lower_bound(static_cast<int>(stated->value));
    if (beyond != layers_.end()) {
      examined_.findings.push_back(
          {codes::kConfigMismatch,
           fmt::format("the layers go on to number {}, but {}", layers_.rbegin()->first, claim),
           examined_.tensor(beyond->second.firstTensor).name});
    } else if (std::ssize(layers_) < stated->value) {
      examined_.findings.push_back(
          {codes::kConfigMismatch,
           fmt::format("there are tensors for {}, but {}", plural(std::ssize(layers_), "layer"), claim)});
    }
  }

  void requireAll(std::span<const Need> needs, const Contents& contents, std::optional<int> layer) {
    const auto isHeld = [&](std::string_view module) { return contents.modules.contains(module); };
    for (const Need& need : needs) {
      if (contents.hasUnknownNames || isHeld(need.module) ||
          std::ranges::any_of(split(need.alternatives, ' '), isHeld) ||
          isAmong(given_.architecture(), need.exemptArchitectures))
        continue;
      const auto name = tables_.nameOf(need.module, layer, wrapper_);
      const std::string reason =
          need.module == "output" ? "config.json says that the output is not tied to the embedding"
                                  : fmt::format("every {} model has it", printable(given_.modelType(), 50));
      if (name)
        examined_.findings.push_back(
            {codes::kMissingTensor.because(need.module == "output"), "it is absent, though " + reason, name});
    }
  }

  Examination& examined_;
  const Hyperparameters& given_;
  FamilyTables tables_;
  std::map<int, Contents> layers_;
  Contents outside_;
  std::string wrapper_;
};

}  // namespace

void checkAgainstFamily(Examination& examined, const Work& work) {
  if (examined.hyperparameters.architecture().empty()) return;
  FamilyCheck check(examined);
  for (const TensorId id : examined.checkpoint->allTensors()) {
    work.throwIfStopped();
    check.checkShape(id);
  }
  // A file that states no sizes is rather a part of a model, or a companion to one.
  if (examined.hyperparameters.size(Size::Layers)) check.checkCompleteness();
}

}  // namespace loupe
