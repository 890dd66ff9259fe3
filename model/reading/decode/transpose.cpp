#include "model/reading/decode/transpose.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace loupe {
namespace {

using From = ByteMatrix<const uint8_t>;
using To = ByteMatrix<uint8_t>;

/// Every processor has vectors of 16 bytes, so this needs no choice at run time.
template <class Element>
struct Square {
  static constexpr int kSide = 16 / sizeof(Element);
  struct Row {
    [[gnu::vector_size(16)]] Element lanes;
  };

  /// Interleaves the halves of two rows that start at `First`.
  template <int First, int... Lane>
  static Row zip(Row a, Row b, std::integer_sequence<int, Lane...> /*lanes*/) {
    return {__builtin_shufflevector(a.lanes, b.lanes, (First + Lane / 2 + Lane % 2 * kSide)...)};
  }

  /// Each round of interleaving moves one bit of the row number into the column number.
  static void transpose(From from, To to) {
    constexpr auto kLanes = std::make_integer_sequence<int, kSide>();
    std::array<Row, kSide> rows;
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) std::memcpy(&rows[i], from.first + i * from.pitch, sizeof(Row));
#pragma GCC unroll 4
    for (int round = 1; round < kSide; round *= 2) {
      const std::array<Row, kSide> last = rows;
#pragma GCC unroll 8
      for (size_t i = 0; i < kSide / 2; ++i) {
        rows[2 * i] = zip<0>(last[i], last[i + kSide / 2], kLanes);
        rows[2 * i + 1] = zip<kSide / 2>(last[i], last[i + kSide / 2], kLanes);
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) std::memcpy(to.first + i * to.pitch, &rows[i], sizeof(Row));
  }
};

template <class Byte>
ByteMatrix<Byte> startingAt(ByteMatrix<Byte> matrix, int64_t row, int64_t columnBytes) {
  return {matrix.first + row * matrix.pitch + columnBytes, matrix.pitch};
}

inline void oneByOne(From from, To to, int64_t rows, int64_t columns, int64_t width) {
  for (int64_t j = 0; j < columns; ++j)
    for (int64_t i = 0; i < rows; ++i)
      std::memcpy(to.first + j * to.pitch + i * width, from.first + i * from.pitch + j * width, width);
}

template <class Element>
[[gnu::flatten]] void inSquares(From from, To to, int64_t rows, int64_t columns) {
  constexpr int64_t kSide = Square<Element>::kSide;
  constexpr int64_t kWidth = sizeof(Element);
  for (int64_t column = 0; column < columns; column += kSide) {
    for (int64_t row = 0; row < rows; row += kSide) {
      const From source = startingAt(from, row, column * kWidth);
      const To target = startingAt(to, column, row * kWidth);
      if (row + kSide <= rows && column + kSide <= columns)
        Square<Element>::transpose(source, target);
      else
        oneByOne(source, target, std::min(kSide, rows - row), std::min(kSide, columns - column), kWidth);
    }
  }
}

}  // namespace

void transposeBytes(From from, To to, int64_t rows, int64_t columns, int64_t width) {
  // In bands, whose cache lines all stay until they are used up.
  constexpr int64_t kBandRows = 64;
  for (; rows > kBandRows; rows -= kBandRows) {
    transposeBytes(from, to, kBandRows, columns, width);
    from = startingAt(from, kBandRows, 0);
    to = startingAt(to, 0, kBandRows * width);
  }
  switch (width) {
    case 1: return inSquares<uint8_t>(from, to, rows, columns);
    case 2: return inSquares<uint16_t>(from, to, rows, columns);
    case 4: return inSquares<uint32_t>(from, to, rows, columns);
    case 8: return inSquares<uint64_t>(from, to, rows, columns);
    default: return oneByOne(from, to, rows, columns, width);
  }
}

}  // namespace loupe
