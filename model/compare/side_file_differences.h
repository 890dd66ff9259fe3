#pragma once

#include "model/compare/metadata_differences.h"
#include "model/open/model.h"

namespace loupe {

using ModelPair = std::array<ModelPtr, 2>;

/// How the settings, chat templates and tokens beside two models' weights differ. A GGUF has no such files,
/// so its own keys stand against config.json.
struct SideFileDifferences {
  std::vector<MetadataDifference> keys;
  /// The GGUF's keys that were set against config.json, whether they differ or not.
  std::set<std::string> convertedKeys;
  /// For each side, the files that could not be read, and so were not compared.
  std::array<std::vector<Finding>, 2> faults;

  /// Those of both sides, each with its side's letter.
  std::vector<Finding> findings() const;
};

SideFileDifferences compareSideFiles(const ModelPair& models);

}  // namespace loupe
