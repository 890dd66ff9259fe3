#include "model/answers/compare/settings/diffusion_marks.h"

#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr const char* kSchedulerFile = "scheduler/scheduler_config.json";

struct SchedulerMark {
  std::string tensor;
  std::string key;
  std::string markedValue;
  std::string plainValue;
};

std::vector<SchedulerMark> schedulerMarks() {
  const std::vector<Facts::Row>& rows = facts("models", "marks of diffusion checkpoints").rows();
  std::vector<SchedulerMark> marks(rows.size());
  std::ranges::transform(rows, marks.begin(), [](const Facts::Row& row) {
    return SchedulerMark{std::string(row[0]), std::string(row[1]), std::string(row[2]), std::string(row[3])};
  });
  return marks;
}

std::string schedulerValueOf(const Model& model, const SchedulerMark& mark) {
  if (model.stored()->findTensor(mark.tensor)) return mark.markedValue;
  const MetadataValue& stated = model.sideFiles().settings(kSchedulerFile)[mark.key].value;
  return stated.index() == 0 ? mark.plainValue : lowerCase(summaryText(stated, 60));
}

std::string statementOfMark(const Model& model, const SchedulerMark& mark) {
  if (model.stored()->findTensor(mark.tensor)) return "is marked " + mark.tensor;
  if (!model.stored()->pipeline) return fmt::format("has no such mark, which means {}", mark.plainValue);
  return fmt::format("has a scheduler whose {} is {}", mark.key, schedulerValueOf(model, mark));
}

}  // namespace

bool isSchedulerMark(std::string_view name) {
  return std::ranges::any_of(facts("models", "marks of diffusion checkpoints").rows(),
                             [&](const Facts::Row& row) { return row.front() == name; });
}

void compareSchedulerMarks(const ModelPair& models, SideFileDifferences& found) {
  for (const SchedulerMark& mark : schedulerMarks()) {
    // Some families predict v with no mark, so a checkpoint that lacks one says nothing by itself.
    const auto isMarked = [&](const ModelPtr& model) {
      return model->stored()->findTensor(mark.tensor).has_value();
    };
    if (std::ranges::none_of(models, isMarked)) continue;
    const bool isKept = schedulerValueOf(*models[kA], mark) == schedulerValueOf(*models[kB], mark);
    const Outcome outcome = isKept ? Outcome::kept() : Outcome::changed();
    found.ledger.settle(mark.tensor, outcome);
    if (models[kA]->stored()->pipeline || models[kB]->stored()->pipeline)
      found.ledger.settle(sideKey(kSchedulerFile, mark.key), outcome);
    if (!isKept)
      found.add(mark.key, codes::kSettingChanged, Severity::Error, fmt::format("the {} changed", mark.key),
                fmt::format("A {}, but B {}. One of them will be sampled wrongly",
                            statementOfMark(*models[kA], mark), statementOfMark(*models[kB], mark)));
  }
}

}  // namespace loupe
