#include "app/cli/findings_report.h"

#include <ostream>
#include <ranges>

#include "app/cli/text_table.h"
#include "model/base/io/system.h"
#include "model/base/text/text.h"

namespace loupe::cli {

namespace {

constexpr size_t kMostLinesOfGroup = 5;
constexpr size_t kLongestShownFix = 200;

std::vector<std::string> linesOf(const FindingGroup& group) {
  if (!group.first().tensor) return {group.first().message};
  if (group.isUniform()) return {fmt::format("{}: {}", group.tensorsText(), group.first().message)};
  std::vector<std::string> lines;
  for (const Finding* finding : group.members | std::views::take(kMostLinesOfGroup))
    lines.push_back(findingText(*finding));
  if (group.members.size() > lines.size())
    lines.push_back(
        fmt::format("and {} more like these, which --json lists", group.members.size() - lines.size()));
  return lines;
}

}  // namespace

void writeFindings(JsonWriter& json, std::span<const Finding> findings) {
  json.objects("findings", findings, [&](const Finding& finding) {
    json.field("severity", severityName(finding.code.severity));
    json.field("code", finding.code.name);
    json.field("message", finding.message);
    if (finding.tensor) json.field("tensor", *finding.tensor);
    if (finding.index) json.field("index", *finding.index);
    if (finding.key) json.field("key", *finding.key);
    if (finding.token) json.field("token", *finding.token);
    if (!finding.fix.empty()) json.field("fix", argumentsOf(finding.fix));
  });
}

void printFindings(std::ostream& out, std::span<const Finding> findings) {
  if (findings.empty()) return;
  TextTable table("<<<");
  for (const FindingGroup& group : groupFindings(findings)) {
    const FindingCode& code = group.first().code;
    for (std::string& line : linesOf(group))
      table.add({std::string(severityName(code.severity)), std::string(code.name), std::move(line)});
    if (const std::string fix = shellCommand(argumentsOf(group.fixes())); !fix.empty())
      table.add({"", "",
                 fix.size() > kLongestShownFix
                     ? "'edit' can fix it, with the arguments that --json gives as 'fix'"
                     : "to fix it, give 'edit': " + fix});
  }
  table.print(out << '\n');
}

int exitCodeFor(std::span<const Finding> findings) {
  return countOf(findings, Severity::Error) > 0 ? 1 : 0;
}

}  // namespace loupe::cli
