#include "model/answers/compare/results/usual_error.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace loupe {
namespace {

using enum DType;

/// Relative RMSE on normal noise, as tests/bench/usual_errors.py measures it.
// clang-format off
constexpr auto kCosts = std::to_array<std::pair<DType, double>>({
    {F64, 0}, {F32, 2.5e-08}, {F16, 0.00021}, {BF16, 0.0017}, {F8_E4M3, 0.026}, {F8_E5M2, 0.053},
    {Q4_0, 0.086}, {Q4_1, 0.078}, {Q5_0, 0.043}, {Q5_1, 0.038}, {Q8_0, 0.0054}, {Q2_K, 0.3}, {Q3_K, 0.15},
    {Q4_K, 0.071}, {Q5_K, 0.036}, {Q6_K, 0.018}, {TQ1_0, 0.81}, {TQ2_0, 0.81}, {MXFP4, 0.11},
    {NVFP4, 0.095}, {IQ2_XXS, 0.34}, {IQ2_XS, 0.3}, {IQ2_S, 0.27}, {IQ3_XXS, 0.21}, {IQ3_S, 0.17},
    {IQ1_S, 0.49}, {IQ1_M, 0.58}, {IQ4_NL, 0.076}, {IQ4_XS, 0.077},
});
// clang-format on

/// The same for packed weights. GPTQ and AWQ have none: they trade error in the weights for less in the
/// outputs.
constexpr auto kSchemeCosts = std::to_array<std::pair<Coding, double>>({{Coding::Nf4, 0.092},
                                                                        {Coding::Fp4, 0.12},
                                                                        {Coding::Int8, 0.0087},
                                                                        {Coding::Mxfp4, 0.11},
                                                                        {Coding::Nvfp4, 0.095},
                                                                        {Coding::Fp8E4M3, 0.026},
                                                                        {Coding::Fp8E5M2, 0.053}});

/// MLX spreads its codes evenly from a group's least value to its greatest, with a scale in half precision.
double errorOfEvenSteps(int bits, int64_t groupValues) {
  // In standard deviations. The expected range of normal noise grows by about this for each doubling.
  const double range = 4.14 + 0.525 * std::log2(static_cast<double>(std::max<int64_t>(groupValues, 8)) / 32);
  const double step = range / (std::exp2(bits) - 1);
  constexpr double kErrorOfScale = 0.001;
  return std::hypot(step / std::sqrt(12), range * kErrorOfScale);
}

}  // namespace

std::optional<double> roundingErrorOf(const TensorInfo& tensor) {
  const auto lookUp = [](const auto& table, const auto& key) {
    const auto* row = std::ranges::find_if(table, [&](const auto& each) { return each.first == key; });
    return row == table.end() ? std::nullopt : std::optional(row->second);
  };
  if (!tensor.caveat.empty()) return std::nullopt;
  if (tensor.isPackedWeight() && tensor.recipe->coding == Coding::MinToMax)
    return errorOfEvenSteps(tensor.recipe->bits, tensor.recipe->valuesPerScale);
  return tensor.isPackedWeight() ? lookUp(kSchemeCosts, tensor.recipe->coding) : lookUp(kCosts, tensor.dtype);
}

double assumedRoundingOf(const TensorInfo& tensor) {
  constexpr double kUnknownNoise = 0.15;
  return roundingErrorOf(tensor).value_or(
      tensor.recipe || !isInteger(traitsOf(tensor.dtype).kind) ? kUnknownNoise : 0);
}

double roundingShownBy(std::span<const float> values) {
  uint32_t bits = 0;
  for (const float value : values) bits |= std::isfinite(value) ? std::bit_cast<uint32_t>(value) : 0;
  // BF16 leaves the last 16 bits of a float clear, and F16 the last 13. More than that says nothing.
  const int clear = std::countr_zero(bits);
  if (clear < 13 || clear > 16) return 0;
  return roundingErrorOf({.dtype = clear == 16 ? BF16 : F16}).value_or(0);
}

std::optional<double> usualError(const TensorInfo& a, const TensorInfo& b) {
  const auto costA = roundingErrorOf(a);
  const auto costB = roundingErrorOf(b);
  const bool isSamePlainType =
      a.dtypeName() == b.dtypeName() && !traitsOf(a.dtype).hasBlocks() && !a.isPackedWeight();
  if (!costA || !costB || isSamePlainType) return std::nullopt;
  return std::hypot(*costA, *costB);
}

}  // namespace loupe
