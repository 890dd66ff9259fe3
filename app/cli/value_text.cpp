#include "app/cli/value_text.h"

#include <numeric>
#include <ostream>

#include "app/cli/text_table.h"
#include "model/export/value_stream.h"

namespace loupe::cli {
namespace {

constexpr int64_t kGap = -1;

std::vector<int64_t> endsOf(int64_t count) {
  if (count > 7) return {0, 1, 2, kGap, count - 3, count - 2, count - 1};
  std::vector<int64_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// As wide as most values of the kind, since the widest is not known until all have been printed.
size_t usualWidth(ValueKind kind) {
  if (isInteger(kind)) return 6;
  return kind == ValueKind::Float ? 14 : 23;
}

}  // namespace

void printAllValues(std::ostream& out, const Tensor& tensor, const Slice& slice, const Work& work) {
  const int64_t perLine = slice.shape.empty() ? 1 : slice.shape.back();
  const size_t labelWidth = bracketed(tensor.shape()).size();
  int64_t position = 0;
  forEachValue(tensor, slice.region, work, [&](const Scalar& value) {
    if (position % perLine == 0) {
      out.width(labelWidth);
      out << std::left << bracketed(indexAt(slice.region, position)) << std::right;
    }
    out.put(' ').width(usualWidth(tensor.layout().kind));
    out << exactText(value);
    if (++position % perLine == 0) out << '\n';
  });
}

void printAbridgedValues(std::ostream& out, const Tensor& tensor) {
  if (tensor.count() == 0) return;
  const Region whole = wholeRegion(tensor.shape());
  const int64_t perRow = whole.empty() ? 1 : whole.back().count;
  const auto reader = tensor.reader({});
  TextTable table("<>>>>>>>");
  for (const int64_t row : endsOf(tensor.count() / perRow)) {
    if (row == kGap) {
      table.add({"…"});
      continue;
    }
    std::vector<std::string> cells{bracketed(indexAt(whole, row * perRow))};
    for (const int64_t column : endsOf(perRow)) {
      Scalar value;
      if (column != kGap) reader->read(regionAt(indexAt(whole, row * perRow + column)), std::span(&value, 1));
      cells.push_back(column == kGap ? "…" : exactText(value));
    }
    table.add(std::move(cells));
  }
  tensor.verifyUnchanged();
  table.print(out, "  ");
}

}  // namespace loupe::cli
