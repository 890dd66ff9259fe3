#include "model/answers/compare/judge/dump_order.h"

#include <algorithm>
#include <ranges>

#include "model/base/text/text.h"

namespace loupe {
namespace {

/// No layer shrinks the error of its input by this much.
constexpr double kOutputFactor = 100;

bool keepsOrder(const Checkpoint& checkpoint) {
  const bool may = checkpoint.format == FileFormat::Numpy || checkpoint.format == FileFormat::PyTorch;
  return may && checkpoint.files.size() == 1 &&
         !std::ranges::is_sorted(checkpoint.tensors, {}, &TensorInfo::name);
}

/// What has no layer's number, and errs far more than the first layer after it, cannot have fed that layer.
void putOutputsLast(std::vector<int>& numbers, const Comparison& comparison) {
  std::vector<int> kept;
  std::vector<int> outputs;
  std::optional<double> nextError;
  for (const int number : numbers | std::views::reverse) {
    const Pair& pair = comparison.pairs[number];
    const bool isNumbered = pair.source.tensor->name.find_first_of("0123456789") != std::string::npos;
    const bool isOutput =
        !isNumbered && nextError && pair.error() > std::max(kOutputFactor * *nextError, kFirstHarmlessError);
    (isOutput ? outputs : kept).push_back(number);
    if (isNumbered) nextError = pair.error();
  }
  numbers.assign(kept.rbegin(), kept.rend());
  numbers.insert(numbers.end(), outputs.rbegin(), outputs.rend());
}

}  // namespace

DumpOrder::DumpOrder(const Comparison& comparison, std::vector<int> measured)
    : comparison_(comparison),
      measured_(std::move(measured)),
      roles_(namesOfPairs()),
      order_(roles_.presumed()) {
  if (!tryOrderOf(kA)) tryOrderOf(kB);
}

int DumpOrder::moduleOf(int pair) const {
  return static_cast<int>(std::ranges::lower_bound(measured_, pair) - measured_.begin());
}

const TensorInfo* DumpOrder::tensorOf(int module, size_t side) const {
  return comparison_.pairs[measured_[module]].side(side).tensor;
}

std::vector<int> DumpOrder::pairs() const {
  std::vector<int> numbers(order_.size());
  std::ranges::transform(order_, numbers.begin(), [&](int module) { return measured_[module]; });
  if (basis_ == Divergence::Order::Names) putOutputsLast(numbers, comparison_);
  return numbers;
}

bool DumpOrder::isKnownToPrecede(int pair, int later) const {
  if (basis_ == Divergence::Order::Stored) return true;
  const int first = moduleOf(pair);
  const int second = moduleOf(later);
  if (roles_.cannotRunAfter(first, second)) return true;
  // Files may also have been written afterwards, in the order in which the model lists its modules.
  const bool rolesObject = roles_.cannotRunAfter(second, first) && !comparison_.options.ordersByTime;
  return !times_.empty() && times_[first] < times_[second] && !rolesObject;
}

std::vector<std::string_view> DumpOrder::namesOfPairs() const {
  std::vector<std::string_view> names(measured_.size());
  std::ranges::transform(measured_, names.begin(), [&](int pair) {
    return std::string_view(comparison_.pairs[pair].source.tensor->name);
  });
  return names;
}

bool DumpOrder::tryOrderOf(size_t side) {
  const Checkpoint& checkpoint = *comparison_.checkpoints[side];
  if (checkpoint.isFolderOfTensors) return tryFileTimes(side);
  if (comparison_.options.ordersByTime || !keepsOrder(checkpoint)) return false;
  std::ranges::stable_sort(order_, {}, [&](int module) { return tensorOf(module, side); });
  basis_ = Divergence::Order::Stored;
  return true;
}

bool DumpOrder::tryFileTimes(size_t side) {
  std::vector<int64_t> times(measured_.size());
  for (int module = 0; module < std::ssize(times); ++module)
    times[module] = comparison_.checkpoints[side]->files[tensorOf(module, side)->file].modifiedNanoseconds;
  std::vector<int> byTime = order_;
  std::ranges::stable_sort(byTime, {}, [&](int module) { return times[module]; });
  if (!comparison_.options.ordersByTime && (!roles_.allows(byTime) || mayBeTimesOfCopy(times, side)))
    return false;
  order_ = std::move(byTime);
  times_ = std::move(times);
  basis_ = Divergence::Order::FileTimes;
  return true;
}

bool DumpOrder::mayBeTimesOfCopy(const std::vector<int64_t>& times, size_t side) const {
  const auto pathOf = [&](int module) -> std::string_view {
    return comparison_.checkpoints[side]->files[tensorOf(module, side)->file].path;
  };
  const auto followTheOrder = [&](const auto& isLess) {
    std::vector<int> byName = order_;
    std::ranges::sort(byName, isLess, pathOf);
    return std::ranges::is_sorted(byName, {}, [&](int module) { return times[module]; });
  };
  return followTheOrder(std::less()) || followTheOrder(naturalLess);
}

}  // namespace loupe
