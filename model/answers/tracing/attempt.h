#pragma once

#include "model/answers/tracing/fit.h"
#include "model/answers/tracing/stock.h"

namespace loupe {

/// Lines of a source that became the next lines of a target.
struct Stretch {
  Walk walk;
  Fit fit;
  bool isConstant = false;
};

using Stretches = std::vector<Stretch>;

/// How alike two sets of values must be.
enum class Likeness : uint8_t {
  Exact,
  AsDTypesAllow,
  Loose,  ///< as after a fine-tune, or with a part damaged
};

double toleranceFor(Likeness likeness, const Stock& source, const Stock& target);

/// Looks for the way in which the free lines of one source fill the next lines of one target, until either
/// has none left. It reads samples, so what it finds is only a proposal.
class Attempt {
public:
  Attempt(const Stock& source, Lines ofSource, const Stock& target, Lines ofTarget, Likeness likeness,
          Effort& effort);

  int64_t length() const { return length_; }
  /// Empty unless the samples bear these walks out.
  Stretches test(std::span<const Walk> walks);
  /// Follows the lines one by one. Unless `fromAnywhere`, it starts at the source's first free line. Empty if
  /// a line has no source, or their order has no pattern.
  Stretches follow(bool fromAnywhere);

private:
  std::optional<Stretch> probe(const Walk& walk, int64_t targetLine);
  Samples samplesOf(int64_t sourceLine, int64_t targetLine);
  /// With no `fit` to hold to, any arithmetic will do.
  std::optional<int64_t> findSource(int64_t targetLine, const Stock& stock, const std::optional<Fit>& fit);
  bool holds(const Walk& walk, int64_t targetLine, const Stock& stock, const Fit& fit);
  /// The longest that starts at these lines. Its lines are taken from the stock.
  Walk walkFrom(int64_t sourceLine, int64_t targetLine, Stock& stock);

  const Stock& sourceStock_;
  SheetReader source_;
  SheetReader target_;
  int64_t first_;
  int64_t length_;
  bool forgives_;
  double tolerance_;
  Effort& effort_;
};

}  // namespace loupe
