#pragma once

#include "model/answers/tracing/fit.h"
#include "model/answers/tracing/line_usage.h"

namespace loupe {

/// Lines of a source that became the next lines of a target.
struct Segment {
  StridedRange range;
  Fit fit;
  bool isConstant = false;
};

using Segments = std::vector<Segment>;

/// How alike two sets of values must be.
enum class Strictness : uint8_t {
  Exact,
  AsDTypesAllow,
  Loose,  ///< as after a fine-tune, or with a part damaged
};

double toleranceFor(Strictness strictness, const LineUsage& source, const LineUsage& target);

/// Looks for the way in which the free lines of one source fill the next lines of one target, until either
/// has none left. It reads samples, so what it finds is only a proposal.
class Attempt {
public:
  Attempt(const LineUsage& source, Lines ofSource, const LineUsage& target, Lines ofTarget,
          Strictness strictness, SearchBudget& budget);

  int64_t length() const { return length_; }
  /// Empty unless the samples bear these ranges out.
  Segments test(std::span<const StridedRange> ranges);
  enum class Start : uint8_t { AtFirstFreeLine, Anywhere };
  /// Follows the lines one by one. Empty if a line has no source, or their order has no pattern.
  Segments follow(Start start);

private:
  std::optional<Segment> probe(const StridedRange& range, int64_t targetLine);
  PairedSamples samplesOf(int64_t sourceLine, int64_t targetLine);
  /// With no `fit` to hold to, any arithmetic will do.
  std::optional<int64_t> findSource(int64_t targetLine, const LineUsage& usage,
                                    const std::optional<Fit>& fit);
  bool holds(const StridedRange& range, int64_t targetLine, const LineUsage& usage, const Fit& fit);
  /// The longest that starts at these lines. Its lines are marked as taken.
  StridedRange rangeFrom(int64_t sourceLine, int64_t targetLine, LineUsage& usage);

  const LineUsage& sourceUsage_;
  LineReader source_;
  LineReader target_;
  int64_t first_;
  int64_t length_;
  bool ignoresDamage_;
  double tolerance_;
  SearchBudget& budget_;
};

}  // namespace loupe
