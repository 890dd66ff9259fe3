#include "model/adapter/adapter.h"

#include <re2/re2.h>
#include <re2/set.h>
#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "model/decode/derived_tensors.h"
#include "model/decode/stored_tensor.h"
#include "model/tensor/limits.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

constexpr std::string_view kPeftWrapper = "base_model.model.";

struct Factor {
  std::string module;
  std::string marker;

  bool isUp() const { return marker.ends_with('B') || marker.ends_with('b') || marker.ends_with("up"); }
};

std::optional<Factor> factorNamed(std::string_view name) {
  // PEFT may put the adapter's name after the marker.
  static const re2::RE2 kFactor(
      R"((.+?)(?:\.weight)?\.(lora_[ABab]|lora_embedding_[AB]|lora[._]down|lora[._]up)(?:\.\w+\.weight|\.weight|\.default)?)",
      re2::RE2::Latin1);
  Factor factor;
  const bool matches =
      name.find("lora") != std::string_view::npos &&
      re2::RE2::FullMatch({name.data(), name.size()}, kFactor, &factor.module, &factor.marker);
  return matches ? std::optional(factor) : std::nullopt;
}

std::optional<std::string> replacedName(std::string_view name) {
  if (!name.starts_with(kPeftWrapper) || containsAny(name, "lora_ .original_module.")) return std::nullopt;
  static const re2::RE2 kInserted(R"(\.(?:base_layer|modules_to_save(?:\.default)?)\.)", re2::RE2::Latin1);
  std::string plain(name.substr(kPeftWrapper.size()));
  re2::RE2::GlobalReplace(&plain, kInserted, ".");
  return plain;
}

/// Matrices multiply; stacks of experts do so one by one; a convolution's kernel is in A.
void multiplyShapes(Adapter::Target& target, Shape down, const Shape& up, bool isGguf) {
  if (down.size() < 2 || up.size() < 2) return;
  if (isGguf && target.module == "token_embd") {
    std::ranges::reverse(down);
    target.isEmbedding = true;
  }
  const size_t axis = target.stackAxes = isGguf && down.size() == 3 && up.size() == 3 ? 1 : 0;
  target.rank = down[axis];
  if (up[axis + 1] != target.rank) return;
  down[axis] = up[axis];
  target.shape = target.isEmbedding ? reversed(down) : down;
}

std::optional<double> onlyValueOf(const TensorInfo& info) {
  std::optional<double> value;
  // The scan reports any damage.
  if (!info.fault && info.count() == 1)
    errorIn([&] { value = toDouble(readExactly(*openTensor(info), wholeRegion(info.shape)).front()); });
  return value;
}

/// Where several patterns match the end of a module's name, they must agree.
class AlphaSettings {
public:
  explicit AlphaSettings(const JsonTree& config) : plain_(statedNumber(config["lora_alpha"].value)) {
    constexpr size_t kLongestPattern = 100;
    for (const JsonTree& pattern : config["alpha_pattern"].items) {
      const auto alpha = statedNumber(pattern.value);
      isUsable_ = isUsable_ && alpha && pattern.key.size() < kLongestPattern &&
                  patterns_.Add(fmt::format(R"((.*\.)?({}))", pattern.key), nullptr) >= 0;
      if (isUsable_) alphas_.push_back(alpha.value_or(0));
    }
    isUsable_ = isUsable_ && (alphas_.empty() || patterns_.Compile());
  }

  std::optional<double> alphaOf(std::string_view module) const {
    if (!isUsable_) return std::nullopt;
    if (module.starts_with(kPeftWrapper)) module.remove_prefix(kPeftWrapper.size());
    std::vector<int> matches;
    if (alphas_.empty() || !patterns_.Match({module.data(), module.size()}, &matches)) return plain_;
    const bool agree =
        std::ranges::all_of(matches, [&](int match) { return alphas_[match] == alphas_[matches.front()]; });
    return agree ? std::optional(alphas_[matches.front()]) : std::nullopt;
  }

private:
  std::optional<double> plain_;
  re2::RE2::Set patterns_{re2::RE2::Quiet, re2::RE2::ANCHOR_BOTH};
  std::vector<double> alphas_;
  bool isUsable_ = true;
};

std::optional<double> scaleOf(const Adapter::Target& target, Adapter::Scheme scheme, const JsonTree& config) {
  // kohya and llama.cpp take a missing or zero alpha for the rank.
  if (scheme != Adapter::Scheme::Peft && target.alpha.value_or(0) == 0) return 1;
  if (!target.alpha || target.rank <= 0) return std::nullopt;
  return *target.alpha /
         (statedFlag(config["use_rslora"].value) == true ? std::sqrt(target.rank) : target.rank);
}

/// Fills in what the names alone tell.
Adapter gatherFactors(const Checkpoint& checkpoint) {
  Adapter adapter;
  std::map<std::string, Adapter::Target, decltype(&naturalLess)> targets(naturalLess);
  for (const TensorId id : checkpoint.allTensors()) {
    const TensorInfo& tensor = checkpoint.tensor(id);
    if (const auto name = replacedName(tensor.name)) adapter.replacements.emplace(*name, id);
    const auto factor = factorNamed(tensor.name);
    if (!factor) continue;
    Adapter::Target& target = targets[factor->module];
    target.module = factor->module;
    target.isEmbedding = factor->marker.starts_with("lora_embedding");
    // A second factor is of another adapter in the same file, and one of single bytes needs its scales.
    const bool isSecond = std::exchange(factor->isUp() ? target.up : target.down, id).has_value();
    if (isSecond || tensor.recipe || traitsOf(tensor.dtype).blockBytes == 1) target.isPlainProduct = false;
    adapter.scheme =
        containsAny(factor->marker, "_up _down") ? Adapter::Scheme::Kohya : Adapter::Scheme::Peft;
  }
  if (checkpoint.isGguf()) adapter.scheme = Adapter::Scheme::Gguf;
  for (auto& [module, target] : targets) adapter.targets.push_back(std::move(target));
  return adapter;
}

/// Fills in what follows from a target's shapes, the tensors beside its factors, and the settings.
class TargetCompleter {
public:
  TargetCompleter(const Adapter& adapter, const Checkpoint& checkpoint, const JsonTree& config)
      : adapter_(adapter), checkpoint_(checkpoint), config_(config), statedAlphas_(config) {
    for (const TensorId id : checkpoint.allWithExtras()) {
      const std::string& name = checkpoint.tensor(id).name;
      ids_.emplace(name, id);
      hasMagnitudes_ = hasMagnitudes_ || containsAny(name, "lora_magnitude_vector dora_scale");
    }
  }

  void complete(Adapter::Target& target) const {
    if (target.down && target.up)
      multiplyShapes(target, checkpoint_.tensor(*target.down).shape, checkpoint_.tensor(*target.up).shape,
                     checkpoint_.isGguf());
    target.alpha = alphaOf(target.module);
    if (std::isnan(target.alpha.value_or(0))) target.alpha.reset();
    target.scale = scaleOf(target, adapter_.scheme, config_);
    target.hasMagnitude = hasMagnitudes_;
    if (mayBeStacked(target) || ids_.contains(target.module + ".lora_mid.weight"))
      target.isPlainProduct = false;
  }

private:
  std::optional<double> alphaOf(const std::string& module) const {
    if (const auto own = ids_.find(module + ".alpha"); own != ids_.end())
      return onlyValueOf(checkpoint_.tensor(own->second));
    const Scalar* common = std::get_if<Scalar>(checkpoint_.findMetadata("adapter.lora.alpha"));
    return common ? toDouble(*common) : statedAlphas_.alphaOf(module);
  }

  /// For a parameter that is a stack of experts, PEFT stores their factors side by side.
  bool mayBeStacked(const Adapter::Target& target) const {
    return !config_["target_parameters"].items.empty() &&
           (containsAny(target.module, "experts") || adapter_.statedRank != target.rank);
  }

  const Adapter& adapter_;
  const Checkpoint& checkpoint_;
  const JsonTree& config_;
  AlphaSettings statedAlphas_;
  std::map<std::string_view, TensorId> ids_;
  bool hasMagnitudes_ = false;
};

std::string spanText(std::string_view noun, const std::set<double>& values) {
  return fmt::format("{} {}{}", noun, rounded(*values.begin(), 6),
                     values.size() > 1 ? " to " + rounded(*values.rbegin(), 6) : "");
}

bool canMultiply(const Adapter::Target& target, const TensorInfo& down, const TensorInfo& up) {
  if (target.shape.empty() || down.count() == 0 || up.count() == 0 || !isSoundShape(target.shape))
    return false;
  const size_t stackAxes = target.stackAxes;
  const bool hasOneKernel = elementCount(Shape(up.shape.begin() + stackAxes + 2, up.shape.end())) == 1;
  const bool stacksAgree = stackAxes == 0 || up.shape[0] == down.shape[0];
  const bool areMatrices = down.shape.size() == 2 && up.shape.size() == 2;
  return hasOneKernel && stacksAgree && (areMatrices || !target.isEmbedding) &&
         elementCount(target.shape) <= limits::kUpdateValues.most;
}

TensorInfo updateOf(const Adapter::Target& target, const TensorInfo& down, const TensorInfo& up,
                    bool isGguf) {
  const auto open = [=, scale = static_cast<float>(target.scale.value_or(1))] {
    if (!target.isEmbedding) return scaledProduct(openTensor(up), openTensor(down), target.stackAxes, scale);
    // GGUF stores an embedding's A with the tokens first already.
    return scaledProduct(isGguf ? openTensor(down) : transposed(openTensor(down)), transposed(openTensor(up)),
                         0, scale);
  };
  TensorInfo update{.name = target.module + ".lora_update",
                    .dtype = DType::F32,
                    .file = down.file,
                    .fault = down.fault ? down.fault : up.fault};
  update.setShape(target.shape);
  update.bytes = 0;
  const std::string scale = target.scale ? rounded(*target.scale, 6) + " × " : "";
  update.recipe = std::make_shared<Recipe>(
      Recipe{"update", fmt::format("{}B × A, of rank {}", scale, target.rank), {}, open});
  update.caveat = !target.scale         ? "not scaled: alpha is unknown"
                  : target.hasMagnitude ? "before DoRA's rescaling"
                                        : "";
  return update;
}

}  // namespace

std::string Adapter::Target::weightName() const {
  return module.substr(module.starts_with(kPeftWrapper) ? kPeftWrapper.size() : 0) + ".weight";
}

bool isConv1dModule(std::string_view name) {
  return containsAny(name, "c_attn q_attn c_proj c_fc");
}

std::string Adapter::settingsText() const {
  std::set<double> ranks;
  std::set<double> alphas;
  for (const Target& target : targets) {
    if (target.rank > 0) ranks.insert(static_cast<double>(target.rank));
    if (target.alpha) alphas.insert(*target.alpha);
  }
  return fmt::format("{}, {}", ranks.empty() ? "rank unknown" : spanText("rank", ranks),
                     alphas.empty() ? "alpha unknown" : spanText("alpha", alphas));
}

std::optional<Adapter> readAdapter(const Checkpoint& checkpoint, const SideFiles& files) {
  Adapter adapter = gatherFactors(checkpoint);
  if (adapter.targets.empty()) return std::nullopt;
  const JsonTree& config = files.settings("adapter_config.json");
  // A pattern overrides the plain rank for some targets, and is not followed here.
  if (config["rank_pattern"].items.empty()) adapter.statedRank = statedWhole(config["r"].value);
  const TargetCompleter completer(adapter, checkpoint, config);
  for (Adapter::Target& target : adapter.targets) completer.complete(target);
  return adapter;
}

bool startsAtZero(std::string_view name) {
  const auto factor = factorNamed(name);
  if (!factor) return false;
  const bool isEmbedding = factor->marker.starts_with("lora_embedding") || factor->module == "token_embd";
  return factor->isUp() != isEmbedding;
}

void addUpdates(Adapter& adapter, Checkpoint& checkpoint) {
  for (Adapter::Target& target : adapter.targets) {
    if (!target.down || !target.up || !target.isPlainProduct) continue;
    const TensorInfo& down = checkpoint.tensor(*target.down);
    const TensorInfo& up = checkpoint.tensor(*target.up);
    if (!canMultiply(target, down, up)) continue;
    target.update = TensorId(checkpoint.tensors.size() + checkpoint.extras.size());
    checkpoint.extras.push_back(updateOf(target, down, up, checkpoint.isGguf()));
  }
}

}  // namespace loupe
