#include "tests/support/exercise.h"

#include <algorithm>
#include <numeric>
#include <sstream>

#include "model/answers/analysis/channels.h"
#include "model/answers/analysis/histogram.h"
#include "model/answers/analysis/raster.h"
#include "model/answers/analysis/spectrum.h"
#include "model/answers/compare/judge/judging.h"
#include "model/answers/compare/pair/pairing.h"
#include "model/answers/compare/relate/relating.h"
#include "model/answers/compare/report/learned_rules.h"
#include "model/answers/compare/report/report.h"
#include "model/answers/diagram/diagram.h"
#include "model/answers/health/adapter_fit.h"
#include "model/answers/health/summary.h"
#include "model/answers/health/value_check.h"
#include "model/answers/memory/memory_need.h"
#include "model/answers/merge/merge_check.h"
#include "model/answers/prompts/prompt.h"
#include "model/base/tensor/error.h"
#include "model/meaning/families/map_file.h"
#include "model/meaning/jinja/coverage.h"
#include "model/meaning/jinja/highlighting.h"
#include "model/meaning/tokenizer/tokenizer.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe::test {
namespace {

constexpr size_t kMostTensors = 64;
constexpr int64_t kLongestScan = 1 << 14;
/// Templates print the date, and a zeroed `tm` is none: the days of a month count from 1.
constexpr std::tm kSomeDay{.tm_mday = 1};

void exerciseValues(const Tensor& tensor) {
  if (tensor.count() == 0) return;
  const Work work{.threads = 1};
  readExactly(tensor, regionAt(indexAt(wholeRegion(tensor.shape()), tensor.count() - 1)));
  if (tensor.count() > kLongestScan) return;
  const Statistics statistics = computeStatistics(tensor, work);
  const Histogram histogram = computeHistogram(tensor, statistics, 16, std::nullopt, work);
  if (std::reduce(histogram.counts.begin(), histogram.counts.end()) != statistics.finiteCount())
    throw std::logic_error("the histogram does not hold every finite value");
  const Plane plane = Plane::initial(tensor.shape());
  reduceToRaster(tensor, plane, {plane.whole(), 3, 5}, work);
  if (tensor.shape().empty()) return;
  measureChannels(tensor, tensor.shape().size() - 1, work);
  errorIn([&] { computeSpectrum(tensor, statistics, 4, work); });
}

void exerciseChecks(const ModelPtr& opened) {
  const Work work{.threads = 1};
  const Examination model = examine(opened, work);
  summaryOf(model);
  lineageSummaryOf(model);
  diagram::diagramOf(model, work);
  longestContextIn(INT64_MAX, cacheLayoutOf(*opened));
  if (model.adapter || isProjector(*model.checkpoint)) fitToBase(model, opened, work);
  TensorIds tensors = model.checkpoint->allWithUpdates();
  tensors.resize(std::min(tensors.size(), kMostTensors));
  std::erase_if(tensors, [&](TensorId id) { return model.tensor(id).count() > kLongestScan; });
  checkValues(model, tensors, work, [](const CheckedTensor& /*tensor*/) {});
}

void exerciseTexts(const Model& model) {
  model.readSideFiles();
  for (const auto& [name, each] : namedTemplatesOf(*model.stored(), model.sideFiles()))
    exerciseTemplate(each.text);
  for (const char* text : {"In 2026,  it's <s>cafe\u0301</s>\n東京 🙂", "a"})
    promptOf(model, {text}, kSomeDay);
  if (const auto& tokenizer = model.tokenizer(); tokenizer && tokenizer->size > 0)
    tokenizer->spelling(tokenizer->at(tokenizer->size - 1));
  for (const MetadataEntry& entry : model.keys()) explainedText(*model.stored(), entry.key, entry.value, 200);
}

ModelPtr openIfPossible(const std::string& path) {
  try {
    return openModel(path);
  } catch (const Error&) {
    return nullptr;
  }
}

bool isSmall(const Model& model) {
  return model.unpacked()->totalsOf(model.unpacked()->allWithExtras()).parameters <= 4 * kLongestScan;
}

Comparison compared(const ModelPair& models, const std::string& rules = {}) {
  const Work work{.threads = 1};
  Comparison comparison = pairModels(models, {.unpacks = true, .rules = rules}, work);
  measureAndJudge(comparison, work);
  relate(comparison, Coverage::EveryTensor, work);
  std::ostringstream out;
  writeComparisonJson(comparison, out);
  out << learnedRules(comparison);
  for (const MetadataDifference& difference : comparison.differingKeys()) diffLines(difference, 4);
  return comparison;
}

}  // namespace

void exercisePairing(const std::string& pathOfA, const std::string& pathOfB, const std::string& rules) {
  const ModelPair models{openIfPossible(pathOfA), openIfPossible(pathOfB)};
  if (!models[kA] || !models[kB] || !isSmall(*models[kA])) return;
  try {
    readMap(rules);
  } catch (const Error&) {
    return;
  }
  compared(models, rules);
}

void exerciseMerging(const std::string& path) {
  const ModelPtr model = openIfPossible(path);
  if (!model || !isSmall(*model)) return;
  static const ModelPtr kBase = openModel(LOUPE_TEST_DATA "/merges/bf16/base.safetensors");
  static const ModelPtr kMerged = openModel(LOUPE_TEST_DATA "/merges/bf16/once.safetensors");
  static const Examination kAdapter = examine(openModel(LOUPE_TEST_DATA "/merges/bf16/adapter"));
  const auto checkMergeOf = [&](const Examination& adapter, const ModelPair& models) {
    checkMerge(adapter, fitAdapter(adapter, models[kA]), compared(models), {.threads = 1}).headline();
  };
  checkMergeOf(kAdapter, {kBase, model});
  checkMergeOf(kAdapter, {model, kMerged});
  if (model->adapter()) checkMergeOf(examine(model), {kBase, kMerged});
  for (const Pair& pair : compared({model, model}).pairs)
    if (pair.status() == PairStatus::Changed) throw std::logic_error("a model differs from itself");
}

void exerciseParsing(const std::string& path) {
  if (const ModelPtr model = openIfPossible(path)) exerciseTexts(*model);
}

void exerciseTemplate(std::string_view source) {
  std::string shown;
  for (const jinja::TemplateSpan& span : jinja::highlighted(source)) shown += span.text;
  if (shown != source) throw std::logic_error("highlighting has changed the template");
  jinja::highlightedAndIndented(source);
  errorIn([&] {
    const jinja::Template parsed(source);
    jinja::Coverage coverage;
    render(parsed, readyChat("Tool calls"), {.now = kSomeDay}, &coverage);
    parsed.untriedParts(coverage, "");
  });
}

void exercise(const std::string& path) {
  const ModelPtr model = openIfPossible(path);
  if (!model) return;
  Checkpoint checkpoint = *model->stored();
  checkpoint.totalsOf(checkpoint.allTensors()).text();
  exerciseTexts(*model);
  exerciseChecks(model);
  for (const TensorInfo& info :
       std::span(checkpoint.tensors).first(std::min(checkpoint.tensors.size(), kMostTensors))) {
    recordingBadData(checkpoint.findings, info.name, [&] {
      if (const TensorPtr tensor = info.fault ? openRawBytes(info) : openTensor(info))
        exerciseValues(*tensor);
    });
  }
  for (const FindingGroup& group : groupFindings(checkpoint.findings)) group.tensorsText();
}

}  // namespace loupe::test
