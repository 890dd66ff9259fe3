#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// Pairs the tensors and compares the settings. It reads samples of the tensors that names and rules leave
/// unpaired, and no other values. Throws an Error for a bad rule.
Comparison pairModels(const ModelPair& models, CompareOptions options, const Work& work);

/// The same without the settings, the tokenizers and the side files.
Comparison pairWeights(const ModelPair& models, CompareOptions options, const Work& work);

/// A comparison of just these two of the unpacked tensors.
Comparison pairTensors(const ModelPair& models, std::array<TensorId, 2> tensors);

}  // namespace loupe
