#pragma once

#include <initializer_list>

#include "model/base/tensor/checkpoint.h"

namespace loupe {

/// Whether these are taken for dumps of what a model's modules gave, and not for weights. None may be named
/// like weights, and one must be stored or named as dumps are.
bool areActivations(std::initializer_list<const Checkpoint*> checkpoints);

}  // namespace loupe
