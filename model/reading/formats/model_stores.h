#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/base/work/work.h"

/// The folders in which Hugging Face's libraries and Ollama keep what they download, under names that say
/// little.
namespace loupe {

struct StoredModel {
  /// As its tool calls it: "openai-community/gpt2", "llama3.2:1b".
  std::string name;
  std::string path;
  /// Nothing if its files are not there.
  std::optional<int64_t> bytes;
};

/// In natural order. A model of Ollama's is listed even if its manifest is invalid or its file is gone.
std::vector<StoredModel> findHubModels(const Work& work);
std::vector<StoredModel> findOllamaModels(const Work& work);

/// The name of a model that lies in such a folder, wherever that is. Empty for any other path.
std::string storedNameOf(const std::string& path);
/// Describes any file or folder. Outside the stores, its name is the last part of its path.
StoredModel describeModel(const std::string& path);

}  // namespace loupe
