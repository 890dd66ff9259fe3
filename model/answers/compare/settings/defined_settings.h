#pragma once

#include "model/answers/compare/settings/side_file_differences.h"

/// The sizes and settings that a family file defines, as two sides have them.
namespace loupe {

/// One definition on both sides. Either value is absent if that side does not tell.
struct SettingPair {
  Definition definition;
  std::optional<Quantity> before;
  std::optional<Quantity> after;
  /// Set if it varies by layer and differs in that one.
  std::optional<int> layer;
  /// Whether llama.cpp has the value built in, so that no key of a GGUF can change it.
  bool isBuiltIn = false;

  bool differs() const;
  /// "the RoPE base"
  std::string subject() const;
};

/// Each name that the source's family compares, in the first layer in which the sides differ if there is one.
std::vector<SettingPair> settingPairsOf(const Sizes& before, const Sizes& after);

/// The two are equal to within the rounding of F32, in which GGUF stores them.
bool areEqualInF32(double a, double b);

/// Gives every key that the definition reads on that side this outcome.
void settleKeysBehind(std::string_view name, const Sizes& side, const Outcome& outcome, Ledger& ledger);

/// `places` name the two sides. `gguf` is the changed side, if it is one.
void addSettingChange(const SettingPair& pair, Severity severity, std::array<std::string_view, 2> places,
                      const Checkpoint* gguf, SideFileDifferences& found);

}  // namespace loupe
