#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace loupe {

/// Counters for a hot loop. They are narrow, which keeps those in use within the first-level cache, and are
/// carried into wide ones before they could overflow.
class Tally {
public:
  explicit Tally(size_t size) : recent_(size) {}

  size_t size() const { return recent_.size(); }
  int64_t operator[](size_t counter) const {
    return recent_[counter] + (carried_.empty() ? 0 : carried_[counter]);
  }

  /// Whether a run of counters is certainly zero. Weights use few of their type's bit patterns.
  static constexpr size_t kRun = 64;
  bool isZeroFrom(size_t first) const {
    uint32_t any = 0;
    for (size_t i = 0; i < kRun; ++i) any |= recent_[first + i];
    return any == 0 && carried_.empty();
  }

  /// The counters, with room for this many more increments.
  uint32_t* withRoomFor(size_t increments) {
    if (pending_ + increments > std::numeric_limits<uint32_t>::max()) carry();
    pending_ += increments;
    return recent_.data();
  }

private:
  void carry() {
    carried_.resize(size());
    for (size_t counter = 0; counter < size(); ++counter)
      carried_[counter] += std::exchange(recent_[counter], 0);
    pending_ = 0;
  }

  std::vector<uint32_t> recent_;
  std::vector<int64_t> carried_;
  size_t pending_ = 0;
};

}  // namespace loupe
