#include <algorithm>
#include "model/formats/shard_set.h"
#include "model/json/json_splice.h"
#include "model/save/layouts.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

/// Settings, tokenizers, a model's own code and its papers; no weights.
bool belongsInCopy(const Path& path) {
  const std::string name = lowerCase(path.filename().string());
  if (name.starts_with("tokenizer.") || name == "bpe.codes") return true;
  if (!path.has_extension()) return isAmong(name, "license licence notice");
  return isAmong(lowerCase(path.extension().string()),
                 ".json .jinja .txt .model .spm .tiktoken .py .md .yaml") &&
         !hasIndexName(path);
}

/// The file itself, or those of a folder that holds nothing else, as sentence-transformers' 1_Pooling does.
std::vector<Path> filesToCopy(const Repository& repository, const Path& path) {
  const std::vector<Path> files = repository.isFolder(path) ? repository.list(path) : std::vector{path};
  const auto canBeCopied = [&](const Path& file) {
    return belongsInCopy(file) && repository.stamp(file) && !repository.isFolder(file);
  };
  return std::ranges::all_of(files, canBeCopied) ? files : std::vector<Path>();
}

/// Loaders go by these settings, so they must follow the tensors.
void updateConfig(SavePlan& plan, SideTexts& texts) {
  const EditedModel& edited = plan.edited;
  std::string text;
  const SideFiles& files = edited.model->sideFiles();
  if (files.settings("config.json").items.empty()) return;
  files.read("config.json", [&](std::string_view read) { text = read; });
  const auto update = [&](const std::string& key, const std::optional<std::string>& value) {
    for (const std::vector<std::string>& path : {std::vector{key}, {"text_config", key}}) {
      if (const auto before = jsonAt(text, path); !before || before == value) continue;
      texts["config.json"] = text = withJsonAt(text, path, value);
      plan.remarks.push_back(
          fmt::format("config.json: {} {}", joined(path, "."), value ? "becomes " + *value : "is deleted"));
    }
  };
  if (edited.isUnpacked)
    for (const char* key : {"quantization_config", "quantization"}) update(key, std::nullopt);
  if (const auto type = edited.castType)
    for (const char* key : {"dtype", "torch_dtype"})
      update(key, *type == DType::F32   ? R"("float32")"
                  : *type == DType::F16 ? R"("float16")"
                                        : R"("bfloat16")");
}

}  // namespace

void addSideFiles(SavePlan& plan) {
  const Model& model = *plan.edited.model;
  if (model.sideFiles().empty()) return;
  const Repository& repository = model.repository();
  const Checkpoint& checkpoint = *model.stored();
  SideTexts texts = model.sideFiles().edited();
  updateConfig(plan, texts);
  if (plan.edited.isUnpacked)
    for (const char* name : {"quantize_config.json", "hf_quant_config.json"}) texts[name] = std::nullopt;

  std::set<Path> weights{Path(checkpoint.indexPath).filename()};
  for (const CheckpointFile& file : checkpoint.files) weights.insert(Path(file.path).filename());
  std::vector<std::string> leftOut;
  for (const Path& path : repository.list(Path(checkpoint.path).parent_path())) {
    const std::string name = path.filename().string();
    if (weights.contains(name) || texts.contains(lowerCase(name))) continue;
    const std::vector<Path> files = filesToCopy(repository, path);
    for (const Path& file : files)
      plan.files.push_back(
          {(file == path ? Path(name) : name / file.filename()).string(), repository.open(file)});
    if (files.empty()) leftOut.push_back(printable(name, 100));
  }
  for (auto& [name, text] : texts)
    if (text) plan.files.push_back({name, makeOwnedSource(std::move(*text))});
  if (!leftOut.empty())
    plan.remarks.push_back("of what lies beside the model, this is left out: " + someOf(leftOut, 5));
}

}  // namespace loupe
