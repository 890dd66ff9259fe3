#include "model/meaning/families/defaults.h"

#include <algorithm>

#include "model/base/text/text.h"
#include "model/meaning/side_files/side_files.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

bool isAlias(const Facts::Row& row) {
  return row.size() == 3;
}

MetadataValue valueOfWord(std::string_view word) {
  if (word == "null") return {};
  if (word == "true" || word == "false") return word == "true";
  if (word == "\"\"") return std::string();
  if (word.starts_with('[') && word.ends_with(']')) {
    MetadataValue list = std::string(word);
    // A word such as [PAD] only looks like a list.
    errorIn([&] { list = settingValueOf(JsonTree::parseList(word, "a default")); });
    return list;
  }
  if (const auto whole = parseNumber<int64_t>(word)) return Scalar(*whole);
  if (const auto real = parseNumber<double>(word)) return Scalar(*real);
  return std::string(word);
}

}  // namespace

Defaults::Defaults(const Facts* section) {
  if (section) rows_ = section->rows();
}

std::vector<std::string_view> Defaults::namesOf(std::string_view key) const {
  for (const Facts::Row& row : rows_)
    if (isAlias(row) && row.front() == key) key = row.back();
  std::vector names{key};
  for (const Facts::Row& row : rows_)
    if (isAlias(row) && row.back() == key) names.push_back(row.front());
  return names;
}

SettingValue Defaults::find(std::string_view key) const {
  for (const Facts::Row& row : rows_)
    if (!isAlias(row) && row.front() == key && row.back() != "?")
      return {SettingValue::Origin::Default, std::string(key), valueOfWord(row.back())};
  return {.key = std::string(key)};
}

bool Defaults::lists(std::string_view key) const {
  return std::ranges::any_of(rows_, [&](const Facts::Row& row) { return row.front() == key; });
}

}  // namespace loupe
