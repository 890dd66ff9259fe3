#include <algorithm>
#include <cmath>
#include <map>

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

}  // namespace

std::string_view nameOf(MergeVerdict verdict) {
  return std::array{"correct", "not_merged", "twice", "other_factor",
                    "unchecked"}[static_cast<size_t>(verdict)];
}

std::string TargetMerge::text(bool withReason) const {
  if (!withReason) return verdictText(verdict, rounded(factorOf(this), 2));
  return fmt::format("{}{}{}{}", verdictText(verdict, rounded(factorOf(this), 2)),
                     obstacle.empty() ? "" : ": ", obstacle,
                     differsOtherwise && obstacle.empty() ? ", and changed in other ways" : "");
}

std::string MergeReport::headline(bool withReason) const {
  std::map<MergeVerdict, std::vector<const TargetMerge*>> byVerdict;
  for (const TargetMerge& target : targets) byVerdict[target.verdict].push_back(&target);
  std::vector<std::string> parts;
  parts.reserve(byVerdict.size());
  for (const auto& [verdict, members] : byVerdict) {
    const bool givesReason = withReason && verdict == MergeVerdict::Unclear;
    parts.push_back(
        fmt::format("{}{}{}", byVerdict.size() > 1 ? plural(std::ssize(members), "target") + " " : "",
                    verdictText(verdict, factorText(members)),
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

bool MergeReport::isCorrect() const {
  return otherDifferences == 0 && std::ranges::all_of(targets, [](const TargetMerge& target) {
           return target.verdict == MergeVerdict::Correct && !target.differsOtherwise;
         });
}

}  // namespace loupe
