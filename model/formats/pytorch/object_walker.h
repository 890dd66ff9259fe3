#pragma once

#include "model/formats/pytorch/torch_storage.h"
#include "model/tensor/checkpoint.h"

namespace loupe {

/// Lists every tensor and plain value that can be reached from `root`, named by the keys, indexes and
/// attributes that lead to it, after `prefix`.
void listPickledObjects(const pickle::Value& root, std::string_view prefix, const PickleContext& context,
                        Checkpoint& checkpoint);

}  // namespace loupe
