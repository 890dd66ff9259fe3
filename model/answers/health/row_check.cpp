#include "model/answers/health/row_check.h"

#include <algorithm>
#include <set>

#include "model/answers/analysis/find_value.h"
#include "model/answers/health/codes.h"
#include "model/answers/health/token_rows.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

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
    if (hasTokenRows())
      std::ranges::move(findUntrainedTokens(examined_, info_, tensor_, work_), std::back_inserter(findings_));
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

  std::string rowText(const Index& start) const {
    if (start.size() > 2) return bracketed(std::span(start).first(2));
    return hasTokenRows() ? tokenRowText(examined_, start[0]) : std::to_string(start[0]);
  }

  /// A row that was next to zero loses its scales as it is quantised, but keeps its codes. In F16 it keeps
  /// its signs.
  bool showsTracesOfValues(const Index& start) const {
    // The codes and scales of true zeros take no more different bytes than this.
    constexpr size_t kBytesOfZeros = 4;
    const bool hasBlocks = traitsOf(info_.dtype).hasBlocks();
    if (info_.recipe || !info_.source || !info_.isContiguous()) return false;
    // Outside an embedding, a mask that prunes a row leaves its signs too.
    if (!hasBlocks && (info_.dtype != DType::F16 || !hasTokenRows())) return false;
    int64_t row = 0;
    for (size_t axis = 0; axis + 1 < start.size(); ++axis) row = row * info_.shape[axis] + start[axis];
    const int64_t rowBytes = info_.bytes / rowCount();
    const ByteView stored =
        info_.source->view({info_.sourceOffset + row * rowBytes, std::min<int64_t>(rowBytes, 4096)});
    return std::set(stored.bytes.begin(), stored.bytes.end()).size() > (hasBlocks ? kBytesOfZeros : 1);
  }

  int64_t rowCount() const { return statistics_.count / info_.shape.back(); }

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
    bool hasUsedToken = false;
    std::vector<Index> named;
    findZeroRows(tensor_, work_, [&](const Index& start) {
      const bool isUsed = ofTokens && examined_.tokenUses.labels.contains(start[0]);
      if (ofTokens && isPaddingRow(examined_, start[0])) {
        ++padding;
      } else if (isUsed || !showsTracesOfValues(start)) {
        hasUsedToken = hasUsedToken || isUsed;
        if (++count <= kMostRowsNamed) named.push_back(start);
      }
    });
    const std::string ofAll = fmt::format(" of {} rows", groupDigits(rowCount()));
    if (count == 0 || looksLikePadding(named.front(), count)) {
      if (count + padding > 0)
        report(codes::kUsualZeros,
               fmt::format("zero in {}{}, as is usual for padding", groupDigits(count + padding), ofAll));
      return;
    }
    std::vector<std::string> texts(named.size());
    std::ranges::transform(named, texts.begin(), [&](const Index& start) { return rowText(start); });
    // Some quantisers, and any that start from F16, leave no trace of the rows of tokens that training never
    // met.
    const bool mayHaveBeenTiny = ofTokens && !hasUsedToken && examined_.tokenizer &&
                                 traitsOf(info_.dtype).hasBlocks() && 100 * count <= rowCount();
    if (mayHaveBeenTiny)
      return report(
          codes::kUsualZeros.because(mayHaveBeenTiny),
          fmt::format("zero in {}{}, as quantising leaves the rows of tokens that were never trained: {}{}",
                      groupDigits(count), ofAll, joined(texts, ", "), count > kMostRowsNamed ? ", …" : ""),
          named.front());
    report(codes::kZeroRows.because(ofTokens).because(padding > 0),
           fmt::format("zero throughout in {}{}{}{}{}", groupDigits(count), ofAll,
                       padding > 0 ? ", padding aside: " : ": ", joined(texts, ", "),
                       count > kMostRowsNamed ? ", …" : ""),
           named.front());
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
