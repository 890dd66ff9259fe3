#include <algorithm>
#include <cmath>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/answers/health/value_check.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

/// How many times its role's median a tensor may be, and what share of it. In 23 real text, vision and speech
/// models of up to 400 M parameters, the matrices lay within a factor of 4.5 either way, and no vector was
/// over 4.4 times its median. A norm's weights vary far more from layer to layer than a matrix's.
struct ScaleBounds {
  double above;
  double below;
};

constexpr ScaleBounds kMatrixBounds{20, 1.0 / 40};
constexpr ScaleBounds kVectorBounds{50, 0};

struct SizedTensor {
  double rms;
  TensorId id;
};

double medianOf(std::vector<SizedTensor> tensors) {
  std::ranges::nth_element(tensors, tensors.begin() + std::ssize(tensors) / 2, {}, &SizedTensor::rms);
  return tensors[tensors.size() / 2].rms;
}

class AcrossCheck {
public:
  AcrossCheck(const Examination& examined, const StatisticsOf& statisticsOf)
      : examined_(examined), statisticsOf_(statisticsOf) {}

  std::vector<Finding> run() {
    if (const auto& adapter = examined_.adapter)
      checkTraining(*adapter);
    else
      for (const LayerGrid::Stack& stack : examined_.roles.grid().stacks) checkScales(stack);
    if (examined_.embedding && examined_.output) checkTie(*examined_.embedding, *examined_.output);
    return std::move(findings_);
  }

private:
  std::optional<Statistics::Finite> finiteOf(TensorId id) const {
    const Statistics* statistics = examined_.checkpoint->isExtra(id) ? nullptr : statisticsOf_(id);
    return statistics ? statistics->finite : std::nullopt;
  }

  void report(FindingCode code, std::string message, TensorId id) {
    findings_.push_back(
        {.code = code, .message = std::move(message), .tensor = examined_.tensor(id).name, .tensorId = id});
  }

  void checkTraining(const Adapter& adapter) {
    const auto isZero = [&](TensorId id) {
      const auto finite = finiteOf(id);
      return finite && finite->range() == Interval();
    };
    if (!std::ranges::all_of(adapter.targets, [&](const Adapter::Target& target) {
          return std::ranges::any_of(target.allFactors(), isZero);
        }))
      return;
    findings_.push_back(
        {codes::kUntrainedAdapter,
         fmt::format(
             "in each of its {} a factor is all zero, as before training, so its updates change nothing",
             plural(std::ssize(adapter.targets), "target"))});
  }

  /// Equal values have equal statistics, so no further reading is needed.
  void checkTie(TensorId embedding, TensorId output) {
    const TensorInfo& a = examined_.tensor(embedding);
    const TensorInfo& b = examined_.tensor(output);
    const auto ofA = finiteOf(embedding);
    const auto ofB = finiteOf(output);
    if (examined_.settings.isGguf() || !examined_.settings.tiesOutput() || a.shape != b.shape || !ofA ||
        !ofB || isPackedCodes(a) || isPackedCodes(b))
      return;
    const double tolerance = (a.dtypeName() == b.dtypeName() ? 1e-9 : 0.05) * ofA->std;
    if (std::abs(ofA->std - ofB->std) <= tolerance && std::abs(ofA->mean - ofB->mean) <= tolerance) return;
    const bool isDoubtful = examined_.roles[embedding].tags.has(Tag::DecoderEmbedding);
    report(codes::kTiedWeightsDiffer.as(isDoubtful ? Severity::Note : Severity::Warning),
           fmt::format("it differs from {}, but by tie_word_embeddings the two are one; a loader may use the "
                       "embedding for both, and lose this weight's training",
                       printable(a.name, 200)),
           output);
  }

  /// The tensors of one role that hold weights, grouped by their shapes.
  std::map<Shape, std::vector<SizedTensor>> sizesIn(const LayerGrid::Row& row) const {
    std::map<Shape, std::vector<SizedTensor>> sizes;
    // Reading a name is slow beside the rest, so it is done once for the row.
    const Role role = examined_.roles[TensorId(row.cells.begin()->second.front())];
    for (const auto& [layer, items] : row.cells) {
      for (const int item : items) {
        const TensorInfo& tensor = examined_.tensor(TensorId(item));
        const auto finite = finiteOf(TensorId(item));
        const double rms = finite ? std::hypot(finite->mean, finite->std) : 0;
        const bool isWeight = isLearnt(tensor, role) && !role.tags.has(Tag::Bias);
        const bool holdsCodes = isPackedCodes(tensor) || isInteger(traitsOf(tensor.dtype).kind);
        if (rms > 0 && tensor.count() >= 8 && isWeight && !holdsCodes)
          sizes[tensor.shape].push_back({rms, TensorId(item)});
      }
    }
    return sizes;
  }

  void checkScales(const LayerGrid::Stack& stack) {
    std::vector<std::pair<bool, std::vector<SizedTensor>>> roles;
    std::vector<SizedTensor> matrices;
    for (const LayerGrid::Row& row : stack.rows) {
      for (auto& [shape, tensors] : sizesIn(row)) {
        const bool isMatrix = withoutOnes(shape).size() > 1;
        if (isMatrix) matrices.insert(matrices.end(), tensors.begin(), tensors.end());
        roles.emplace_back(isMatrix, std::move(tensors));
      }
    }
    for (const auto& [isMatrix, tensors] : roles) {
      if (tensors.size() > 2) checkRole(tensors, medianOf(tensors), isMatrix ? kMatrixBounds : kVectorBounds);
      if (tensors.size() != 2 || !isMatrix || matrices.size() < 6) continue;
      // Of two, the one that is nearer to the other matrices is taken as right.
      const double typical = medianOf(matrices);
      checkRole(
          tensors,
          std::ranges::min(tensors, {},
                           [&](const SizedTensor& each) { return std::abs(std::log(each.rms / typical)); })
              .rms,
          kMatrixBounds);
    }
  }

  void checkRole(const std::vector<SizedTensor>& tensors, double usual, const ScaleBounds& bounds) {
    for (const auto& [rms, id] : tensors) {
      if (rms <= bounds.above * usual && rms >= bounds.below * usual) continue;
      const bool isLarger = rms > usual;
      // A huge value has a finding of its own.
      const Interval range = finiteOf(id).value_or(Statistics::Finite()).range();
      if (std::max(-range.low, range.high) >= kHugeValue) continue;
      report(codes::kScaleOutlier.because(isLarger),
             fmt::format("its values are {} times {} than this weight's in the other layers (a root mean "
                         "square of {} against {}), so it {}",
                         rounded(isLarger ? rms / usual : usual / rms, 3), isLarger ? "larger" : "smaller",
                         rounded(rms, 3), rounded(usual, 3),
                         isLarger ? "may drown out the rest" : "may do next to nothing"),
             id);
    }
  }

  const Examination& examined_;
  const StatisticsOf& statisticsOf_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> checkAcrossTensors(const Examination& examined, const StatisticsOf& statisticsOf) {
  if (examined.isDump) return {};
  return AcrossCheck(examined, statisticsOf).run();
}

}  // namespace loupe
