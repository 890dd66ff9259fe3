#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "model/io/repository.h"
#include "model/json/json_tree.h"
#include "model/tensor/finding.h"

namespace loupe {

inline constexpr std::array kSettingsFiles{"config.json", "adapter_config.json", "generation_config.json",
                                           "tokenizer_config.json", "quantize_config.json"};
inline constexpr const char* kTemplateFile = "chat_template.jinja";

/// The files that Hugging Face keeps beside a model's weights. Names are in lower case, and match a file's in
/// any case. Any thread may use it.
class SideFiles {
public:
  /// Takes those of the paths that it knows.
  SideFiles(const Repository& repository, std::span<const Path> paths);
  static bool isKnown(const Path& path);

  /// True if the file is there and `parse` threw no Error.
  bool read(const std::string& name, const std::function<void(std::string_view)>& parse) const;
  /// Parsed once. Null if the file is absent or faulty.
  const JsonTree& settings(const std::string& name) const;
  /// One for each file that has been asked for and could not be read.
  std::vector<Finding> faults() const;
  bool hasFailed(const std::string& name) const;
  /// The settings and the chat template, to be shown as metadata.
  std::vector<MetadataEntry> entries() const;

private:
  const Repository& repository_;
  std::map<std::string, Path> paths_;
  mutable std::recursive_mutex mutex_;
  mutable std::map<std::string, JsonTree> settings_;
  mutable std::map<std::string, std::string> faults_;
};

/// "config.json: hidden_size"
std::string sideKey(std::string_view file, std::string_view key);

/// Values by their dotted paths, such as "text_config.hidden_size". What lies deeper stays JSON text.
using Settings = std::map<std::string, MetadataValue, std::less<>>;

Settings flattened(const JsonTree& settings);

}  // namespace loupe
