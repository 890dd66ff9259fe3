#pragma once

#include "model/answers/compare/settings/side_file_differences.h"

namespace loupe {

/// For two models of one format. `differences` are the keys that differ: the GGUFs' own, or the side files'.
void compareSettings(const ModelPair& models, std::span<const MetadataDifference> differences,
                     SideFileDifferences& found);

}  // namespace loupe
