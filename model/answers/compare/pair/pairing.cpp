#include "model/answers/compare/pair/pairing.h"

#include <algorithm>

#include "model/answers/compare/pair/adapter_pairing.h"
#include "model/answers/compare/pair/adapter_scales.h"
#include "model/answers/compare/pair/diffusion_pairing.h"
#include "model/answers/compare/pair/same_files.h"
#include "model/answers/compare/pair/unpaired.h"
#include "model/answers/compare/settings/diffusion_marks.h"
#include "model/base/text/text.h"
#include "model/meaning/families/map_file.h"
#include "model/meaning/names/activations.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

/// The model's tensors, and then its projector's.
CheckpointPtr joinedWith(const Checkpoint& model, const Checkpoint& projector) {
  auto both = std::make_shared<Checkpoint>(model);
  for (TensorInfo tensor : projector.tensors) {
    tensor.file += static_cast<int>(model.files.size());
    both->tensors.push_back(std::move(tensor));
  }
  both->files.insert(both->files.end(), projector.files.begin(), projector.files.end());
  both->findings.insert(both->findings.end(), projector.findings.begin(), projector.findings.end());
  return both;
}

Comparison emptyComparison(const ModelPair& models, CompareOptions options) {
  Comparison comparison{.models = models, .options = std::move(options)};
  // Updates are among the extras of an unpacked checkpoint.
  const bool unpacks = comparison.options.unpacks || areAdapters(models);
  for (const size_t side : {kA, kB})
    comparison.checkpoints[side] = unpacks ? models[side]->unpacked() : models[side]->stored();
  const auto& [a, b] = comparison.checkpoints;
  if (!b->isGguf() && (a->isGguf() || (a->isOnnx() && !b->isOnnx()))) comparison.source = kB;
  if (const ModelPtr& projector = comparison.options.projector) {
    if (!comparison.crossesFormats())
      throw Error("a projector goes with a GGUF model that is compared with its source");
    if (!isProjector(*projector->stored()))
      throw Error("{} is no projector", printable(projector->stored()->path));
    CheckpointPtr& converted = comparison.checkpoints[comparison.converted()];
    if (isProjector(*converted))
      throw Error("{} is a projector itself; compare the text model", printable(converted->path));
    converted = joinedWith(*converted, *projector->stored());
  }
  return comparison;
}

/// That of the converted model, and that of its projector if it has one. Without a conversion, one that
/// knows only buffers.
std::vector<Family> familiesOf(const Comparison& comparison) {
  const Checkpoint& converted = *comparison.models[comparison.converted()]->stored();
  if (comparison.isOnnxExport()) return {readBuiltInParts("onnx-export")};
  if (!comparison.crossesFormats() || areDiffusionModels(comparison.models))
    return {readBuiltInParts("buffers", {.gguf = converted.isGguf() ? &converted : nullptr})};
  const JsonTree& config = comparison.models[comparison.source]->sideFiles().settings("config.json");
  std::vector families{familyOf(&converted, &config)};
  if (const ModelPtr& projector = comparison.options.projector)
    families.push_back(familyOf(projector->stored().get(), &config));
  return families;
}

HeadCounts headCountsOf(const Sizes& sizes) {
  const auto countOf = [&](std::string_view name) {
    return static_cast<int64_t>(sizes.find(name).value_or(Quantity()).number);
  };
  return {countOf("heads"), countOf("kv_heads")};
}

/// With no values to go by, the names that most models have are the best guess.
void guessByUsualNames(Matcher& matcher, Comparison& comparison, const Family& unknown) {
  const size_t before = comparison.pairs.size();
  matcher.pairByRules(withUsualNames(unknown), comparison.source, PairedBy::Family);
  for (Pair& pair : std::span(comparison.pairs).subspan(before)) {
    pair.isUnsure = true;
    pair.note = "a guess by the usual names, since the family is not known";
  }
}

/// A tensor that only states a setting is judged with the settings. It needs no partner if that setting was
/// kept.
void setSettingsApart(Comparison& comparison) {
  for (Pair& pair : comparison.pairs) {
    const std::string& name = pair.mainSide().tensor->name;
    const auto& items = comparison.sideFiles.ledger.items();
    const auto item = items.find(name);
    if (item == items.end() || (!isSchedulerMark(name) && !name.ends_with(".alpha"))) continue;
    pair.isSetting = true;
    if (pair.hasBothSides() || item->second.standing != Standing::Kept) continue;
    pair.kind = Match::Kind::Explained;
    pair.note = "a setting, which the other side states in another way";
  }
}

void findPairs(Comparison& comparison, std::span<const Family> builtIn, const Work& work) {
  const ModelPair& models = comparison.models;
  if (!comparison.options.headersOnly) shareEqualFiles(models, work);
  const Family own = readMap(comparison.options.rules, builtIn.front().sizes);

  comparison.headCounts = headCountsOf(builtIn.front().sizes);

  Matcher matcher(comparison, work);
  for (const size_t from : {kA, kB}) matcher.pairByRules(own, from, PairedBy::OwnRule);
  const bool isOfDiffusion = areDiffusionModels(models);
  const Family ofDiffusion = isOfDiffusion ? pairDiffusionModels(matcher, comparison) : Family();
  matcher.pairByName();
  if (areAdapters(models)) pairFactors(matcher, comparison, builtIn.front());
  std::vector<const Family*> families{&own, &ofDiffusion};
  for (const Family& family : builtIn) {
    matcher.pairByRules(family, comparison.source, PairedBy::Family);
    comparison.builtInRules += family.text;
    families.push_back(&family);
  }
  const bool usedRules = std::ranges::count(comparison.pairs, PairedBy::Family, &Pair::pairedBy) > 0;
  if (usedRules && !isOfDiffusion && comparison.knowsItsSource())
    comparison.family = comparison.crossesFormats() ? builtIn.front().architecture : "ONNX";
  const auto isSetting = [&](const TensorInfo& tensor) {
    return isSchedulerMark(tensor.name) || (tensor.name.ends_with(".alpha") && areAdapters(models));
  };
  if (comparison.options.infers && !comparison.options.headersOnly)
    matcher.pairByValues([&](const TensorInfo& tensor) {
      return !statedReasonFor(tensor, families).empty() || isSetting(tensor);
    });
  else if (comparison.options.infers && comparison.crossesFormats() && comparison.family.empty() &&
           !isOfDiffusion)
    guessByUsualNames(matcher, comparison, builtIn.front());
  for (const size_t side : {kA, kB}) listUnpaired(comparison, matcher.inventory(side), side, families);
  if (areAdapters(models)) compareScales(comparison, work);

  comparison.sortPairs();
}

}  // namespace

Comparison pairWeights(const ModelPair& models, CompareOptions options, const Work& work) {
  Comparison comparison = emptyComparison(models, std::move(options));
  findPairs(comparison, familiesOf(comparison), work);
  return comparison;
}

Comparison pairModels(const ModelPair& models, CompareOptions options, const Work& work) {
  Comparison comparison = emptyComparison(models, std::move(options));
  const std::vector<Family> builtIn = familiesOf(comparison);
  findPairs(comparison, builtIn, work);
  const auto& [a, b] = comparison.checkpoints;
  comparison.isOfDumps =
      std::ranges::count_if(comparison.pairs, &Pair::hasBothSides) > 1 && areActivations({a.get(), b.get()});
  comparison.metadata =
      findMetadataDifferences({MetadataList(a, &a->metadata), MetadataList(b, &b->metadata)});
  compareSideFiles(models, builtIn, comparison.metadata, comparison.sideFiles);
  setSettingsApart(comparison);
  return comparison;
}

Comparison pairTensors(const ModelPair& models, std::array<TensorId, 2> tensors) {
  Comparison comparison{models, {models[kA]->unpacked(), models[kB]->unpacked()}};
  const auto sideOf = [&](size_t side) {
    return PairSide{&comparison.checkpoints[side]->tensor(tensors[side])};
  };
  comparison.pairs.push_back({matchOf(sideOf(kA), sideOf(kB), comparison)});
  return comparison;
}

}  // namespace loupe
