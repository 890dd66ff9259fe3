#pragma once

#include "model/answers/health/examination.h"
#include "model/reading/decode/tensor.h"

/// The rows of an embedding or an output weight, each of which stands for a token.
namespace loupe {

inline constexpr int64_t kMostRowsNamed = 5;

/// Whether no text ever leads to the row.
bool isPaddingRow(const Examination& examined, int64_t row);
/// Its number, and its token's text if that is known.
std::string tokenRowText(const Examination& examined, int64_t row);

/// Of the tokens that were added, or that the template or a setting uses.
std::vector<Finding> findUntrainedTokens(const Examination& examined, const TensorInfo& info,
                                         const Tensor& tensor, const Work& work);

}  // namespace loupe
