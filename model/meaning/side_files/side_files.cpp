#include "model/meaning/side_files/side_files.h"

#include <re2/re2.h>
#include <algorithm>
#include <limits>

#include "model/base/json/json_document.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/meaning/side_files/side_file_names.h"

namespace loupe {
namespace {

constexpr int kDeepestLeaf = 6;

/// Opens objects within objects to that many levels.
void addSettings(const JsonTree& object, const std::string& prefix, int levels, FlatSettings& settings) {
  constexpr size_t kLongestKey = 100;
  for (const JsonTree& setting : object.items) {
    const std::string name = prefix + setting.key.substr(0, kLongestKey);
    if (levels > 0 && setting.kind == JsonTree::Kind::Object)
      addSettings(setting, name + ".", levels - 1, settings);
    else
      settings[name] = settingValueOf(setting);
  }
}

void readText(const Repository& repository, const Path& path,
              const std::function<void(std::string_view)>& take) {
  const SourceFilePtr file = repository.open(path);
  limits::kHeaderBytes.enforce(file->size());
  take(withoutByteOrderMark(asText(file->viewAll().bytes)));
  file->verifyUnchanged();
}

}  // namespace

SideFiles::SideFiles(const Repository& repository, std::span<const Path> paths, SideTexts edited,
                     const std::optional<Path>& pipelineFolder)
    : repository_(repository), edited_(std::move(edited)) {
  for (const Path& path : paths) {
    const std::string own = repository.nameOf(path);
    const std::string lower = lowerCase(own);
    const bool isOfComponent = pipelineFolder && path.parent() != *pipelineFolder;
    const std::string name = isOfComponent ? (path.parent().filename() / lower).string() : lower;
    if (isFurtherTemplate(path))
      paths_[fmt::format("{}/{}", kFurtherTemplatesFolder, own)] = path;
    else if (isKnown(own) && (own == lower || !paths_.contains(name)))
      paths_[name] = path;
  }
}

bool SideFiles::isKnown(const Path& path) {
  const std::string name = lowerCase(path.filename().string());
  return name == kTemplateFile || std::ranges::count(kSettingsFiles, name) > 0 ||
         isAmong(name, "tokenizer.json vocab.json vocab.txt added_tokens.json chat_template.json "
                       "tokenizer.model spiece.model special_tokens_map.json hf_quant_config.json "
                       "model_index.json scheduler_config.json");
}

bool SideFiles::isFurtherTemplate(const Path& path) {
  return lowerCase(path.parent().filename().string()) == kFurtherTemplatesFolder &&
         lowerCase(path.extension().string()) == ".jinja";
}

std::vector<std::string> SideFiles::furtherTemplateNames() const {
  std::set<std::string> names;
  for (const auto& [name, path] : paths_) names.insert(name);
  for (const auto& [name, text] : edited_) names.insert(name);
  std::erase_if(names, std::not_fn(isFurtherTemplate));
  return {names.begin(), names.end()};
}

std::vector<std::string> SideFiles::settingsNames() const {
  std::vector<std::string> names(kSettingsFiles.begin(), kSettingsFiles.end());
  for (const auto& [name, path] : paths_)
    if (name == "model_index.json" || name.ends_with("/config.json") ||
        name.ends_with("/scheduler_config.json"))
      names.push_back(name);
  return names;
}

bool SideFiles::read(const std::string& name, const std::function<void(std::string_view)>& parse) const {
  const auto path = paths_.find(name);
  const auto edited = edited_.find(name);
  if (edited == edited_.end() ? path == paths_.end() : !edited->second) return false;
  try {
    if (edited != edited_.end()) {
      parse(edited->second.value_or(""));
      return true;
    }
    readText(repository_, path->second, parse);
    return true;
  } catch (const Error& error) {
    const std::scoped_lock lock(mutex_);
    faults_.emplace(name, error.what());
    return false;
  }
}

const JsonTree& SideFiles::settings(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  if (!settings_.contains(name)) {
    JsonTree tree;
    const bool wasRead = read(name, [&](std::string_view text) { tree = JsonTree::parse(text, "it"); });
    settings_[name] = wasRead ? std::move(tree) : JsonTree();
  }
  return settings_[name];
}

bool SideFiles::hasFailed(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  return faults_.contains(name);
}

std::vector<Finding> SideFiles::faults() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Finding> findings;
  findings.reserve(faults_.size());
  for (const auto& [name, cause] : faults_) findings.push_back(badSideFile(printable(name), cause));
  return findings;
}

std::string textOfFile(const Repository& repository, const Path& path) {
  std::string text;
  readText(repository, path, [&](std::string_view read) { text = read; });
  return text;
}

std::string sideKey(std::string_view file, std::string_view key) {
  return fmt::format("{}: {}", file, key);
}

std::optional<std::string> SideFiles::savedTruncation() const {
  constexpr const char* kFile = "tokenizer.json";
  std::string start;
  try {
    if (const auto edited = edited_.find(kFile); edited != edited_.end())
      start = edited->second.value_or("").substr(0, kTellingBytes);
    else if (paths_.contains(kFile))
      start = asText(repository_.open(paths_.at(kFile))->bytes()).substr(0, kTellingBytes);
  } catch (const Error&) {
    // Reading the tokenizer reports it.
    return std::nullopt;
  }
  static const re2::RE2 kTruncation(R"("truncation"\s*:\s*(\{[^{}]*\}))", re2::RE2::Latin1);
  std::string object;
  return re2::RE2::PartialMatch(start, kTruncation, &object) ? std::optional(object) : std::nullopt;
}

std::vector<MetadataEntry> SideFiles::entries() const {
  std::vector<MetadataEntry> all;
  for (const std::string& file : settingsNames()) {
    for (auto& [key, value] : flattened(settings(file))) {
      constexpr std::array kTypes{"null", "bool", "number", "string", "list"};
      // There may be thousands of these, and they are listed with the tokens.
      if (!key.starts_with("added_tokens_decoder."))
        all.push_back({sideKey(file, key), kTypes[value.index()], std::move(value)});
    }
  }
  if (const std::string_view text = settings("chat_template.json")["chat_template"].text(); !text.empty())
    all.push_back({sideKey("chat_template.json", "chat_template"), "string", std::string(text)});
  if (auto truncation = savedTruncation()) all.push_back({kTruncationKey, "string", *std::move(truncation)});
  std::vector<std::string> templates = furtherTemplateNames();
  templates.emplace_back(kTemplateFile);
  for (const std::string& file : templates)
    read(file, [&](std::string_view text) { all.push_back({file, "string", std::string(text)}); });
  return all;
}

MetadataValue settingValueOf(const JsonTree& setting) {
  // transformers writes an infinity as an object, since JSON has none.
  if (setting["__float__"].text() == "Infinity") return Scalar(std::numeric_limits<double>::infinity());
  if (setting.kind != JsonTree::Kind::List) return setting.flat();
  std::vector<MetadataValue> items(setting.items.size());
  std::ranges::transform(setting.items, items.begin(), [](const JsonTree& item) {
    return item.kind == JsonTree::Kind::List ? item.flat() : settingValueOf(item);
  });
  return makeMetadataArray(std::move(items));
}

FlatSettings settingLeaves(const JsonTree& settings) {
  FlatSettings leaves;
  addSettings(settings, "", kDeepestLeaf, leaves);
  return leaves;
}

FlatSettings flattened(const JsonTree& settings) {
  FlatSettings flat;
  addSettings(settings, "", 1, flat);
  return flat;
}

}  // namespace loupe
