#pragma once

#include <optional>

#include "model/decode/tensor.h"
#include "model/tensor/tensor_info.h"

/// The ways in which codes and scales make a weight. The caller has checked that the shapes fit each other,
/// and that every part is sound, contiguous and little-endian. Products are taken in F32.
namespace loupe {

/// code x scale x `factor`, with a scale for each block of the last two axes.
struct ScaledCodes {
  TensorInfo codes;
  TensorInfo scales;
  int64_t blockRows = 1;
  int64_t blockColumns = 1;
  float factor = 1;

  TensorPtr open() const;
};

/// table[nibble] x scale, with a scale for each run of the flattened weight.
struct NibbleCodes {
  /// Scales that are themselves codes: table[code] x scale + `offset`.
  struct CodedScales {
    std::vector<float> table;
    TensorInfo scales;
    int64_t blockSize = 1;
    float offset = 0;
  };

  Shape shape;
  TensorInfo codes;
  TensorInfo scales;
  std::vector<float> table;
  bool highNibbleFirst = false;
  int64_t blockSize = 1;
  std::optional<CodedScales> codedScales;

  TensorPtr open() const;
};

/// A matrix of small integers in 32-bit words, lowest bits first.
struct BitFields {
  TensorInfo words;
  int bits = 4;
  /// Whether a word holds successive rows of one column, rather than successive columns of one row.
  bool packsRows = false;
  /// AWQ's order: the even columns, then the odd ones.
  bool interleaves = false;
};

/// (code - zero point) x scale, with a scale and a zero point for each group of a matrix's inputs.
struct IntegerCodes {
  /// As stored, so [inputs, outputs] if `inputsAreRows`. The tensor that is opened has its outputs first.
  Shape shape;
  bool inputsAreRows = false;
  BitFields codes;
  TensorInfo scales;
  std::optional<BitFields> zeroPoints;
  /// Added to each zero point. With none, it is the zero point.
  int zeroOffset = 0;
  int64_t groupSize = 1;
  /// The group of each row, in place of `groupSize`. Only if `inputsAreRows`.
  std::optional<TensorInfo> groups;

  TensorPtr open() const;
};

}  // namespace loupe
