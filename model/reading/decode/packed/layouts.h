#pragma once

#include <optional>

#include "model/reading/decode/packed/packed_tensor.h"

/// The ways in which codes and scales make a weight. The caller has checked that the shapes fit each other,
/// and that every part is sound, contiguous and little-endian. Products are taken in F32.
namespace loupe {

/// code x scale x `factor`, with a scale for each block of the last two axes.
struct ScaledCodes {
  PlainPart codes;
  PlainPart scales;
  int64_t blockRows = 1;
  int64_t blockColumns = 1;
  float factor = 1;
  /// Whether a code is divided by its scale instead.
  bool divides = false;

  TensorPtr open() const;
};

/// table[nibble] x scale, with a scale for each run of the flattened weight.
struct NibbleCodes {
  /// Scales that are themselves codes: table[code] x scale + `offset`.
  struct CodedScales {
    std::vector<float> table;
    PlainPart scales;
    int64_t blockSize = 1;
    float offset = 0;
  };

  /// NVFP4's one scale for all its scales.
  struct GlobalScale {
    PlainPart scale;
    bool divides = false;
  };

  Shape shape;
  PlainPart codes;
  PlainPart scales;
  std::vector<float> table;
  bool highNibbleFirst = false;
  int64_t blockSize = 1;
  std::optional<CodedScales> codedScales;
  std::optional<GlobalScale> globalScale;
  /// Whether a matrix's scales are stored in cuBLAS's tiles of 128 rows by 4.
  bool tilesScales = false;

  TensorPtr open() const;
};

/// A matrix of small integers in 32-bit words, lowest bits first. One may go on in the next word.
struct BitFields {
  PlainPart words;
  int bits = 4;
  /// Whether a word holds successive rows of one column, rather than successive columns of one row.
  bool packsRows = false;
  /// AWQ's order: the even columns, then the odd ones.
  bool interleaves = false;
  /// Added to the words of a row in turn before they are taken apart, so a field may carry into the next.
  std::array<uint32_t, 3> wordAddends{};
};

/// (code - zero point) x scale, with a scale and a zero point for each group of a matrix's inputs.
struct IntegerCodes {
  /// As stored: [inputs, outputs] if `inputsAreRows`, and otherwise maybe a stack of matrices. The tensor
  /// that is opened has its outputs first.
  Shape shape;
  bool inputsAreRows = false;
  BitFields codes;
  PlainPart scales;
  std::optional<BitFields> zeroPoints;
  /// Added to each zero point. With none, it is the zero point.
  int zeroOffset = 0;
  int64_t groupSize = 1;
  /// Whether a zero point wraps around to the width of a code once `zeroOffset` is added.
  bool wrapsZeroPoints = false;
  /// MLX's, which is added to the product for each group.
  std::optional<PlainPart> biases;
  /// The group of each row, in place of `groupSize`. Only if `inputsAreRows`.
  std::optional<PlainPart> groups;

  TensorPtr open() const;
};

}  // namespace loupe
