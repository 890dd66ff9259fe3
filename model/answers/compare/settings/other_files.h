#pragma once

#include "model/answers/compare/settings/side_file_differences.h"

/// The files that loaders read besides the configs and the tokenizer: a processor's settings, the modules of
/// sentence-transformers, and a model's own code.
namespace loupe {

/// Of its image or audio processor, in whichever file they are.
FlatSettings processorSettingsOf(const Model& model);

void compareOtherFilesOfFolders(const ModelPair& models, SideFileDifferences& found);
void settleOtherFilesOfSource(const Model& source, const Checkpoint& gguf, bool hasProjector,
                              SideFileDifferences& found);

}  // namespace loupe
