#pragma once

#include "model/answers/analysis/statistics.h"
#include "model/answers/health/examination.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// Looks for rows of a weight that are all zero, and for tokens in use whose rows were never trained. It
/// reads only a small part of the tensor.
std::vector<Finding> checkRowsOf(const Examination& examined, const TensorInfo& info, const Role& role,
                                 const Tensor& tensor, const Statistics& statistics, const Work& work);

}  // namespace loupe
