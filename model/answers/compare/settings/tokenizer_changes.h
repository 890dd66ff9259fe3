#pragma once

#include "model/answers/compare/settings/side_file_differences.h"

namespace loupe {

/// Compares the special tokens and the chat template, and if `withTokens` also the tokens, their types and
/// the merges. It allows for how converters rewrite those.
void compareTokenizers(const ModelPair& models, size_t source, bool withTokens, SideFileDifferences& found);

}  // namespace loupe
