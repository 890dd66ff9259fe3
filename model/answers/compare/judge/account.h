#pragma once

#include "model/answers/compare/judge/evidence.h"

namespace loupe {

/// How many items of one part have ended in each way.
struct AccountTally {
  int64_t kept = 0;
  int64_t harmless = 0;
  int64_t unchecked = 0;
  int64_t changed = 0;

  bool isEmpty() const { return kept + harmless + unchecked + changed == 0; }
  /// The gravest that any item has.
  Standing standing() const;
  /// "1 changed, 271 kept, 2 harmless"
  std::string text() const;
};

struct UncheckedItem {
  AccountPart part = AccountPart::Weights;
  std::string name;
  std::string reason;
  /// Whether it is a tensor whose values were found, but whose place no rule confirms.
  bool isInferred = false;
};

inline constexpr std::array kAccountParts{AccountPart::Weights, AccountPart::Settings, AccountPart::Prompt,
                                          AccountPart::Outputs};

/// "Weights"
std::string_view titleOf(AccountPart part);

/// Every tensor, key and side file of both sides, by how it has ended.
struct Account {
  std::array<AccountTally, kAccountParts.size()> tallies;
  std::vector<UncheckedItem> unchecked;

  const AccountTally& of(AccountPart part) const { return tallies[static_cast<size_t>(part)]; }
  /// "6 settings and the tokenizer were not checked". It leaves out the inferred tensors, and may so be
  /// empty.
  std::string uncheckedText() const;
};

Account accountOf(const Comparison& comparison, const Evidence& evidence);

}  // namespace loupe
