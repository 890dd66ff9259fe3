#include "model/answers/tracing/attempt.h"

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

/// A converter's layout has a few; rows in no order would have one for every two.
constexpr size_t kMostStretches = 256;
/// Each has a bit while it is followed.
constexpr int64_t kMostFollowedLines = 1 << 24;
/// In units of Effort.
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

double toleranceFor(Likeness likeness, const Stock& source, const Stock& target) {
  if (likeness == Likeness::Exact) return kExactError;
  // A window's error strays further from the usual one than a whole tensor's. Unrelated values give 1.4.
  const double ofDTypes = std::clamp(4 * std::hypot(source.noise, target.noise), kExactError, 0.75);
  return likeness == Likeness::Loose ? std::max(ofDTypes, 0.5) : ofDTypes;
}

Attempt::Attempt(const Stock& source, Lines ofSource, const Stock& target, Lines ofTarget, Likeness likeness,
                 Effort& effort)
    : sourceStock_(source),
      source_(*source.tensor, ofSource, effort.stop()),
      target_(*target.tensor, ofTarget, effort.stop()),
      first_(target.firstFree),
      length_(std::min(source_.sheet().count - source.takenLines, target_.sheet().count - first_)),
      forgives_(likeness == Likeness::Loose),
      tolerance_(toleranceFor(likeness, source, target)),
      effort_(effort) {}

Stretches Attempt::test(std::span<const Walk> walks) {
  Stretches stretches;
  int64_t done = 0;
  for (const Walk& walk : walks) {
    if (done + walk.size() > length_) return {};
    const bool isSurelyFree = sourceStock_.takenLines == 0 ||
                              (sourceStock_.taken.empty() && walk.isRun() && sourceStock_.isFree(walk.start));
    for (int64_t number = 0; !isSurelyFree && number < walk.size(); ++number)
      if (!sourceStock_.isFree(walk.at(number))) return {};
    const auto stretch = probe(walk, first_ + done);
    if (!stretch) return {};
    stretches.push_back(*stretch);
    done += walk.size();
  }
  return done == length_ ? stretches : Stretches();
}

std::optional<Stretch> Attempt::probe(const Walk& walk, int64_t targetLine) {
  const Sheet& sheet = source_.sheet();
  const int64_t count = sheet.isWide() ? 17 : std::min<int64_t>(walk.size(), 512);
  effort_.spend(17 * kCostOfReading);
  std::vector<float> source;
  std::vector<float> target;
  for (int64_t sample = 0; sample < count; ++sample) {
    const int64_t number = spread(sample, count, walk.size());
    if (sheet.isWide()) {
      // Windows from all along the lines show whether their values kept their order.
      const int64_t from = spread(sample * 5 % count, count, sheet.width - sheet.window() + 1);
      source_.append(walk.at(number), from, source);
      target_.append(targetLine + number, from, target);
    } else {
      std::ranges::copy(source_.start(walk.at(number)), std::back_inserter(source));
      std::ranges::copy(target_.start(targetLine + number), std::back_inserter(target));
    }
  }
  const Samples samples{source, target, static_cast<size_t>(sheet.isWide() ? sheet.window() : kWindow),
                        forgives_};
  const Fit fit = bestFit(samples);
  if (fit.error > tolerance_) return std::nullopt;
  return Stretch{walk, withRoundNumber(fit, samples), isConstant(target)};
}

Samples Attempt::samplesOf(int64_t sourceLine, int64_t targetLine) {
  effort_.spend(kCostOfLine);
  return {source_.start(sourceLine), target_.start(targetLine), kWindow};
}

std::optional<int64_t> Attempt::findSource(int64_t targetLine, const Stock& stock,
                                           const std::optional<Fit>& fit) {
  // Trained lines can be much alike, so the first that will do may not be the best.
  constexpr int64_t kLinesPastTheFirst = 256;
  std::optional<int64_t> best;
  double least = fit ? fit->error : tolerance_;
  int64_t end = source_.sheet().count;
  for (int64_t line = stock.firstFree; line < end; ++line) {
    if (!stock.isFree(line)) continue;
    const Samples samples = samplesOf(line, targetLine);
    const double error = fit ? errorAfter(fit->change, samples) : bestFit(samples).error;
    if (error > least || (best && error == least)) continue;
    if (error <= kExactError) return line;
    if (!best) end = std::min(end, line + kLinesPastTheFirst);
    best = line;
    least = error;
  }
  return best;
}

bool Attempt::holds(const Walk& walk, int64_t targetLine, const Stock& stock, const Fit& fit) {
  for (int64_t number = 0, size = walk.size(); number < size; ++number) {
    const int64_t line = walk.at(number);
    if (line >= source_.sheet().count || !stock.isFree(line) ||
        errorAfter(fit.change, samplesOf(line, targetLine + number)) > fit.error)
      return false;
  }
  return true;
}

Walk Attempt::walkFrom(int64_t sourceLine, int64_t targetLine, Stock& stock) {
  // From here on, its error is the most that a line may have.
  const Samples opening = samplesOf(sourceLine, targetLine);
  Fit fit = bestFit(opening);
  const bool isExact = fit.error <= kExactError && !isConstant(opening.target) && fit.change;
  fit.error = isExact ? 10 * kExactError : tolerance_;

  Walk walk{sourceLine};
  stock.take(source_.sheet(), walk);
  const int64_t room = first_ + length_ - targetLine;
  // Each round asks where the next copy of the walk so far starts, and how many follow at that distance.
  for (int64_t size = 1; 2 * size <= room; size = walk.size()) {
    const auto next = findSource(targetLine + size, stock, fit);
    if (!next) break;
    Walk::Loop loop{1, *next - sourceLine};
    for (Walk copy = walk; (loop.count + 1) * size <= room; ++loop.count) {
      copy.start += loop.step;
      if (!holds(copy, targetLine + loop.count * size, stock, fit)) break;
      stock.take(source_.sheet(), copy);
    }
    if (loop.count == 1) break;
    walk.loops.insert(walk.loops.begin(), loop);
  }
  return walk;
}

Stretches Attempt::follow(bool fromAnywhere) {
  if (source_.sheet().count > kMostFollowedLines) return {};
  if (!fromAnywhere && bestFit(samplesOf(sourceStock_.firstFree, first_)).error > tolerance_) return {};
  Stock stock = sourceStock_;
  Stretches stretches;
  for (int64_t line = first_; line < first_ + length_; line += stretches.back().walk.size()) {
    const auto start =
        line == first_ && !fromAnywhere ? stock.firstFree : findSource(line, stock, std::nullopt);
    const auto stretch = start && stretches.size() < kMostStretches
                             ? probe(walkFrom(*start, line, stock), line)
                             : std::nullopt;
    if (!stretch) return {};
    stretches.push_back(*stretch);
  }
  return stretches;
}

}  // namespace loupe
