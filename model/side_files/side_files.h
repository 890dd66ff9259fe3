#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "model/tensor/checkpoint.h"

namespace loupe {

/// Each part of a path is cut to this.
inline constexpr size_t kLongestSettingName = 100;

/// A config's values by their dotted paths, such as "text_config.hidden_size". What lies deeper stays JSON
/// text.
using Settings = std::map<std::string, MetadataValue, std::less<>>;

/// The files that Hugging Face keeps beside a model's weights. A GGUF model has none: it describes itself.
class SideFiles {
public:
  /// A file that cannot be read adds to `findings`.
  SideFiles(const Checkpoint& checkpoint, std::vector<Finding>& findings);

  /// Names are in lower case, and match a file's in any case. True if the file is there and `parse` threw no
  /// Error.
  bool read(const std::string& name, const std::function<void(std::string_view)>& parse) const;
  /// Empty if there is no such file.
  Settings settings(const std::string& name) const;

private:
  std::map<std::string, std::filesystem::path> paths_;
  std::vector<Finding>& findings_;
};

/// Null if there is none of that name and type.
template <class Value>
const Value* settingAs(const Settings& settings, std::string_view name) {
  const auto found = settings.find(name);
  return found == settings.end() ? nullptr : std::get_if<Value>(&found->second);
}

}  // namespace loupe
