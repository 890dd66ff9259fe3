#include "views/pages/compare/verdict_banner.h"

#include <algorithm>

#include "model/live/items/qt_text.h"
#include "views/pages/compare/account_bar.h"

namespace loupe {
namespace {

/// A headline that names just a change has room under it for what that change is.
std::string reasonsFor(const Verdict& verdict, const Comparison& comparison) {
  const std::vector<Change>& changes = comparison.sideFiles.changes;
  const auto first = std::ranges::find_if(changes, &Change::isGrave);
  const bool hasRoom = verdict.ground == Verdict::Ground::Settings && verdict.reasons.size() == 1;
  if (hasRoom && first != changes.end()) return first->detail;
  if (verdict.reasons.size() != 1 || verdict.statesCounts) return verdict.details();
  // The account under this line counts a rounded weight as kept.
  const auto isRounded = [](const Pair& pair) { return pair.usualError && pair.differs(); };
  const bool needsCaveat =
      verdict.kind == Verdict::Kind::Faulty && std::ranges::any_of(comparison.pairs, isRounded);
  return (needsCaveat ? "counting rounding as a change, " : "") + comparison.counts();
}

Tone toneOf(const Verdict& verdict, const Comparison& comparison) {
  switch (verdict.kind) {
    case Verdict::Kind::Identical:
    case Verdict::Kind::Faithful: return Tone::Sound;
    case Verdict::Kind::Different: return comparison.isRelationKnown() ? Tone::Related : Tone::Doubtful;
    case Verdict::Kind::Faulty: return Tone::Faulty;
    default: return Tone::Neutral;
  }
}

}  // namespace

VerdictBanner::VerdictBanner(const LiveComparison& live) : live_(live), account_(new AccountBar) {
  addLine(account_);
}

void VerdictBanner::refresh() {
  const Comparison& comparison = live_.comparison();
  const auto& verdict = live_.verdict();
  const auto& failure = live_.failure();
  const bool isOfModels = !live_.sources()[kA].tensor;
  // A side that is a folder of several models only waits for a choice.
  const bool hasBothSides = live_.sources()[kA].document != 0 && live_.sources()[kB].document != 0;
  if (failure && !failure->cancelled)
    display(hasBothSides ? Tone::Faulty : Tone::Neutral, asSentence(failure->message));
  else if (verdict && isOfModels)
    display(toneOf(*verdict, comparison), qt(verdict->title()));
  else
    display(Tone::Neutral, comparison.checkpoints[kA] ? qt(comparison.counts()) : tr("Not paired yet"));
  // The line stays, so that the page does not jump when the verdict comes.
  reasons().setText(verdict && isOfModels ? qt(reasonsFor(*verdict, comparison)) : QString());
  reasons().setVisible(isOfModels);
  account_->display(verdict ? &*verdict : nullptr, tone());
  account_->setVisible(isOfModels && !comparison.isOfDumps);
}

}  // namespace loupe
