#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/base/tensor/dtype.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/finding.h"
#include "model/base/tensor/shape.h"

namespace loupe {

/// A tensor's place in one checkpoint.
enum class TensorId : int {};
using TensorIds = std::vector<TensorId>;

constexpr int positionOf(TensorId id) {
  return static_cast<int>(id);
}

/// An item for each tensor of a checkpoint.
template <class Item>
class PerTensor : public std::vector<Item> {
public:
  using std::vector<Item>::vector;

  decltype(auto) operator[](TensorId id) { return std::vector<Item>::operator[](checked(id)); }
  decltype(auto) operator[](TensorId id) const { return std::vector<Item>::operator[](checked(id)); }

private:
  size_t checked(TensorId id) const {
    expect(static_cast<size_t>(id) < this->size(), "the id of one of this checkpoint's tensors");
    return positionOf(id);
  }
};

class ByteSource;
class Tensor;
struct AffineCoding;
struct Chunk;
struct GraphUse;

/// What the codes of a packed weight are, where that alone sets their usual error.
enum class Coding : uint8_t { Other, Nf4, Fp4, Mxfp4, Nvfp4, Int8, Fp8E4M3, Fp8E5M2, MinToMax };

/// How a tensor that is not stored as such is computed.
struct Recipe {
  std::string typeName;  ///< stands for its dtype: "NF4"
  std::string description;
  /// Of a packed weight: the tensors that store it, the codes first.
  TensorIds parts;
  std::function<std::shared_ptr<const Tensor>()> open;
  Coding coding = Coding::Other;
  /// Of a tensor whose dtype an edit has set: gives its values from before any rounding.
  std::function<std::shared_ptr<const Tensor>()> openUnrounded = nullptr;
  /// Of a packed weight: whether the model that is not quantised keeps it as [inputs, outputs].
  bool isTransposedWhenDense = false;
  /// Of a packed weight that is rounded to the nearest code: how many neighbours in a row share a scale.
  int64_t valuesPerScale = 0;
  /// Of each code, for Coding::MinToMax.
  int bits = 0;
};

/// The one description of a tensor, whatever its format.
struct TensorInfo {
  std::string name;
  DType dtype = DType::Unknown;
  /// The bytes of each element, if the file tells nothing else of its type.
  int lostTypeBytes = 0;
  std::string unknownTypeName;  ///< what the file calls a DType::Unknown
  Shape shape;
  Strides strides;
  int64_t bytes = 0;

  std::shared_ptr<const ByteSource> source;
  int64_t sourceOffset = 0;       ///< of the first element
  std::optional<int64_t> offset;  ///< of the first element in its file, if it has a place there
  int file = 0;                   ///< into Checkpoint::files
  std::optional<int> storage;     ///< tensors of one file that have the same number share their bytes
  bool bigEndian = false;
  bool conjugated = false;
  bool negated = false;

  /// Set if it is stored in several pieces. It then has no source or offset of its own.
  std::shared_ptr<const std::vector<Chunk>> chunks;
  /// Set for every tensor of an ONNX model.
  std::shared_ptr<const GraphUse> graphUse;

  /// Set for a quantised tensor of PyTorch's.
  std::shared_ptr<const AffineCoding> affine;

  /// Set if it has no bytes of its own. `bytes` is then that of its parts.
  std::shared_ptr<const Recipe> recipe;
  /// Of a part: its packed weight.
  std::optional<TensorId> owner;
  /// What must be said wherever its numbers appear, such as "packed, not decoded".
  std::string caveat;

  /// Why the values cannot be decoded, if they cannot.
  std::shared_ptr<const Finding> fault;

  std::string_view dtypeName() const;
  /// Printable, with its caveat: "U8 (NF4 codes)".
  std::string typeText() const;
  /// 0 where the shape is not sound.
  int64_t count() const;
  /// The bytes from the first element to the end of the last.
  int64_t extent() const;
  bool isContiguous() const;
  /// Whether an ONNX exporter turned a module's weight into [inputs, outputs].
  bool isTransposedByExport() const;
  /// Whether it is a shape, an index or the like in an ONNX graph, rather than a weight.
  bool isGraphConstant() const;
  bool isRawBits() const { return lostTypeBytes > 0 && (dtype == DType::U8 || dtype == DType::U16); }
  bool isPackedWeight() const { return recipe && !recipe->parts.empty(); }
  /// Whether it is codes with scales, in blocks or packed.
  bool hasScales() const { return traitsOf(dtype).hasBlocks() || isPackedWeight(); }
  /// Itself, or its chunks.
  std::vector<const TensorInfo*> storedPieces() const;
  double bitsPerValue() const { return 8.0 * bytes / count(); }

  /// Sets the shape, with contiguous strides and the size that the dtype gives it.
  void setShape(Shape newShape);
  /// Keeps the first fault only, since later ones tend to follow from it.
  void setFault(FindingCode code, std::string message);
};

using TensorList = std::vector<const TensorInfo*>;

/// A box of a tensor that is stored apart from the rest. Chunks do not overlap, and have their tensor's
/// dtype.
struct Chunk {
  Index start;
  TensorInfo values;
};

/// PyTorch's quantisation: value = (code - zero point) x scale. Both are broadcast to the tensor's shape.
struct AffineCoding {
  TensorInfo scales;
  TensorInfo zeroPoints;
};

}  // namespace loupe
