#include "model/writing/save/header_checks.h"

#include <algorithm>
#include <ranges>

#include "model/answers/health/codes.h"
#include "model/answers/health/examination.h"
#include "model/base/io/system.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/weights_names.h"

namespace loupe {
namespace {

/// A finding's code and tensor. Its words may differ from one format to another.
using ErrorKey = std::pair<std::string_view, std::optional<std::string>>;

ErrorKey keyOfError(const Finding& finding) {
  return {finding.code.name, finding.tensor};
}

std::set<ErrorKey> errorsOf(const ModelPtr& model) {
  std::set<ErrorKey> errors;
  for (const Finding& finding : examine(model).findings)
    if (finding.code.severity == Severity::Error) errors.insert(keyOfError(finding));
  return errors;
}

/// These change only how a model is stored, so nobody asks for an error by them.
bool keepsMeaning(const Edit& edit) {
  return edit.kind == Edit::Kind::Unpack || edit.kind == Edit::Kind::Cast || edit.kind == Edit::Kind::Reindex;
}

/// Those of the source, and those that the other edits bring.
std::set<ErrorKey> expectedErrors(const EditedModel& edited) {
  std::set<ErrorKey> expected = errorsOf(edited.original);
  if (std::ranges::all_of(edited.edits, keepsMeaning)) return expected;
  std::set<ErrorKey> ofUnpacking;
  if (edited.isUnpacked) ofUnpacking = errorsOf(applyEdits(edited.original, {{Edit::Kind::Unpack}}).model);
  std::ranges::set_difference(errorsOf(edited.model), ofUnpacking, std::inserter(expected, expected.end()));
  return expected;
}

/// As it will open: under its new name, and with its own side files.
ModelPtr plannedCopyOf(const SavePlan& plan, SideTexts sideTexts) {
  Checkpoint copy = *plan.edited.model->stored();
  copy.path = plan.pathOf(plan.files.back()).string();
  return plan.edited.model->with(std::move(copy), std::move(sideTexts));
}

void remarkOnFaults(SavePlan& plan, std::span<const Finding> findings) {
  constexpr int kMostRemarks = 3;
  const std::vector<Finding>& ofHeaders = plan.edited.model->stored()->findings;
  const std::vector<FindingGroup> groups = groupFindings(findings);
  for (const FindingGroup& group : groups | std::views::take(kMostRemarks)) {
    const FindingCode& code = group.first().code;
    if (code.severity == Severity::Note || std::ranges::count(ofHeaders, code, &Finding::code) > 0) continue;
    plan.remarks.push_back(fmt::format("the model has {} {}: {}",
                                       code.severity == Severity::Error ? "an" : "a",
                                       severityName(code.severity), findingText(group.first())));
  }
}

}  // namespace

void refuseNewErrors(const SavePlan& plan, std::span<const Finding> ofCopy) {
  if (countOf(ofCopy, Severity::Error) == 0) return;
  const std::set<ErrorKey> expected = expectedErrors(plan.edited);
  for (const Finding& finding : ofCopy) {
    if (finding.code.severity != Severity::Error || expected.contains(keyOfError(finding))) continue;
    const std::string advice =
        finding.fix.empty() ? "" : "; to fix it, add " + shellCommand(argumentsOf(finding.fix));
    throw Error("the copy would have an error that its source has not: {}{}", findingText(finding), advice);
  }
}

void checkPlannedHeaders(SavePlan& plan) {
  if (plan.isExactCopy) return;
  const Examination examined = examine(plannedCopyOf(plan, plan.sideTexts));
  refuseNewErrors(plan, examined.findings);
  remarkOnFaults(plan, examined.findings);
}

void refuseMisfitWithStayingConfig(const SavePlan& plan) {
  const Path config = (plan.folder / "config.json").tidied();
  const bool isTakenByLoader = variantOf(plan.files.back().name).has_value();
  if (!isTakenByLoader || std::ranges::count(plan.older, config) > 0) return;
  SideTexts texts = plan.sideTexts;
  if (!errorIn([&] { texts["config.json"] = textOfFile(localFiles(), config); }).empty()) return;

  for (const Finding& finding : examine(plannedCopyOf(plan, std::move(texts))).findings) {
    const bool isMisfit = finding.code == codes::kConfigMismatch && finding.code.severity == Severity::Error;
    if (!isMisfit) continue;
    if (expectedErrors(plan.edited).contains(keyOfError(finding))) return;
    throw Error(
        "loaders would take the copy with {}, which is another model's: {}; choose another folder or name",
        printable(config.string()), findingText(finding));
  }
}

}  // namespace loupe
