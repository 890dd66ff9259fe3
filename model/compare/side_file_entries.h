#pragma once

#include <array>

#include "model/tensor/checkpoint.h"

namespace loupe {

/// Joins a setting of config.json to the GGUF key that it became.
inline constexpr std::string_view kBecame = " ↔ ";

using SideFileEntries = std::array<std::vector<MetadataEntry>, 2>;

/// For each side, the settings, chat template and tokens from the files beside its weights, under keys such
/// as "config.json: rope_theta". A GGUF has no such files, so its own keys stand against config.json.
SideFileEntries readSideFileEntries(const Checkpoint& a, const Checkpoint& b);

}  // namespace loupe
