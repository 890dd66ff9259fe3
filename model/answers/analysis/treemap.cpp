#include "model/answers/analysis/treemap.h"

#include <algorithm>
#include <numeric>

namespace loupe {
namespace {

/// Of the boxes in a band along a side, the ratio of the long edge to the short in the least square one.
double worstRatio(std::span<const double> band, double sum, double areaPerWeight, double side) {
  const double thickness = sum * areaPerWeight / side;
  return std::max(side * band.front() / sum / thickness, thickness / (side * band.back() / sum));
}

}  // namespace

// The method of Bruls, Huizing and van Wijk: fill a band along the shorter side while that improves it.
std::vector<Box> squarify(std::span<const double> weights, Box room) {
  std::vector<Box> boxes;
  if (room.width <= 0 || room.height <= 0) return {weights.size(), {room.x, room.y}};
  const double areaPerWeight = room.width * room.height / std::reduce(weights.begin(), weights.end());
  while (!weights.empty()) {
    const bool isColumn = room.width >= room.height;
    const double side = std::max(isColumn ? room.height : room.width, 1e-9);
    size_t count = 1;
    double sum = weights.front();
    while (count < weights.size() &&
           worstRatio(weights.first(count + 1), sum + weights[count], areaPerWeight, side) <=
               worstRatio(weights.first(count), sum, areaPerWeight, side))
      sum += weights[count++];

    const double thickness = sum * areaPerWeight / side;
    for (double along = 0; const double weight : weights.first(count)) {
      const double length = side * weight / sum;
      boxes.push_back(isColumn ? Box{room.x, room.y + along, thickness, length}
                               : Box{room.x + along, room.y, length, thickness});
      along += length;
    }
    (isColumn ? room.x : room.y) += thickness;
    (isColumn ? room.width : room.height) -= thickness;
    weights = weights.subspan(count);
  }
  return boxes;
}

}  // namespace loupe
