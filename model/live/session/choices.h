#pragma once

#include <string>
#include <vector>

#include "model/base/tensor/dtype.h"
#include "model/live/session/edit_history.h"

namespace loupe {

/// All that the user has chosen for a document. What the document shows follows from these and its files, so
/// a reload that starts from them forgets nothing.
struct Choices {
  std::string path;
  /// What arrays are read as whose type NumPy lost: one type for each size, the smallest first.
  std::vector<DType> lostTypes;
  /// For an adapter: the paths of its base and of a merged model.
  std::string base;
  std::string merged;
  EditHistory history;

  /// Whether a model saved with these choices would equal one saved with the others.
  bool giveSameModelAs(const Choices& other) const {
    return lostTypes == other.lostTypes && history.edits() == other.history.edits();
  }
};

}  // namespace loupe
