#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// What a pair's dtypes can do to its values. Nothing if they do not round, or if that is not known.
std::optional<RoundingRule> roundingRuleOf(const Match& match, const Comparison& comparison);

/// Whether llama-quantize has recorded one in the file.
bool namesImportanceMatrix(const Checkpoint& checkpoint);
/// Whether llama-quantize rounds a tensor of that dtype otherwise when it is given one.
bool gainsFromImportance(const TensorInfo& tensor);

/// For two tensors of one plain dtype, where any difference is damage.
inline constexpr RoundingRule kExactCopy{.blockValues = 32};

/// Whether a side's scales are themselves rounded against the tensor's largest, as in NF4 or scaled FP8.
bool hasScaleForWholeTensor(const Match& match);

}  // namespace loupe
