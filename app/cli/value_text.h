#pragma once

#include <iosfwd>

#include "model/decode/tensor.h"
#include "model/work/work.h"

namespace loupe::cli {

/// Prints every value exactly, a line for each run along the last axis, led by the index of its first value.
void printAllValues(std::ostream& out, const Tensor& tensor, const Slice& slice, const Work& work);

/// Prints the first and last few values of the first and last few rows.
void printAbridgedValues(std::ostream& out, const Tensor& tensor);

}  // namespace loupe::cli
