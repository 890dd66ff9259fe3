#pragma once

#include "model/answers/compare/settings/side_file_differences.h"

/// The last step of the account of keys and files: whatever no comparison has settled.
namespace loupe {

/// For a GGUF and its source. `families` are those of the model and of any projector.
void settleRestOfConversion(const ModelPair& models, size_t source, std::span<const Family> families,
                            SideFileDifferences& found);
/// For two models of one format, or two that are no GGUF.
void settleRestOfOneFormat(const ModelPair& models, std::span<const MetadataDifference> metadata,
                           SideFileDifferences& found);

}  // namespace loupe
