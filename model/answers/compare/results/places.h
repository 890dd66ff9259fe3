#pragma once

#include <set>

#include "model/base/tensor/tensor_info.h"

/// Where tensors lie in a model, as people say it.
namespace loupe {

/// "layer 0's attention", "the cross-attention of layer 4 of the decoder", "the embedding"
std::string blockText(const TensorInfo& tensor);
/// "layers 3 and 14 to 17". A stack is named unless a model has just the one.
std::string layersText(std::string_view stack, const std::set<int>& layers);
/// "the embedding, and Q, V and up of all 30 layers". `all` are the model's tensors.
std::string placesText(const TensorList& tensors, const TensorList& all);
/// "8.1%"
std::string percentText(double share);

}  // namespace loupe
