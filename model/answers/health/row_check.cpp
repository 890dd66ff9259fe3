#include "model/answers/health/row_check.h"

#include <algorithm>
#include <cmath>

#include "model/answers/analysis/find_value.h"
#include "model/answers/health/codes.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/reading/decode/tile_reader.h"

namespace loupe {
namespace {

constexpr int64_t kMostRowsNamed = 5;
/// Weight decay leaves an untrained row at about 1e-19 of the others' size. No trained row is near this.
constexpr double kTinyShare = 1e-4;
/// So many rows give their mean to within 0.05 of their spread, and a trained row lies about 1 from it.
constexpr int64_t kSampledRows = 512;
constexpr double kNearMean = 0.15;

class RowCheck {
public:
  RowCheck(const Examination& examined, const TensorInfo& info, const Role& role, const Tensor& tensor,
           const Statistics& statistics, const Work& work)
      : examined_(examined),
        info_(info),
        role_(role),
        tensor_(tensor),
        statistics_(statistics),
        work_(work) {}

  std::vector<Finding> run() {
    if (statistics_.zeros >= info_.shape.back()) checkZeroRows();
    // In fewer or shorter rows, one may lie at the mean by chance.
    if (hasTokenRows() && info_.shape[0] >= 16 && info_.shape[1] >= 8 && info_.shape[1] <= 1 << 16)
      checkUsedTokens();
    return std::move(findings_);
  }

private:
  void report(FindingCode code, std::string message, std::optional<Index> index = std::nullopt) {
    findings_.push_back({code, std::move(message), info_.name, std::move(index)});
  }

  bool hasTokenRows() const {
    const bool isOfTokens = role_.isTokenEmbedding() || (examined_.embedding && role_.isOutputHead());
    return isOfTokens && info_.shape.size() == 2;
  }

  /// Whether no text ever leads to the row.
  bool isPadding(int64_t row) const {
    const auto stated = examined_.settings.size(Size::Vocabulary);
    if (row == examined_.settings.paddingToken() || (stated && row >= stated->value)) return true;
    if (!examined_.tokenizer) return false;
    if (row >= examined_.tokenizer->size) return true;
    const Token token = examined_.tokenizer->at(row);
    const TokenUses& uses = examined_.tokenUses;
    const bool isReserved = token.isSpecial() && !uses.labels.contains(row) &&
                            (uses.chatTemplate || facts("tokens", "reserved").matches(token.text));
    return isReserved || token.type == TokenType::Unused || facts("tokens", "padding").matches(token.text);
  }

  std::string rowText(const Index& start) const {
    if (start.size() > 2) return bracketed(std::span(start).first(2));
    const auto& tokenizer = examined_.tokenizer;
    return fmt::format("{}{}", start[0],
                       tokenizer && hasTokenRows()
                           ? fmt::format(" \"{}\"", printable(tokenizer->at(start[0]).text, 40))
                           : "");
  }

  /// With no tokenizer to ask, padding is known by its place: near the start, or rounding up the end.
  bool looksLikePadding(const Index& first, int64_t count) const {
    const int64_t rows = info_.shape[0];
    if (count == 1 && first[0] < 4)
      return hasTokenRows() ? !examined_.settings.paddingToken() : role_.tags.has(Tag::Embedding);
    return hasTokenRows() && !examined_.tokenizer && first[0] + count == rows && rows % 64 == 0 &&
           count * 32 <= rows && rows >= 1024;
  }

  void checkZeroRows() {
    const bool ofTokens = hasTokenRows();
    int64_t padding = 0;
    int64_t count = 0;
    std::vector<Index> named;
    findZeroRows(tensor_, work_, [&](const Index& start) {
      if (ofTokens && isPadding(start[0]))
        ++padding;
      else if (++count <= kMostRowsNamed)
        named.push_back(start);
    });
    const std::string ofAll = fmt::format(" of {} rows", groupDigits(statistics_.count / info_.shape.back()));
    if (count == 0 || looksLikePadding(named.front(), count)) {
      if (count + padding > 0)
        report(codes::kUsualZeros,
               fmt::format("zero in {}{}, as is usual for padding", groupDigits(count + padding), ofAll));
      return;
    }
    std::vector<std::string> texts(named.size());
    std::ranges::transform(named, texts.begin(), [&](const Index& start) { return rowText(start); });
    report(codes::kZeroRows.because(ofTokens).because(padding > 0),
           fmt::format("zero throughout in {}{}{}{}{}", groupDigits(count), ofAll,
                       padding > 0 ? ", padding aside: " : ": ", joined(texts, ", "),
                       count > kMostRowsNamed ? ", …" : ""),
           named.front());
  }

  Eigen::ArrayXd rowAt(TileReader<double>& reader, int64_t row) const {
    return Eigen::Map<const Eigen::ArrayXd>(reader.read({{row, 1}, {0, info_.shape[1]}}).data(),
                                            info_.shape[1]);
  }

  void checkUsedTokens() {
    if (examined_.tokenUses.labels.empty()) return;
    TileReader<double> reader(tensor_, work_.stop);
    const int64_t sampled = std::min(info_.shape[0], kSampledRows);
    Eigen::ArrayXd mean = Eigen::ArrayXd::Zero(info_.shape[1]);
    double squares = 0;
    for (int64_t i = 0; i < sampled; ++i) {
      const Eigen::ArrayXd row = rowAt(reader, i * info_.shape[0] / sampled);
      mean += row / static_cast<double>(sampled);
      squares += row.square().sum() / static_cast<double>(sampled);
    }
    const double spread = squares - mean.square().sum();

    std::vector<Index> tiny;
    std::vector<Index> average;
    for (const auto& [id, labels] : examined_.tokenUses.labels) {
      if (id >= info_.shape[0] || isPadding(id) || labels == std::vector<std::string>{"PAD"}) continue;
      const Eigen::ArrayXd row = rowAt(reader, id);
      if ((row == 0).all()) continue;
      if (row.square().sum() < kTinyShare * kTinyShare * squares)
        tiny.push_back({id, 0});
      else if (spread > 1e-6 * squares && (row - mean).square().sum() < kNearMean * kNearMean * spread)
        average.push_back({id, 0});
    }
    tensor_.verifyUnchanged();
    reportUntrained(codes::kZeroRows.because(kTinyShare), "next to zero", tiny);
    reportUntrained(codes::kUntrainedRows,
                    sampled < info_.shape[0] ? "the mean of a sample of the rows" : "the mean of all rows",
                    average);
  }

  void reportUntrained(FindingCode code, std::string_view what, const std::vector<Index>& rows) {
    if (rows.empty()) return;
    std::vector<std::string> texts(std::min<size_t>(rows.size(), kMostRowsNamed));
    std::ranges::transform(std::span(rows).first(texts.size()), texts.begin(),
                           [&](const Index& start) { return rowText(start); });
    report(code,
           fmt::format("the template or the settings use {} that seem{} never to have been trained, being "
                       "{}: {}{}; the model can hardly read or write such a token",
                       plural(std::ssize(rows), "token"), rows.size() == 1 ? "s" : "", what,
                       joined(texts, ", "), rows.size() > texts.size() ? ", …" : ""),
           rows.front());
  }

  const Examination& examined_;
  const TensorInfo& info_;
  const Role& role_;
  const Tensor& tensor_;
  const Statistics& statistics_;
  const Work& work_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> checkRowsOf(const Examination& examined, const TensorInfo& info, const Role& role,
                                 const Tensor& tensor, const Statistics& statistics, const Work& work) {
  return RowCheck(examined, info, role, tensor, statistics, work).run();
}

}  // namespace loupe
