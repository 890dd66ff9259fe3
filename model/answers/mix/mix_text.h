#pragma once

#include "model/answers/mix/mix.h"

namespace loupe {

struct MixWords {
  /// "0.6 × Instruct + 0.4 × base, and rounding explains the rest"
  std::string title;
  std::string details;

  std::string headline() const { return details.empty() ? title : title + "; " + details; }
};

/// `parents` has a printable name for each.
MixWords wordsFor(const Mix& mix, std::span<const std::string> parents);
/// With two decimals at most.
std::string shareText(double share);
/// What is notable in one tensor. It may be empty.
std::string remarkOn(const TensorMix& tensor);

}  // namespace loupe
