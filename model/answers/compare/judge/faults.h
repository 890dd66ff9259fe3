#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// Says what is wrong with these pairs of a conversion and where, a clause for each cause. The cause with the
/// most pairs comes first.
std::vector<std::string> describeFaults(const Comparison& comparison, std::span<const Pair* const> faulty);

}  // namespace loupe
