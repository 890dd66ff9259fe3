#include "model/answers/compare/judge/account.h"

#include <algorithm>
#include <set>

#include "model/answers/compare/results/pair_text.h"
#include "model/base/tensor/graph_use.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

std::string subjectOfItem(const UncheckedItem* item) {
  const bool takesArticle = item->part == AccountPart::Prompt || item->part == AccountPart::Outputs;
  return (takesArticle ? "the " : "") + printable(item->name, 100);
}

class Accountant {
public:
  Accountant(const Comparison& comparison, const Evidence& evidence)
      : comparison_(comparison),
        evidence_(evidence),
        faulty_(evidence.faulty.begin(), evidence.faulty.end()) {}

  Account run() {
    const Ledger& ledger = comparison_.sideFiles.ledger;
    for (const Pair& pair : comparison_.pairs) {
      // A tensor that follows from the settings, or states one, has been settled with them.
      const bool isSettled =
          pair.isSetting || (!pair.hasBothSides() && ledger.has(pair.mainSide().tensor->name));
      if (!isSettled) addPair(pair);
    }
    for (const auto& [name, outcome] : ledger.items())
      if (outcome.standing != Standing::Changed || outcome.part != AccountPart::Settings) add(name, outcome);
    // Several keys may state one setting, so it is the changes that are counted.
    for (const Change& change : comparison_.sideFiles.changes)
      if (change.isGrave() && change.finding.code == codes::kSettingChanged)
        ++tallyOf(AccountPart::Settings).changed;
    if (const auto& outputs = comparison_.outputs)
      add("output", {outputs->standing, outputs->reason, AccountPart::Outputs});
    return std::move(account_);
  }

private:
  AccountTally& tallyOf(AccountPart part) { return account_.tallies[static_cast<size_t>(part)]; }

  void add(const std::string& name, const Outcome& outcome) {
    AccountTally& tally = tallyOf(outcome.part);
    switch (outcome.standing) {
      case Standing::Kept: ++tally.kept; return;
      case Standing::Harmless: ++tally.harmless; return;
      case Standing::Changed: ++tally.changed; return;
      case Standing::Unchecked: break;
    }
    ++tally.unchecked;
    account_.unchecked.push_back({outcome.part, name, outcome.reason});
  }

  static bool isInferred(const Pair& pair) { return pair.pairedBy == PairedBy::Values || pair.isUnsure; }

  void addPair(const Pair& pair) {
    Outcome outcome = outcomeOf(pair);
    outcome.part = AccountPart::Weights;
    const bool needsName = outcome.standing == Standing::Unchecked;
    add(needsName ? pair.mainSide().label() : "", outcome);
    if (needsName && !evidence_.unjudged.contains(&pair))
      account_.unchecked.back().isInferred = isInferred(pair) || pair.differs();
  }

  Outcome outcomeOf(const Pair& pair) const {
    if (faulty_.contains(&pair)) return Outcome::changed();
    if (const auto unjudged = evidence_.unjudged.find(&pair); unjudged != evidence_.unjudged.end())
      return Outcome::unchecked(unjudged->second);
    if (pair.status() == PairStatus::SameShape || pair.isPending())
      return Outcome::unchecked("its values were not read");
    if (pair.status() == PairStatus::Explained) return outcomeOfExplained(pair);
    if (!pair.hasBothSides())
      return Outcome::unchecked("it has no source, and the converter may have computed it");
    if (isInferred(pair))
      return Outcome::unchecked("its values were found, but whether a loader wants them there is not known");
    return Outcome::kept();
  }

  Outcome outcomeOfExplained(const Pair& pair) const {
    if (pair.kind == Match::Kind::MayBeTied || pair.hasBothSides()) return Outcome::kept();
    const TensorInfo& tensor = *pair.mainSide().tensor;
    if (tensor.graphUse && tensor.graphUse->isGenerated && !tensor.isGraphConstant())
      return Outcome::unchecked("the exporter has computed it");
    const bool isComputedFromConfig = pair.converted.tensor != nullptr && tensor.name.starts_with("rope_");
    if (isComputedFromConfig && comparison_.crossesFormats())
      return Outcome::unchecked("no known family says how it follows from a config");
    return Outcome::harmless({});
  }

  const Comparison& comparison_;
  const Evidence& evidence_;
  std::set<const Pair*> faulty_;
  Account account_;
};

}  // namespace

Standing AccountTally::standing() const {
  if (changed > 0) return Standing::Changed;
  if (unchecked > 0) return Standing::Unchecked;
  return kept > 0 ? Standing::Kept : Standing::Harmless;
}

std::string AccountTally::text() const {
  std::vector<std::string> parts;
  for (const auto& [count, word] :
       {std::pair{changed, "changed"}, {unchecked, "not checked"}, {kept, "kept"}, {harmless, "harmless"}})
    if (count > 0) parts.push_back(fmt::format("{} {}", groupDigits(count), word));
  return joined(parts, ", ");
}

std::string Account::uncheckedText() const {
  std::array<std::vector<const UncheckedItem*>, kAccountParts.size()> byPart;
  std::vector<const UncheckedItem*> all;
  for (const UncheckedItem& item : unchecked)
    if (!item.isInferred) byPart[static_cast<size_t>(item.part)].push_back(all.emplace_back(&item));
  if (all.empty()) return {};

  std::vector<std::string> subjects;
  for (const AccountPart part : kAccountParts) {
    const std::vector<const UncheckedItem*>& items = byPart[static_cast<size_t>(part)];
    if (items.size() > 1 && part != AccountPart::Prompt)
      subjects.push_back(plural(std::ssize(items), part == AccountPart::Weights ? "tensor" : "setting"));
    else
      std::ranges::transform(items, std::back_inserter(subjects), subjectOfItem);
  }
  if (all.size() > 1) return listed(std::move(subjects), 4) + " were not checked";
  return fmt::format("{} was not checked: {}", subjects.front(), all.front()->reason);
}

std::string_view titleOf(AccountPart part) {
  constexpr auto kTitles = std::to_array<std::string_view>({"Weights", "Settings", "Prompt", "Outputs"});
  return kTitles[static_cast<size_t>(part)];
}

Account accountOf(const Comparison& comparison, const Evidence& evidence) {
  return Accountant(comparison, evidence).run();
}

}  // namespace loupe
