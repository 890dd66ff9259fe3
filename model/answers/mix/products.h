#pragma once

#include <vector>

#include "model/base/work/work.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// The dot products that a fit needs, of these vectors: the first parent, each further parent less the first,
/// and last the target less the first parent. Relatives are nearly equal, so their own products would lose
/// what tells them apart.
struct MixProducts {
  /// A square of all pairs, row by row. Only its lower half is filled. It is empty before any values.
  std::vector<double> sums;
  int64_t values = 0;

  void merge(const MixProducts& other);
};

enum class Precision : uint8_t { Floats, Doubles };

/// Reads each once. They have one shape, and the target comes last.
MixProducts productsOf(std::span<const TensorPtr> tensors, Precision precision, const Work& work);

/// Takes the first vector from the others, and adds their products to `sums`. Each has `length` values, which
/// is a multiple of kProductUnit, and they follow each other.
void addMixProducts(float* vectors, size_t count, size_t length, double* sums);
void addMixProducts(double* vectors, size_t count, size_t length, double* sums);
inline constexpr size_t kProductUnit = 64;

}  // namespace loupe
