#include "model/answers/compare/relate/token_rows.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/answers/compare/relate/matrices.h"
#include "model/base/work/reduction.h"
#include "model/reading/decode/tile_reader.h"

namespace loupe {
namespace {

constexpr int64_t kMostListed = 200;
constexpr int64_t kSampledRows = 128;
/// No embedding is wider. Of one that is, only so much of each row is read.
constexpr int64_t kLongestRow = 1 << 16;

/// A converter may have padded one side, so the pair's own shape may have more.
int64_t commonRowsOf(const Pair& pair) {
  return std::min({pair.source.tensor->shape[0], pair.converted.tensor->shape[0],
                   pair.commonShape().value_or(Shape{0}).front()});
}

/// The largest relative change that rounding gives a row.
double rowToleranceOf(const Pair& pair) {
  constexpr double kMostAddedError = 0.25;
  const double usual = pair.usualError.value_or(0);
  return std::min(3 * usual, usual + kMostAddedError);
}

void keepLargest(std::vector<MovedToken>& tokens) {
  std::ranges::stable_sort(tokens, std::greater(), &MovedToken::change);
  std::set<int64_t> seen;
  std::erase_if(tokens, [&](const MovedToken& token) { return !seen.insert(token.id).second; });
  if (std::ssize(tokens) > kMostListed) tokens.resize(kMostListed);
}

class RowComparer {
public:
  RowComparer(const std::array<TensorPtr, 2>& tables, double tolerance, const Work& work)
      : a_(*tables[kA], work.stop), b_(*tables[kB], work.stop), tolerance_(tolerance) {}

  RowChanges compare(const Region& rows) {
    const std::span<const float> before = a_.read(rows);
    const std::span<const float> after = b_.read(rows);
    const int64_t length = rows[1].count;
    RowChanges found;
    for (int64_t row = 0; row < rows[0].count; ++row) {
      const Difference sums =
          sumDifferences(before.subspan(row * length, length), after.subspan(row * length, length));
      // A row that was all zero has changed by its whole new size.
      const double change = std::min(sums.relativeRmse(), sums.referenceSquares > 0 ? INFINITY : 1.0);
      if (!sums.squares.isFinite()) continue;
      if (change <= tolerance_) {
        found.sumOfOtherChanges += change;
        continue;
      }
      ++found.changed;
      if (sums.otherSquares == 0) ++found.zeroed;
      found.movedMost.push_back({.id = rows[0].at(row), .change = change});
    }
    return found;
  }

private:
  TileReader<float> a_;
  TileReader<float> b_;
  double tolerance_;
};

RowChanges compareRows(const Pair& pair, const Range& rows, const Work& work) {
  constexpr int64_t kTileValues = 1 << 15;
  const std::array<TensorPtr, 2> tables = matricesOf(pair);
  const Range columns = startOf(tables[kA]->shape()[1], kLongestRow);
  const Tiling tiling({rows, columns}, Shape{divideRoundingUp(kTileValues, columns.count), columns.count});
  auto found = reduceTiles<RowChanges>(
      tiling, work, [&] { return RowComparer(tables, rowToleranceOf(pair), work); }, &RowComparer::compare);
  keepLargest(found.movedMost);
  for (const TensorPtr& table : tables) table->verifyUnchanged();
  return found;
}

/// After a light change of every row, a few pass the tolerance by chance. They do not stand apart from the
/// rest.
bool areOnlyTheTail(const Pair& pair, const RowChanges& found) {
  constexpr double kLeastGap = 2;
  const int64_t rows = commonRowsOf(pair);
  if (found.changed == 0 || found.changed == rows) return false;
  const double typicalOfOthers = found.sumOfOtherChanges / static_cast<double>(rows - found.changed);
  const double typicalOfChanged = found.movedMost[found.movedMost.size() / 2].change.value_or(0);
  return typicalOfOthers > kMostRoundingExcess * pair.usualError.value_or(0) &&
         typicalOfChanged < kLeastGap * typicalOfOthers;
}

std::string textOfToken(int64_t id, const ModelPair& models) {
  for (const size_t side : {kB, kA})
    if (const auto& tokenizer = models[side]->tokenizer(); tokenizer && id < tokenizer->size)
      return tokenizer->spelling(tokenizer->at(id));
  return {};
}

}  // namespace

void RowChanges::merge(const RowChanges& later) {
  changed += later.changed;
  zeroed += later.zeroed;
  sumOfOtherChanges += later.sumOfOtherChanges;
  movedMost.insert(movedMost.end(), later.movedMost.begin(), later.movedMost.end());
  if (std::ssize(movedMost) > 4 * kMostListed) keepLargest(movedMost);
}

int64_t addedRowsOf(const Pair& pair) {
  return pair.side(kB).tensor->shape[0] - pair.side(kA).tensor->shape[0];
}

bool haveMostRowsChanged(const Pair& pair, const Work& work) {
  const Range rows = spreadOver(commonRowsOf(pair), kSampledRows);
  return 2 * compareRows(pair, rows, work).changed > rows.count;
}

RowChanges findChangedRows(const Pair& pair, const Work& work) {
  return compareRows(pair, {0, commonRowsOf(pair)}, work);
}

bool haveOtherRowsChanged(const Pair& pair, const RowChanges& found) {
  if (found.changed == 0 && addedRowsOf(pair) == 0) return true;
  if (areOnlyTheTail(pair, found)) return true;
  // The test of order sees far smaller changes. By chance it may sample a few more of the changed rows.
  constexpr double kChance = 0.002;
  const double changedShare = static_cast<double>(found.changed) / static_cast<double>(commonRowsOf(pair));
  return pair.survey() != nullptr && pair.survey()->groups > 0 &&
         pair.survey()->reversedShare() > 2 * changedShare + kChance;
}

std::vector<MovedToken> listTokens(const RowChanges& changes, int64_t firstAdded, int64_t added,
                                   const ModelPair& models) {
  std::vector<MovedToken> moved = changes.movedMost;
  keepLargest(moved);
  std::vector<MovedToken> tokens;
  for (int64_t id = firstAdded; id < firstAdded + std::min(added, kMostListed); ++id) tokens.push_back({id});
  tokens.insert(tokens.end(), moved.begin(), moved.end());
  for (MovedToken& token : tokens) token.text = textOfToken(token.id, models);
  return tokens;
}

}  // namespace loupe
