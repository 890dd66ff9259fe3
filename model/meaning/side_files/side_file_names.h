#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/base/io/repository.h"

namespace loupe {

/// What a file beside the weights is for. A loader reads the files of one purpose together, so one from
/// another model may overrule the rest.
enum class Purpose : uint8_t { Settings, Tokenizer, Processor, Adapter, Pipeline, Paper, Other };

inline constexpr const char* kFurtherTemplatesFolder = "additional_chat_templates";
inline constexpr const char* kCustomGenerateFolder = "custom_generate";
/// Lists the modules that sentence-transformers runs after the model. Some have weights.
inline constexpr const char* kModulesFile = "modules.json";

/// By its path from the model's folder, in any letter case.
Purpose purposeOf(const Path& name);
inline bool isReadByLoaders(Purpose purpose) {
  return purpose != Purpose::Paper && purpose != Purpose::Other;
}

/// The names that loaders look for beside a model's weights.
std::vector<std::string> usualSideFileNames();
/// The subfolders that such a listing names. Empty if it cannot be read.
std::set<std::string> moduleFoldersIn(const Repository& repository, const Path& listing);

}  // namespace loupe
