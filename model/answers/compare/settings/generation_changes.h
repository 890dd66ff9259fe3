#pragma once

#include "model/answers/compare/settings/side_file_differences.h"

/// The defaults for sampling and stopping, which leave the logits alone but decide the answers.
namespace loupe {

void compareGenerationOfFolders(const ModelPair& models, SideFileDifferences& found);
void compareGenerationOfConversion(const Model& source, const Checkpoint& gguf, SideFileDifferences& found);

}  // namespace loupe
