#include "app/cli/command.h"
#include "app/cli/findings_report.h"
#include "model/health/adapter_fit.h"
#include "model/health/value_check.h"
#include "model/packing/packed_weights.h"

namespace loupe::cli {
namespace {

std::optional<AdapterFit> fitToBase(Invocation& invocation, const Examination& examined) {
  const auto path = invocation.arguments().text("base");
  if (!path) return std::nullopt;
  const ModelPtr base = invocation.open(*path);
  invocation.setSubject(invocation.arguments().operands().front());
  return fitAdapter(examined, base, invocation.work());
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

int runCheck(Invocation& invocation) {
  const Examination examined = examine(invocation.open(), invocation.work());
  std::vector<Finding> findings = examined.findings;
  std::ranges::move(notesOnDecodedWeights(*examined.checkpoint), std::back_inserter(findings));
  const auto fit = fitToBase(invocation, examined);
  if (fit) findings.insert(findings.end(), fit->findings.begin(), fit->findings.end());
  const bool readsValues = !invocation.arguments().has("headers-only");
  if (readsValues) {
    checkValues(examined, examined.checkpoint->allTensors(), invocation.work(), [&](CheckedTensor tensor) {
      std::ranges::move(tensor.findings, std::back_inserter(findings));
    });
  }

  std::ostream& out = invocation.out();
  if (invocation.wantsJson()) {
    JsonWriter json(out);
    json.document([&] {
      json.field("identity", examined.identity);
      if (examined.adapter) writeTargets(json, *examined.adapter, fit);
      writeFindings(json, findings);
    });
  } else {
    out << examined.identity << '\n';
    if (fit) out << "Against the base: " << fit->headline() << '\n';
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
          "Look for faults in the structure, the shapes and the values",
          {{"base", "PATH", "also fit the LoRA adapter to this model"},
           {"headers-only", "", "do not read the values"}},
          runCheck};
}

}  // namespace loupe::cli
