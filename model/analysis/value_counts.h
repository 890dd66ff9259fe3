#pragma once

#include <vector>

#include "model/decode/tensor.h"
#include "model/work/work.h"

namespace loupe {

struct ValueCount {
  float value;
  int64_t count;
};

/// Whether the tensor has elements of 16 bits or fewer, and enough of them that counting beats decoding.
bool isWorthCounting(const Tensor& tensor);

/// How often each bit pattern occurs, NaN and infinity included, in no order. Every statistic follows from
/// these.
std::vector<ValueCount> countValues(const Tensor& tensor, const Work& work);

}  // namespace loupe
