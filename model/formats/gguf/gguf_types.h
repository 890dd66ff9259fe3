#pragma once

#include <span>

#include "model/tensor/checkpoint.h"

namespace loupe {

/// Gives each tensor the dtype that its ggml id stands for. An id alone does not identify a layout, since
/// forks reuse ids: where the room that the file leaves contradicts it, the tensors stay of unknown type.
void settleGgufTypes(Checkpoint& checkpoint, std::span<const uint32_t> ids, int64_t alignment);

}  // namespace loupe
