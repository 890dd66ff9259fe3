#pragma once

#include <map>
#include <string>

namespace loupe {

/// How an item of a comparison ends. Of two that are found for one item, the later in this list counts.
enum class Standing : uint8_t {
  Kept,       ///< it is equal, follows from the source by a rule, or is shown to be its rounding
  Harmless,   ///< a data file says that it changes no output
  Unchecked,  ///< anything else
  Changed,    ///< a finding says how
};

/// What a verdict rests on.
enum class AccountPart : uint8_t { Weights, Settings, Prompt, Outputs };

struct Outcome {
  Standing standing = Standing::Kept;
  /// Why it is harmless or not checked: "only training uses it".
  std::string reason;
  AccountPart part = AccountPart::Settings;

  static Outcome kept() { return {}; }
  static Outcome changed() { return {Standing::Changed}; }
  static Outcome harmless(std::string reason) { return {Standing::Harmless, std::move(reason)}; }
  static Outcome unchecked(std::string reason) { return {Standing::Unchecked, std::move(reason)}; }
};

/// The keys and side files of two models, each with how it has ended. A key of a side file is named as by
/// `sideKey`.
class Ledger {
public:
  using Items = std::map<std::string, Outcome, std::less<>>;

  void settle(const std::string& item, Outcome outcome) {
    const auto [entry, isNew] = items_.try_emplace(item, outcome);
    if (!isNew && outcome.standing > entry->second.standing) entry->second = std::move(outcome);
  }

  bool has(std::string_view item) const { return items_.contains(item); }
  const Items& items() const { return items_; }

private:
  Items items_;
};

}  // namespace loupe
