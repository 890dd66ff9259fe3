#include "model/adapter/adapter.h"

#include <re2/re2.h>
#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "model/adapter/adapter_settings.h"
#include "model/decode/derived_tensors.h"
#include "model/decode/stored_tensor.h"
#include "model/families/names.h"
#include "model/tensor/limits.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

constexpr std::string_view kPeftWrapper = "base_model.model.";

std::string_view withoutPeftWrapper(std::string_view name) {
  return name.substr(name.starts_with(kPeftWrapper) ? kPeftWrapper.size() : 0);
}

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
  if (!name.starts_with(kPeftWrapper) || containsAny(name, "lora_ .original_module. trainable_tokens"))
    return std::nullopt;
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

/// The base's tensor that this one changes, where that is by no factor and no replacement.
std::optional<std::string> otherwiseChangedName(std::string_view name) {
  static const re2::RE2 kChange(
      R"((?:base_model\.model\.)?(.+?)\.(?:lora_B(?:\.\w+)?\.(bias)|(?:token_adapter\.)?trainable_tokens_delta.*|(?:hada|lokr|oft)_.*|diff|diff_(b)))",
      re2::RE2::Latin1);
  std::array<std::string, 3> parts;
  if (!re2::RE2::FullMatch({name.data(), name.size()}, kChange, parts.data(), &parts[1], &parts[2]))
    return std::nullopt;
  return parts[0] + (parts[1].empty() && parts[2].empty() ? ".weight" : ".bias");
}

Adapter::Scheme schemeOf(std::string_view name, const Factor& factor) {
  if (containsAny(factor.marker, "_up _down")) return Adapter::Scheme::Kohya;
  return name.ends_with(".lora_a") || name.ends_with(".lora_b") ? Adapter::Scheme::Mlx
                                                                : Adapter::Scheme::Peft;
}

/// Fills in what the names alone tell.
Adapter gatherFactors(const Checkpoint& checkpoint) {
  Adapter adapter;
  std::map<std::string, Adapter::Target, decltype(&naturalLess)> targets(naturalLess);
  for (const TensorId id : checkpoint.allTensors()) {
    const TensorInfo& tensor = checkpoint.tensor(id);
    if (const auto name = replacedName(tensor.name)) adapter.replacements.emplace(*name, id);
    if (const auto name = otherwiseChangedName(tensor.name)) adapter.otherChanges.emplace(*name, id);
    const auto factor = factorNamed(tensor.name);
    if (!factor) continue;
    Adapter::Target& target = targets[factor->module];
    target.module = factor->module;
    target.isEmbedding = factor->marker.starts_with("lora_embedding");
    if (std::exchange(factor->isUp() ? target.up : target.down, id))
      target.obstacle = "the file holds several adapters for it";
    if (tensor.isPackedWeight() || traitsOf(tensor.dtype).blockBytes == 1)
      target.obstacle = "its factors are quantised";
    adapter.scheme = schemeOf(tensor.name, *factor);
  }
  if (checkpoint.isGguf()) adapter.scheme = Adapter::Scheme::Gguf;
  for (auto& [module, target] : targets) adapter.targets.push_back(std::move(target));
  return adapter;
}

/// Fills in what follows from a target's shapes, the tensors beside its factors, and the settings.
class TargetCompleter {
public:
  TargetCompleter(const Adapter& adapter, const Checkpoint& checkpoint, const SideFiles& files)
      : adapter_(adapter), checkpoint_(checkpoint), settings_(readAdapterSettings(checkpoint, files)) {
    for (const TensorId id : checkpoint.allWithExtras()) {
      const std::string& name = checkpoint.tensor(id).name;
      ids_.emplace(name, id);
      hasMagnitudes_ = hasMagnitudes_ || containsAny(name, "lora_magnitude_vector dora_scale");
    }
  }

  /// A pattern overrides the plain rank for some targets, and is not followed here.
  std::optional<int64_t> statedRank() const {
    const AdapterSettings& settings = settings_.at("");
    const bool isPlain = settings["rank_pattern"].items.empty() && !settings.isAdaLora() &&
                         !checkpoint_.findMetadata("lora_adapter_metadata");
    return isPlain ? statedWhole(settings["r"].value) : std::nullopt;
  }

  void complete(Adapter::Target& target) const {
    const auto part = settings_.find(split(target.module, '.').front());
    const AdapterSettings& settings = part == settings_.end() ? settings_.at("") : part->second;
    findShape(target);
    if (const std::string variant = settings.unknownVariant(); !variant.empty()) {
      target.obstacle = fmt::format("adapters with {} are not known here", variant);
      target.isUnknownVariant = true;
    }
    if (target.isUnknownVariant) target.shape.clear();
    findScale(target, settings);
    findCompanions(target);
    target.isOfStackedParameter = isOfStackedParameter(target, settings);
    if (target.isOfStackedParameter)
      target.obstacle = "its factors are those of several experts side by side";
    if (settings.isAdaLora() && !target.diagonal) target.obstacle = "its lora_E is absent";

    if (!target.scale)
      target.caveat = "not scaled: alpha is unknown";
    else if (hasMagnitudes_)
      target.caveat = "before DoRA's rescaling";
    else if (const std::string change = settings.changeOfBase(); !change.empty())
      target.caveat = fmt::format("for a base that {} changes on loading", change);
  }

private:
  /// PEFT stores the factors of such a parameter side by side, at a multiple of the rank.
  bool isOfStackedParameter(const Adapter::Target& target, const AdapterSettings& settings) const {
    const auto& parameters = settings["target_parameters"].items;
    if (parameters.empty()) return false;
    if (containsAny(target.module, "experts")) return true;
    if (adapter_.statedRank) return adapter_.statedRank != target.rank;
    return std::ranges::any_of(parameters, [&](const JsonTree& parameter) {
      const size_t dot = parameter.text().rfind('.');
      return dot == std::string_view::npos ||
             target.module.find(parameter.text().substr(0, dot)) != std::string::npos;
    });
  }

  void findShape(Adapter::Target& target) const {
    if (!target.down || !target.up) return;
    const Shape& down = checkpoint_.tensor(*target.down).shape;
    const Shape& up = checkpoint_.tensor(*target.up).shape;
    if (adapter_.scheme != Adapter::Scheme::Mlx)
      return multiplyShapes(target, down, up, checkpoint_.isGguf());
    target.isEmbedding = isTokenEmbedding(target.module + ".weight");
    if (down.size() <= 2) return multiplyShapes(target, reversed(down), reversed(up), false);
    target.obstacle = "MLX's stacks of experts are not known here";
    target.isUnknownVariant = true;
  }

  void findScale(Adapter::Target& target, const AdapterSettings& settings) const {
    if (adapter_.scheme == Adapter::Scheme::Mlx) {
      target.scale = statedNumber(settings["lora_parameters"]["scale"].value);
      return;
    }
    const Scalar* common = std::get_if<Scalar>(checkpoint_.findMetadata("adapter.lora.alpha"));
    if (const auto own = ids_.find(target.module + ".alpha"); own != ids_.end())
      target.alpha = onlyValueOf(checkpoint_.tensor(own->second));
    else
      target.alpha = common ? toDouble(*common) : settings.alphaOf(withoutPeftWrapper(target.module));
    if (std::isnan(target.alpha.value_or(0))) target.alpha.reset();
    // kohya and llama.cpp take a missing or zero alpha for the rank.
    if (adapter_.scheme != Adapter::Scheme::Peft && target.alpha.value_or(0) == 0)
      target.scale = 1;
    else if (target.alpha)
      target.scale = settings.scaleOf(*target.alpha, target.rank);
  }

  /// A tensor beside the factors that is not understood may be a part of the update.
  void findCompanions(Adapter::Target& target) const {
    constexpr std::string_view kHarmless =
        "alpha weight bias base_layer lora_B lora_magnitude_vector dora_scale diff_b ranknum";
    const std::string prefix = target.module + ".";
    for (auto each = ids_.lower_bound(prefix); each != ids_.end() && each->first.starts_with(prefix);
         ++each) {
      const auto& [name, id] = *each;
      const std::string_view word = split(name.substr(prefix.size()), '.').front();
      const TensorInfo& tensor = checkpoint_.tensor(id);
      if (isAmong(word, "lora_E lora_diag") && tensor.count() == target.rank && tensor.count() > 0 &&
          !tensor.fault && !tensor.shape.empty() && tensor.shape.front() == target.rank &&
          target.stackAxes == 0 && !target.isEmbedding)
        target.diagonal = id;
      else if (!isAmong(word, kHarmless) && !tensor.owner && !isLoraFactor(name))
        target.obstacle = fmt::format("it is not known what its {} does", printable(word, 60));
    }
  }

  const Adapter& adapter_;
  const Checkpoint& checkpoint_;
  std::map<std::string, AdapterSettings, std::less<>> settings_;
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
                    const std::optional<TensorInfo>& diagonal, Adapter::Scheme scheme) {
  const auto open = [=, scale = static_cast<float>(target.scale.value_or(1))] {
    TensorPtr a = openTensor(down);
    TensorPtr b = openTensor(up);
    // MLX stores both the other way round, and GGUF an embedding's A.
    if (scheme == Adapter::Scheme::Mlx || (scheme == Adapter::Scheme::Gguf && target.isEmbedding))
      a = transposed(a);
    if (scheme == Adapter::Scheme::Mlx) b = transposed(b);
    if (diagonal) a = scaledAlongFirstAxis(a, openTensor(*diagonal));
    return target.isEmbedding ? scaledProduct(transposed(a), transposed(b), 0, scale)
                              : scaledProduct(b, a, target.stackAxes, scale);
  };
  TensorInfo update{.name = target.module + ".lora_update",
                    .dtype = DType::F32,
                    .file = down.file,
                    .fault = down.fault ? down.fault : up.fault};
  update.setShape(target.shape);
  update.bytes = 0;
  const std::string scale = target.scale ? rounded(*target.scale, 6) + " × " : "";
  update.recipe = std::make_shared<Recipe>(
      Recipe{"update",
             fmt::format("{}B × {}A, of rank {}", scale, diagonal ? "a diagonal × " : "", target.rank),
             {},
             open});
  update.caveat = target.caveat;
  return update;
}

}  // namespace

std::string Adapter::Target::weightName() const {
  return fmt::format("{}.weight", withoutPeftWrapper(module));
}

bool isLoraFactor(std::string_view name) {
  return factorNamed(name).has_value();
}

std::string Adapter::settingsText() const {
  std::set<double> ranks;
  std::set<double> alphas;
  for (const Target& target : targets) {
    if (target.rank > 0) ranks.insert(static_cast<double>(target.rank));
    if (const auto& number = scheme == Scheme::Mlx ? target.scale : target.alpha) alphas.insert(*number);
  }
  const std::string noun = scheme == Scheme::Mlx ? "scale" : "alpha";
  return fmt::format("{}, {}", ranks.empty() ? "rank unknown" : spanText("rank", ranks),
                     alphas.empty() ? noun + " unknown" : spanText(noun, alphas));
}

std::optional<Adapter> readAdapter(const Checkpoint& checkpoint, const SideFiles& files) {
  Adapter adapter = gatherFactors(checkpoint);
  if (adapter.targets.empty()) return std::nullopt;
  const TargetCompleter completer(adapter, checkpoint, files);
  adapter.statedRank = completer.statedRank();
  for (Adapter::Target& target : adapter.targets) completer.complete(target);
  return adapter;
}

bool startsAtZero(std::string_view name) {
  if (name.ends_with(".lora_E")) return true;
  const auto factor = factorNamed(name);
  if (!factor) return false;
  const bool isEmbedding = factor->marker.starts_with("lora_embedding") || factor->module == "token_embd";
  return factor->isUp() != isEmbedding;
}

void addUpdates(Adapter& adapter, Checkpoint& checkpoint) {
  for (Adapter::Target& target : adapter.targets) {
    if (!target.down || !target.up || !target.obstacle.empty()) continue;
    const TensorInfo& down = checkpoint.tensor(*target.down);
    const TensorInfo& up = checkpoint.tensor(*target.up);
    if (!canMultiply(target, down, up)) continue;
    target.update = TensorId(checkpoint.tensors.size() + checkpoint.extras.size());
    const auto diagonal = target.diagonal ? std::optional(checkpoint.tensor(*target.diagonal)) : std::nullopt;
    checkpoint.extras.push_back(updateOf(target, down, up, diagonal, adapter.scheme));
  }
}

}  // namespace loupe
