#include "model/adapter/adapter.h"

#include <re2/re2.h>
#include <re2/set.h>
#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "model/decode/stored_tensor.h"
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
  std::vector<Finding> leftToTheScan;
  if (!info.fault && info.count() == 1) {
    recordingBadData(leftToTheScan, info.name, [&] {
      value = toDouble(readExactly(*openTensor(info), wholeRegion(info.shape)).front());
    });
  }
  return value;
}

/// A pattern overrides the plain setting for some targets, and is not followed here.
const Scalar* settingForAll(const Settings& config, std::string_view name, std::string_view patterns) {
  const auto pattern = config.lower_bound(patterns);
  return pattern != config.end() && pattern->first.starts_with(patterns) ? nullptr
                                                                         : settingAs<Scalar>(config, name);
}

/// PEFT takes the first pattern that matches the end of a module's name. Their order is lost here, so they
/// must agree.
class AlphaSettings {
public:
  explicit AlphaSettings(const Settings& config) : plain_(settingAs<Scalar>(config, "lora_alpha")) {
    constexpr std::string_view kPrefix = "alpha_pattern.";
    for (auto entry = config.lower_bound(kPrefix); entry != config.end() && entry->first.starts_with(kPrefix);
         ++entry) {
      const std::string pattern = entry->first.substr(kPrefix.size());
      const auto* alpha = std::get_if<Scalar>(&entry->second);
      isUsable_ = isUsable_ && alpha != nullptr && pattern.size() < kLongestSettingName &&
                  patterns_.Add(fmt::format("{}{})", R"((.*\.)?()", pattern), nullptr) >= 0;
      if (isUsable_) alphas_.push_back(toDouble(*alpha));
    }
    isUsable_ = isUsable_ && (alphas_.empty() || patterns_.Compile());
  }

  std::optional<double> alphaOf(std::string_view module) const {
    if (!isUsable_) return std::nullopt;
    if (module.starts_with(kPeftWrapper)) module.remove_prefix(kPeftWrapper.size());
    std::vector<int> matches;
    if (alphas_.empty() || !patterns_.Match({module.data(), module.size()}, &matches))
      return plain_ ? std::optional(toDouble(*plain_)) : std::nullopt;
    const bool agree =
        std::ranges::all_of(matches, [&](int match) { return alphas_[match] == alphas_[matches.front()]; });
    return agree ? std::optional(alphas_[matches.front()]) : std::nullopt;
  }

private:
  const Scalar* plain_;
  re2::RE2::Set patterns_{re2::RE2::Quiet, re2::RE2::ANCHOR_BOTH};
  std::vector<double> alphas_;
  bool isUsable_ = true;
};

bool isSet(const Settings& config, std::string_view name) {
  const bool* flag = settingAs<bool>(config, name);
  return flag != nullptr && *flag;
}

std::optional<double> scaleOf(const Adapter::Target& target, std::string_view scheme,
                              const Settings& config) {
  // kohya and llama.cpp take a missing or zero alpha for the rank.
  if (scheme != "PEFT" && target.alpha.value_or(0) == 0) return 1;
  if (!target.alpha || target.rank <= 0) return std::nullopt;
  return *target.alpha / (isSet(config, "use_rslora") ? std::sqrt(target.rank) : target.rank);
}

/// Fills in what the names alone tell.
Adapter gatherFactors(const Checkpoint& checkpoint) {
  Adapter adapter;
  std::map<std::string, Adapter::Target, decltype(&naturalLess)> targets(naturalLess);
  for (const int number : checkpoint.allTensors()) {
    const TensorInfo& tensor = checkpoint.tensors[number];
    if (const auto name = replacedName(tensor.name)) adapter.replacements.emplace(*name, number);
    const auto factor = factorNamed(tensor.name);
    if (!factor) continue;
    Adapter::Target& target = targets[factor->module];
    target.module = factor->module;
    target.isEmbedding = factor->marker.starts_with("lora_embedding");
    // A second factor is of another adapter in the same file, and one of single bytes needs its scales.
    const bool isSecond = std::exchange(factor->isUp() ? target.up : target.down, number).has_value();
    if (isSecond || tensor.recipe || traitsOf(tensor.dtype).blockBytes == 1) target.isPlainProduct = false;
    adapter.scheme = containsAny(factor->marker, "_up _down") ? "kohya" : "PEFT";
  }
  if (checkpoint.format == "gguf") adapter.scheme = "GGUF";
  for (auto& [module, target] : targets) adapter.targets.push_back(std::move(target));
  return adapter;
}

/// Fills in what follows from a target's shapes, the tensors beside its factors, and the settings.
class TargetCompleter {
public:
  TargetCompleter(const Adapter& adapter, const Checkpoint& checkpoint, const Settings& config)
      : adapter_(adapter), checkpoint_(checkpoint), config_(config), statedAlphas_(config) {
    for (const int number : checkpoint.allWithExtras()) {
      const std::string& name = checkpoint.tensor(number).name;
      numbers_.emplace(name, number);
      hasMagnitudes_ = hasMagnitudes_ || containsAny(name, "lora_magnitude_vector dora_scale");
    }
  }

  void complete(Adapter::Target& target) const {
    if (target.down && target.up)
      multiplyShapes(target, checkpoint_.tensors[*target.down].shape, checkpoint_.tensors[*target.up].shape,
                     adapter_.scheme == "GGUF");
    target.alpha = alphaOf(target.module);
    if (std::isnan(target.alpha.value_or(0))) target.alpha.reset();
    target.scale = scaleOf(target, adapter_.scheme, config_);
    target.hasMagnitude = hasMagnitudes_;
    if (mayBeStacked(target) || numberOf(target.module + ".lora_mid.weight")) target.isPlainProduct = false;
    if (const auto update = numberOf(target.updateName()); update && checkpoint_.isExtra(*update))
      target.update = update;
  }

private:
  std::optional<int> numberOf(const std::string& name) const {
    const auto found = numbers_.find(name);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

  std::optional<double> alphaOf(const std::string& module) const {
    if (const auto own = numberOf(module + ".alpha")) return onlyValueOf(checkpoint_.tensor(*own));
    const Scalar* common = std::get_if<Scalar>(checkpoint_.findMetadata("adapter.lora.alpha"));
    return common ? toDouble(*common) : statedAlphas_.alphaOf(module);
  }

  /// For a parameter that is a stack of experts, PEFT stores their factors side by side.
  bool mayBeStacked(const Adapter::Target& target) const {
    const auto* parameters = settingAs<MetadataArrayPtr>(config_, "target_parameters");
    return parameters != nullptr && (*parameters)->size() > 0 &&
           (containsAny(target.module, "experts") || adapter_.statedRank != target.rank);
  }

  const Adapter& adapter_;
  const Checkpoint& checkpoint_;
  const Settings& config_;
  AlphaSettings statedAlphas_;
  std::map<std::string_view, int> numbers_;
  bool hasMagnitudes_ = false;
};

std::string spanText(std::string_view noun, const std::set<double>& values) {
  return fmt::format("{} {}{}", noun, rounded(*values.begin(), 6),
                     values.size() > 1 ? " to " + rounded(*values.rbegin(), 6) : "");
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
  const Settings config = files.settings("adapter_config.json");
  if (const Scalar* rank = settingForAll(config, "r", "rank_pattern."))
    adapter.statedRank = wholeNumber(*rank);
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

}  // namespace loupe
