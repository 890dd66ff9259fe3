#pragma once

#include "model/compare/comparison.h"

namespace loupe {

using CheckpointPair = std::array<std::shared_ptr<const Checkpoint>, 2>;

/// Pairs the tensors and compares the metadata, from the headers alone. Throws an Error for a bad rule.
Comparison pairCheckpoints(CheckpointPair checkpoints, CompareOptions options, const Work& work);

/// A comparison of just these two tensors.
Comparison pairTensors(CheckpointPair checkpoints, std::array<int, 2> tensors);

/// The shape in which two sides are compared: without axes of size 1 if need be, and cut to the rows that
/// both have. Nothing if they differ in any other way.
std::optional<Shape> commonShape(const Pair& pair);

}  // namespace loupe
