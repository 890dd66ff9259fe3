#include "model/answers/compare/results/rounding.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace loupe {
namespace {

/// Of each tensor. A change of 3% reverses one group in 50 at Q2_K, and so about 150 of these.
constexpr int64_t kSampledGroups = 8192;
/// A shorter row may be little more than one outlier.
constexpr int64_t kShortestJudgedRow = 256;

double square(double value) {
  return value * value;
}

/// Odd, so that the sample does not keep to the same columns. In a large tensor it still reaches every few
/// rows.
int64_t groupStrideFor(const Shape& shape) {
  constexpr int64_t kLongestStride = 127;
  return std::clamp<int64_t>((elementCount(shape) / kOrderGroup / kSampledGroups - 1) | 1, 1, kLongestStride);
}

void keepExtremes(const RowFactor& row, RoundingSurvey& found) {
  if (!found.lowestRow || row.factor < found.lowestRow->factor) found.lowestRow = row;
  if (!found.highestRow || row.factor > found.highestRow->factor) found.highestRow = row;
}

}  // namespace

void Damage::merge(const Damage& later) {
  if (later.values == 0) return;
  if (values == 0) {
    *this = later;
    return;
  }
  values += later.values;
  zeros += later.zeros;
  reordered += later.reordered;
  // A long row lies in several tiles.
  rows += later.rows - (later.firstRow == lastRow ? 1 : 0);
  firstRow = std::min(firstRow, later.firstRow);
  lastRow = std::max(lastRow, later.lastRow);
  rows = std::min(rows, lastRow - firstRow + 1);
}

void RoundingSurvey::merge(const RoundingSurvey& later) {
  damage.merge(later.damage);
  groups += later.groups;
  reversedGroups += later.reversedGroups;
  factors.sum += later.factors.sum;
  factors.blocks += later.factors.blocks;
  for (const std::optional<RowFactor>& row : {later.lowestRow, later.highestRow})
    if (row) keepExtremes(*row, *this);
  mayClip = mayClip || later.mayClip;
}

RoundingSurveyor::RoundingSurveyor(const RoundingRule& rule, Shape shape)
    : rule_(rule), shape_(std::move(shape)), groupStride_(groupStrideFor(shape_)) {}

int64_t RoundingSurveyor::rowAt(const Region& tile, int64_t run) const {
  int64_t row = 0;
  int64_t rowsPerStep = 1;
  for (int64_t axis = std::ssize(tile) - 2; axis >= 0; --axis) {
    row += tile[axis].at(run % tile[axis].count) * rowsPerStep;
    run /= tile[axis].count;
    rowsPerStep *= shape_[axis];
  }
  return row;
}

RoundingSurvey RoundingSurveyor::survey(const Region& tile, std::span<const float> source,
                                        std::span<const float> converted) {
  RoundingSurvey found{.mayClip = rule_.mayClip};
  if (tile.empty()) return found;
  if (rule_.isReversed) std::swap(source, converted);
  const int64_t length = tile.back().count;
  for (int64_t start = 0; start < std::ssize(source); start += length) {
    const Run run{rowAt(tile, start / length), tile.back().start, source.subspan(start, length),
                  converted.subspan(start, length)};
    judgeBlocks(run, found);
    if (rule_.keepsOrder) sampleOrder(run, found);
  }
  return found;
}

void RoundingSurveyor::judgeBlocks(const Run& run, RoundingSurvey& found) {
  const int64_t length = std::ssize(run.source);
  sums_.resize(divideRoundingUp(length, rule_.blockValues));
  sumBlocks(run.source, run.converted, rule_.blockValues, sums_);
  damagedBlocks_.clear();

  const auto suspectShare = static_cast<float>(square(rule_.suspectError));
  const auto floor =
      static_cast<float>(square(rule_.floor) * static_cast<double>(std::min(rule_.blockValues, length)));
  // Rounding to the floor would show in the factor of a block that is not far above it.
  const float leastForFactor = 100 * floor;
  Damage damage{.rows = 1, .firstRow = run.row, .lastRow = run.row};
  BlockSums whole{};
  float factorSum = 0;
  int64_t factorBlocks = 0;
  for (int64_t block = 0; block < std::ssize(sums_); ++block) {
    const BlockSums& sums = sums_[block];
    whole.error += sums.error;
    whole.source += sums.source;
    if (sums.error > suspectShare * sums.source + floor && addIfDamaged(run, block, damage)) {
      damagedBlocks_.push_back(block);
    } else if (sums.source > leastForFactor) {
      factorSum += (sums.source + sums.converted - sums.error) / (2 * sums.source);
      ++factorBlocks;
    }
  }

  const double mostError = square(rule_.mostRowError) * whole.source + square(rule_.floor) * length;
  if (damage.values == 0 && length >= kShortestJudgedRow && whole.error > mostError) damage.values = length;
  found.damage.merge(damage);
  if (damage.values > 0) return;
  found.factors.sum += factorSum;
  found.factors.blocks += factorBlocks;
  if (std::min(length, factorBlocks * rule_.blockValues) >= kShortestJudgedRow)
    keepExtremes({factorSum / static_cast<double>(factorBlocks), run.row}, found);
}

bool RoundingSurveyor::addIfDamaged(const Run& run, int64_t block, Damage& damage) const {
  const BlockSums& sums = sums_[block];
  const int64_t start = block * rule_.blockValues;
  const int64_t values = std::min(rule_.blockValues, std::ssize(run.source) - start);
  bool isReordered = false;
  for (int64_t at = start; rule_.keepsOrder && !isReordered && at + kOrderGroup <= start + values;
       at += kOrderGroup)
    isReordered = hasReversal(&run.source[at], &run.converted[at]);

  const double dotProduct = (static_cast<double>(sums.source) + sums.converted - sums.error) / 2;
  const bool isUnrelated =
      dotProduct <= rule_.leastCosine * std::sqrt(static_cast<double>(sums.source) * sums.converted);
  const bool isBeyondLimit =
      sums.error > square(rule_.mostBlockError) * sums.source + square(rule_.floor) * values;
  if (!isReordered && !isUnrelated && !isBeyondLimit) return false;
  damage.values += values;
  damage.zeros += sums.converted == 0 ? values : 0;
  damage.reordered += isReordered ? values : 0;
  return true;
}

void RoundingSurveyor::sampleOrder(const Run& run, RoundingSurvey& found) const {
  // The sample goes by position alone, so it is the same for any tiles and threads.
  const int64_t firstGroup = run.row * (shape_.back() / kOrderGroup) + run.firstColumn / kOrderGroup;
  const int64_t skipped = (groupStride_ - firstGroup % groupStride_) % groupStride_;
  for (int64_t start = skipped * kOrderGroup; start + kOrderGroup <= std::ssize(run.source);
       start += groupStride_ * kOrderGroup) {
    if (!damagedBlocks_.empty() && std::ranges::binary_search(damagedBlocks_, start / rule_.blockValues))
      continue;
    ++found.groups;
    found.reversedGroups += hasReversal(&run.source[start], &run.converted[start]) ? 1 : 0;
  }
}

}  // namespace loupe
