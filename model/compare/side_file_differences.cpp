#include "model/compare/side_file_differences.h"

#include <algorithm>

#include "model/decode/derived_tensors.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

class TokenTexts final : public MetadataArray {
public:
  explicit TokenTexts(Tokenizer tokenizer) : tokenizer_(std::move(tokenizer)) {}

  int64_t size() const override { return tokenizer_.size; }
  MetadataValue at(int64_t index) const override { return tokenizer_.at(index).text; }

private:
  Tokenizer tokenizer_;
};

bool haveOneTokenizerFile(const ModelPair& models) {
  bool same = false;
  models[kA]->sideFiles().read("tokenizer.json", [&](std::string_view ofA) {
    models[kB]->sideFiles().read("tokenizer.json", [&](std::string_view ofB) { same = ofA == ofB; });
  });
  return same;
}

/// `settingsOf` gives a model's Settings, from `file`. The `label` stands before their keys.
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
  for (const char* name : kSettingsFiles)
    addDifferences(
        models, name, name, [&](const Model& model) { return flattened(model.sideFiles().settings(name)); },
        found);
  const auto templateOf = [](const Model& model) {
    Settings texts;
    model.sideFiles().read(kTemplateFile,
                           [&](std::string_view text) { texts[kTemplateFile] = std::string(text); });
    return texts;
  };
  addDifferences(models, kTemplateFile, {}, templateOf, found);
  const auto tokensOf = [](const Model& model) {
    const auto& tokenizer = model.tokenizer();
    return tokenizer ? Settings{{"tokens", std::make_shared<const TokenTexts>(*tokenizer)}} : Settings();
  };
  if (withTokens) addDifferences(models, "tokenizer.json", {}, tokensOf, found);
}

/// What config.json states, and what a conversion made of it.
void compareConverted(const ModelPair& models, size_t gguf, SideFileDifferences& found) {
  const Hyperparameters& before = models[1 - gguf]->hyperparameters();
  const Hyperparameters& after = models[gguf]->hyperparameters();
  const auto add = [&](const auto& stated, const auto& converted) {
    if (!stated) return;
    MetadataDifference difference{.key = stated->source, .file = "config.json"};
    difference.values[1 - gguf] = std::make_shared<MetadataValue>(Scalar(stated->value));
    if (converted) {
      found.convertedKeys.insert(difference.convertedKey = converted->source);
      if (differenceOf(stated->value, converted->value) == 0) return;
      difference.values[gguf] = std::make_shared<MetadataValue>(Scalar(converted->value));
    }
    if (std::ranges::count(found.keys, difference.label(), &MetadataDifference::label) == 0)
      found.keys.push_back(std::move(difference));
  };
  // A GGUF leaves out the sizes that its tensors show.
  for (int number = 0; number <= static_cast<int>(Size::Vocabulary) && !after.variesByLayer(); ++number) {
    const auto size = static_cast<Size>(number);
    if (const auto converted = after.size(size)) add(before.size(size), converted);
  }
  for (const Constant constant : {Constant::RopeBase, Constant::NormEpsilon})
    add(before.constant(constant), after.constant(constant));
}

}  // namespace

std::vector<Finding> SideFileDifferences::findings() const {
  std::vector<Finding> both;
  for (const size_t side : {kA, kB})
    for (const Finding& fault : faults[side])
      both.push_back({fault.code, fmt::format("in {}, {}", side == kA ? "A" : "B", fault.message)});
  return both;
}

SideFileDifferences compareSideFiles(const ModelPair& models) {
  SideFileDifferences found;
  models[kA]->readSideFiles();
  // Parsing a tokenizer takes longer than pairing, and most fine-tunes keep theirs.
  const bool withTokens = !models[kA]->sideFiles().faults().empty() || !haveOneTokenizerFile(models);
  if (withTokens) models[kB]->readSideFiles();
  const size_t gguf = models[kA]->stored()->isGguf() ? kA : kB;
  if (!models[gguf]->stored()->isGguf())
    compareFiles(models, withTokens, found);
  else if (!models[1 - gguf]->stored()->isGguf())
    compareConverted(models, gguf, found);
  std::ranges::stable_partition(found.keys,
                                [](const MetadataDifference& key) { return key.values[kA] != nullptr; });
  for (const size_t side : {kA, kB}) {
    found.faults[side] = models[side]->findingsOf(*models[side]->stored());
    std::erase_if(found.faults[side],
                  [](const Finding& finding) { return finding.code != codes::kBadSideFile; });
  }
  return found;
}

}  // namespace loupe
