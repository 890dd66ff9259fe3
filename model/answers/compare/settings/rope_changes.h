#pragma once

#include "model/answers/compare/settings/side_file_differences.h"

namespace loupe {

/// Compares what a converter computes from the source's RoPE scaling: the tensors with a divisor for each
/// frequency, and the factor of the rotated queries and keys. `before` has the config, and `after` the GGUF.
void compareRope(const Family& family, const Sizes& before, const Sizes& after, SideFileDifferences& found);

}  // namespace loupe
