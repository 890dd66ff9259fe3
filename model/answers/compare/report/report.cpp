#include "model/answers/compare/report/report.h"

#include <ostream>

#include "model/answers/compare/judge/verdict.h"
#include "model/answers/compare/results/pair_text.h"
#include "model/answers/export/csv.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr std::array kSideNames{"a", "b"};
constexpr std::array kMeasureNames{"max_abs", "rmse", "rel_rmse", "cosine", "usual_rel_rmse"};

std::array<std::optional<double>, kMeasureNames.size()> measuresOf(const Pair& pair) {
  const std::optional<Difference> difference = pair.differenceFromA();
  if (!difference) return {};
  return {difference->maxAbs(), difference->rmse(), difference->relativeRmse(), difference->cosine(),
          pair.usualError};
}

void writePair(JsonWriter& json, const Pair& pair) {
  for (const size_t side : {kA, kB}) {
    const TensorInfo* tensor = pair.side(side).tensor;
    json.field(kSideNames[side], tensor ? std::optional(tensor->name) : std::nullopt);
  }
  json.field("status", statusName(pair.status()));
  json.field("paired_by", unlessEmpty(std::string(nameOf(pair.pairedBy))));
  json.field("transforms", transformTextsOf(pair));
  json.field("hint", unlessEmpty(hintOf(pair)));
  json.field("suspicion", unlessEmpty(suspicionOf(pair)));
  json.field("caveat", unlessEmpty(caveatOf(pair)));
  for (size_t i = 0; const auto& measure : measuresOf(pair)) json.field(kMeasureNames[i++], measure);
  json.field("weighted_rel_rmse", pair.weightedError());
}

std::string hintWithCaveat(const Pair& pair) {
  std::vector parts{caveatOf(pair), hintOf(pair)};
  std::erase(parts, "");
  return joined(parts, "; ");
}

}  // namespace

void writeComparisonJson(const Comparison& comparison, std::ostream& out) {
  JsonWriter json(out);
  json.document([&] {
    json.field("headline", verdictOf(comparison).headline());
    writeComparisonFields(comparison, json);
  });
}

void writeComparisonFields(const Comparison& comparison, JsonWriter& json) {
  json.field("verdict", unlessEmpty(std::string(verdictOf(comparison).name())));
  json.field("counts", comparison.counts());
  const auto jump = comparison.divergence ? comparison.divergence->jump : std::nullopt;
  json.field("first_divergence",
             jump ? std::optional(comparison.pairs[*jump].side(kA).tensor->name) : std::nullopt);
  json.objects("pairs", comparison.pairs, [&](const Pair& pair) { writePair(json, pair); });
  const auto writeDifference = [&](const MetadataDifference& difference) {
    json.field("key", difference.label());
    for (const size_t side : {kA, kB}) {
      const auto& value = difference.values[side];
      json.key(kSideNames[side]).metadata(value ? *value : MetadataValue());
    }
  };
  json.objects("metadata", comparison.metadata, writeDifference);
  json.objects("side_files", comparison.sideFiles.keys, writeDifference);
}

void writeComparisonCsv(const Comparison& comparison, std::ostream& out) {
  out << "a,a_dtype,a_shape,b,b_dtype,b_shape,status,transforms,hint,suspicion,"
      << joined({kMeasureNames.begin(), kMeasureNames.end()}, ",") << ",paired_by,weighted_rel_rmse"
      << kCsvLineEnd;
  for (const Pair& pair : comparison.pairs) {
    for (const PairSide& side : pair.sides()) {
      out << csvCell(side.tensor ? printable(side.tensor->name) : "") << ',';
      out << csvCell(side.tensor ? printable(side.tensor->dtypeName()) : "") << ',';
      out << csvCell(side.tensor ? bracketed(side.tensor->shape) : "") << ',';
    }
    for (const std::string& text :
         {std::string(statusName(pair.status())), joined(transformTextsOf(pair), " "), hintWithCaveat(pair),
          suspicionOf(pair)})
      out << csvCell(text) << ',';
    std::vector<std::string> numbers;
    for (const auto& measure : measuresOf(pair)) numbers.push_back(measure ? exactText(*measure) : "");
    const std::optional<double> weighted = pair.weightedError();
    out << joined(numbers, ",") << ',' << nameOf(pair.pairedBy) << ','
        << (weighted ? exactText(*weighted) : "") << kCsvLineEnd;
  }
}

}  // namespace loupe
