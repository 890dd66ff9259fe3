#include "model/answers/series/trouble.h"

#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"
#include "model/meaning/adapter/adapter.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

constexpr double kMostRmsFactor = 5;
constexpr double kMostLargestFactor = 20;
constexpr double kMostChangeFactor = 10;
constexpr double kMostDriftFactor = 100;
/// Hardly any weight is trained beyond this.
constexpr double kMostLearntRms = 10;
/// A tensor that has changed by this much has little left of what it was.
constexpr double kUpheaval = 0.5;

using enum Series::Trouble::Kind;

struct Symptom {
  Series::Trouble::Kind kind = Nan;
  /// Infinite for NaN and Inf.
  double gravity = 0;
  std::string what;
};

/// An optimizer's moments and a batch norm's statistics swing widely in a sound run.
bool shouldBeSteady(const Series::Track& track, const StepValues& values) {
  return track.isReal && values.finite > 1 &&
         !Tags(track.name).has(Tag::OptimizerState, Tag::RunningStatistic);
}

class StepJudge {
public:
  StepJudge(const Series& series, size_t step) : series_(series), step_(step) {}

  std::optional<Symptom> symptomOf(const Series::Track& track) const {
    const auto& now = track.values[step_];
    if (!now) return std::nullopt;
    if (now->nan > 0) return Symptom{Nan, HUGE_VAL, "has " + plural(now->nan, "NaN")};
    const auto before = step_ > 0 ? track.values[step_ - 1] : std::nullopt;
    // A mask or an observer's bound has infinities from the start.
    const bool mayBeInfinite = Tags(track.name).has(Tag::Mask, Tag::Bound);
    if (now->inf > (mayBeInfinite ? before.value_or(*now).inf : 0))
      return Symptom{Infinity, HUGE_VAL, "has " + plural(now->inf, "infinite value")};
    if (!before || !shouldBeSteady(track, *now) || now->rms == before->rms ||
        isGrowingFromZero(track, *before, *now))
      return std::nullopt;
    const auto moves = [](std::string_view deed, std::string_view measure, double from, double to) {
      return fmt::format("{}, its {} going from {} to {}", deed, measure, rounded(from, 3), rounded(to, 3));
    };
    const double growth = now->rms / before->rms;
    if (growth > kMostRmsFactor)
      return Symptom{BlowUp, std::min(growth, 1e300), moves("blows up", "RMS", before->rms, now->rms)};
    if (growth < 1 / kMostRmsFactor)
      return Symptom{Collapse, std::min(1 / growth, 1e300), moves("collapses", "RMS", before->rms, now->rms)};
    if (now->maxAbs > kMostLargestFactor * before->maxAbs)
      return Symptom{Spike, kMostRmsFactor,
                     moves("has a spike", "largest value", before->maxAbs, now->maxAbs)};
    const double first = track.values.front().value_or(*now).rms;
    if (now->rms > kMostLearntRms && first > 0 && now->rms > kMostDriftFactor * first)
      return Symptom{Runaway, kMostRmsFactor,
                     moves("runs away", "RMS", first, now->rms) + " since the first step"};
    return upheavalOf(track, now->change.value_or(0));
  }

private:
  double numberAt(size_t step) const { return static_cast<double>(series_.steps[step].number); }

  /// A bias or a LoRA's B starts at zero. With a warm-up it grows with the square of the step.
  bool isGrowingFromZero(const Series::Track& track, const StepValues& before, const StepValues& now) const {
    constexpr double kLeastRandomStart = 1e-3;
    const bool mayStartAtZero = before.rms < kLeastRandomStart ||
                                track.values.front().value_or(before).rms == 0 ||
                                Tags(track.name).has(Tag::Bias) || startsAtZero(track.name);
    if (now.rms < before.rms || now.rms > kMostLearntRms || !mayStartAtZero) return false;
    if (before.rms == 0 || numberAt(step_ - 1) == 0) return true;
    const double later = numberAt(step_) / numberAt(step_ - 1);
    return now.rms <= kMostRmsFactor * later * later * before.rms;
  }

  std::optional<Symptom> upheavalOf(const Series::Track& track, double change) const {
    if (change <= kUpheaval) return std::nullopt;
    // By the step, since the saves need not be evenly spaced.
    const auto paceAt = [&](size_t step, double amount) {
      return amount / std::max(numberAt(step) - numberAt(step - 1), 1.0);
    };
    std::optional<double> fastest;
    for (size_t step = 1; step < step_; ++step)
      if (const auto earlier = track.values[step].value_or(StepValues()).change)
        fastest = std::max(fastest.value_or(0), paceAt(step, *earlier));
    if (!fastest || paceAt(step_, change) <= kMostChangeFactor * *fastest) return std::nullopt;
    return Symptom{Upheaval, std::min(change, kMostRmsFactor),
                   fmt::format("changes by {} times its size, far more than before", rounded(change, 2))};
  }

  const Series& series_;
  size_t step_;
};

}  // namespace

std::optional<Series::Trouble> firstTroubleIn(const Series& series) {
  for (int step = 0; step < std::ssize(series.steps); ++step) {
    const StepJudge judge(series, step);
    Series::Trouble trouble{.step = step, .others = -1};
    double gravest = 0;
    for (int tensor = 0; tensor < std::ssize(series.tensors); ++tensor) {
      std::optional<Symptom> symptom = judge.symptomOf(series.tensors[tensor]);
      if (!symptom) continue;
      ++trouble.others;
      if (symptom->gravity <= gravest) continue;
      gravest = symptom->gravity;
      trouble.kind = symptom->kind;
      trouble.tensor = tensor;
      trouble.what = std::move(symptom->what);
    }
    if (gravest > 0) return trouble;
  }
  return std::nullopt;
}

}  // namespace loupe
