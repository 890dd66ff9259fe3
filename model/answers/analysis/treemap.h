#pragma once

#include <span>
#include <vector>

namespace loupe {

struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
};

/// Tiles `room` with a box for each weight, in proportion and as near to square as it can. The weights must
/// be positive and in descending order.
std::vector<Box> squarify(std::span<const double> weights, Box room);

}  // namespace loupe
