#pragma once

#include "model/tensor/checkpoint.h"

namespace loupe {

/// scale x B x A for each target of a LoRA whose factors fit each other. None if the checkpoint is no LoRA.
std::vector<TensorInfo> loraUpdatesOf(const Checkpoint& checkpoint);

}  // namespace loupe
