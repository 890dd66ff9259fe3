#include "app/cli/merge_output.h"

#include "app/cli/text_table.h"
#include "model/tensor/text.h"

namespace loupe::cli {

void writeMerge(JsonWriter& json, const MergeReport& report) {
  json.key("merge").object([&] {
    json.field("correct", report.isCorrect());
    json.field("other_differences", report.otherDifferences);
    json.objects("targets", report.targets, [&](const TargetMerge& target) {
      json.field("module", target.module);
      json.field("base", unlessEmpty(target.baseName));
      json.field("verdict", nameOf(target.verdict));
      json.field("factor", target.factor);
      json.field("applied_factor", target.appliedFactor);
      json.field("leftover", target.leftover);
      json.field("differs_otherwise", target.differsOtherwise);
      json.field("hint", unlessEmpty(target.obstacle));
    });
  });
}

void printMerge(std::ostream& out, const MergeReport& report) {
  const auto cell = [](std::optional<double> number) { return number ? rounded(*number, 3) : ""; };
  TextTable table("<>>><");
  table.add({"target", "best fit", "before rounding", "left over"});
  for (const TargetMerge& target : report.targets)
    table.add({printable(target.baseName.empty() ? target.module : target.baseName), cell(target.factor),
               cell(target.appliedFactor), cell(target.leftover), target.text()});
  table.print(out);
}

}  // namespace loupe::cli
