#include "model/answers/health/examination.h"

#include <algorithm>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/families/llama_cpp_keys.h"
#include "model/meaning/names/activations.h"

namespace loupe {
namespace {

void checkRequiredKeys(Examination& examined) {
  // The shard that has the keys may be the one that is lost.
  if (isIncomplete(*examined.checkpoint)) return;
  for (const std::string& key : missingKeysOf(*examined.checkpoint))
    examined.findings.push_back({codes::kMissingKey.because(key),
                                 printable(key) + " is absent, and llama.cpp refuses the model without it"});
}

void checkStructure(Examination& examined, const Work& work) {
  if (examined.diffusion) checkParts(examined, *examined.diffusion);
  if (examined.checkpoint->pipeline && !examined.checkpoint->edited) return checkComponents(examined, work);
  if (examined.adapter) checkFactors(examined, *examined.adapter);
  if (examined.lineage) checkStatedFacts(examined, *examined.lineage);
  // An adapter may leave out any layer, and give each its own rank.
  if (!examined.adapter) {
    checkRequiredKeys(examined);
    checkAgainstFamily(examined, work);
    checkAgainstSiblings(examined);
  }
  checkVocabulary(examined);
  checkTokenizer(examined);
  checkTokenList(examined);
  checkForBotchedSave(examined);
  checkAsPeftLoads(examined);
  checkQuantisation(examined);
  checkSettings(examined);
}

std::string fileNameOf(const Examination& examined) {
  return lowerCase(Path(examined.checkpoint->path).filename().string());
}

}  // namespace

Examination examine(ModelPtr model, const Work& work) {
  Examination examined{std::move(model)};
  examined.model->readSideFiles();
  examined.findings = examined.model->findingsOf(*examined.checkpoint);
  std::ranges::move(examined.settings.unusableSizes(), std::back_inserter(examined.findings));
  if (const auto& fault = examined.settings.family().fault) examined.findings.push_back(*fault);
  work.throwIfStopped();
  examined.layout = byteLayoutOf(*examined.checkpoint);

  examined.expectedShapes.resize(examined.checkpoint->tensors.size());

  if (examined.diffusion) {
    examined.lineage = examined.diffusion->lineage();
  } else if (examined.adapter && examined.adapter->base) {
    examined.lineage = examined.adapter->base;
    examined.blocks = arrangeInBlocks(*examined.adapter);
  }
  if (examined.adapter) examined.namedBase = namedBaseOf(*examined.model);
  if (examined.lineage) examined.record = readTrainerRecord(*examined.checkpoint);
  examined.isDump = !examined.settings.family().isKnown() && areActivations({examined.checkpoint.get()});
  // An ONNX graph states for itself which tensors it needs, and in what shapes.
  if (!examined.isDump && !examined.checkpoint->isOnnx()) checkStructure(examined, work);
  examined.identity = identityOf(examined);
  return examined;
}

bool isLoadedFile(const Examination& examined) {
  const JsonTree& config = examined.model->sideFiles().settings("config.json");
  const std::string name = fileNameOf(examined);
  const bool hasClass = !config["model_type"].text().empty() || !config["_class_name"].text().empty();
  return hasClass && (name.starts_with("model") || name.find("pytorch_model") != std::string::npos);
}

bool isAdapterFile(const Examination& examined) {
  return fileNameOf(examined).starts_with("adapter_model.");
}

bool mayWriteText(const Examination& examined) {
  const JsonTree& config = examined.model->sideFiles().settings("config.json");
  return std::ranges::none_of(config["architectures"].items, [&](const JsonTree& each) {
    const std::string_view name = each.text();
    const bool isHeadless = name.ends_with("Model") &&
                            !facts("models", "classes that write text").matches(name) &&
                            config["auto_map"].items.empty();
    return isHeadless || facts("models", "classes that only score").matches(name);
  });
}

bool isIncomplete(const Checkpoint& checkpoint) {
  return std::ranges::any_of(checkpoint.findings, [](const Finding& finding) {
    return finding.code == codes::kMissingShard || finding.code == codes::kBadHeader;
  });
}

bool isPackedCodes(const TensorInfo& tensor) {
  if (tensor.recipe || !tensor.caveat.empty()) return !tensor.recipe;
  // bitsandbytes flattens its codes to one column, of whichever dtype the trainer wanted.
  const bool isColumn = tensor.shape.size() == 2 && tensor.shape[1] == 1;
  return isColumn || (isInteger(traitsOf(tensor.dtype).kind) && tensor.dtype != DType::I8);
}

bool isLearnt(const TensorInfo& tensor, const Role& role) {
  if (role.tags.has(Tag::RotaryTable, Tag::Mask, Tag::OptimizerState)) return false;
  if (role.tags.has(Tag::Weight) || isLoraFactor(tensor.name)) return true;
  return role.tags.has(Tag::Bias) && tensor.shape.size() == 1;
}

std::string shapeText(const Shape& shape, bool withNe) {
  return bracketed(shape) +
         (withNe && shape.size() > 1 ? fmt::format(" (ne {})", bracketed(reversed(shape))) : "");
}

}  // namespace loupe
