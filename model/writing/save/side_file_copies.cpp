#include <algorithm>
#include "model/base/text/text.h"
#include "model/meaning/side_files/side_file_names.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/format.h"
#include "model/reading/formats/shard_set.h"
#include "model/reading/formats/weights_names.h"
#include "model/writing/save/layouts.h"
#include "model/writing/save/settings_updates.h"

namespace loupe {
namespace {

/// Settings, tokenizers, a model's own code and its papers; no weights.
bool isOfKindToCopy(const Path& name) {
  const std::string lower = lowerCase(name.string());
  if (lower.starts_with("tokenizer.") || lower == "bpe.codes" || purposeOf(name) == Purpose::Paper)
    return true;
  return name.hasExtension() && !hasIndexName(name) &&
         isAmong(Path(lower).extension().string(), ".json .jinja .txt .model .spm .tiktoken .py .yaml .yml");
}

/// What lies beside a model's weights.
class SourceFolder {
public:
  explicit SourceFolder(const Model& model) : model_(model), repository_(model.repository()) {
    const Checkpoint& checkpoint = *model.stored();
    entries_ = repository_.listsFolders() ? repository_.list(Path(checkpoint.path).parent()) : model.paths();
    std::set<std::string> own{repository_.nameOf(checkpoint.indexPath), repository_.nameOf(checkpoint.path)};
    for (const CheckpointFile& file : checkpoint.files) own.insert(repository_.nameOf(file.path));
    std::erase_if(entries_, [&](const Path& entry) { return own.contains(repository_.nameOf(entry)); });
    for (const Path& entry : entries_)
      if (repository_.nameOf(entry) == kModulesFile && !describesOtherWeights(entry))
        modules_ = moduleFoldersIn(repository_, entry);
  }

  /// All but the model's own weights.
  const std::vector<Path>& entries() const { return entries_; }

  /// The file itself, or those of a folder. Empty if it is left out.
  std::vector<Path> filesToCopy(const Path& entry) const {
    const auto isFile = [this](const Path& path) {
      return repository_.stamp(path) && !repository_.isFolder(path);
    };
    const auto canBeCopied = [&](const Path& path) {
      return isFile(path) && isOfKindToCopy(repository_.nameOf(path));
    };
    if (!repository_.isFolder(entry))
      return canBeCopied(entry) && !describesOtherWeights(entry) ? std::vector{entry} : std::vector<Path>();
    const std::vector<Path> files = repository_.list(entry);
    const bool isModule = modules_.contains(entry.filename().string());
    const bool isCopied =
        isModule ? std::ranges::all_of(files, isFile) : std::ranges::all_of(files, canBeCopied);
    return isCopied ? files : std::vector<Path>();
  }

  /// A server that lists no folders has to be asked for the files that a module may have.
  std::vector<PlannedFile> unlistedFilesOfModules() const {
    if (repository_.listsFolders()) return {};
    std::vector<PlannedFile> files;
    for (const std::string& module : modules_) {
      for (const char* usualName : {"config.json", "model.safetensors", "pytorch_model.bin"}) {
        const std::string name = fmt::format("{}/{}", module, usualName);
        const Path path = repository_.beside(model_.stored()->path, name);
        if (!repository_.stamp(path) || isWebPage(repository_.open(path)->bytes())) continue;
        files.push_back({.name = name, .start = repository_.open(path), .originals = {path}});
      }
    }
    return files;
  }

private:
  bool hasWeightsFor(Loader loader) const {
    return std::ranges::any_of(entries_, [&](const Path& entry) {
      const auto name = WeightsName::of(repository_.nameOf(entry));
      return name && name->loader == loader;
    });
  }

  /// In the copy, such a file would send a loader after weights that are not there.
  bool describesOtherWeights(const Path& file) const {
    const auto own = WeightsName::of(repository_.nameOf(model_.stored()->path));
    const bool isPeftAdapter = own && own->loader == Loader::Peft;
    switch (purposeOf(repository_.nameOf(file))) {
      case Purpose::Pipeline: return true;
      case Purpose::Adapter: return !isPeftAdapter && (hasWeightsFor(Loader::Peft) || !model_.adapter());
      case Purpose::Settings:
        return isPeftAdapter && (hasWeightsFor(Loader::Transformers) || hasWeightsFor(Loader::Diffusers));
      default: return false;
    }
  }

  const Model& model_;
  const Repository& repository_;
  std::vector<Path> entries_;
  std::set<std::string> modules_;
};

}  // namespace

void addSideFiles(SavePlan& plan) {
  const Model& model = *plan.edited.model;
  if (model.sideFiles().empty()) return;
  const Repository& repository = model.repository();
  const SourceFolder folder(model);
  SideTexts& texts = plan.sideTexts = model.sideFiles().edited();
  updateSettings(plan, folder.entries());

  std::vector<std::string> leftOut;
  std::map<std::string, Path> originalsOfTexts;
  for (const Path& entry : folder.entries()) {
    const std::string name = repository.nameOf(entry);
    const std::vector<Path> files = folder.filesToCopy(entry);
    if (texts.contains(lowerCase(name))) {
      originalsOfTexts[lowerCase(name)] = entry;
      continue;
    }
    for (const Path& file : files) {
      const Path inCopy = file == entry ? Path(name) : name / file.filename();
      if (texts.contains(inCopy.string()))
        originalsOfTexts[inCopy.string()] = file;
      else
        plan.files.push_back({.name = inCopy.string(), .start = repository.open(file), .originals = {file}});
    }
    if (files.empty()) leftOut.push_back(name);
  }
  std::ranges::move(folder.unlistedFilesOfModules(), std::back_inserter(plan.files));
  for (const auto& [name, text] : texts) {
    if (!text) continue;
    std::vector<Path> originals = plan.originalsOfWeights();
    if (originalsOfTexts.contains(name)) originals.push_back(originalsOfTexts.at(name));
    plan.files.push_back({.name = name, .start = makeOwnedSource(*text), .originals = std::move(originals)});
  }

  for (std::string& name : leftOut) {
    texts.try_emplace(lowerCase(name));
    name = printable(name);
  }
  if (!leftOut.empty())
    plan.remarks.push_back("of what lies beside the model, this is left out: " + joined(leftOut, ", "));
  if (!repository.listsFolders())
    plan.remarks.emplace_back(
        "the server does not list its files, so only side files with the usual names are copied");
}

void leaveOutSideFiles(SavePlan& plan) {
  for (const std::string& name : usualSideFileNames()) plan.sideTexts[name] = std::nullopt;
}

}  // namespace loupe
