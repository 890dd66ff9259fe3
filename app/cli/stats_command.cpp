#include <algorithm>

#include "app/cli/command.h"
#include "app/cli/findings_report.h"
#include "app/cli/text_table.h"
#include "model/answers/analysis/survey.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe::cli {
namespace {

constexpr int kSparklineBins = 16;

void writeSurvey(JsonWriter& json, const TensorSurvey& survey) {
  const Statistics& statistics = survey.statistics;
  json.field("name", survey.info.name);
  if (!survey.info.caveat.empty()) json.field("caveat", survey.info.caveat);
  json.field("count", statistics.count);
  json.field("nan", statistics.nan);
  json.field("inf", statistics.inf);
  json.field("zeros", statistics.zeros);
  if (statistics.finite) {
    json.field("min", statistics.finite->min);
    json.field("max", statistics.finite->max);
    json.field("mean", statistics.finite->mean);
    json.field("std", statistics.finite->std);
    json.field("kurtosis", statistics.finite->kurtosis);
  } else {
    for (const char* name : {"min", "max", "mean", "std", "kurtosis"}) json.key(name).null();
  }
  json.key("histogram").object([&] {
    json.field("edges", survey.histogram.edges);
    json.field("counts", survey.histogram.counts);
  });
}

/// A bin with any value at all gets a bar.
std::string sparkline(const std::vector<int64_t>& counts) {
  constexpr auto kBars = std::to_array<std::string_view>({" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"});
  const int64_t tallest = std::ranges::max(counts);
  std::string line;
  for (const int64_t count : counts) line += kBars[divideRoundingUp(count * 8, tallest)];
  return line;
}

std::vector<std::string> rowOf(const TensorSurvey& survey) {
  const Statistics& statistics = survey.statistics;
  std::vector row{printable(survey.info.name), survey.info.typeText()};
  for (const int64_t count : {statistics.count, statistics.zeros, statistics.nan, statistics.inf})
    row.push_back(groupDigits(count));
  if (const auto& finite = statistics.finite) {
    for (const Scalar& value : {finite->min, finite->max, Scalar(finite->mean), Scalar(finite->std)})
      row.push_back(roundedText(value, 6));
    row.push_back(sparkline(survey.histogram.counts));
  }
  return row;
}

int runStats(Invocation& invocation) {
  const int bins = invocation.arguments()
                       .count("bins", kMostBins)
                       .value_or(invocation.wantsJson() ? kDefaultBins : kSparklineBins);
  const ModelPtr model = invocation.open();
  const Checkpoint& checkpoint = invocation.tensorsOf(*model);
  const TensorIds tensors = invocation.matchingTensors(checkpoint);
  announceReading(checkpoint, tensors);
  std::vector<Finding> findings = model->findingsOf(checkpoint);
  const auto survey = [&](const auto& receive) {
    std::ranges::move(surveyTensors(checkpoint, tensors, bins, invocation.work(), receive),
                      std::back_inserter(findings));
  };

  if (invocation.wantsJson()) {
    JsonWriter json(invocation.out());
    json.document([&] {
      json.key("tensors").array([&] {
        survey([&](const TensorSurvey& tensor) {
          invocation.out();
          json.object([&] { writeSurvey(json, tensor); });
        });
      });
      writeFindings(json, findings);
    });
  } else {
    TextTable table("<<>>>>>>>><");
    table.add({"tensor", "dtype", "count", "zeros", "nan", "inf", "min", "max", "mean", "std", "histogram"});
    survey([&](const TensorSurvey& tensor) { table.add(rowOf(tensor)); });
    table.print(invocation.out());
    printFindings(invocation.out(), findings);
  }
  return exitCodeFor(findings);
}

}  // namespace

Command statsCommand() {
  return {
      "stats",
      "PATH",
      "Give exact statistics and a histogram for each tensor",
      {kMatchFlag, kUnpackFlag, {"bins", "N", "bins in each histogram (default: 256 in JSON, 16 in text)"}},
      runStats};
}

}  // namespace loupe::cli
