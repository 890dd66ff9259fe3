#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace loupe {

/// The positions of the names in the order in which their modules presumably run: inputs, the layers by their
/// numbers, and then the rest. Within a layer, attention comes before the feed-forward part, and a module
/// follows its parts.
std::vector<int> runningOrderOf(std::span<const std::string_view> names);

}  // namespace loupe
