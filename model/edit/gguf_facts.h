#pragma once

#include "model/tensor/checkpoint.h"

namespace loupe {

/// Empty unless it is a standard key.
std::string standardTypeOf(const Checkpoint& checkpoint, const std::string& key);
/// Those that a GGUF lacks.
std::vector<std::string> absentStandardKeys(const Checkpoint& checkpoint);

/// Whether llama.cpp could not run a model that had this tensor in a narrower type.
bool mustStayF32(const TensorInfo& tensor);

/// Whether it is one of the keys that number the parts of a split GGUF.
bool isSplitKey(std::string_view key);

}  // namespace loupe
