#pragma once

#include "model/answers/compare/settings/side_file_differences.h"

namespace loupe {

/// Sets the config's sizes and settings against the keys that they became. The GGUF is the side `gguf`.
void compareConvertedSettings(const Family& family, size_t gguf, SideFileDifferences& found);

/// For two models of one format, of which the first counts as the source. `differences` are those of their
/// configs or of their GGUF keys.
void compareSettings(const ModelPair& models, std::span<const MetadataDifference> differences,
                     SideFileDifferences& found);

}  // namespace loupe
