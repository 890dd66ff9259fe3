#pragma once

#include <string>
#include <vector>

#include "model/base/io/repository.h"

namespace loupe {

/// What a file beside the weights is for. A loader reads the files of one purpose together, so one from
/// another model may overrule the rest.
enum class Purpose : uint8_t { Settings, Tokenizer, Processor, Adapter, Pipeline, Paper, Other };

inline constexpr const char* kFurtherTemplatesFolder = "additional_chat_templates";

/// By its path from the model's folder, in any letter case.
Purpose purposeOf(const Path& name);
inline bool isReadByLoaders(Purpose purpose) {
  return purpose != Purpose::Paper && purpose != Purpose::Other;
}

/// The names that loaders look for beside a model's weights.
std::vector<std::string> usualSideFileNames();

}  // namespace loupe
