#include "model/answers/compare/settings/side_file_differences.h"

#include <algorithm>

#include "model/answers/compare/settings/closing.h"
#include "model/answers/compare/settings/converted_settings.h"
#include "model/answers/compare/settings/diffusion_marks.h"
#include "model/answers/compare/settings/generation_changes.h"
#include "model/answers/compare/settings/setting_changes.h"
#include "model/answers/compare/settings/tokenizer_changes.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

bool haveOneTokenizerFile(const ModelPair& models) {
  const auto listedTokensOf = [](const ModelPtr& model) {
    return model->sideFiles().settings("tokenizer_config.json")["added_tokens_decoder"].flat();
  };
  if (!areEqual(listedTokensOf(models[kA]), listedTokensOf(models[kB]))) return false;
  bool same = false;
  models[kA]->sideFiles().read("tokenizer.json", [&](std::string_view ofA) {
    models[kB]->sideFiles().read("tokenizer.json", [&](std::string_view ofB) { same = ofA == ofB; });
  });
  return same;
}

/// `settingsOf` gives a model's FlatSettings, from `file`. The `label` stands before their keys.
void addDifferences(const ModelPair& models, const std::string& file, std::string_view label,
                    const auto& settingsOf, SideFileDifferences& found) {
  const auto listOf = [&](size_t side) {
    auto entries = std::make_shared<std::vector<MetadataEntry>>();
    for (auto& [key, value] : settingsOf(*models[side]))
      entries->push_back({.key = key, .value = std::move(value)});
    return entries;
  };
  auto differences = findMetadataDifferences({listOf(kA), listOf(kB)});
  // What an unreadable file holds is unknown, not absent.
  if (models[kA]->sideFiles().hasFailed(file) || models[kB]->sideFiles().hasFailed(file)) return;
  for (MetadataDifference& difference : differences)
    found.keys.emplace_back(std::move(difference)).file = label;
}

void compareFiles(const ModelPair& models, bool withTokens, SideFileDifferences& found) {
  // A single file has no settings to set against a pipeline's.
  if (models[kA]->stored()->pipeline.has_value() != models[kB]->stored()->pipeline.has_value()) return;
  std::vector<std::string> names = models[kA]->sideFiles().settingsNames();
  for (const std::string& name : models[kB]->sideFiles().settingsNames())
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  for (const std::string& name : names)
    addDifferences(
        models, name, name, [&](const Model& model) { return flattened(model.sideFiles().settings(name)); },
        found);
  const auto templateOf = [](const Model& model) {
    FlatSettings texts;
    model.sideFiles().read(kTemplateFile,
                           [&](std::string_view text) { texts[kTemplateFile] = std::string(text); });
    return texts;
  };
  addDifferences(models, kTemplateFile, {}, templateOf, found);
  const auto tokensOf = [](const Model& model) {
    const auto& tokenizer = model.tokenizer();
    return tokenizer ? FlatSettings{{"tokens", tokenTextsOf(*tokenizer)}} : FlatSettings();
  };
  if (withTokens) addDifferences(models, "tokenizer.json", {}, tokensOf, found);
}

bool isConversion(const ModelPair& models) {
  return models[kA]->stored()->isGguf() != models[kB]->stored()->isGguf();
}

/// Of the GGUF in a conversion, and otherwise B.
size_t changedSideOf(const ModelPair& models) {
  return isConversion(models) && models[kA]->stored()->isGguf() ? kA : kB;
}

void compareOneWay(const ModelPair& models, std::span<const Family> families,
                   std::span<const MetadataDifference> metadata, SideFileDifferences& found) {
  const auto haveNone = [](const ModelPtr& model) {
    return !model->stored()->isGguf() && !model->stored()->mayHaveSideFiles();
  };
  if (std::ranges::any_of(models, haveNone)) return;
  models[kA]->readSideFiles();
  // Parsing a tokenizer takes longer than pairing, and most fine-tunes keep theirs.
  const bool withTokens = !models[kA]->sideFiles().faults().empty() || !haveOneTokenizerFile(models);
  if (withTokens) models[kB]->readSideFiles();
  found.mendedSide = changedSideOf(models);
  const size_t source = 1 - found.mendedSide;

  if (isConversion(models)) {
    // The GGUF of a diffusion model has no settings.
    if (!models[found.mendedSide]->diffusion())
      for (const Family& family : families) compareConvertedSettings(family, models, source, found);
  } else if (models[kA]->stored()->isGguf()) {
    compareSettings(models, metadata, found);
  } else {
    compareFiles(models, withTokens, found);
    compareGenerationOfFolders(models, found);
    compareSettings(models, found.keys, found);
  }
  compareTokenizers(models, source, withTokens, found);
}

void noteUnreadableFiles(const ModelPair& models, std::span<const Family> families,
                         SideFileDifferences& found) {
  for (const size_t side : {kA, kB}) {
    found.faults[side] = models[side]->findingsOf(*models[side]->stored());
    std::erase_if(found.faults[side],
                  [](const Finding& finding) { return finding.code != codes::kBadSideFile; });
  }
  for (const Family& family : families)
    if (family.fault) found.faults[changedSideOf(models)].push_back(*family.fault);
}

/// Within one format, B may just as well be the source. So what A lacks counts as much as what B lacks.
void addWhatOnlyBHas(const ModelPair& models, std::span<const Family> families,
                     std::span<const MetadataDifference> metadata, SideFileDifferences& found) {
  std::vector<MetadataDifference> swapped(metadata.begin(), metadata.end());
  for (MetadataDifference& key : swapped) std::swap(key.values[kA], key.values[kB]);
  SideFileDifferences fromB{.ledger = found.ledger};
  compareOneWay({models[kB], models[kA]}, families, swapped, fromB);
  std::vector<Change>& backwards = fromB.changes;
  std::erase_if(backwards, std::not_fn(&Change::isGrave));
  // The notes on what was added would say the same again.
  if (!backwards.empty()) found.changes.clear();
  for (const Change& change : backwards) {
    const FindingCode& code = change.finding.code;
    found.add(change.item, code, code.severity, change.summary + " on the way from B to A",
              "swap the sides to see more");
    found.changes.back().example = change.example;
  }
}

}  // namespace

std::vector<Finding> SideFileDifferences::findings() const {
  std::vector<Finding> both(changes.size());
  std::ranges::transform(changes, both.begin(), &Change::finding);
  for (const size_t side : {kA, kB})
    for (const Finding& fault : faults[side])
      both.push_back({fault.code, fmt::format("in {}, {}", side == kA ? "A" : "B", fault.message)});
  return both;
}

Edits SideFileDifferences::fixes() const {
  FindingGroup grave;
  for (const Change& change : changes)
    if (change.isGrave()) grave.members.push_back(&change.finding);
  return grave.fixes();
}

void SideFileDifferences::add(std::string item, FindingCode code, Severity severity, std::string summary,
                              const std::string& detail, Edits fix) {
  code.severity = severity;
  changes.push_back({std::move(item),
                     {code.because(changes.size()), fmt::format("{}: {}", summary, detail)},
                     std::move(summary),
                     detail});
  changes.back().finding.fix = std::move(fix);
}

void compareSideFiles(const ModelPair& models, std::span<const Family> families,
                      std::span<const MetadataDifference> metadata, SideFileDifferences& found) {
  compareSchedulerMarks(models, found);
  compareOneWay(models, families, metadata, found);
  if (!isConversion(models) && architectureOf(*models[kA]->stored()) != architectureOf(*models[kB]->stored()))
    found.areUnrelated = true;
  for (Change& change : found.changes)
    if (found.areUnrelated) change.finding.fix.clear();
  std::ranges::stable_partition(found.keys,
                                [](const MetadataDifference& key) { return key.values[kA] != nullptr; });
  noteUnreadableFiles(models, families, found);
  if (isConversion(models)) return settleRestOfConversion(models, 1 - changedSideOf(models), families, found);

  const bool haveOtherKeys = !found.keys.empty() || !metadata.empty() || !found.changes.empty();
  if (haveOtherKeys && std::ranges::none_of(found.changes, &Change::isGrave))
    addWhatOnlyBHas(models, families, metadata, found);
  settleRestOfOneFormat(models, metadata, found);
}

std::string onlyOneHasIt(size_t side) {
  return fmt::format("only {} has it", side == kA ? "A" : "B");
}

std::string onlyOneStatesIt(size_t side) {
  return fmt::format("only {} states it, and its default is not known", side == kA ? "A" : "B");
}

bool isComparedWithTokenizer(std::string_view key) {
  constexpr std::string_view kOfTokens = "tokenizer.ggml.";
  if (key.starts_with("tokenizer.chat_template")) return true;
  return key.starts_with(kOfTokens) &&
         facts("llama_cpp", "compared keys of tokenizers").lists(key.substr(kOfTokens.size()));
}

}  // namespace loupe
