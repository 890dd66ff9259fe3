#include "model/writing/save/settings_updates.h"

#include "model/base/json/json_splice.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

/// A file of settings, while it is being changed.
class SettingsFile {
public:
  SettingsFile(SavePlan& plan, const Path& path)
      : plan_(plan), name_(lowerCase(plan.edited.model->repository().nameOf(path))) {
    const auto edited = plan.sideTexts.find(name_);
    // A file that cannot be read is copied as it is, and has a finding.
    errorIn([&] {
      text_ = edited == plan.sideTexts.end() ? textOfFile(plan.edited.model->repository(), path)
                                             : edited->second.value_or("{}");
      parsed_ = JsonTree::parse(text_, "it");
    });
  }

  /// At the top, and in the settings of each part, such as text_config. With no value the key is deleted.
  void update(const std::string& key, const std::optional<std::string>& value) {
    if (parsed_.items.empty()) return;
    updateAt({key}, value);
    for (const JsonTree& part : parsed_.items)
      if (part.kind == JsonTree::Kind::Object && part.key.ends_with("_config") &&
          !containsAny(part.key, "quant"))
        updateAt({part.key, key}, value);
  }

private:
  void updateAt(const std::vector<std::string>& path, const std::optional<std::string>& value) {
    const auto before = jsonAt(text_, path);
    if (!before || before == value) return;
    plan_.sideTexts[name_] = text_ = withJsonAt(text_, path, value);
    plan_.remarks.push_back(fmt::format("{}: {} {}", name_, printable(joined(path, ".")),
                                        value ? "becomes " + *value : "is deleted"));
  }

  SavePlan& plan_;
  std::string name_;
  std::string text_;
  JsonTree parsed_;
};

std::string_view torchNameOf(DType type) {
  if (type == DType::F32) return "float32";
  return type == DType::F16 ? "float16" : "bfloat16";
}

}  // namespace

void updateSettings(SavePlan& plan, std::span<const Path> neighbours) {
  constexpr std::string_view kFilesOfQuantisers =
      "quantize_config.json quantization_config.json quant_config.json hf_quant_config.json recipe.yaml";
  const EditedModel& edited = plan.edited;
  for (const Path& path : neighbours) {
    const std::string name = lowerCase(edited.model->repository().nameOf(path));
    if (edited.isUnpacked && isAmong(name, kFilesOfQuantisers)) {
      plan.sideTexts[name] = std::nullopt;
      plan.remarks.push_back(name + " is left out, since nothing is quantised any more");
    }
    // Mistral's own loader reads params.json.
    if (edited.isUnpacked && isAmong(name, "config.json params.json")) {
      SettingsFile settings(plan, path);
      for (const char* key : {"quantization_config", "compression_config", "quantization"})
        settings.update(key, std::nullopt);
    }
    if (edited.castType && name == "config.json") {
      SettingsFile settings(plan, path);
      for (const char* key : {"dtype", "torch_dtype"})
        settings.update(key, jsonText(std::string(torchNameOf(*edited.castType))));
    }
  }
}

}  // namespace loupe
