#include "model/meaning/adapter/adapter.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/adapter/adapter_settings.h"
#include "model/meaning/adapter/dialects.h"
#include "model/meaning/adapter/updates.h"
#include "model/meaning/names/role.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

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
    const AdapterSettings& settings = settingsOf(target);
    if (target.isDifference()) return completeDifference(target);
    if (const auto core = companionNamed(target, "lora_mid"); core && target.kind == Adapter::Kind::Lora)
      target.factors.emplace("lora_mid", *core);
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
    findCaveat(target);
  }

  void findCaveat(Adapter::Target& target) const {
    const auto magnitude = companionNamed(target, "lora_magnitude_vector dora_scale");
    target.caveat.clear();
    if (!target.scale) {
      target.caveat = "not scaled: alpha is unknown";
    } else if (const std::string change = settingsOf(target).changeOfBase(); !change.empty()) {
      target.caveat = fmt::format("for a base that {} changes on loading", change);
    } else if (magnitude || (hasMagnitudes_ && adapter_.scheme == Adapter::Scheme::Peft)) {
      target.caveat = "before DoRA's rescaling";
      target.magnitude = magnitude;
    }
  }

  /// diffusers and ComfyUI take alpha for the rank where nothing states it. PEFT's own files need their
  /// config.
  bool mayLeaveOutAlpha(const Adapter::Target& target) const {
    return target.module == withoutPeftWrapper(target.module) && settings_.at("").isEmpty() &&
           !checkpoint_.findMetadata("lora_adapter_metadata") && !ids_.contains(target.module + ".alpha");
  }

private:
  const AdapterSettings& settingsOf(const Adapter::Target& target) const {
    const auto part = settings_.find(split(target.module, '.').front());
    return part == settings_.end() ? settings_.at("") : part->second;
  }

  void completeDifference(Adapter::Target& target) const {
    target.shape = checkpoint_.tensor(target.anyFactor()).shape;
    target.scale = 1;
    if (target.shape.empty()) target.obstacle = "its difference is a single number";
  }

  /// The tensors whose names go on from the module's, each with its next word.
  std::vector<std::pair<std::string_view, TensorId>> companionsOf(const Adapter::Target& target) const {
    std::vector<std::pair<std::string_view, TensorId>> found;
    const std::string prefix = target.module + ".";
    for (auto each = ids_.lower_bound(prefix); each != ids_.end() && each->first.starts_with(prefix); ++each)
      found.emplace_back(split(each->first.substr(prefix.size()), '.').front(), each->second);
    return found;
  }

  std::optional<TensorId> companionNamed(const Adapter::Target& target, std::string_view words) const {
    for (const auto& [word, id] : companionsOf(target))
      if (isAmong(word, words)) return id;
    return std::nullopt;
  }

  /// PEFT stores the factors of such a parameter side by side, at a multiple of the rank.
  static bool isOfStackedParameter(const Adapter::Target& target, const AdapterSettings& settings) {
    if (settings["target_parameters"].items.empty()) return false;
    const auto namesIt = [&](const JsonTree& entry) {
      return target.module.ends_with(fmt::format(".{}", entry.text()));
    };
    if (std::ranges::any_of(settings["target_modules"].items, namesIt)) return false;
    // For each further parameter of a module, PEFT wraps it once more.
    const std::string_view module =
        std::string_view(target.module).substr(0, target.module.find(".base_layer"));
    return facts("names", "lists of experts").matches(split(module, '.').back()) ||
           statedWhole(settings["r"].value) != target.rank;
  }

  void findShape(Adapter::Target& target) const {
    if (!target.isPlainLora()) {
      Formula formula = formulaOf(target, checkpoint_).value_or(Formula());
      target.shape = std::move(formula.shape);
      target.rank = formula.rank;
      return;
    }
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
    const bool isUnfactored = target.kind == Adapter::Kind::Lokr && target.rank == 0;
    // LyCORIS then ignores the alpha that it stores, and PEFT divides its own by the rank that was asked for.
    if (isUnfactored && !settings.isLycoris()) {
      target.scale = adapter_.scheme == Adapter::Scheme::Peft ? std::nullopt : std::optional(1.0);
      return;
    }
    const Scalar* common = std::get_if<Scalar>(checkpoint_.findMetadata("adapter.lora.alpha"));
    if (const auto own = ids_.find(target.module + ".alpha"); own != ids_.end())
      target.alpha = onlyValueOf(checkpoint_.tensor(own->second));
    else
      target.alpha = common ? toDouble(*common) : settings.alphaOf(withoutPeftWrapper(target.module));
    if (std::isnan(target.alpha.value_or(0))) target.alpha.reset();
    // kohya and llama.cpp take a missing or zero alpha for the rank.
    if (adapter_.scheme != Adapter::Scheme::Peft && !settings.isLycoris() && target.alpha.value_or(0) == 0)
      target.scale = 1;
    else if (target.alpha)
      target.scale =
          settings.scaleOf(*target.alpha, isUnfactored ? adapter_.statedRank.value_or(0) : target.rank);
  }

  /// A tensor beside the factors that is not understood may be a part of the update.
  void findCompanions(Adapter::Target& target) const {
    constexpr std::string_view kHarmless =
        "alpha weight bias base_layer lora_B lora_magnitude_vector dora_scale ranknum";
    for (const auto& [word, id] : companionsOf(target)) {
      const TensorInfo& tensor = checkpoint_.tensor(id);
      if (isAmong(word, "lora_E lora_diag") && tensor.count() == target.rank && tensor.count() > 0 &&
          !tensor.fault && !tensor.shape.empty() && tensor.shape.front() == target.rank &&
          target.stackAxes == 0 && !target.isEmbedding && target.isPlainLora())
        target.diagonal = id;
      else if (!isAmong(word, kHarmless) && !tensor.owner && !namesDifference(word) &&
               !target.factors.contains(word) &&
               (target.kind != Adapter::Kind::Lora || !isLoraFactor(tensor.name)))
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

/// Whether its name alone says that it is for a diffusion model, given that a family has such modules or not.
bool isPlacedInDiffusion(const Place& place, bool hasKnownNames) {
  if (hasKnownNames)
    return !place.prefix.empty() || facts("names", "blocks of denoisers").matches(place.inner);
  return !place.prefix.empty() && place.prefix != "transformer." &&
         place.prefix == withoutPeftWrapper(place.prefix);
}

void findDiffusionBase(Adapter& adapter) {
  std::vector<Place> places;
  std::vector<NamedShape> updates;
  for (const Adapter::Target& target : adapter.targets) {
    const Place& place = places.emplace_back(placeOf(dotted(target.module)));
    const bool isInDenoiser = place.slot.empty() || roleOfSlot(place.slot) == kDenoiser;
    if (target.kind != Adapter::Kind::BiasDifference)
      updates.push_back({target.module, place.inner + ".weight", target.shape,
                         std::string(isInDenoiser ? "" : withoutPeftWrapper(place.prefix))});
  }
  Lineage lineage = recogniseBase(updates);
  const auto isPlaced = [&](const Place& place) {
    return isPlacedInDiffusion(place, !lineage.lookalikes.empty());
  };
  if (lineage.matches.empty() && std::ranges::none_of(places, isPlaced)) return;
  adapter.base = std::move(lineage);
  for (size_t number = 0; number < places.size(); ++number)
    adapter.targets[number].place = std::move(places[number]);
}

/// A control LoRA, for one, also holds whole weights, which replace those of the base.
void noteWholeTensors(Adapter& adapter, const Checkpoint& checkpoint) {
  std::set<TensorId> known;
  for (const Adapter::Target& target : adapter.targets)
    for (const TensorId id : target.allFactors()) known.insert(id);
  for (const auto* list : {&adapter.replacements, &adapter.otherChanges})
    for (const auto& [name, id] : *list) known.insert(id);
  for (const TensorId id : checkpoint.allTensors()) {
    const std::string& name = checkpoint.tensor(id).name;
    if (!known.contains(id) && !name.ends_with(".alpha") &&
        !containsAny(name, "dora_scale lora_magnitude_vector"))
      adapter.otherChanges.emplace(name, id);
  }
}

std::string_view kindTitleOf(const Adapter::Target& target) {
  if (target.kind == Adapter::Kind::Lora && target.stackAxes == 0 && withoutOnes(target.shape).size() > 2)
    return "LoCon";
  return std::array{"LoRA", "LoHa", "LoKr", "plain", "plain"}[static_cast<size_t>(target.kind)];
}

}  // namespace

TensorIds Adapter::Target::allFactors() const {
  TensorIds ids;
  for (const std::optional<TensorId>& id : {down, up, diagonal})
    if (id) ids.push_back(*id);
  for (const auto& [word, id] : factors) ids.push_back(id);
  return ids;
}

std::string Adapter::Target::weightName() const {
  return fmt::format("{}{}", withoutPeftWrapper(module), ending());
}

std::string_view Adapter::title() const {
  const auto isMost = [&](Kind kind) {
    return 2 * std::ranges::count(targets, kind, &Target::kind) > std::ssize(targets);
  };
  if (std::ranges::all_of(targets, &Target::isDifference)) return "Difference";
  return isMost(Kind::Loha) ? "LoHa" : isMost(Kind::Lokr) ? "LoKr" : "LoRA";
}

std::string Adapter::kindsText() const {
  std::map<std::string_view, int64_t> counts;
  for (const Target& target : targets) ++counts[kindTitleOf(target)];
  std::vector<std::string> parts;
  parts.reserve(counts.size() + 1);
  for (const auto& [kind, count] : counts)
    parts.push_back(kind == "plain" ? plural(count, "plain difference")
                                    : fmt::format("{} {}", groupDigits(count), kind));
  if (std::ranges::any_of(targets, [](const Target& target) { return target.magnitude.has_value(); }))
    parts.emplace_back("with DoRA");
  return joined(parts, ", ");
}

std::string Adapter::settingsText() const {
  std::set<double> ranks;
  std::set<double> alphas;
  for (const Target& target : targets) {
    if (target.rank > 0) ranks.insert(static_cast<double>(target.rank));
    if (const auto& number = scheme == Scheme::Mlx ? target.scale : target.alpha) alphas.insert(*number);
  }
  const auto hasNoRank = [](const Target& target) { return target.rank == 0 && !target.shape.empty(); };
  if (std::ranges::all_of(targets, hasNoRank)) return "full rank";
  const std::string noun = scheme == Scheme::Mlx ? "scale" : "alpha";
  return fmt::format("{}, {}", ranks.empty() ? "rank unknown" : spanText("rank", ranks),
                     !alphas.empty()                 ? spanText(noun, alphas)
                     : base && targets.front().scale ? "no alpha"
                                                     : noun + " unknown");
}

std::optional<Adapter> readAdapter(const Checkpoint& checkpoint, const SideFiles& files) {
  Adapter adapter = gatherFactors(checkpoint);
  if (adapter.targets.empty()) return std::nullopt;
  const TargetCompleter completer(adapter, checkpoint, files);
  adapter.statedRank = completer.statedRank();
  for (Adapter::Target& target : adapter.targets) completer.complete(target);
  if (hasDiffusionClue(checkpoint.tensors)) findDiffusionBase(adapter);
  if (adapter.base) noteWholeTensors(adapter, checkpoint);
  for (Adapter::Target& target : adapter.targets) {
    if (!adapter.base || target.scale || !completer.mayLeaveOutAlpha(target)) continue;
    target.scale = 1;
    completer.findCaveat(target);
  }
  return adapter;
}

}  // namespace loupe
