#include "model/answers/compare/relate/round_trip.h"

#include <cmath>

#include "model/reading/decode/cast.h"
#include "model/reading/decode/derived_tensors.h"

namespace loupe {
namespace {

/// It goes by the distance, which is the same whichever way a tie was broken.
bool isAsFarAsRounding(const TensorPtr& fine, const TensorPtr& coarse, DType type, const Work& work) {
  constexpr double kTolerance = 1e-4;
  const auto distanceTo = [&](const TensorPtr& other) {
    return static_cast<double>(measureDifference(*fine, *other, work).squares);
  };
  const double ofRounding = distanceTo(castTo(fine, type));
  return std::abs(distanceTo(coarse) - ofRounding) <= kTolerance * ofRounding;
}

TensorPtr firstValuesOf(const TensorPtr& tensor) {
  constexpr int64_t kSampleValues = 1024;
  return cutOut(tensor, tensor->tiling(kSampleValues).tile(0), [](size_t /*axis*/) { return true; });
}

bool isRoundingOf(const TensorPtr& fine, const TensorPtr& coarse, DType type, const Work& work) {
  // The sample spares nearly every trained weight a second pass.
  return isAsFarAsRounding(firstValuesOf(fine), firstValuesOf(coarse), type, work) &&
         isAsFarAsRounding(fine, coarse, type, work);
}

}  // namespace

std::optional<DType> findRoundTrip(const Pair& pair, const Work& work) {
  // Half a step of BF16, relative to the least value that has that step.
  constexpr double kLargestError = 0x1p-8;
  if (pair.isQuantised() || pair.hasNanOnOneSide() || pair.error() == 0 || pair.error() > kLargestError)
    return std::nullopt;
  const auto [source, converted] = pair.open();
  if (source->layout().kind != ValueKind::Float || converted->layout().kind != ValueKind::Float)
    return std::nullopt;
  for (const DType type : {DType::BF16, DType::F16})
    if (isRoundingOf(source, converted, type, work) || isRoundingOf(converted, source, type, work))
      return type;
  return std::nullopt;
}

}  // namespace loupe
