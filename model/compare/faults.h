#pragma once

#include "model/compare/comparison.h"

namespace loupe {

/// Says what is wrong with these pairs of a conversion and where, a clause for each cause. The cause with the
/// most pairs comes first.
std::vector<std::string> describeFaults(const Comparison& comparison, std::span<const Pair* const> faulty);

/// "a", "a and b", "a, b and c", or "a, b and 3 more" past `most`.
std::string listed(std::vector<std::string> items, size_t most);

}  // namespace loupe
