#include "model/answers/series/log_jumps.h"

#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"

namespace loupe {
namespace {

using Log = std::vector<Series::Logged>;

constexpr double kLearningRateFactor = 3;
constexpr double kGradientNormFactor = 10;

/// What an entry is set against, and how high it may go.
struct Level {
  double usual = 0;
  double most = HUGE_VAL;
};

/// A warm-up rises in proportion to the step, and a schedule may start again from its peak.
Level learningRateLevel(const Log& log, size_t entry) {
  const auto [step, value] = log[entry - 1];
  if (!(value > 0) || step <= 0) return {};
  const double ofWarmUp = value * static_cast<double>(log[entry].step) / static_cast<double>(step);
  if (log[entry].value <= kLearningRateFactor * ofWarmUp) return {};
  const double peak = std::ranges::max(std::span(log).first(entry), {}, &Series::Logged::value).value;
  return {value, std::max(kLearningRateFactor * ofWarmUp, 2 * peak)};
}

/// Gradient norms scatter, so the level is the median of the last few.
Level gradientNormLevel(const Log& log, size_t entry) {
  constexpr size_t kMostEntries = 20;
  constexpr size_t kFewestEntries = 3;
  std::vector<double> values;
  for (size_t earlier = entry - std::min(entry, kMostEntries); earlier < entry; ++earlier)
    if (std::isfinite(log[earlier].value) && log[earlier].value > 0) values.push_back(log[earlier].value);
  if (values.size() < kFewestEntries) return {};
  std::ranges::sort(values);
  const double median = values[values.size() / 2];
  return {median, kGradientNormFactor * median};
}

std::vector<LogJump> allJumpsIn(const Log& log, std::string_view noun, Level (*levelOf)(const Log&, size_t)) {
  std::vector<LogJump> jumps;
  for (size_t entry = 1; entry < log.size(); ++entry) {
    const Level level = levelOf(log, entry);
    const auto isUsual = [&](const Series::Logged& each) { return each.value <= level.most; };
    const auto [step, value] = log[entry];
    if (level.usual == 0 || isUsual(log[entry])) continue;
    bool wasEverFinite = false;
    for (; entry < log.size() && !isUsual(log[entry]); ++entry)
      wasEverFinite = wasEverFinite || std::isfinite(log[entry].value);
    // In F16, the loss scaler skips the steps whose gradients overflow. That is routine.
    if (!wasEverFinite && entry < log.size()) continue;
    jumps.push_back({step, entry < log.size() ? std::optional(log[entry].step) : std::nullopt,
                     fmt::format("the {} jumps from {} to {} at step {}", noun, rounded(level.usual, 2),
                                 rounded(value, 2), step)});
  }
  return jumps;
}

/// Whether it began before the trouble, and was not over at the last sound step.
bool mayHaveCausedTrouble(const LogJump& jump, const Series& series) {
  if (!series.trouble) return true;
  const int bad = series.trouble->step;
  const int64_t sound = bad > 0 ? series.steps[bad - 1].number : 0;
  return jump.step <= series.steps[bad].number && jump.end.value_or(INT64_MAX) > sound;
}

std::optional<LogJump> firstThatMatters(const std::vector<LogJump>& jumps, const Series& series) {
  const auto first =
      std::ranges::find_if(jumps, [&](const LogJump& jump) { return mayHaveCausedTrouble(jump, series); });
  return first == jumps.end() ? std::nullopt : std::optional(*first);
}

std::optional<LogJump> learningRateJumpIn(const Series& series) {
  return firstThatMatters(allJumpsIn(series.log.learningRate, "learning rate", learningRateLevel), series);
}

}  // namespace

std::vector<LogJump> jumpsIn(const Series& series) {
  std::vector<LogJump> chosen;
  for (const std::optional<LogJump>& jump :
       {learningRateJumpIn(series),
        firstThatMatters(allJumpsIn(series.log.gradientNorm, "gradient norm", gradientNormLevel), series)})
    if (jump) chosen.push_back(*jump);
  std::ranges::stable_sort(chosen, {}, &LogJump::step);
  return chosen;
}

std::optional<int> stepToResumeFrom(const Series& series) {
  if (!series.trouble) return std::nullopt;
  // Steps that look sound were harmed by a rate that was too high, but a high norm alone says little.
  const std::optional<LogJump> ofRate = learningRateJumpIn(series);
  const int64_t firstHarmed = ofRate ? ofRate->step : INT64_MAX;
  for (int step = series.trouble->step - 1; step >= 0; --step)
    if (!series.steps[step].isGone && series.steps[step].number < firstHarmed) return step;
  return std::nullopt;
}

std::string adviceOn(const Series& series) {
  std::vector<std::string> texts;
  for (const LogJump& jump : jumpsIn(series)) texts.push_back(jump.text);
  std::string ofLog = texts.empty() ? "" : fmt::format("In the log, {}.", joined(texts, ", and "));
  if (!series.trouble) return ofLog;

  const std::optional<int> step = stepToResumeFrom(series);
  const std::string resuming = step ? fmt::format("Resume from step {}.", series.steps[*step].number)
                                    : "No sound step is left to resume from.";
  return texts.empty() ? resuming : fmt::format("{} {}", resuming, ofLog);
}

}  // namespace loupe
