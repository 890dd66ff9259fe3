#include "model/answers/health/value_check.h"

#include <algorithm>
#include <cmath>

#include "model/answers/analysis/find_value.h"
#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/answers/health/row_check.h"
#include "model/base/text/text.h"
#include "model/base/work/work.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

/// Halfway from the largest F16 to the next power of two, from where rounding gives infinity.
constexpr double kF16Overflow = 65520;
/// A shorter row is all zero by chance, or holds settings rather than weights.
constexpr int64_t kShortestRow = 4;

bool isOftenZero(const Role& role) {
  return role.tags.has(Tag::OftenZero, Tag::Mask, Tag::OptimizerState, Tag::RunningStatistic);
}

enum class ZeroReason : uint8_t { UntrainedLora, Bias, Buffer, UntrainedNorm };
constexpr std::array kZeroReasons{"as in a LoRA that has not been trained", "as a bias often is",
                                  "as such a tensor often is", "as this kind of norm is before training"};

/// Why the tensor may be zero in a sound model, if it may.
std::optional<ZeroReason> reasonForZeros(const Examination& examined, const TensorInfo& info,
                                         const Role& role) {
  if (examined.isDump) return ZeroReason::Buffer;
  if (startsAtZero(info.name)) return ZeroReason::UntrainedLora;
  if (role.tags.has(Tag::Bias)) return ZeroReason::Bias;
  if (isInteger(traitsOf(info.dtype).kind) || isOftenZero(role)) return ZeroReason::Buffer;
  if (std::ranges::count_if(info.shape, [](int64_t size) { return size > 1; }) > 1) return std::nullopt;
  if (info.count() == 1 || !role.tags.has(Tag::Gain)) return ZeroReason::Buffer;
  // A residual block may start with its last batch norm shut.
  if (role.isStoredLessOne || role.tags.has(Tag::BatchNorm)) return ZeroReason::UntrainedNorm;
  return std::nullopt;
}

class TensorCheck {
public:
  TensorCheck(const Examination& examined, TensorId id, const Work& work, std::vector<Finding>& findings)
      : examined_(examined),
        info_(examined.tensor(id)),
        role_(examined.roles[id]),
        tensor_(openTensor(info_)),
        statistics_(computeSummary(*tensor_, work)),
        work_(work.withoutProgress()),
        findings_(findings) {}

  Statistics run() {
    if (!info_.isGraphConstant()) check();
    return statistics_;
  }

private:
  void check() {
    if (statistics_.nan > 0)
      reportNotFinite(codes::kNan, "NaN", statistics_.nan, findValue(*tensor_, NAN, work_));
    if (statistics_.inf > 0) checkInfinities();
    if (statistics_.finite) checkRange(*statistics_.finite);
    if (statistics_.count > 0 && statistics_.zeros == statistics_.count) {
      const auto reason = reasonForZeros(examined_, info_, role_);
      report(reason ? codes::kUsualZeros.because(*reason) : codes::kAllZero,
             fmt::format("every value is zero{}{}", reason ? ", " : "",
                         reason ? kZeroReasons[static_cast<size_t>(*reason)] : ""));
    } else if (hasRowsOfWeights()) {
      std::ranges::move(checkRowsOf(examined_, info_, role_, *tensor_, statistics_, work_),
                        std::back_inserter(findings_));
    }
    if (role_.tags.has(Tag::PositionIds)) checkPositions();
  }

  void report(FindingCode code, std::string message, std::optional<Index> index = std::nullopt) {
    findings_.push_back({code, std::move(message), info_.name, std::move(index)});
  }

  void reportNotFinite(FindingCode code, std::string_view what, int64_t count,
                       const std::optional<Index>& index, std::string_view remark = "") {
    // A block's codes are small integers, so only its scale can be at fault.
    const bool isInScale = traitsOf(info_.dtype).blockValues > 2;
    report(code.because(count > 1).because(isInScale),
           fmt::format("{} in {} of {}{}{}{}", what, groupDigits(count), groupDigits(statistics_.count),
                       count > 1 ? " values, one at " : " values, at ", bracketed(index.value_or(Index())),
                       isInScale ? ", where the block's scale is not finite" : remark),
           index);
  }

  void checkInfinities() {
    const auto index = findValue(*tensor_, INFINITY, work_);
    const bool isNegative = index && toDouble(readExactly(*tensor_, regionAt(*index)).front()) < 0;
    const bool isNamedAsMask =
        role_.tags.has(Tag::Mask) || (examined_.isDump && role_.tags.has(Tag::AttentionScores));
    const bool isOtherwiseZero = statistics_.zeros > 0 && statistics_.zeros == statistics_.finiteCount();
    const bool isMask = isNegative && (isNamedAsMask || isOtherwiseZero);
    const bool isBound = info_.shape.empty() || role_.tags.has(Tag::Bound);
    if (!isMask && !isBound) return reportNotFinite(codes::kInf, "infinity", statistics_.inf, index);
    reportNotFinite(
        codes::kUsualInf.because(isMask), "infinity", statistics_.inf, index,
        isMask ? ", as is usual in a mask" : ", as is usual for a bound that nothing has reached");
  }

  void checkRange(const Statistics::Finite& finite) {
    const ValueKind kind = tensor_->layout().kind;
    const Scalar extreme = -finite.range().low > finite.range().high ? finite.min : finite.max;
    if ((kind != ValueKind::Float && kind != ValueKind::Double) || std::abs(toDouble(extreme)) < kF16Overflow)
      return;
    const auto index = findValue(*tensor_, extreme, work_);
    const bool isTrainedWeight =
        isLearnt(info_, role_) && !examined_.isDump && !isOftenZero(role_) && info_.caveat.empty();
    if (isTrainedWeight && std::abs(toDouble(extreme)) >= kHugeValue)
      return report(
          codes::kHugeValues,
          fmt::format(
              "it reaches {} at {}, which no trained weight does; outputs will overflow or be nonsense",
              roundedText(extreme, 3), bracketed(index.value_or(Index()))),
          index);
    report(codes::kF16Overflow,
           fmt::format("it reaches {} at {}, which F16 would turn into infinity", roundedText(extreme, 6),
                       bracketed(index.value_or(Index()))),
           index);
  }

  /// Merging tools turn them into floats, such as 76.99, which loaders then cut to whole numbers.
  void checkPositions() {
    constexpr int64_t kMostPositions = 1 << 16;
    if (withoutOnes(info_.shape).size() != 1 || statistics_.count == 0 || statistics_.count > kMostPositions)
      return;
    const Region whole = wholeRegion(info_.shape);
    const std::vector<Scalar> values = readExactly(*tensor_, whole, work_.stop);
    // A few models count from 2.
    const double start = toDouble(values.front()) == 2 ? 2 : 0;
    std::vector<int64_t> wrong;
    for (int64_t i = 0; i < std::ssize(values); ++i)
      if (std::trunc(toDouble(values[i])) != start + static_cast<double>(i)) wrong.push_back(i);
    if (wrong.empty()) return;
    report(codes::kBadPositions,
           fmt::format("{} of {} are wrong as whole numbers, the first being {} for {}; a loader that uses "
                       "them gives those tokens another's position",
                       groupDigits(std::ssize(wrong)), plural(statistics_.count, "position"),
                       exactText(values[wrong.front()]), start + static_cast<double>(wrong.front())),
           indexAt(whole, wrong.front()));
    if (start == 0) findings_.back().fix = {{Edit::Kind::ResetPositions, info_.name}};
  }

  bool hasRowsOfWeights() const {
    const bool isMatrices =
        info_.shape.size() == 2 || (info_.shape.size() == 3 && role_.tags.has(Tag::StackedExperts));
    return isMatrices && statistics_.count > 0 && info_.shape.back() >= kShortestRow &&
           !reasonForZeros(examined_, info_, role_);
  }

  const Examination& examined_;
  const TensorInfo& info_;
  Role role_;
  TensorPtr tensor_;
  Statistics statistics_;
  /// The statistics take nearly all the time, so what follows them reports no progress.
  Work work_;
  std::vector<Finding>& findings_;
};

}  // namespace

void checkValues(const Examination& examined, std::span<const TensorId> tensors, const Work& work,
                 const std::function<void(CheckedTensor)>& receive) {
  announceReading(*examined.checkpoint, tensors);
  std::vector<CheckedTensor> results;
  std::vector<int64_t> sizes;
  for (const TensorId id : tensors) {
    if (examined.tensor(id).fault) continue;
    results.push_back({id});
    sizes.push_back(examined.tensor(id).count());
  }
  const auto check = [&](size_t item, const Work& part) {
    CheckedTensor& result = results[item];
    const TensorInfo& info = examined.tensor(result.id);
    recordingBadData(result.findings, info.name, [&] {
      result.statistics = TensorCheck(examined, result.id, part, result.findings).run();
    });
    for (Finding& finding : result.findings) finding.tensorId = result.id;
  };
  runInBatches(sizes, work, check, [&](size_t item) { receive(std::move(results[item])); });
}

std::vector<Finding> checkAllValues(const Examination& examined, const Work& work) {
  std::vector<Finding> findings;
  PerTensor<std::optional<Statistics>> statistics(examined.checkpoint->tensors.size());
  checkValues(examined, examined.checkpoint->allTensors(), work, [&](CheckedTensor tensor) {
    statistics[tensor.id] = std::move(tensor.statistics);
    std::ranges::move(tensor.findings, std::back_inserter(findings));
  });
  const auto statisticsOf = [&](TensorId id) {
    const std::optional<Statistics>& found = statistics[id];
    return found ? &*found : nullptr;
  };
  std::ranges::move(checkAcrossTensors(examined, statisticsOf), std::back_inserter(findings));
  return findings;
}

}  // namespace loupe
