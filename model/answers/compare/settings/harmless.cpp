#include "model/answers/compare/settings/harmless.h"

#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/json/json_tree.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

bool areInOneRow(const Facts& section, std::string_view a, std::string_view b) {
  return std::ranges::any_of(section.rows(), [&](const Facts::Row& row) {
    return std::ranges::count(row, a) > 0 && std::ranges::count(row, b) > 0;
  });
}

bool listsMeanTheSame(const MetadataArray& a, const MetadataArray& b, SettingsReader reader) {
  if (a.size() != b.size()) return false;
  for (int64_t item = 0; item < a.size(); ++item)
    if (!meanTheSame(a.at(item), b.at(item), reader)) return false;
  return true;
}

}  // namespace

std::optional<Outcome> harmlessBy(std::string_view section, std::string_view name) {
  const Facts::Row* row = facts("harmless", section).rowMatching(name);
  if (!row) return std::nullopt;
  return Outcome::harmless(joined({row->begin() + 1, row->end()}, " "));
}

bool meanTheSame(const MetadataValue& a, const MetadataValue& b, SettingsReader reader) {
  if (areEqual(a, b)) return true;
  const auto* listA = std::get_if<MetadataArrayPtr>(&a);
  const auto* listB = std::get_if<MetadataArrayPtr>(&b);
  if (listA && listB) return listsMeanTheSame(**listA, **listB, reader);

  const auto* wordA = std::get_if<std::string>(&a);
  const auto* wordB = std::get_if<std::string>(&b);
  if (!wordA || !wordB) {
    const bool hasFlag = std::holds_alternative<bool>(a) || std::holds_alternative<bool>(b);
    return hasFlag && statedFlag(a) == statedFlag(b);
  }
  return areInOneRow(facts("models", "synonyms"), *wordA, *wordB) ||
         (reader == SettingsReader::LlamaCpp &&
          areInOneRow(facts("models", "synonyms in llama.cpp"), *wordA, *wordB));
}

}  // namespace loupe
