#include "model/base/tensor/finding.h"

#include <algorithm>
#include <array>
#include <cctype>

#include <set>
#include "model/base/text/text.h"

namespace loupe {

std::string_view severityName(Severity severity) {
  return std::array{"error", "warning", "note"}[static_cast<size_t>(severity)];
}

Finding badSideFile(std::string_view name, std::string_view cause) {
  return {codes::kBadSideFile, fmt::format("nothing was checked against {}: {}", printable(name), cause)};
}

int64_t countOf(std::span<const Finding> findings, Severity severity) {
  return std::ranges::count(findings, severity, [](const Finding& finding) { return finding.code.severity; });
}

void SeverityCounts::add(std::span<const Finding> findings) {
  for (const Finding& finding : findings) ++counts_[finding.code.severity];
}

std::optional<Severity> SeverityCounts::worst() const {
  return counts_.empty() ? std::nullopt : std::optional(counts_.begin()->first);
}

std::string SeverityCounts::text() const {
  std::vector<std::string> parts;
  parts.reserve(counts_.size());
  for (const auto& [severity, count] : counts_) parts.push_back(plural(count, severityName(severity)));
  return joined(parts, ", ");
}

std::string findingText(const Finding& finding) {
  return finding.tensor ? fmt::format("{}: {}", printable(*finding.tensor, 200), finding.message)
                        : finding.message;
}

bool FindingGroup::isUniform() const {
  return std::ranges::all_of(members, [&](const Finding* each) { return each->message == first().message; });
}

Edits FindingGroup::fixes() const {
  Edits all;
  std::set<std::vector<std::string>> seen;
  for (const Finding* member : members)
    if (seen.insert(argumentsOf(member->fix)).second)
      all.insert(all.end(), member->fix.begin(), member->fix.end());
  return all;
}

std::string FindingGroup::tensorsText() const {
  if (!first().tensor) return {};
  return printable(first().tensor.value_or(""), 200) +
         (members.size() > 1 ? fmt::format(" and {} more", groupDigits(std::ssize(members) - 1)) : "");
}

std::vector<FindingGroup> groupFindings(std::span<const Finding> findings) {
  std::vector<FindingGroup> groups;
  std::map<std::tuple<std::string_view, size_t, std::string_view>, size_t> positions;
  for (const Finding& finding : findings) {
    const std::string_view message = finding.tensor ? "" : std::string_view(finding.message);
    const auto [entry, isNew] =
        positions.try_emplace({finding.code.name, finding.code.cause, message}, groups.size());
    if (isNew) groups.emplace_back();
    groups[entry->second].members.push_back(&finding);
  }
  std::ranges::stable_sort(groups, {}, [](const FindingGroup& group) { return group.first().code.severity; });
  return groups;
}

}  // namespace loupe
