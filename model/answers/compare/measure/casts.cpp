#include "model/answers/compare/measure/casts.h"

#include <algorithm>

#include "model/reading/decode/cast.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

bool isCastBetween(const Pair& pair, DType from, DType to) {
  if (!pair.difference() || pair.isCalculated()) return false;
  const TensorInfo& before = *pair.source.tensor;
  const TensorInfo& after = *pair.converted.tensor;
  return !before.recipe && !after.recipe && before.dtype == from && after.dtype == to;
}

bool isHalfTheRoundingOfFull(const Pair& pair, const Work& work) {
  auto [full, half] = pair.open();
  DType dtypeOfHalf = pair.converted.tensor->dtype;
  if (dtypeOfHalf == DType::F32) {
    std::swap(full, half);
    dtypeOfHalf = pair.source.tensor->dtype;
  }
  return measureDifference(*castTo(full, dtypeOfHalf), *half, work).unequal == 0;
}

void checkCastsBetween(DType from, DType to, Comparison& comparison, const Work& work,
                       std::vector<size_t>& changed) {
  std::vector<size_t> doubtful;
  size_t identical = 0;
  size_t all = 0;
  for (size_t number = 0; number < comparison.pairs.size(); ++number) {
    const Pair& pair = comparison.pairs[number];
    if (!isCastBetween(pair, from, to)) continue;
    ++all;
    if (pair.status() == PairStatus::Identical) ++identical;
    if (pair.status() == PairStatus::Changed) doubtful.push_back(number);
  }
  if (2 * identical < all) return;

  // Widening is exact. But within one format, the side in half precision may just as well be the copy.
  const bool mayHaveBeenRounded = from == DType::F32 || !comparison.knowsItsSource();
  for (const size_t number : doubtful) {
    Pair& pair = comparison.pairs[number];
    bool isRounded = false;
    if (mayHaveBeenRounded) errorIn([&] { isRounded = isHalfTheRoundingOfFull(pair, work); });
    if (isRounded || !pair.measurement) continue;
    pair.measurement->isNoCast = true;
    changed.push_back(number);
  }
}

}  // namespace

std::vector<size_t> checkDoubtfulCasts(Comparison& comparison, const Work& work) {
  std::vector<size_t> changed;
  for (const DType half : {DType::BF16, DType::F16}) {
    checkCastsBetween(half, DType::F32, comparison, work, changed);
    checkCastsBetween(DType::F32, half, comparison, work, changed);
  }
  return changed;
}

}  // namespace loupe
