#pragma once

#include "model/reading/decode/tensor.h"

/// The products that adapters make their updates of. They are computed in F32 as they are read.
namespace loupe {

/// scale x left x right. After `stackAxes` axes that they share, `left` is [rows, rank] and maybe axes of
/// size 1, and `right` is [rank] and any further axes.
TensorPtr scaledProduct(TensorPtr left, TensorPtr right, size_t stackAxes, float scale);
/// The core is [a, b] and any further axes, `left` is [rows, a] and `right` is [b, columns].
TensorPtr tuckerProduct(TensorPtr left, TensorPtr core, const TensorPtr& right, float scale);
/// Value by value, of two tensors of one shape.
TensorPtr elementwiseProduct(TensorPtr a, TensorPtr b);
/// A block for each value of the matrix `outer`: that value times `inner`, which may have further axes.
TensorPtr kroneckerProduct(TensorPtr outer, TensorPtr inner, float scale);
/// (base + update) x factor - base, with a factor for each position along the axis.
TensorPtr rescaledChange(TensorPtr base, TensorPtr update, size_t axis, std::vector<double> factors);

}  // namespace loupe
