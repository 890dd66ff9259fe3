#include "model/answers/compare/settings/other_files.h"

#include <algorithm>

#include "model/answers/compare/settings/harmless.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/side_files/side_file_names.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

/// By their paths from the model's folder, in lower case.
using FilesByName = std::map<std::string, Path>;

constexpr const char* kProcessorFile = "preprocessor_config.json";

bool isCode(std::string_view name) {
  return name.ends_with(".py");
}

/// The folder of a lone file may hold anything, so only what a loader would look for counts.
FilesByName otherFilesOf(const Model& model) {
  const Repository& repository = model.repository();
  if (!model.stored()->mayHaveSideFiles() || model.sideFiles().empty()) return {};
  const Path folder = Path(model.stored()->path).parent();
  const bool runsOwnCode = !model.sideFiles().settings("config.json")["auto_map"].items.empty();
  FilesByName files;
  for (const Path& path : repository.list(folder)) {
    const std::string name = lowerCase(repository.nameOf(path));
    const Purpose purpose = purposeOf(name);
    const bool isReadElsewhere = SideFiles::isKnown(name) || purpose == Purpose::Tokenizer;
    if (!isReadElsewhere && (purpose != Purpose::Other || (runsOwnCode && isCode(name))))
      files.emplace(name, path);
  }
  if (const auto listing = files.find(kModulesFile); listing != files.end())
    for (const std::string& module : moduleFoldersIn(repository, listing->second))
      for (const Path& path : repository.list(folder / module))
        files.emplace(lowerCase(fmt::format("{}/{}", module, repository.nameOf(path))), path);
  return files;
}

/// Nothing if the file is no JSON object.
std::optional<FlatSettings> settingsIn(std::string_view text) {
  std::optional<FlatSettings> settings;
  errorIn([&] { settings = settingLeaves(JsonTree::parse(text, "it")); });
  return settings;
}

/// transformers 5 saves in one file, each under a key of its own, what older releases keep in several. So the
/// settings of all are put together, and their files are taken out of `files`.
FlatSettings takeProcessorSettings(const Model& model, FilesByName& files) {
  FlatSettings all;
  std::erase_if(files, [&](const FilesByName::value_type& file) {
    std::optional<FlatSettings> settings;
    if (purposeOf(file.first) == Purpose::Processor)
      errorIn([&] { settings = settingsIn(textOfFile(model.repository(), file.second)); });
    const std::string ownPrefix = file.first.starts_with("video_") ? "video_processor." : "";
    for (const auto& [key, value] : settings.value_or(FlatSettings())) {
      const bool isOfMainProcessor = isAmong(split(key, '.').front(), "image_processor feature_extractor");
      all[ownPrefix + key.substr(isOfMainProcessor ? key.find('.') + 1 : 0)] = value;
    }
    return settings.has_value();
  });
  return all;
}

std::string comparableText(const std::string& name, const std::string& text) {
  std::string comparable = isCode(name) ? withPlainLineEnds(text) : text;
  if (name == kModulesFile)
    errorIn([&] { comparable = summaryText(JsonTree::parseList(text, "it").flat(), text.size()); });
  return comparable;
}

void compareKeysOfFile(const std::string& name, const std::array<FlatSettings, 2>& sides,
                       SideFileDifferences& found) {
  FlatSettings all = sides[kA];
  all.insert(sides[kB].begin(), sides[kB].end());
  for (const auto& [key, value] : all) {
    const auto before = sides[kA].find(key);
    const auto after = sides[kB].find(key);
    const bool isOnBothSides = before != sides[kA].end() && after != sides[kB].end();
    Outcome outcome = Outcome::changed();
    if (isOnBothSides && meanTheSame(before->second, after->second, SettingsReader::Transformers))
      outcome = Outcome::kept();
    else if (std::optional<Outcome> harmless = harmlessBy("keys", key))
      outcome = *std::move(harmless);
    else if (!isOnBothSides)
      outcome = Outcome::unchecked(onlyOneStatesIt(before == sides[kA].end() ? kB : kA));
    else
      found.add(key, codes::kSettingChanged, Severity::Warning,
                fmt::format("{} in {} changed", printable(key, 100), printable(name, 100)),
                fmt::format("it is {} in A, and {} in B", summaryText(before->second, 60),
                            summaryText(after->second, 60)));
    found.ledger.settle(sideKey(name, key), std::move(outcome));
  }
}

void compareFile(const std::string& name, const std::array<std::string, 2>& texts,
                 SideFileDifferences& found) {
  if (comparableText(name, texts[kA]) == comparableText(name, texts[kB]))
    return found.ledger.settle(name, Outcome::kept());
  const auto before = settingsIn(texts[kA]);
  const auto after = settingsIn(texts[kB]);
  if (before && after) return compareKeysOfFile(name, {*before, *after}, found);
  found.ledger.settle(name, Outcome::unchecked("it differs, with an effect that is not known"));
  if (found.doubt.empty()) found.doubt = printable(name, 100) + " differs, with an effect that is not known";
}

/// sentence-transformers names the way of pooling by a flag for each, and a GGUF by a number.
Outcome comparePooling(const FlatSettings& pooling, const Checkpoint& gguf, SideFileDifferences& found) {
  std::vector<std::string> modes;
  for (const auto& [key, value] : pooling)
    if (key.starts_with("pooling_mode_") && statedFlag(value) == true) modes.push_back(key);
  const Facts& types = facts("models", "pooling types");
  if (modes.size() != 1 || !types.lists(modes.front()))
    return Outcome::unchecked("its way of pooling is not known");

  const SettingValue stated = ggufSetting(gguf, "pooling_type");
  const std::string written = stated.isStated() ? summaryText(stated.value, 20) : "absent";
  const std::string_view wanted = types.rowOf(modes.front()).back();
  const Outcome outcome = written == wanted ? Outcome::kept() : Outcome::changed();
  if (stated.isStated()) found.ledger.settle(stated.key, outcome);
  if (written != wanted)
    found.add("pooling", codes::kSettingChanged, Severity::Error,
              stated.isStated() ? "the pooling changed" : "the pooling was lost",
              fmt::format("the source has {}, so {} should be {}, but it is {}. The embeddings will differ",
                          printable(modes.front(), 60), printable(stated.key, 100), wanted, written));
  return outcome;
}

Outcome outcomeOfSourceFile(const std::string& name, const std::string& text, const Checkpoint& gguf,
                            SideFileDifferences& found) {
  if (name == kModulesFile) return Outcome::harmless("it only lists the modules, whose own files count");
  const std::optional<FlatSettings> settings = settingsIn(text);
  if (settings && settings->contains("pooling_mode_mean_tokens"))
    return comparePooling(*settings, gguf, found);
  return Outcome::unchecked("no rule says what becomes of it in a GGUF");
}

}  // namespace

FlatSettings processorSettingsOf(const Model& model) {
  FilesByName files = otherFilesOf(model);
  return takeProcessorSettings(model, files);
}

void compareOtherFilesOfFolders(const ModelPair& models, SideFileDifferences& found) {
  std::array files{otherFilesOf(*models[kA]), otherFilesOf(*models[kB])};
  const std::array processors{takeProcessorSettings(*models[kA], files[kA]),
                              takeProcessorSettings(*models[kB], files[kB])};
  if (processors[kA].empty() == processors[kB].empty())
    compareKeysOfFile(kProcessorFile, processors, found);
  else
    found.ledger.settle(kProcessorFile, Outcome::unchecked(onlyOneHasIt(processors[kA].empty() ? kB : kA)));

  FilesByName all = files[kA];
  all.insert(files[kB].begin(), files[kB].end());
  for (const auto& entry : all) {
    const std::string& name = entry.first;
    std::optional<Outcome> outcome = harmlessBy("files", name);
    if (!outcome && (!files[kA].contains(name) || !files[kB].contains(name)))
      outcome = Outcome::unchecked(onlyOneHasIt(files[kA].contains(name) ? kA : kB));
    const auto textOf = [&](size_t side) {
      return textOfFile(models[side]->repository(), files[side].at(name));
    };
    if (!outcome)
      if (std::string failure = errorIn([&] { compareFile(name, {textOf(kA), textOf(kB)}, found); });
          !failure.empty())
        outcome = Outcome::unchecked(std::move(failure));
    if (outcome) found.ledger.settle(name, *std::move(outcome));
  }
}

void settleOtherFilesOfSource(const Model& source, const Checkpoint& gguf, bool hasProjector,
                              SideFileDifferences& found) {
  for (const auto& entry : otherFilesOf(source)) {
    const std::string& name = entry.first;
    std::optional<Outcome> outcome = harmlessBy("files", name);
    if (!outcome) outcome = harmlessBy("files of a source", name);
    if (purposeOf(name) == Purpose::Processor && !hasProjector)
      outcome = Outcome::harmless("it is of a part that is converted to a file of its own");
    if (isCode(name)) outcome = Outcome::unchecked("it is the model's own code, which is never run");
    if (!outcome) {
      std::string text;
      const auto read = [&] { text = textOfFile(source.repository(), entry.second); };
      const std::string failure = name.ends_with(".json") ? errorIn(read) : "";
      outcome = failure.empty() ? outcomeOfSourceFile(name, text, gguf, found) : Outcome::unchecked(failure);
    }
    found.ledger.settle(name, *std::move(outcome));
  }
}

}  // namespace loupe
