#include "model/answers/compare/settings/metadata_differences.h"

#include <algorithm>
#include <unordered_map>

#include "model/answers/compare/settings/harmless.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr size_t kLongestLine = 2000;
constexpr size_t kMostLines = 2000;

std::vector<DiffLine> diffArrays(const MetadataArray& a, const MetadataArray& b, int64_t mostEntries) {
  std::vector<DiffLine> lines(1);
  int64_t changed = 0;
  for (int64_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    if ((i < a.size() && i < b.size() && areEqual(a.at(i), b.at(i))) || ++changed > mostEntries) continue;
    if (i < a.size()) lines.push_back({'-', fmt::format("[{}] {}", i, summaryText(a.at(i), kLongestLine))});
    if (i < b.size()) lines.push_back({'+', fmt::format("[{}] {}", i, summaryText(b.at(i), kLongestLine))});
  }
  lines.front() = {
      ' ',
      fmt::format(
          "{} of {}{}{}", groupDigits(changed), plural(std::max(a.size(), b.size()), "item"),
          changed == 1 ? " differs" : " differ",
          changed > mostEntries ? fmt::format("; these are the first {}", groupDigits(mostEntries)) : "")};
  return lines;
}

/// By the longest common subsequence of lines.
std::vector<DiffLine> diffTexts(std::string_view textA, std::string_view textB) {
  auto a = split(textA, '\n');
  auto b = split(textB, '\n');
  const bool isCut = std::max(a.size(), b.size()) > kMostLines;
  for (auto* lines : {&a, &b}) lines->resize(std::min(lines->size(), kMostLines));
  std::vector common(a.size() + 1, std::vector<uint16_t>(b.size() + 1));
  for (size_t i = a.size(); i-- > 0;)
    for (size_t j = b.size(); j-- > 0;)
      common[i][j] = a[i] == b[j] ? common[i + 1][j + 1] + 1 : std::max(common[i + 1][j], common[i][j + 1]);
  std::vector<DiffLine> lines;
  for (size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    if (i < a.size() && j < b.size() && a[i] == b[j]) {
      lines.push_back({' ', printable(a[i++], kLongestLine)});
      ++j;
    } else if (j == b.size() || (i < a.size() && common[i + 1][j] >= common[i][j + 1])) {
      lines.push_back({'-', printable(a[i++], 10 * kLongestLine)});
    } else {
      lines.push_back({'+', printable(b[j++], 10 * kLongestLine)});
    }
  }
  if (isCut)
    lines.push_back({' ', fmt::format("(only the first {} lines are compared)", groupDigits(kMostLines))});
  return lines;
}

}  // namespace

std::string MetadataDifference::label() const {
  if (!convertedKey.empty()) return fmt::format("{} ↔ {}", key, convertedKey);
  return file.empty() ? key : fmt::format("{}: {}", file, key);
}

std::string_view MetadataDifference::fate() const {
  if (!values[kA]) return "was added";
  return values[kB] ? "changed" : "was lost";
}

bool onlyDescribes(const MetadataDifference& difference) {
  return harmlessBy("keys", difference.key).has_value();
}

std::vector<MetadataDifference> findMetadataDifferences(const std::array<MetadataList, 2>& sides) {
  std::vector<MetadataDifference> all;
  std::unordered_map<std::string_view, size_t> positions;
  for (const size_t side : {kA, kB}) {
    for (const MetadataEntry& entry : *sides[side]) {
      const auto [position, isNew] = positions.try_emplace(entry.key, all.size());
      if (isNew) all.push_back({entry.key});
      auto& value = all[position->second].values[side];
      if (!value) value = {sides[side], &entry.value};
    }
  }
  std::erase_if(all, [](const MetadataDifference& key) {
    return key.values[kA] && key.values[kB] && areEqual(*key.values[kA], *key.values[kB]);
  });
  return all;
}

std::vector<DiffLine> diffLines(const MetadataDifference& difference, int64_t mostEntries) {
  const MetadataValue* a = difference.values[kA].get();
  const MetadataValue* b = difference.values[kB].get();
  if (std::get_if<std::string>(a) && std::get_if<std::string>(b))
    return diffTexts(std::get<std::string>(*a), std::get<std::string>(*b));
  if (std::get_if<MetadataArrayPtr>(a) && std::get_if<MetadataArrayPtr>(b))
    return diffArrays(*std::get<MetadataArrayPtr>(*a), *std::get<MetadataArrayPtr>(*b), mostEntries);
  std::vector<DiffLine> lines;
  if (a) lines.push_back({'-', summaryText(*a, kLongestLine)});
  if (b) lines.push_back({'+', summaryText(*b, kLongestLine)});
  return lines;
}

}  // namespace loupe
