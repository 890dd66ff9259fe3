#include "model/answers/compare/measure/misplaced.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/answers/compare/measure/known_mistakes.h"
#include "model/answers/tracing/line_geometry.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

/// A model that is unlike its partner all through has nothing misplaced, and should cost little to find so.
constexpr int64_t kMostComparisons = 20'000'000;
constexpr int kMostVainVerifications = 32;

bool isWayOff(const Pair& pair) {
  // Norms differ least, since all are near one value.
  const double least = withoutOnes(pair.mainSide().shape()).size() > 1 ? 0.3 : 0.01;
  if (pair.status() != PairStatus::Changed || pair.mistake() || pair.difference()->finite < 4) return false;
  return pair.error() > std::max(least, 3 * pair.usualError.value_or(0));
}

/// The values of the first row, which stays in place however the heads are reordered.
std::vector<float> firstValuesOf(const PairSide& side, const Work& work) {
  std::vector<float> values;
  errorIn([&] {
    const TensorPtr tensor = side.open();
    Region region(tensor->shape().size());
    for (int64_t room = kWindow, axis = std::ssize(region); axis-- > 0 && room >= 8;
         room /= region[axis].count)
      region[axis].count = std::min(tensor->shape()[axis], room);
    std::vector<float> read(valueCount(region));
    tensor->reader(work.stop)->read(region, read);
    values = std::move(read);
  });
  return values;
}

double gapBetween(const std::vector<float>& a, const std::vector<float>& b) {
  double sum = a.size() == b.size() && !a.empty() ? 0 : INFINITY;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i)
    sum += std::pow(static_cast<double>(a[i]) - b[i], 2);
  return sum;
}

class MisplacedSearch {
public:
  MisplacedSearch(std::vector<Pair>& pairs, const Work& work) : pairs_(pairs), work_(work) {}

  /// `alike` are the numbers of all pairs of one shape.
  void searchAmong(const std::vector<size_t>& alike, std::vector<size_t>& explained) {
    std::vector<std::vector<float>> starts;
    for (size_t own = 0; own < alike.size(); ++own) {
      const size_t number = alike[own];
      work_.throwIfStopped();
      if (!isWayOff(pairs_[number]) || vainVerifications_ >= kMostVainVerifications) continue;
      comparisons_ += std::ssize(alike);
      if (comparisons_ > kMostComparisons) return;
      for (size_t i = starts.size(); i < alike.size(); ++i)
        starts.push_back(firstValuesOf(pairs_[alike[i]].source, work_));
      const std::vector<float> held = firstValuesOf(pairs_[number].converted, work_);
      const auto nearest =
          std::ranges::min_element(starts, {}, [&](const auto& start) { return gapBetween(start, held); });
      const size_t other = alike[nearest - starts.begin()];
      const bool isNear = gapBetween(*nearest, held) < gapBetween(starts[own], held) / 4;
      if (isNear && verify(pairs_[number], pairs_[other].source)) explained.push_back(number);
    }
  }

private:
  /// The mix-up may have come before the transforms or after them.
  bool verify(Pair& pair, const PairSide& other) {
    std::vector sides{other};
    if (other.tensor->shape == pair.source.tensor->shape)
      sides.push_back({other.tensor, pair.source.transforms});
    for (const PairSide& side : sides) {
      Match mixed = pair;
      mixed.source = side;
      bool holds = false;
      errorIn([&] {
        const TensorPair tensors = mixed.open();
        holds = tensors.source->shape() == tensors.converted->shape() &&
                isAccountedFor(pair, errorBetween(tensors, work_), pair.error());
      });
      if (!holds || !pair.measurement) continue;
      pair.measurement->mistake = Mistake{.kind = Mistake::Kind::Misplaced, .heldInstead = other};
      return true;
    }
    ++vainVerifications_;
    return false;
  }

  std::vector<Pair>& pairs_;
  const Work& work_;
  int64_t comparisons_ = 0;
  int vainVerifications_ = 0;
};

}  // namespace

std::vector<size_t> explainMisplaced(std::vector<Pair>& pairs, const Work& work) {
  if (std::ranges::none_of(pairs, isWayOff)) return {};
  std::map<Shape, std::vector<size_t>> byShape;
  for (size_t number = 0; number < pairs.size(); ++number)
    if (const Difference* difference = pairs[number].difference(); difference && difference->finite > 0)
      byShape[withoutOnes(pairs[number].source.shape())].push_back(number);
  std::vector<size_t> explained;
  MisplacedSearch search(pairs, work);
  for (const auto& [shape, alike] : byShape) search.searchAmong(alike, explained);
  return explained;
}

}  // namespace loupe
