#pragma once

#include "model/answers/compare/comparison.h"

namespace loupe {

/// For measured pairs that differ far more than their dtypes explain, looks for the tensor of the source
/// whose values the other side holds, and verifies it. Gives the numbers of the pairs that it has explained.
std::vector<size_t> explainMisplaced(std::vector<Pair>& pairs, size_t source, const Work& work);

/// "layer 7's up_proj", or just "up_proj" if that is the layer of `beside`.
std::string placeInModel(const TensorInfo& tensor, const TensorInfo& beside);

}  // namespace loupe
