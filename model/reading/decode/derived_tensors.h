#pragma once

#include <functional>

#include "model/reading/decode/tensor.h"

/// Tensors that are computed from others as they are read.
namespace loupe {

/// A part of a tensor, without the axes that `keepsAxis` rejects. Those must have one position in the region.
TensorPtr cutOut(TensorPtr source, Region region, const std::function<bool(size_t)>& keepsAxis);
/// Without its axes of size 1.
TensorPtr squeezed(TensorPtr source);
/// With its last two axes swapped.
TensorPtr transposed(TensorPtr source);
/// The same values in the same order, in a shape that has as many. Neither shape may be a scalar's.
TensorPtr reshaped(TensorPtr source, Shape shape);

/// Gives zeros in `withPositionsFrom`.
inline constexpr int64_t kNoPosition = -1;
/// Has `count` positions along the axis, of which number i is the source's `sourcePosition(i)`.
TensorPtr withPositionsFrom(TensorPtr source, size_t axis, int64_t count,
                            std::function<int64_t(int64_t)> sourcePosition);

/// One after the other along the first axis. They agree in the other axes.
TensorPtr joinedRows(std::vector<TensorPtr> sources);

/// value x factor + offset, in floats, as converters compute it.
TensorPtr scaledAndShifted(TensorPtr source, float factor, float offset);
/// Each position along the first axis times a factor of its own, or all times the only one, in floats.
TensorPtr scaledAlongFirstAxis(TensorPtr source, TensorPtr factors);
/// -exp(value), rounded to floats.
TensorPtr negatedExponential(TensorPtr source);

/// (codes - zero points) x scales, rounded to floats. All three have one shape.
TensorPtr dequantised(const TensorPtr& codes, TensorPtr scales, TensorPtr zeroPoints);

/// b - a; the distance, for complex values. Equal values give 0, even if they are NaN or infinite.
Wide differenceOf(const Scalar& a, const Scalar& b);
/// The same for each value of two tensors of one shape.
TensorPtr difference(TensorPtr a, TensorPtr b);

}  // namespace loupe
