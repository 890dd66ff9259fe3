#pragma once

#include <unordered_map>

#include "model/base/tensor/tensor_info.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// How a tensor is cut into lines. A vector has a row for each value, and is one column.
enum class Lines : uint8_t { Rows, Columns, Values };

/// The most values of one line that are looked at together.
inline constexpr int64_t kWindow = 32;

/// A tensor as a list of lines of one width. The matrices of a stack follow each other.
struct LineGeometry {
  Lines lines = Lines::Rows;
  size_t rank = 0;  ///< without axes of size 1
  int64_t count = 1;
  int64_t width = 1;
  int64_t perMatrix = 1;
  /// In the tensor's own shape.
  std::optional<size_t> lineAxis;
  std::optional<size_t> valueAxis;

  static LineGeometry of(const Shape& shape, Lines lines);

  /// Whether one line has enough values to be told from others.
  bool isWide() const { return width >= 8; }
  int64_t window() const { return std::min(width, kWindow); }
  bool isTransposed() const { return lines == Lines::Columns && rank > 1; }
};

/// Gives a few values of any line. NaN and the infinities read as 0.
class LineReader {
public:
  LineReader(const TensorInfo& tensor, Lines lines, const std::stop_token& stop);

  const LineGeometry& geometry() const { return geometry_; }
  /// The first window of a line, until the next call. Its neighbours are read with it.
  std::span<const float> start(int64_t line);
  /// Reads just this window.
  void append(int64_t line, int64_t from, std::vector<float>& values);

private:
  /// The lines lie in one matrix.
  std::vector<float> read(Range lines, int64_t from);

  LineGeometry geometry_;
  TensorPtr tensor_;
  std::unique_ptr<Tensor::Reader> reader_;
  /// The blocks of samples that have been read, by the number of their first line.
  std::unordered_map<int64_t, std::vector<float>> blocks_;
};

}  // namespace loupe
