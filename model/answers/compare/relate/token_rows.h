#pragma once

#include "model/answers/compare/results/comparison.h"

/// Which rows of an embedding or an output have changed. Each pair here must be a token table.
namespace loupe {

struct RowChanges {
  /// How many differ by more than their dtypes explain.
  int64_t changed = 0;
  /// How many of those are all zero in B.
  int64_t zeroed = 0;
  /// Of the relative changes in the other rows.
  double sumOfOtherChanges = 0;
  /// The largest changes first. They have no text yet.
  std::vector<MovedToken> movedMost;

  void merge(const RowChanges& later);
};

/// B's less A's, as they are stored.
int64_t addedRowsOf(const Pair& pair);
/// By a sample of the rows.
bool haveMostRowsChanged(const Pair& pair, const Work& work);
/// Reads every row that both sides have.
RowChanges findChangedRows(const Pair& pair, const Work& work);

/// Whether the table, which is known to have changed, has also done so in rows that pass for rounded.
bool haveOtherRowsChanged(const Pair& pair, const RowChanges& found);

/// The first of the `added` rows, which start at `firstAdded`, and then those that moved. Each has its text.
std::vector<MovedToken> listTokens(const RowChanges& changes, int64_t firstAdded, int64_t added,
                                   const ModelPair& models);

}  // namespace loupe
