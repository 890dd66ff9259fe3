#include "model/tensor/finding.h"

#include <algorithm>
#include <array>
#include <map>

#include "model/tensor/text.h"

namespace loupe {

std::string_view severityName(Severity severity) {
  return std::array{"error", "warning", "note"}[static_cast<size_t>(severity)];
}

int64_t countOf(std::span<const Finding> findings, Severity severity) {
  return std::ranges::count(findings, severity, [](const Finding& finding) { return finding.code.severity; });
}

std::string FindingGroup::text() const {
  if (!first->tensor) return first->message;
  const std::string others = count > 1 ? concat(" and ", groupDigits(count - 1), " more") : "";
  return concat(printable(*first->tensor, 200), others, ": ", first->message);
}

std::vector<FindingGroup> groupFindings(std::span<const Finding> findings) {
  std::vector<FindingGroup> groups;
  std::map<std::string_view, size_t> groupOfMessage;
  for (const Finding& finding : findings) {
    const auto [entry, isNew] = groupOfMessage.try_emplace(finding.message, groups.size());
    if (isNew) groups.push_back({.first = &finding});
    ++groups[entry->second].count;
  }
  std::ranges::stable_sort(groups, {}, [](const FindingGroup& group) { return group.first->code.severity; });
  return groups;
}

}  // namespace loupe
