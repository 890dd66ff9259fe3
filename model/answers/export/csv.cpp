#include "model/answers/export/csv.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "model/answers/export/value_stream.h"
#include "model/base/text/text.h"
#include "model/reading/decode/derived_tensors.h"

namespace loupe {
namespace {

void writeLines(const Tensor& tensor, const Region& region, int64_t perLine, std::ostream& out,
                const Work& work) {
  int64_t written = 0;
  forEachValue(tensor, region, work, [&](const Scalar& value) {
    out << exactText(value) << (++written % perLine == 0 ? kCsvLineEnd : ",");
  });
}

}  // namespace

std::string inertCell(const std::string& text) {
  const bool isNumber = std::isfinite(parseNumber<double>(text).value_or(NAN));
  return !isNumber && trimmed(text).find_first_of("=+-@") == 0 ? "'" + text : text;
}

std::string csvCell(const std::string& text) {
  std::ostringstream cell;
  cell << std::quoted(inertCell(text), '"', '"');
  return cell.str();
}

void writeCsv(const Tensor& tensor, const Slice& slice, std::ostream& out, const Work& work,
              bool transposes) {
  const Shape& shape = slice.shape;
  if (!transposes) return writeLines(tensor, slice.region, shape.size() > 1 ? shape.back() : 1, out, work);
  // A single row or column has the same order either way.
  if (std::ranges::min(shape) <= 1) return writeLines(tensor, slice.region, shape.front(), out, work);
  const TensorPtr turned = transposed(cutOut(tensor.shared_from_this(), slice.region,
                                             [&](size_t axis) { return slice.region[axis].count > 1; }));
  writeLines(*turned, wholeRegion(turned->shape()), shape.front(), out, work);
}

}  // namespace loupe
