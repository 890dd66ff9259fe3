#pragma once

#include <cstdint>

namespace loupe {

/// Elements in rows that start `pitch` bytes apart.
template <class Byte>
struct ByteMatrix {
  Byte* first;
  int64_t pitch;
};

/// Copies `rows` x `columns` elements of `width` bytes, so that each row of `from` is a column of `to`.
void transposeBytes(ByteMatrix<const uint8_t> from, ByteMatrix<uint8_t> to, int64_t rows, int64_t columns,
                    int64_t width);

}  // namespace loupe
