#include "model/answers/compare/settings/generation_changes.h"

#include <algorithm>

#include "model/answers/compare/settings/defined_settings.h"
#include "model/answers/compare/settings/harmless.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr const char* kGenerationFile = "generation_config.json";

SettingValue generationSettingOf(const Model& model, std::string_view key) {
  const SideFiles& files = model.sideFiles();
  return generationSetting(files.settings(kGenerationFile), files.settings("config.json"), key);
}

/// Older configs hold these keys themselves, and saving a model again moves them to a file of their own.
void settleInBothFiles(const Model& model, const std::string& key, const Outcome& outcome, Ledger& ledger) {
  const auto isIn = [&](const char* file) {
    return std::ranges::count(model.sideFiles().settings(file).items, key, &JsonTree::key) > 0;
  };
  if (isIn(kGenerationFile)) ledger.settle(sideKey(kGenerationFile, key), outcome);
  if (isIn("config.json") && facts("models", "defaults of generate").lists(key))
    ledger.settle(sideKey("config.json", key), outcome);
}

std::set<std::string> generationKeysOf(const Model& model) {
  std::set<std::string> keys;
  for (const Facts::Row& row : facts("models", "defaults of generate").rows()) keys.emplace(row.front());
  for (const JsonTree& setting : model.sideFiles().settings(kGenerationFile).items) keys.insert(setting.key);
  return keys;
}

/// One stop token may be given by itself or in a list.
MetadataValue withoutLoneList(const MetadataValue& value) {
  const auto* list = std::get_if<MetadataArrayPtr>(&value);
  return list && (*list)->size() == 1 ? (*list)->at(0) : value;
}

Outcome outcomeOfGenerationKey(const std::string& key, const ModelPair& models, SideFileDifferences& found) {
  const std::array values{generationSettingOf(*models[kA], key), generationSettingOf(*models[kB], key)};
  if (meanTheSame(withoutLoneList(values[kA].value), withoutLoneList(values[kB].value),
                  SettingsReader::Transformers))
    return Outcome::kept();
  for (const std::string_view section : {"keys", "keys of generation"})
    if (std::optional<Outcome> harmless = harmlessBy(section, key)) return *std::move(harmless);
  const auto isUnknown = [](const SettingValue& value) {
    return value.origin == SettingValue::Origin::Unknown;
  };
  const bool namesStops = key == "eos_token_id";
  if (std::ranges::any_of(values, isUnknown) && !namesStops)
    return Outcome::unchecked(onlyOneStatesIt(isUnknown(values[kA]) ? kB : kA));

  const auto textOf = [&](const SettingValue& value) {
    return isUnknown(value) ? "absent"
                            : summaryText(value.value, 60) + (value.isDefault() ? " by default" : "");
  };
  found.add(key, namesStops ? codes::kTokenizerChanged : codes::kSettingChanged, Severity::Warning,
            printable(key, 100) + " changed",
            fmt::format("generate() takes {} in A, and {} in B", textOf(values[kA]), textOf(values[kB])));
  return Outcome::changed();
}

}  // namespace

void compareGenerationOfFolders(const ModelPair& models, SideFileDifferences& found) {
  const auto canBeRead = [](const ModelPtr& model) {
    const SideFiles& files = model->sideFiles();
    const bool hasAny =
        !files.settings(kGenerationFile).items.empty() || !files.settings("config.json").items.empty();
    return hasAny && !files.hasFailed(kGenerationFile);
  };
  if (!std::ranges::all_of(models, canBeRead)) return;
  std::set<std::string> keys = generationKeysOf(*models[kA]);
  keys.merge(generationKeysOf(*models[kB]));
  for (const std::string& key : keys) {
    const Outcome outcome = outcomeOfGenerationKey(key, models, found);
    for (const ModelPtr& model : models) settleInBothFiles(*model, key, outcome, found.ledger);
  }
}

void compareGenerationOfConversion(const Model& source, const Checkpoint& gguf, SideFileDifferences& found) {
  for (const Facts::Row& row : facts("models", "sampling keys").rows()) {
    const std::string key(row.front());
    const std::string convertedKey(row.back());
    const SettingValue stated = generationSettingOf(source, key);
    const MetadataValue* converted = gguf.findMetadata(convertedKey);
    if (!stated.isStated() || !converted) continue;
    const double before = statedNumber(stated.value).value_or(0);
    const double after = statedNumber(*converted).value_or(0);

    const bool isKept = areEqualInF32(before, after);
    const Outcome outcome = isKept ? Outcome::kept() : Outcome::changed();
    settleInBothFiles(source, key, outcome, found.ledger);
    found.ledger.settle(convertedKey, outcome);
    if (!isKept)
      found.add(key, codes::kSettingChanged, Severity::Warning, key + " changed",
                fmt::format("it is {} in the source, but {} is {}", rounded(before, 6), convertedKey,
                            rounded(after, 6)));
  }
  for (const std::string& key : generationKeysOf(source))
    if (!found.ledger.has(sideKey(kGenerationFile, key)))
      settleInBothFiles(source, key, Outcome::harmless("whoever runs a GGUF chooses how it samples"),
                        found.ledger);
}

}  // namespace loupe
