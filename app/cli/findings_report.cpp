#include "app/cli/findings_report.h"

#include <ostream>

#include "app/cli/text_table.h"

namespace loupe::cli {

void writeFindings(JsonWriter& json, std::span<const Finding> findings) {
  json.objects("findings", findings, [&](const Finding& finding) {
    json.field("severity", severityName(finding.code.severity));
    json.field("code", finding.code.name);
    json.field("message", finding.message);
    if (finding.tensor) json.field("tensor", *finding.tensor);
  });
}

void printFindings(std::ostream& out, std::span<const Finding> findings) {
  if (findings.empty()) return;
  TextTable table("<<<");
  for (const FindingGroup& group : groupFindings(findings)) {
    const FindingCode& code = group.first->code;
    table.add({std::string(severityName(code.severity)), std::string(code.name), group.text()});
  }
  table.print(out << '\n');
}

int exitCodeFor(std::span<const Finding> findings) {
  return countOf(findings, Severity::Error) > 0 ? 1 : 0;
}

}  // namespace loupe::cli
