#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/answers/merge/merge_check.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

std::string verdictText(MergeVerdict verdict, const std::string& factor) {
  switch (verdict) {
    case MergeVerdict::Correct: return "merged correctly";
    case MergeVerdict::NotMerged: return "not merged";
    case MergeVerdict::Twice: return "merged twice";
    case MergeVerdict::OtherFactor: return "merged with factor " + factor;
    default: return "not checked";
  }
}

double factorOf(const TargetMerge* target) {
  return target->appliedFactor.value_or(0);
}

bool haveOneObstacle(const std::vector<const TargetMerge*>& targets) {
  return std::ranges::count(targets, targets.front()->obstacle, &TargetMerge::obstacle) ==
         std::ssize(targets);
}

/// One number if the targets agree on it.
std::string factorText(std::vector<const TargetMerge*> targets) {
  std::ranges::sort(targets, {}, factorOf);
  const double median = factorOf(targets[targets.size() / 2]);
  const bool agree = std::ranges::all_of(targets, [&](const TargetMerge* target) {
    return std::abs(factorOf(target) - median) <= target->tolerance;
  });
  return agree ? rounded(median, 2)
               : fmt::format("{} to {}", rounded(factorOf(targets.front()), 2),
                             rounded(factorOf(targets.back()), 2));
}

std::string wholePercentText(double share) {
  return fmt::format("{:.0f}%", 100 * share);
}

/// Whether every target that was measured differs by more than its update and the dtypes explain.
bool failsEverywhere(const std::vector<TargetMerge>& targets) {
  const auto isMeasured = [](const TargetMerge& target) { return target.factor.has_value(); };
  const int64_t measured = std::ranges::count_if(targets, isMeasured);
  return measured > 1 && std::ranges::count(targets, true, &TargetMerge::differsOtherwise) == measured;
}

}  // namespace

std::string_view nameOf(MergeVerdict verdict) {
  return std::array{"correct", "not_merged", "twice", "other_factor",
                    "unchecked"}[static_cast<size_t>(verdict)];
}

std::string TargetMerge::text(bool withReason) const {
  if (verdict == MergeVerdict::Correct && !differsOtherwise && factor && *factor < kLeastSurvival)
    return fmt::format("merged, but {} survived", wholePercentText(*factor));
  if (!withReason) return verdictText(verdict, rounded(factorOf(this), 2));
  return fmt::format("{}{}{}{}", verdictText(verdict, rounded(factorOf(this), 2)),
                     obstacle.empty() ? "" : ": ", obstacle,
                     differsOtherwise && obstacle.empty() ? ", and changed in other ways" : "");
}

std::string MergeReport::headline(bool withReason) const {
  if (failsEverywhere(targets) && otherDifferences > 0)
    return fmt::format("probably made from another base: every target and {} differ",
                       plural(otherDifferences, "other tensor"));
  const Survival survived = survival().value_or(Survival());
  std::map<MergeVerdict, std::vector<const TargetMerge*>> byVerdict;
  for (const TargetMerge& target : targets) byVerdict[target.verdict].push_back(&target);
  std::vector<std::string> parts;
  parts.reserve(byVerdict.size());
  for (const auto& [verdict, members] : byVerdict) {
    const bool givesReason = withReason && verdict == MergeVerdict::Unclear;
    const std::string outcome =
        verdict == MergeVerdict::Correct && survived.isPoor()
            ? fmt::format("merged, but only {} of the update survived the rounding to {}",
                          wholePercentText(survived.share), survived.dtype)
            : verdictText(verdict, factorText(members));
    parts.push_back(fmt::format(
        "{}{}{}", byVerdict.size() > 1 ? plural(std::ssize(members), "target") + " " : "", outcome,
        givesReason ? fmt::format(" ({}{}", members.front()->obstacle,
                                  haveOneObstacle(members) ? ")" : ", among other reasons)")
                    : ""));
  }
  std::string text = joined(parts, ", ");
  if (const int64_t changed = std::ranges::count(targets, true, &TargetMerge::differsOtherwise))
    text += fmt::format("; {} changed in other ways", plural(changed, "target"));
  if (otherDifferences > 0)
    text += fmt::format("; {}{}", plural(otherDifferences, "other tensor"),
                        otherDifferences == 1 ? " differs" : " differ");
  for (const std::string& omission : omissions) text += "; " + omission;
  return text;
}

std::string MergeReport::advice() const {
  if (failsEverywhere(targets) && otherDifferences == 0)
    return "Only the targets differ: it may be a merge into a quantised copy of the base, or of another "
           "adapter.";
  if (failsEverywhere(targets))
    return otherNamedBase ? fmt::format("Try the base that the adapter names: {}", otherNamedBase->text())
                          : "Choose the base that the adapter was merged into.";
  const Survival survived = survival().value_or(Survival());
  if (survived.isPoor())
    return fmt::format("{} of the targeted values did not change. Merge and save in F32, or load the adapter "
                       "beside its base.",
                       wholePercentText(survived.unchangedShare));
  constexpr double kNearlyAll = 0.99;
  return survived.share < kNearlyAll ? fmt::format("{} of the update survived the rounding to {}.",
                                                   wholePercentText(survived.share), survived.dtype)
                                     : "";
}

std::optional<MergeReport::Survival> MergeReport::survival() const {
  double wanted = 0;
  double kept = 0;
  int64_t targeted = 0;
  int64_t unchanged = 0;
  std::set<std::string> dtypes;
  for (const TargetMerge& target : targets) {
    if (target.verdict != MergeVerdict::Correct || target.differsOtherwise || !target.factor) continue;
    wanted += target.squaredUpdate;
    kept += *target.factor * target.squaredUpdate;
    targeted += target.targetedValues;
    unchanged += target.unchangedValues;
    dtypes.insert(target.mergedDtype);
  }
  if (targeted == 0) return std::nullopt;
  return Survival{kept / wanted, static_cast<double>(unchanged) / static_cast<double>(targeted),
                  listed({dtypes.begin(), dtypes.end()}, 3)};
}

bool MergeReport::isCorrect() const {
  return otherDifferences == 0 && std::ranges::all_of(targets, [](const TargetMerge& target) {
           return target.verdict == MergeVerdict::Correct && !target.differsOtherwise;
         });
}

}  // namespace loupe
