#include "model/answers/compare/settings/closing.h"

#include <algorithm>

#include "model/answers/compare/settings/generation_changes.h"
#include "model/answers/compare/settings/harmless.h"
#include "model/answers/compare/settings/other_files.h"
#include "model/answers/compare/settings/remaining_keys.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/side_files/side_file_names.h"
#include "model/meaning/tokenizer/chat_settings.h"

namespace loupe {
namespace {

constexpr const char* kAdapterFile = "adapter_config.json";

bool isOfTemplate(const Change& change) {
  return change.item.starts_with("chat_template");
}

bool changesTemplate(const Change& change) {
  return change.isGrave() && isOfTemplate(change);
}

bool changesTokenizer(const Change& change) {
  return change.isGrave() && change.finding.code == codes::kTokenizerChanged && !isOfTemplate(change);
}

/// A GGUF may say that it has none, and then its other keys for one mean nothing.
bool hasUsableTokenizer(const Model& model) {
  const auto& tokenizer = model.tokenizer();
  return tokenizer && !isAmong(tokenizer->model, "none no_vocab");
}

Outcome outcomeOfTokenizer(const ModelPair& models, const SideFileDifferences& found) {
  if (std::ranges::any_of(found.changes, changesTokenizer)) return Outcome::changed();
  if (!found.unchecked.empty()) return Outcome::unchecked(found.unchecked);
  if (found.comparedTokenizer) return Outcome::kept();
  const bool isInA = hasUsableTokenizer(*models[kA]);
  const bool isInB = hasUsableTokenizer(*models[kB]);
  if (!isInA && !isInB) return Outcome::harmless("neither side has one that a loader would use");
  return Outcome::unchecked(isInA && isInB ? "its kind is not known" : onlyOneHasIt(isInA ? kA : kB));
}

/// The tokenizer and the template each count once, however many keys and files they are made of.
void settlePrompt(const ModelPair& models, SideFileDifferences& found) {
  const auto settle = [&](const char* item, Outcome outcome) {
    outcome.part = AccountPart::Prompt;
    found.ledger.settle(item, std::move(outcome));
  };
  if (!found.hasTokenizer) return;
  settle("tokenizer", outcomeOfTokenizer(models, found));
  const auto hasTemplate = [](const ModelPtr& model) {
    return !chatTemplatesOf(*model->stored(), model->sideFiles()).empty();
  };
  if (std::ranges::none_of(models, hasTemplate)) return;
  if (std::ranges::any_of(found.changes, changesTemplate))
    settle("chat template", Outcome::changed());
  else if (!std::ranges::all_of(models, hasTemplate))
    settle("chat template", Outcome::unchecked(onlyOneHasIt(hasTemplate(models[kA]) ? kA : kB)));
  else
    settle("chat template",
           found.templateDoubt.empty() ? Outcome::kept() : Outcome::unchecked(found.templateDoubt));
}

void settleUnreadableFiles(SideFileDifferences& found) {
  for (const size_t side : {kA, kB})
    if (!found.faults[side].empty())
      found.ledger.settle(fmt::format("the side files of {}", side == kA ? "A" : "B"),
                          Outcome::unchecked(found.faults[side].front().message));
}

/// PEFT applies only the modules that its config names, and llama.cpp all that a file has.
bool namesEveryTarget(const JsonTree& names, const Model& source) {
  const std::optional<Adapter>& adapter = source.adapter();
  const auto isNamed = [&](const Adapter::Target& target) {
    return std::ranges::any_of(names.items, [&](const JsonTree& name) {
      return target.module.ends_with(fmt::format(".{}", name.text()));
    });
  };
  return adapter && std::ranges::all_of(adapter->targets, isNamed);
}

/// A GGUF adapter has only factors and an alpha, so any other option must be as PEFT has it by default.
void settleAdapterKeysOfSource(const Model& source, Ledger& ledger) {
  const JsonTree& config = source.sideFiles().settings(kAdapterFile);
  if (!config.items.empty() && namesEveryTarget(config["target_modules"], source))
    ledger.settle(sideKey(kAdapterFile, "target_modules"), Outcome::kept());
  for (const auto& [key, value] : flattened(config)) {
    const std::string item = sideKey(kAdapterFile, key);
    if (ledger.has(item)) continue;
    JsonTree blank;
    blank.items.push_back(config["peft_type"]);
    const SettingValue usual = peftSetting(blank, key);
    const bool isUsual = usual.origin != SettingValue::Origin::Unknown
                             ? meanTheSame(usual.value, value, SettingsReader::Transformers)
                             : value.index() == 0;
    const Outcome otherwise = harmlessBy("keys of a source", key)
                                  .value_or(Outcome::unchecked("no rule says what becomes of it in a GGUF"));
    ledger.settle(item, isUsual ? Outcome::kept() : harmlessBy("keys", key).value_or(otherwise));
  }
}

std::string whyKeyOfGgufIsUnchecked(const Family& family) {
  if (!family.sizes.config || family.sizes.config->items.empty()) return "the source has no config.json";
  return family.isKnown() ? "no rule says how it follows from the source" : "the family is not known";
}

/// A checkpoint of PyTorch's may hold a model's settings among its other values. A header seldom does.
Outcome outcomeOfStoredKey(const MetadataDifference& key, const ModelPair& models,
                           SideFileDifferences& found) {
  if (std::optional<Outcome> harmless = harmlessBy("keys", key.key)) return *std::move(harmless);
  if (!facts("harmless", "stored keys that loaders read").rowMatching(key.key))
    return Outcome::harmless("no loader of a model reads it");
  if (!key.values[kA] || !key.values[kB]) return Outcome::unchecked(onlyOneHasIt(key.values[kA] ? kA : kB));
  if (found.doubt.empty() && models[kA]->stored()->format == models[kB]->stored()->format)
    found.doubt = printable(key.key, 100) + " differs, with an effect that is not known";
  return Outcome::unchecked("it differs, with an effect that is not known");
}

void settleStoredKeys(const ModelPair& models, std::span<const MetadataDifference> metadata,
                      SideFileDifferences& found) {
  const bool isGguf = models[kA]->stored()->isGguf();
  for (const MetadataDifference& key : isGguf ? std::span<const MetadataDifference>() : metadata)
    if (!found.ledger.has(key.key)) found.ledger.settle(key.key, outcomeOfStoredKey(key, models, found));
  for (const MetadataEntry& entry : models[kA]->stored()->metadata)
    if (!found.ledger.has(entry.key) && !isComparedWithTokenizer(entry.key))
      found.ledger.settle(entry.key, Outcome::kept());
}

/// What a graph computes could be shown only by running it.
void settleGraph(const ModelPair& models, Ledger& ledger) {
  const auto isOnnx = [](const ModelPtr& model) { return model->stored()->isOnnx(); };
  if (std::ranges::none_of(models, isOnnx)) return;
  const bool isSame = std::ranges::all_of(models, isOnnx) &&
                      models[kA]->stored()->graphHash == models[kB]->stored()->graphHash;
  ledger.settle("the graph",
                isSame ? Outcome::kept() : Outcome::unchecked("only running it would show what it computes"));
}

void settleSettingsFiles(const ModelPair& models, Ledger& ledger) {
  for (const size_t side : {kA, kB}) {
    for (const std::string& name : models[side]->sideFiles().settingsNames()) {
      const JsonTree& settings = models[side]->sideFiles().settings(name);
      if (settings.items.empty() || purposeOf(name) == Purpose::Tokenizer) continue;
      const bool isAlone = models[1 - side]->sideFiles().settings(name).items.empty();
      if (std::optional<Outcome> harmless = harmlessBy("files", name))
        ledger.settle(name, *std::move(harmless));
      else if (isAlone && name != "generation_config.json")
        ledger.settle(name, Outcome::unchecked(onlyOneHasIt(side)));
      else if (name != "generation_config.json")
        // Each key that differs has been settled, so the rest are equal.
        for (const auto& [key, value] : flattened(settings))
          ledger.settle(sideKey(name, key), Outcome::kept());
    }
  }
}

}  // namespace

void settleRestOfConversion(const ModelPair& models, size_t source, std::span<const Family> families,
                            SideFileDifferences& found) {
  const Model& before = *models[source];
  const Checkpoint& gguf = *models[1 - source]->stored();
  const ConvertedParts parts{.hasTextModel = !isProjector(gguf),
                             .hasProjector = isProjector(gguf) || families.size() > 1,
                             .isFamilyKnown = families.front().isKnown()};
  compareGenerationOfConversion(before, gguf, found);
  settleOtherFilesOfSource(before, gguf, parts.hasProjector, found);
  settleKeysOfSource(before.sideFiles().settings("config.json"), parts, found);
  settleAdapterKeysOfSource(before, found.ledger);
  for (const Family& family : families)
    settleKeysOfGguf(*family.sizes.gguf, family.sizes, whyKeyOfGgufIsUnchecked(family), found.ledger);
  settlePrompt(models, found);
  settleUnreadableFiles(found);
}

void settleRestOfOneFormat(const ModelPair& models, std::span<const MetadataDifference> metadata,
                           SideFileDifferences& found) {
  compareOtherFilesOfFolders(models, found);
  settleStoredKeys(models, metadata, found);
  settleSettingsFiles(models, found.ledger);
  settleGraph(models, found.ledger);
  settlePrompt(models, found);
  settleUnreadableFiles(found);
}

}  // namespace loupe
