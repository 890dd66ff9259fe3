#include "model/answers/tracing/attempt.h"

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

/// A converter's layout has a few; rows in no order would have one for every two.
constexpr size_t kMostSegments = 256;
/// Following lines one by one takes a bit of memory for each.
constexpr int64_t kMostFollowedLines = 1 << 24;
/// In units of SearchBudget.
constexpr int64_t kCostOfReading = 300;
constexpr int64_t kCostOfLine = 15;

/// Spreads `samples` numbers over those below `count`, unevenly, so that they fall in with no period. The
/// first and the last are among them.
int64_t spread(int64_t sample, int64_t samples, int64_t count) {
  if (sample + 1 == samples) return count - 1;
  const double within = std::fmod(sample * 0.6180339887, 1);
  return std::min(static_cast<int64_t>((sample + within) * count / samples), count - 1);
}

}  // namespace

double toleranceFor(Strictness strictness, const LineUsage& source, const LineUsage& target) {
  if (strictness == Strictness::Exact) return kExactError;
  // A window's error strays further from the usual one than a whole tensor's. Unrelated values give 1.4.
  const double ofDTypes = std::clamp(4 * std::hypot(source.noise, target.noise), kExactError, 0.75);
  return strictness == Strictness::Loose ? std::max(ofDTypes, 0.5) : ofDTypes;
}

Attempt::Attempt(const LineUsage& source, Lines ofSource, const LineUsage& target, Lines ofTarget,
                 Strictness strictness, SearchBudget& budget)
    : sourceUsage_(source),
      source_(*source.tensor, ofSource, budget.stop()),
      target_(*target.tensor, ofTarget, budget.stop()),
      first_(target.firstFree),
      length_(std::min(source_.geometry().count - source.takenLines, target_.geometry().count - first_)),
      ignoresDamage_(strictness == Strictness::Loose),
      tolerance_(toleranceFor(strictness, source, target)),
      budget_(budget) {}

Segments Attempt::test(std::span<const StridedRange> ranges) {
  Segments segments;
  int64_t done = 0;
  for (const StridedRange& range : ranges) {
    if (done + range.size() > length_) return {};
    const bool isSurelyFree = sourceUsage_.takenLines == 0 || (sourceUsage_.taken.empty() && range.isRun() &&
                                                               sourceUsage_.isFree(range.start));
    for (int64_t number = 0; !isSurelyFree && number < range.size(); ++number)
      if (!sourceUsage_.isFree(range.at(number))) return {};
    const auto segment = probe(range, first_ + done);
    if (!segment) return {};
    segments.push_back(*segment);
    done += range.size();
  }
  return done == length_ ? segments : Segments();
}

std::optional<Segment> Attempt::probe(const StridedRange& range, int64_t targetLine) {
  const LineGeometry& geometry = source_.geometry();
  const int64_t count = geometry.isWide() ? 17 : std::min<int64_t>(range.size(), 512);
  budget_.spend(17 * kCostOfReading);
  std::vector<float> source;
  std::vector<float> target;
  for (int64_t sample = 0; sample < count; ++sample) {
    const int64_t number = spread(sample, count, range.size());
    if (geometry.isWide()) {
      // Windows from all along the lines show whether their values kept their order.
      const int64_t from = spread(sample * 5 % count, count, geometry.width - geometry.window() + 1);
      source_.append(range.at(number), from, source);
      target_.append(targetLine + number, from, target);
    } else {
      std::ranges::copy(source_.start(range.at(number)), std::back_inserter(source));
      std::ranges::copy(target_.start(targetLine + number), std::back_inserter(target));
    }
  }
  const PairedSamples samples{
      source, target, static_cast<size_t>(geometry.isWide() ? geometry.window() : kWindow), ignoresDamage_};
  const Fit fit = bestFit(samples);
  if (fit.error > tolerance_) return std::nullopt;
  return Segment{range, withRoundNumber(fit, samples), isConstant(target)};
}

PairedSamples Attempt::samplesOf(int64_t sourceLine, int64_t targetLine) {
  budget_.spend(kCostOfLine);
  return {source_.start(sourceLine), target_.start(targetLine), kWindow};
}

std::optional<int64_t> Attempt::findSource(int64_t targetLine, const LineUsage& usage,
                                           const std::optional<Fit>& fit) {
  // Trained lines can be much alike, so the first that will do may not be the best.
  constexpr int64_t kLinesPastTheFirst = 256;
  std::optional<int64_t> best;
  double least = fit ? fit->error : tolerance_;
  int64_t end = source_.geometry().count;
  for (int64_t line = usage.firstFree; line < end; ++line) {
    if (!usage.isFree(line)) continue;
    const PairedSamples samples = samplesOf(line, targetLine);
    const double error = fit ? errorAfter(fit->change, samples) : bestFit(samples).error;
    if (error > least || (best && error == least)) continue;
    if (error <= kExactError) return line;
    if (!best) end = std::min(end, line + kLinesPastTheFirst);
    best = line;
    least = error;
  }
  return best;
}

bool Attempt::holds(const StridedRange& range, int64_t targetLine, const LineUsage& usage, const Fit& fit) {
  for (int64_t number = 0, size = range.size(); number < size; ++number) {
    const int64_t line = range.at(number);
    if (line >= source_.geometry().count || !usage.isFree(line) ||
        errorAfter(fit.change, samplesOf(line, targetLine + number)) > fit.error)
      return false;
  }
  return true;
}

StridedRange Attempt::rangeFrom(int64_t sourceLine, int64_t targetLine, LineUsage& usage) {
  // From here on, its error is the most that a line may have.
  const PairedSamples start = samplesOf(sourceLine, targetLine);
  Fit fit = bestFit(start);
  const bool isExact = fit.error <= kExactError && !isConstant(start.target) && fit.change;
  fit.error = isExact ? 10 * kExactError : tolerance_;

  StridedRange range{sourceLine};
  usage.take(source_.geometry(), range);
  const int64_t room = first_ + length_ - targetLine;
  // Each round asks where the next copy of the range so far starts, and how many follow at that distance.
  for (int64_t size = 1; 2 * size <= room; size = range.size()) {
    const auto next = findSource(targetLine + size, usage, fit);
    if (!next) break;
    StridedRange::Loop loop{1, *next - sourceLine};
    for (StridedRange copy = range; (loop.count + 1) * size <= room; ++loop.count) {
      copy.start += loop.step;
      if (!holds(copy, targetLine + loop.count * size, usage, fit)) break;
      usage.take(source_.geometry(), copy);
    }
    if (loop.count == 1) break;
    range.loops.insert(range.loops.begin(), loop);
  }
  return range;
}

Segments Attempt::follow(Start start) {
  if (source_.geometry().count > kMostFollowedLines) return {};
  const bool knowsFirstLine = start == Start::AtFirstFreeLine;
  if (knowsFirstLine && bestFit(samplesOf(sourceUsage_.firstFree, first_)).error > tolerance_) return {};

  LineUsage usage = sourceUsage_;
  Segments segments;
  for (int64_t line = first_; line < first_ + length_; line += segments.back().range.size()) {
    const auto sourceLine =
        line == first_ && knowsFirstLine ? usage.firstFree : findSource(line, usage, std::nullopt);
    if (!sourceLine || segments.size() == kMostSegments) return {};
    const auto segment = probe(rangeFrom(*sourceLine, line, usage), line);
    if (!segment) return {};
    segments.push_back(*segment);
  }
  return segments;
}

}  // namespace loupe
