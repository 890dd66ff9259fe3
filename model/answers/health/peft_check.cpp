// Whether PEFT would load an adapter's tensors. It passes over those that it cannot place, with a warning at
// most.
#include <re2/re2.h>
#include <algorithm>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/adapter/dialects.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

constexpr const char* kPeftConfig = "adapter_config.json";

/// Whether a module's name is that word, or ends with it after a dot.
bool endsWithModule(std::string_view module, std::string_view word) {
  if (!module.ends_with(word)) return false;
  module.remove_suffix(word.size());
  return module.empty() || module.ends_with('.');
}

bool isOfTokens(const std::string& weight) {
  return isTokenEmbedding(weight) || isOutputHead(weight);
}

/// A list, or a single value in its place.
std::span<const JsonTree> itemsOf(const JsonTree& setting) {
  return setting.kind == JsonTree::Kind::List ? std::span(setting.items) : std::span(&setting, 1);
}

/// `target_modules` or `exclude_modules`: a list of endings, or one regular expression.
class ModuleChoice {
public:
  explicit ModuleChoice(const JsonTree& setting)
      : setting_(setting), pattern_(std::string(setting.text()), re2::RE2::Quiet) {}

  /// Nothing if that is not known.
  std::optional<bool> includes(std::string_view module) const {
    if (setting_.kind == JsonTree::Kind::List)
      return std::ranges::any_of(setting_.items,
                                 [&](const JsonTree& each) { return endsWithModule(module, each.text()); });
    if (setting_.text().empty() || lowerCase(setting_.text()) == "all-linear" || !pattern_.ok())
      return std::nullopt;
    return re2::RE2::FullMatch(std::string(module), pattern_);
  }

private:
  const JsonTree& setting_;
  re2::RE2 pattern_;
};

class PeftCheck {
public:
  PeftCheck(Examination& examined, const Adapter& adapter)
      : examined_(examined), adapter_(adapter), config_(examined.model->sideFiles().settings(kPeftConfig)) {}

  void run() {
    checkNames();
    checkTargets();
    checkModulesToSave();
    checkMagnitudes();
  }

private:
  /// One finding for all the tensors that `isAffected` picks.
  template <class Test>
  void reportNames(FindingCode code, const Test& isAffected, std::string_view fault, const Edits& fix) {
    const std::vector<TensorInfo>& tensors = examined_.checkpoint->tensors;
    const auto first = std::ranges::find_if(tensors, isAffected, &TensorInfo::name);
    if (first == tensors.end()) return;
    const int64_t count = std::ranges::count_if(tensors, isAffected, &TensorInfo::name);
    examined_.findings.push_back({.code = code.because(fault),
                                  .message = fmt::format("in {} of the {}, {}", groupDigits(count),
                                                         plural(std::ssize(tensors), "name"), fault),
                                  .tensor = first->name,
                                  .fix = fix});
  }

  void checkNames() {
    const auto isBareFactor = [](const std::string& name) {
      return isFactor(name) && withoutPeftWrapper(name) == name;
    };
    if (!hasWrappedNames())
      reportNames(
          codes::kAdapterNames, isBareFactor,
          "the prefix base_model.model. is absent; PeftModel loads no such factor, and the base answers as "
          "if it were not there",
          canAddPrefix() ? Edits{{Edit::Kind::Rename, R"((.*)=base_model.model.\1)"}} : Edits());

    const auto isDownOrUp = [](const std::string& name) {
      return containsAny(name, ".lora_down. .lora_up.");
    };
    reportNames(codes::kAdapterNames, isDownOrUp,
                "the factor is lora_down or lora_up; PEFT loads only lora_A and lora_B", {});

    constexpr std::string_view kWithOwnName = R"((.*\.lora_[AB])\.\w+\.weight)";
    const re2::RE2 withOwnName{std::string(kWithOwnName)};
    const auto hasOwnName = [&](const std::string& name) { return re2::RE2::FullMatch(name, withOwnName); };
    const auto isComputed = [](const Adapter::Target& target) { return target.obstacle.empty(); };
    reportNames(
        codes::kAdapterNames.as(Severity::Warning), hasOwnName,
        "the adapter's own name follows the factor's, as in a state dict; PEFT loads such a factor only "
        "into an adapter of that name, and its older versions load none",
        std::ranges::all_of(adapter_.targets, isComputed)
            ? Edits{{Edit::Kind::Rename, fmt::format(R"({}=\1.weight)", kWithOwnName)}}
            : Edits());
  }

  /// Only if nothing else is amiss: the names are PEFT's, and have the wrapper that a model with a head adds.
  bool canAddPrefix() const {
    const auto isBare = [](const std::string& name) { return withoutPeftWrapper(name) == name; };
    const auto hasWrapper = [](const std::string& name) { return unwrapped(name) != name; };
    const std::vector<TensorInfo>& tensors = examined_.checkpoint->tensors;
    return adapter_.scheme == Adapter::Scheme::Peft && !adapter_.base &&
           std::ranges::all_of(tensors, isBare, &TensorInfo::name) &&
           std::ranges::any_of(tensors, hasWrapper, &TensorInfo::name);
  }

  bool hasWrappedNames() const {
    return std::ranges::count(examined_.findings, codes::kWrappedNames, &Finding::code) > 0;
  }

  bool isOfChosenLayer(std::string_view module) const {
    const JsonTree& layers = config_["layers_to_transform"];
    const std::vector<NumberInName> numbers = numbersIn(module);
    const auto isItsLayer = [&](const JsonTree& layer) {
      return std::ranges::count(numbers, statedWhole(layer.value).value_or(-1), &NumberInName::value) > 0;
    };
    const bool choosesLayers = !layers.items.empty() || statedWhole(layers.value);
    if (!choosesLayers || numbers.empty() || std::ranges::any_of(itemsOf(layers), isItsLayer)) return true;
    // A module that is named in full is taken whatever its layer.
    return std::ranges::count(config_["target_modules"].items, module, &JsonTree::text) > 0;
  }

  /// `target_parameters` names a parameter, and may leave out its module.
  bool mayBeTargetedAsParameter(std::string_view module) const {
    if (config_["target_parameters"].items.empty()) return false;
    return facts("names", "lists of experts").matches(module) ||
           std::ranges::any_of(config_["target_parameters"].items, [&](const JsonTree& parameter) {
             const size_t dot = parameter.text().rfind('.');
             return dot != std::string_view::npos &&
                    module.find(parameter.text().substr(0, dot)) != std::string_view::npos;
           });
  }

  void checkTargets() {
    const ModuleChoice targeted(config_["target_modules"]);
    const ModuleChoice excluded(config_["exclude_modules"]);
    // PEFT then adds the output to the embedding, or the reverse.
    const bool tiesWeights = statedFlag(config_["ensure_weight_tying"].value) == true;
    const auto keyThatLeavesOut = [&](std::string_view module) -> std::string_view {
      // A LoRA on nn.MultiheadAttention also covers the projection within it.
      const std::string_view outermost = module.substr(0, module.find(".base_layer"));
      if (mayBeTargetedAsParameter(outermost) ||
          (tiesWeights && isOfTokens(fmt::format("{}.weight", outermost))))
        return {};
      if (excluded.includes(outermost) == true) return "exclude_modules";
      if (targeted.includes(outermost) == false) return "target_modules";
      return isOfChosenLayer(outermost) ? "" : "layers_to_transform";
    };
    for (const Adapter::Target& target : adapter_.targets) {
      const std::string_view module = withoutPeftWrapper(target.module);
      const std::string_view key =
          module == target.module || hasWrappedNames() ? "" : keyThatLeavesOut(module);
      if (key.empty()) continue;
      examined_.findings.push_back(
          {.code = codes::kAdapterNames.because(key),
           .message =
               fmt::format("{} in {} leaves its module out, so PEFT does not load it", key, kPeftConfig),
           .tensor = examined_.tensor(target.anyFactor()).name,
           .key = sideKey(kPeftConfig, key)});
    }
  }

  void checkMagnitudes() {
    const auto isMagnitude = [](const std::string& name) {
      return name.find("lora_magnitude_vector") != std::string::npos;
    };
    const bool hasMagnitudes =
        std::ranges::any_of(examined_.checkpoint->tensors, isMagnitude, &TensorInfo::name);
    const JsonTree& setting = config_["use_dora"];
    if (hasMagnitudes == (statedFlag(setting.value) == true) || isIncomplete(*examined_.checkpoint)) return;
    const std::string key = sideKey(kPeftConfig, "use_dora");
    examined_.findings.push_back(
        {.code = codes::kAdapterNames.because(key),
         .message = hasMagnitudes
                        ? "it holds DoRA's magnitudes, but use_dora is not set, so PEFT does not load them"
                        : "use_dora is set, but it holds no magnitudes, so PEFT makes up its own",
         .key = setting.key.empty() ? sideKey(kPeftConfig, "peft_type") : key,
         .fix = hasMagnitudes ? Edits{Edit::set(key, "true")} : Edits()});
  }

  /// PEFT itself lists heads that a model may not have, so only the modules of tokens are sure to be needed.
  void checkModulesToSave() {
    if (hasWrappedNames() || isIncomplete(*examined_.checkpoint)) return;
    // With tied weights, one of the two stands for both.
    if (std::ranges::any_of(examined_.checkpoint->tensors, [&](const TensorInfo& tensor) {
          return isOfTokens(tensor.name) || tensor.name.find(".modules_to_save.") != std::string::npos;
        }))
      return;
    for (const JsonTree& module : config_["modules_to_save"].items) {
      if (!isOfTokens(fmt::format("{}.weight", module.text()))) continue;
      examined_.findings.push_back(
          {.code = codes::kMissingTensor,
           .message =
               fmt::format("modules_to_save in {} lists {}, but the adapter does not hold it; PEFT refuses "
                           "that if the base has such a module",
                           kPeftConfig, printable(module.text(), 60)),
           .key = sideKey(kPeftConfig, "modules_to_save")});
    }
  }

  Examination& examined_;
  const Adapter& adapter_;
  const JsonTree& config_;
};

void checkStrayAdapter(Examination& examined) {
  const Path path = examined.checkpoint->path;
  const Repository& repository = examined.model->repository();
  const bool hasWeights = repository.stamp(repository.beside(path, "adapter_model.safetensors")) ||
                          repository.stamp(repository.beside(path, "adapter_model.bin"));
  const bool isByDesign = statedFlag(examined.settings["has_lora_adapter"].value) == true;
  if (hasWeights && isByDesign) return;
  examined.findings.push_back(
      {.code = codes::kStrayAdapter,
       .message = hasWeights
                      ? "adapter_config.json and its adapter lie beside the model, and transformers applies "
                        "them as it loads the folder; if the model is the merge, it gets the update twice"
                      : "adapter_config.json lies beside the model, so transformers looks for an adapter as "
                        "it loads the folder, and fails since there is none",
       .key = sideKey(kPeftConfig, "peft_type")});
}

}  // namespace

void checkAsPeftLoads(Examination& examined) {
  if (examined.model->sideFiles().settings(kPeftConfig)["peft_type"].text().empty()) return;
  if (examined.adapter && isAdapterFile(examined)) PeftCheck(examined, *examined.adapter).run();
  if (!examined.adapter && isLoadedFile(examined)) checkStrayAdapter(examined);
}

}  // namespace loupe
