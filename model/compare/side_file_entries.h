#pragma once

#include <array>

#include "model/tensor/checkpoint.h"

namespace loupe {

/// For each side, the settings, chat template and tokens from the files beside its weights, under keys such
/// as "config.json: rope_theta". Empty if either side is a GGUF, which has no such files to set against them.
std::array<std::vector<MetadataEntry>, 2> readSideFileEntries(const Checkpoint& a, const Checkpoint& b);

}  // namespace loupe
