#include <algorithm>

#include "app/cli/command.h"
#include "app/cli/findings_report.h"
#include "app/cli/text_table.h"
#include "model/answers/health/adapter_fit.h"
#include "model/answers/health/checksums.h"
#include "model/answers/health/summary.h"
#include "model/answers/health/value_check.h"
#include "model/base/text/text.h"
#include "model/meaning/packing/packed_weights.h"

namespace loupe::cli {
namespace {

std::optional<AdapterFit> fitToGivenBase(Invocation& invocation, const Examination& examined) {
  const auto path = invocation.arguments().text("base");
  if (!path) return std::nullopt;
  const ModelPtr base = invocation.open(*path);
  invocation.setSubject(invocation.arguments().operands().front());
  return fitToBase(examined, base, invocation.work());
}

void writeTargets(JsonWriter& json, const Adapter& adapter, const std::optional<AdapterFit>& fit) {
  size_t number = 0;
  json.objects("targets", adapter.targets, [&](const Adapter::Target& target) {
    json.field("module", target.module);
    json.field("rank", target.rank > 0 ? std::optional(target.rank) : std::nullopt);
    json.field("alpha", target.alpha);
    if (!fit) return;
    const AdapterFit::Match& match = fit->matches[number++];
    json.field("status", nameOf(match.status));
    json.field("base", match.baseName.empty() ? std::nullopt : std::optional(match.baseName));
  });
}

void writeLineage(JsonWriter& json, const Examination& examined) {
  const Lineage lineage = examined.lineage.value_or(Lineage());
  json.field("family", lineage.family());
  if (!examined.lineage) return;
  std::vector<std::string> candidates(lineage.matches.size());
  std::ranges::transform(lineage.matches, candidates.begin(), &Lineage::Match::family);
  json.field("candidates", candidates);
  json.field("evidence", lineage.evidence);
  if (const auto& pipeline = examined.checkpoint->pipeline) json.field("variants", pipeline->variants);
  if (!examined.diffusion) return;
  json.objects("parts", examined.diffusion->parts, [&](const Part& part) {
    const Totals totals = examined.checkpoint->totalsOf(part.tensors);
    json.field("role", unlessEmpty(part.role));
    json.field("prefix", part.prefix);
    json.field("description", unlessEmpty(part.description()));
    json.field("layout", unlessEmpty(std::string(part.layout())));
    json.field("tensors", totals.tensors);
    json.field("parameters", totals.parameters);
    json.field("bytes", totals.bytes);
    json.field("dtypes", dtypesOf(part, *examined.checkpoint));
  });
}

void printLineage(std::ostream& out, const Examination& examined) {
  for (const auto& [caption, text] : lineageSummaryOf(examined)) out << caption << ": " << text << '\n';
  if (!examined.diffusion || examined.diffusion->parts.size() < 2) return;
  TextTable table("<<<<>>");
  table.add({"part", "prefix", "is", "dtypes", "parameters", "size"});
  for (const Part& part : examined.diffusion->parts) {
    const Totals totals = examined.checkpoint->totalsOf(part.tensors);
    table.add({nounOfRole(part.role), printable(part.prefix), part.description(),
               someOf(dtypesOf(part, *examined.checkpoint), 3), humanCount(totals.parameters),
               humanBytes(totals.bytes)});
  }
  out << '\n';
  table.print(out);
  out << '\n';
}

void writeNamedBase(JsonWriter& json, const NamedBase& base) {
  json.key("named_base").object([&] {
    json.field("name", base.name);
    json.field("path", unlessEmpty(base.path));
  });
}

void printBases(std::ostream& out, const Examination& examined, const std::optional<AdapterFit>& fit) {
  if (const auto& base = examined.namedBase) out << "Its settings name the base " << base->text() << '\n';
  if (fit && examined.adapter) out << "Against the base: " << fit->headline() << '\n';
}

int runCheck(Invocation& invocation) {
  const Examination examined = examine(invocation.open(), invocation.work());
  std::vector<Finding> findings = examined.findings;
  std::ranges::move(notesOnDecodedWeights(*examined.checkpoint), std::back_inserter(findings));
  const auto fit = fitToGivenBase(invocation, examined);
  if (fit) findings.insert(findings.end(), fit->findings.begin(), fit->findings.end());
  const bool readsValues = !invocation.arguments().has("headers-only");
  const bool verifies = readsValues && !invocation.arguments().has("no-checksums");
  std::optional<Verification> verification;
  if (verifies) {
    verification =
        verifyChecksums(*examined.model, Hashing::WhereOneIsStated, invocation.work().part(0, 0.5));
    findings.insert(findings.end(), verification->findings.begin(), verification->findings.end());
  }
  if (readsValues)
    std::ranges::move(checkAllValues(examined, invocation.work().part(verifies ? 0.5 : 0, 1)),
                      std::back_inserter(findings));

  std::ostream& out = invocation.out();
  if (invocation.wantsJson()) {
    JsonWriter json(out);
    json.document([&] {
      json.field("identity", examined.identity);
      writeLineage(json, examined);
      if (examined.adapter) writeTargets(json, *examined.adapter, fit);
      if (examined.namedBase) writeNamedBase(json, *examined.namedBase);
      if (verification) {
        json.field("checksums_right", verification->passed);
        json.field("checksums_wrong", verification->failed);
      }
      writeFindings(json, findings);
    });
  } else {
    out << examined.identity << '\n';
    printLineage(out, examined);
    if (verification) out << verification->text() << '\n';
    printBases(out, examined, fit);
    printFindings(out, findings);
    out << '\n'
        << (findings.empty() ? "No findings" : SeverityCounts(findings).text())
        << (readsValues ? "\n" : "; the values were not read\n");
  }
  return exitCodeFor(findings);
}

}  // namespace

Command checkCommand() {
  return {"check",
          "PATH",
          "Look for faults in the structure, the tokenizer, the values and the checksums",
          {{"base", "PATH", "also fit the LoRA adapter or the projector to this model"},
           {"headers-only", "", "do not read the values"},
           {"no-checksums", "", "do not verify the checksums that came with the files"}},
          runCheck};
}

}  // namespace loupe::cli
