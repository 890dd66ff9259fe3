#include "model/answers/health/peft_fit.h"

#include <algorithm>

#include "model/answers/health/base_weights.h"
#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

/// PEFT loads each of them into the base's tensor of that name.
void fitWholeTensors(const Examination& examined, const Adapter& adapter, AdapterFit& fit) {
  if (adapter.replacements.empty()) return;
  const BaseWeights weights(*examined.model, *fit.base, nullptr);
  for (const auto& [name, id] : adapter.replacements) {
    const TensorInfo& tensor = examined.tensor(id);
    const bool isBias = name.ends_with(".bias");
    const AdapterFit::Match match = weights.match(
        {.module = isBias ? name.substr(0, name.rfind('.')) : std::string(withoutWeightEnding(name)),
         .kind = isBias ? Adapter::Kind::BiasDifference : Adapter::Kind::Difference,
         .shape = tensor.shape});
    if (match.status != AdapterFit::Status::WrongShape || isPackedCodes(tensor)) continue;

    const bool isOfTokens = isTokenEmbedding(name) || isOutputHead(name);
    Finding finding{.code = codes::kAdapterShape.because(isOfTokens),
                    .message = fmt::format(
                        "the adapter holds it whole, in the shape {}, but the base's {} has {}",
                        bracketed(tensor.shape), printable(match.baseName, 200), bracketed(match.baseShape)),
                    .tensor = tensor.name};
    if (isOfTokens)
      finding.advice =
          "Tokens were added for the training. Resize the base's embedding to as many rows before "
          "loading the adapter, and use the adapter's tokenizer.";
    // A head for other labels is made anew whenever such an adapter is loaded.
    if (!isOfTokens && !splitAtLayer(name).layer && !Tags(name).has(Tag::Embedding) &&
        moduleKindOf(name) == ModuleKind::Other) {
      finding.code = codes::kAdapterShape.as(Severity::Note);
      finding.advice = "If it is a head for other labels, load the base with that number of labels.";
    } else {
      ++fit.wrongWholeTensors;
    }
    fit.findings.push_back(std::move(finding));
  }
}

bool liesInModule(std::string_view tensor, std::string_view module) {
  return fmt::format(".{}", tensor).find(fmt::format(".{}.", module)) != std::string::npos;
}

void fitModulesToSave(const Examination& examined, const JsonTree& settings, AdapterFit& fit) {
  const auto holds = [](const Checkpoint& checkpoint, std::string_view module) {
    return std::ranges::any_of(checkpoint.tensors,
                               [&](const TensorInfo& tensor) { return liesInModule(tensor.name, module); });
  };
  const bool tiesWeights = statedFlag(settings["ensure_weight_tying"].value) == true;
  for (const JsonTree& entry : settings["modules_to_save"].items) {
    const std::string weight = fmt::format("{}.weight", entry.text());
    const bool isTied = tiesWeights && (isTokenEmbedding(weight) || isOutputHead(weight));
    if (isTied || !holds(*fit.base->stored(), entry.text()) || holds(*examined.checkpoint, entry.text()))
      continue;
    fit.unsavedModule = printable(entry.text(), 60);
    fit.findings.push_back({.code = codes::kAdapterNames.because(std::string_view("modules_to_save")),
                            .message = fmt::format("modules_to_save lists the base's {}, but the adapter "
                                                   "does not hold it, so PEFT refuses the adapter",
                                                   fit.unsavedModule),
                            .key = sideKey("adapter_config.json", "modules_to_save")});
    return;
  }
}

/// A class with a head adds its wrapper to the names of a checkpoint that was saved without one.
bool isNameInMemory(std::string_view wanted, std::string_view name) {
  const bool lacksWrapper = unwrapped(name) == name;
  return wanted == name || (lacksWrapper && wanted.substr(wanted.find('.') + 1) == name);
}

/// Matching passes over wrappers such as "model.", and PEFT does not.
void fitWrappers(const Adapter& adapter, const JsonTree& settings, AdapterFit& fit) {
  const JsonTree& config = fit.base->sideFiles().settings("config.json");
  if (config["architectures"].items.empty()) return;
  const LoadedNames loadedNames(config);
  std::optional<size_t> example;
  for (size_t number = 0; number < adapter.targets.size(); ++number) {
    const std::string wanted = adapter.targets[number].weightName();
    const AdapterFit::Match& match = fit.matches[number];
    const bool hasPeftsPrefix = !adapter.targets[number].module.starts_with(withoutWeightEnding(wanted));
    if (match.status != AdapterFit::Status::Fits || !hasPeftsPrefix || !splitAtLayer(wanted).layer) continue;
    const auto isWanted = [&](const std::string& name) { return isNameInMemory(wanted, name); };
    if (isWanted(match.baseName) ||
        std::ranges::any_of(loadedNames.of(match.baseName), isWanted, &LoadedName::name))
      return;
    if (!example && unwrapped(wanted) == unwrapped(match.baseName)) example = number;
  }
  if (!example) return;

  const std::string_view ofBase = config["architectures"].items.front().text();
  const std::string_view ofAdapter = settings["auto_mapping"]["base_model_class"].text();
  const bool saysSo =
      settings["task_type"].text() == "FEATURE_EXTRACTION" || (!ofAdapter.empty() && ofAdapter != ofBase);
  fit.isForOtherClass = !saysSo;
  fit.findings.push_back(
      {.code = codes::kAdapterNames.as(saysSo ? Severity::Note : Severity::Warning),
       .message = fmt::format("it has {} where the base has {}, so PEFT loads nothing of it into {}",
                              printable(adapter.targets[*example].weightName(), 200),
                              printable(fit.matches[*example].baseName, 200), printable(ofBase, 60)),
       .key = sideKey("adapter_config.json", "peft_type"),
       .advice = "Load the base with the class that the adapter was trained on, such as AutoModel, or rename "
                 "its tensors."});
}

}  // namespace

void fitAsPeftLoads(const Examination& examined, const Adapter& adapter, AdapterFit& fit) {
  fitWholeTensors(examined, adapter, fit);
  const JsonTree& settings = examined.model->sideFiles().settings("adapter_config.json");
  if (!isAdapterFile(examined) || settings["peft_type"].text().empty() || isIncomplete(*examined.checkpoint))
    return;
  fitModulesToSave(examined, settings, fit);
  fitWrappers(adapter, settings, fit);
}

}  // namespace loupe
