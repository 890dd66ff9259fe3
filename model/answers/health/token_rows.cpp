#include "model/answers/health/token_rows.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/answers/analysis/channels.h"
#include "model/answers/health/codes.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/reading/decode/tile_reader.h"

namespace loupe {
namespace {

/// Weight decay leaves an untrained row at about 1e-19 of the others' size. No trained row is near this.
constexpr double kTinyShare = 1e-4;
/// So many rows give their mean to within 0.05 of their spread, and a trained row lies about 1 from it.
constexpr int64_t kSampledRows = 512;
constexpr double kNearMean = 0.15;
/// Resizing an embedding gives each new row the mean of the old ones, which only rounding then changes.
constexpr double kAtMean = 0.02;
constexpr int64_t kMostAddedTokens = 2000;

enum class RowState : uint8_t { Trained, Zero, Tiny, NearMean, AsInitialised };

class UntrainedTokens {
public:
  UntrainedTokens(const Examination& examined, const TensorInfo& info, const Tensor& tensor, const Work& work)
      : examined_(examined), info_(info), tensor_(tensor), work_(work), reader_(tensor, work.stop) {}

  std::vector<Finding> find() {
    const std::vector<int64_t> added = unusedAddedTokens();
    if (examined_.tokenUses.labels.empty() && added.empty()) return {};
    sampleRows();
    checkUsedTokens();
    checkAddedTokens(added);
    tensor_.verifyUnchanged();
    return std::move(findings_);
  }

private:
  Eigen::ArrayXd rowAt(int64_t row) {
    return Eigen::Map<const Eigen::ArrayXd>(reader_.read({{row, 1}, {0, info_.shape[1]}}).data(),
                                            info_.shape[1]);
  }

  void sampleRows() {
    const int64_t sampled = std::min(info_.shape[0], kSampledRows);
    mean_ = Eigen::ArrayXd::Zero(info_.shape[1]);
    for (int64_t i = 0; i < sampled; ++i) {
      const Eigen::ArrayXd row = rowAt(i * info_.shape[0] / sampled);
      mean_ += row / static_cast<double>(sampled);
      squares_ += row.square().sum() / static_cast<double>(sampled);
    }
    spread_ = squares_ - mean_.square().sum();
  }

  bool isWithin(double share, const Eigen::ArrayXd& row, const Eigen::ArrayXd& mean) const {
    return spread_ > 1e-6 * squares_ && (row - mean).square().sum() < share * share * spread_;
  }

  /// It tells only where training has made the other rows far larger than they started.
  bool hasInitialSize(const Eigen::ArrayXd& row) const {
    constexpr double kLeastGrowth = 3;
    constexpr double kStandardErrors = 4;
    const double initial = statedNumber(examined_.settings["initializer_range"].value).value_or(0);
    const auto width = static_cast<double>(row.size());
    return initial > 0 && std::sqrt(squares_ / width) > kLeastGrowth * initial &&
           std::abs(std::sqrt(row.square().mean()) / initial - 1) <
               std::min(kStandardErrors / std::sqrt(2 * width), 0.2);
  }

  RowState stateOf(int64_t id) {
    const Eigen::ArrayXd row = rowAt(id);
    if ((row == 0).all()) return RowState::Zero;
    if (row.square().sum() < kTinyShare * kTinyShare * squares_) return RowState::Tiny;
    if (isWithin(kNearMean, row, mean_)) return RowState::NearMean;
    return hasInitialSize(row) ? RowState::AsInitialised : RowState::Trained;
  }

  void checkUsedTokens() {
    std::map<RowState, std::vector<int64_t>> byState;
    for (const auto& [id, labels] : examined_.tokenUses.labels) {
      const bool isRead =
          id < info_.shape[0] && !isPaddingRow(examined_, id) && labels != std::vector<std::string>{"PAD"};
      if (isRead) byState[stateOf(id)].push_back(id);
    }
    const auto reportUsed = [&](FindingCode code, RowState state, std::string_view what) {
      const std::vector<int64_t>& rows = byState[state];
      report(
          code, rows,
          fmt::format("the template or the settings use {} that seem{} never to have been trained, being {}",
                      plural(std::ssize(rows), "token"), rows.size() == 1 ? "s" : "", what));
    };
    reportUsed(codes::kZeroRows.because(kTinyShare), RowState::Tiny, "next to zero");
    reportUsed(codes::kUntrainedRows, RowState::NearMean,
               kSampledRows < info_.shape[0] ? "the mean of a sample of the rows" : "the mean of all rows");
    reportUsed(codes::kUntrainedRows.because(RowState::AsInitialised), RowState::AsInitialised,
               "as small as initializer_range makes a new row");
  }

  /// The last ones first. Those whose text says that they are kept in reserve are left out.
  std::vector<int64_t> unusedAddedTokens() const {
    std::vector<int64_t> added;
    const std::optional<Tokenizer>& tokenizer = examined_.tokenizer;
    if (!tokenizer) return added;
    for (int64_t id = std::min(tokenizer->size, info_.shape[0]) - 1;
         id >= 0 && std::ssize(added) < kMostAddedTokens; --id) {
      const Token token = tokenizer->at(id);
      const bool isAdded = token.type == TokenType::Control || token.type == TokenType::UserDefined;
      // Tokens are added at the end.
      if (!isAdded && token.type != TokenType::Unused) break;
      const auto isOfKind = [&](const char* kind) { return facts("tokens", kind).matches(token.text); };
      if (isAdded && !examined_.tokenUses.labels.contains(id) && !isOfKind("reserved") &&
          !isOfKind("padding") && !isOfKind("stand for pictures or sound"))
        added.push_back(id);
    }
    return added;
  }

  const Eigen::ArrayXd& exactMean() {
    if (exactMean_.size() > 0) return exactMean_;
    exactMean_.resize(info_.shape[1]);
    std::ranges::transform(measureChannels(tensor_, 1, work_.withoutProgress()), exactMean_.begin(),
                           &Channel::mean);
    return exactMean_;
  }

  /// A model's makers also leave added tokens untrained, but they give the embedding a round number of rows.
  bool comesFromResizing(int64_t id, RowState state) {
    const int64_t rows = info_.shape[0];
    const bool isCutToFit = examined_.tokenizer && rows == examined_.tokenizer->size && rows % 32 != 0;
    return isCutToFit || (state == RowState::NearMean && isWithin(kAtMean, rowAt(id), exactMean()));
  }

  void checkAddedTokens(const std::vector<int64_t>& added) {
    std::vector<int64_t> resized;
    std::vector<int64_t> others;
    for (const int64_t id : added | std::views::reverse) {
      const RowState state = stateOf(id);
      if (state != RowState::Trained) (comesFromResizing(id, state) ? resized : others).push_back(id);
    }
    const auto textOn = [](const std::vector<int64_t>& rows, std::string_view remark) {
      return fmt::format("{} seem{} never to have been trained, {}", plural(std::ssize(rows), "added token"),
                         rows.size() == 1 ? "s" : "", remark);
    };
    report(codes::kUntrainedRows.because(std::string_view("added")), resized,
           textOn(resized, "being as resizing the embedding leaves a new row"));
    report(codes::kUntrainedRows.as(Severity::Note), others,
           textOn(others, "as is usual for tokens that are kept in reserve"));
  }

  void report(FindingCode code, const std::vector<int64_t>& rows, const std::string& start) {
    if (rows.empty()) return;
    std::vector<std::string> texts(std::min<size_t>(rows.size(), kMostRowsNamed));
    std::ranges::transform(std::span(rows).first(texts.size()), texts.begin(),
                           [&](int64_t row) { return tokenRowText(examined_, row); });
    findings_.push_back(
        {.code = code,
         .message = fmt::format("{}: {}{}; the model can hardly read or write such a token", start,
                                joined(texts, ", "), rows.size() > texts.size() ? ", …" : ""),
         .tensor = info_.name,
         .index = Index{rows.front(), 0},
         .token = rows.front()});
  }

  const Examination& examined_;
  const TensorInfo& info_;
  const Tensor& tensor_;
  const Work& work_;
  TileReader<double> reader_;
  /// Of the sampled rows: their mean, their mean sum of squares, and the same about that mean.
  Eigen::ArrayXd mean_;
  double squares_ = 0;
  double spread_ = 0;
  /// Empty until it is needed, since it takes a pass over the tensor.
  Eigen::ArrayXd exactMean_;
  std::vector<Finding> findings_;
};

}  // namespace

bool isPaddingRow(const Examination& examined, int64_t row) {
  const auto stated = examined.settings.size(Size::Vocabulary);
  if (row == examined.settings.paddingToken() || (stated && row >= stated->value)) return true;
  if (!examined.tokenizer) return false;
  if (row >= examined.tokenizer->size) return true;
  const Token token = examined.tokenizer->at(row);
  const TokenUses& uses = examined.tokenUses;
  const bool isReserved = token.isSpecial() && !uses.labels.contains(row) &&
                          (uses.chatTemplate || facts("tokens", "reserved").matches(token.text));
  return isReserved || token.type == TokenType::Unused || facts("tokens", "padding").matches(token.text);
}

std::string tokenRowText(const Examination& examined, int64_t row) {
  if (!examined.tokenizer) return std::to_string(row);
  return fmt::format("{} \"{}\"", row, printable(examined.tokenizer->at(row).text, 40));
}

std::vector<Finding> findUntrainedTokens(const Examination& examined, const TensorInfo& info,
                                         const Tensor& tensor, const Work& work) {
  // In fewer or shorter rows, one may lie at the mean by chance.
  if (info.shape[0] < 16 || info.shape[1] < 8 || info.shape[1] > 1 << 16) return {};
  return UntrainedTokens(examined, info, tensor, work).find();
}

}  // namespace loupe
