#pragma once

#include "model/answers/series/series.h"

namespace loupe {

/// A sudden rise in what a trainer logged.
struct LogJump {
  int64_t step = 0;
  /// The first logged step at which it is back near what it was. Nothing if it never is.
  std::optional<int64_t> end;
  /// "the learning rate jumps from 0.0001 to 0.05 at step 510"
  std::string text;
};

/// At most one of the learning rate and one of the gradient norm, in the order of their steps. With trouble,
/// they are those that may have led to it. docs/training.md says what counts.
std::vector<LogJump> jumpsIn(const Series& series);

/// The position of the last step that is still there, and precedes the trouble and any jump of the learning
/// rate that lasts until it.
std::optional<int> stepToResumeFrom(const Series& series);

/// Sentences on both. Empty if there is nothing to say.
std::string adviceOn(const Series& series);

}  // namespace loupe
