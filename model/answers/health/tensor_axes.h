#pragma once

#include "model/answers/health/examination.h"

namespace loupe {

/// What a tensor's axes stand for, as far as its model says.
struct TensorAxes {
  /// The meaning of each axis. Empty if the family does not say.
  ExpectedShape dimensions;
  /// Set if the first axis has a position for each token.
  std::shared_ptr<const Tokenizer> tokenizer;

  /// "outputs: 9 heads × 64". Empty if it is not known.
  std::string meaningOf(size_t axis) const;
  /// How many heads, or other equal parts, lie along it.
  int64_t groupsAlong(size_t axis) const;
  bool hasTokensAlong(std::optional<size_t> axis) const { return tokenizer && axis == 0; }
  /// As it is spelled in a text. Nothing for a row that only pads.
  std::optional<std::string> tokenAt(int64_t row) const;
};

bool hasTokenRows(const TensorInfo& tensor, const Tokenizer& tokenizer);

/// An axis whose size is not the expected one gets no meaning.
TensorAxes axesOf(const std::shared_ptr<const Examination>& examined, TensorId id);

}  // namespace loupe
