#include "model/answers/compare/measure/rounding_rules.h"

#include <algorithm>

#include "model/answers/compare/results/usual_error.h"

namespace loupe {
namespace {

// tests/loaders/check_quantised.py checks that no sound quantisation of a real model breaks these limits.

/// In units of the usual error. A block with one outlier costs about 2.5 of them, and at the very worst 4.2.
constexpr double kSuspectExcess = 2;
constexpr double kMostBlockExcess = 5;
constexpr double kMostRowExcess = 4;
/// Zeros in a block's place give an error of 1, and other values more.
constexpr double kMostSuspectError = 0.9;
/// By an importance matrix, a sound block of Q5_0 may lose half its size, and one of IQ2_XXS have an error
/// of 1.2.
constexpr double kMostClippedError = 1.6;
/// llama-quantize has no use for an importance matrix in finer types.
constexpr double kFinestClipped = 0.01;

/// A block keeps most of its signs, unless its type is ternary and leaves little but an outlier.
constexpr double kLeastCosineOfBlocks = 0.3;
constexpr double kErrorOfTernary = 0.7;

/// The smallest F16, which is also the smallest scale of a block.
constexpr double kSmallestHalf = 0x1p-24;

/// Half a step of the smallest scale, times the largest code that multiplies it.
double floorOf(const TensorInfo& tensor) {
  using enum DType;
  // Its square is still a float.
  constexpr double kNextToNothing = 1e-18;
  if (tensor.isPackedWeight()) return kNextToNothing;
  switch (tensor.dtype) {
    case F16: return kSmallestHalf;
    case F8_E4M3: return 0x1p-10;
    case F8_E5M2: return 0x1p-17;
    case NVFP4: return 6 * 0x1p-10;
    default: break;
  }
  const int64_t blockValues = traitsOf(tensor.dtype).blockValues;
  if (blockValues == 1) return kNextToNothing;
  return kSmallestHalf * (blockValues > 32 ? 2048 : 128);
}

/// Such a type rounds several values at once, to the nearest point of a lattice.
bool hasCodebook(const TensorInfo& tensor) {
  using enum DType;
  constexpr std::array kCodebooks{IQ1_S, IQ1_M, IQ2_XXS, IQ2_XS, IQ2_S, IQ3_XXS, IQ3_S};
  return std::ranges::count(kCodebooks, tensor.dtype) > 0;
}

bool keepsOrder(const TensorInfo& tensor) {
  if (tensor.isPackedWeight()) {
    const int64_t run = tensor.recipe->valuesPerScale;
    const bool coversRows = run > 0 && run % tensor.shape.back() == 0;
    return coversRows || (run > 0 && run % kOrderGroup == 0 && tensor.shape.back() % kOrderGroup == 0);
  }
  return !tensor.recipe && !hasCodebook(tensor);
}

/// Whether the side's blocks still lie along the rows that are compared.
bool keepsBlocksWhole(const PairSide& side, const Shape& common) {
  if (!side.tensor->hasScales()) return true;
  const auto movesColumns = [](const Transform& step) {
    using enum Transform::Kind;
    return step.kind == Transpose || step.kind == Reshape || (step.kind == Reorder && step.whole(0) != 0);
  };
  return side.tensor->shape.back() == common.back() && std::ranges::none_of(side.transforms, movesColumns);
}

/// INT8 has one scale for a whole row, and the 4-bit floats may have scales that are quantised themselves.
bool hasCoarseScales(const Recipe& recipe) {
  using enum Coding;
  return recipe.coding == Int8 || recipe.coding == Nf4 || recipe.coding == Fp4 || recipe.coding == Nvfp4;
}

bool mayClip(const TensorInfo& tensor, const Checkpoint& checkpoint) {
  // These give up values whether or not there is such a matrix.
  if (tensor.isPackedWeight()) return hasCoarseScales(*tensor.recipe);
  if (hasCodebook(tensor) || roundingErrorOf(tensor).value_or(0) > kErrorOfTernary) return true;
  return namesImportanceMatrix(checkpoint) && gainsFromImportance(tensor);
}

}  // namespace

bool namesImportanceMatrix(const Checkpoint& checkpoint) {
  return checkpoint.findMetadata("quantize.imatrix.file") != nullptr ||
         checkpoint.findMetadata("quantize.imatrix.entries_count") != nullptr;
}

bool gainsFromImportance(const TensorInfo& tensor) {
  const bool hasFixedScales = tensor.dtype == DType::MXFP4 || tensor.dtype == DType::NVFP4;
  return traitsOf(tensor.dtype).hasBlocks() && !hasFixedScales &&
         roundingErrorOf(tensor).value_or(0) > kFinestClipped;
}

std::optional<RoundingRule> roundingRuleOf(const Match& match, const Comparison& comparison) {
  const std::optional<Shape> common = match.commonShape();
  if (!match.usualError || !common || common->empty()) return std::nullopt;
  if (!keepsBlocksWhole(match.source, *common) || !keepsBlocksWhole(match.converted, *common))
    return std::nullopt;
  const TensorInfo& before = *match.source.tensor;
  const TensorInfo& after = *match.converted.tensor;
  // The errors of an update come from its factors, and so do not go with the size of each block.
  if ((before.recipe && !before.isPackedWeight()) || (after.recipe && !after.isPackedWeight()))
    return std::nullopt;

  const auto blockOf = [](const TensorInfo& tensor) {
    constexpr int64_t kUsualPackedBlock = 128;
    if (!tensor.isPackedWeight()) return traitsOf(tensor.dtype).blockValues;
    return tensor.recipe->coding == Coding::Int8 ? tensor.recipe->valuesPerScale : kUsualPackedBlock;
  };
  // A step in F32 rounds too.
  const double usual = *match.usualError + (match.isCalculated() ? 1e-7 : 0);
  const bool isClipped = mayClip(before, *comparison.checkpoints[comparison.source]) ||
                         mayClip(after, *comparison.checkpoints[comparison.converted()]);
  return RoundingRule{.blockValues = divideRoundingUp(std::max(blockOf(before), blockOf(after)), 32) * 32,
                      .suspectError = std::min(kSuspectExcess * usual, kMostSuspectError),
                      .mostBlockError = isClipped ? kMostClippedError : kMostBlockExcess * usual,
                      .mostRowError = isClipped ? kMostClippedError : kMostRowExcess * usual,
                      .leastCosine = usual < kErrorOfTernary ? kLeastCosineOfBlocks : 0,
                      .floor = floorOf(before) + floorOf(after),
                      .keepsOrder = keepsOrder(before) && keepsOrder(after) && !match.isCalculated(),
                      .mayClip = isClipped,
                      .isReversed = match.isSourceQuantisedCopy};
}

bool hasScaleForWholeTensor(const Match& match) {
  return match.source.tensor->isPackedWeight() || match.converted.tensor->isPackedWeight();
}

}  // namespace loupe
