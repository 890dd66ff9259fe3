#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "model/base/io/repository.h"
#include "model/base/json/json_tree.h"
#include "model/base/tensor/finding.h"

namespace loupe {

inline constexpr std::array kSettingsFiles{"config.json", "adapter_config.json", "generation_config.json",
                                           "tokenizer_config.json", "quantize_config.json"};
inline constexpr const char* kTemplateFile = "chat_template.jinja";
/// The one setting of tokenizer.json that is shown as a key.
inline constexpr const char* kTruncationKey = "tokenizer.json: truncation";

/// Texts that stand in place of side files, by their names. Nothing stands for a file that is to go.
using SideTexts = std::map<std::string, std::optional<std::string>>;

/// The files that Hugging Face keeps beside a model's weights. Names are in lower case, and match a file's in
/// any case. Any thread may use it.
class SideFiles {
public:
  /// Takes those of the paths that it knows. In a pipeline's folder, their names are such as
  /// "unet/config.json".
  SideFiles(const Repository& repository, std::span<const Path> paths, SideTexts edited = {},
            const std::optional<Path>& pipelineFolder = {});
  static bool isKnown(const Path& path);
  static bool isFurtherTemplate(const Path& path);
  const SideTexts& edited() const { return edited_; }
  /// Whether there is none.
  bool empty() const { return paths_.empty() && edited_.empty(); }

  /// `kSettingsFiles`, and those that a pipeline adds.
  std::vector<std::string> settingsNames() const;
  /// Such as "additional_chat_templates/tool_use.jinja".
  std::vector<std::string> furtherTemplateNames() const;
  /// True if the file is there and `parse` threw no Error.
  bool read(const std::string& name, const std::function<void(std::string_view)>& parse) const;
  /// Parsed once. Null if the file is absent or faulty.
  const JsonTree& settings(const std::string& name) const;
  /// One for each file that has been asked for and could not be read.
  std::vector<Finding> faults() const;
  bool hasFailed(const std::string& name) const;
  /// As JSON text. It is looked for only at the start of tokenizer.json, where the library writes it, so
  /// that opening a model does not read the vocabulary.
  std::optional<std::string> savedTruncation() const;
  /// The settings and the chat template, to be shown as metadata.
  std::vector<MetadataEntry> entries() const;

private:
  const Repository& repository_;
  std::map<std::string, Path> paths_;
  SideTexts edited_;
  mutable std::recursive_mutex mutex_;
  mutable std::map<std::string, JsonTree> settings_;
  mutable std::map<std::string, std::string> faults_;
};

/// Without a byte order mark. Throws an Error if it cannot be read, or is too long for a side file.
std::string textOfFile(const Repository& repository, const Path& path);

/// "config.json: hidden_size"
std::string sideKey(std::string_view file, std::string_view key);

/// Values by their dotted paths, such as "text_config.hidden_size". What lies deeper stays JSON text.
using FlatSettings = std::map<std::string, MetadataValue, std::less<>>;

FlatSettings flattened(const JsonTree& settings);
/// The same with the deeper objects opened too.
FlatSettings settingLeaves(const JsonTree& settings);
/// A list becomes an array, and an object its JSON text.
MetadataValue settingValueOf(const JsonTree& setting);

}  // namespace loupe
