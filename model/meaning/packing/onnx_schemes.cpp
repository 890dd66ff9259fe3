#include "model/meaning/packing/onnx_schemes.h"

#include <algorithm>
#include <unordered_map>

#include "model/base/tensor/graph_use.h"
#include "model/meaning/packing/candidate.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

using OpenPart = std::function<TensorPtr()>;

/// The same bytes under another shape, in which an axis with no stride repeats them.
TensorInfo viewedAs(TensorInfo part, Shape shape, Strides strides) {
  require(part.isContiguous() && !part.recipe, "one of its parts has been edited");
  part.shape = std::move(shape);
  part.strides = std::move(strides);
  return part;
}

/// A value for each position of `shape`, from one for each block along an axis.
OpenPart spreadOverBlocks(const TensorInfo& part, const Shape& shape, size_t axis, int64_t blockSize) {
  return [=] {
    return withPositionsFrom(openTensor(part), axis, shape[axis],
                             [=](int64_t position) { return position / blockSize; });
  };
}

/// A value for each position of `shape`, from one for all or one for each position along an axis.
OpenPart repeated(const TensorInfo& part, const Shape& shape, std::optional<size_t> axis = std::nullopt) {
  Strides strides(shape.size());
  if (axis) strides[*axis] = 1;
  return [view = viewedAs(part, shape, strides)] { return openTensor(view); };
}

OpenPart constantPart(float value, const Shape& shape) {
  TensorInfo one{.dtype = DType::F32,
                 .source = makeOwnedSource({std::bit_cast<std::array<char, 4>>(value).data(), 4})};
  one.setShape({});
  return repeated(one, shape);
}

class OnnxWeight {
public:
  OnnxWeight(const TensorInfo& codes, const GraphUse::Scaling& scaling, PackedWeight& weight)
      : codes_(codes), scaling_(scaling), weight_(weight) {}

  /// DequantizeLinear.
  void takeLinear(const TensorInfo& scales, const TensorInfo* zeroPoints) {
    const Shape& shape = weight_.shape = codes_.shape;
    finish([codes = codes_] { return openTensor(codes); }, spread(scales),
           zeroPoints ? spread(*zeroPoints) : constantPart(0, shape),
           scales.count() == 1      ? "one scale"
           : scaling_.blockSize > 0 ? fmt::format("a scale for each block of {}", scaling_.blockSize)
                                    : fmt::format("a scale for each index of axis {}", axis()));
  }

  /// MatMulNBits, whose weight is [outputs, inputs].
  void takeBlocks(const TensorInfo& scales, const TensorInfo* zeroPoints) {
    const int64_t bits = scaling_.bits;
    const int64_t size = scaling_.blockSize;
    const Shape& shape = weight_.shape = {scaling_.outputs, scaling_.inputs};
    require(bits == 2 || bits == 4 || bits == 8, fmt::format("there is no decoder for {} bits", bits));
    require(size >= 8 && size % 8 == 0 && size <= 1 << 20 && isSoundShape(shape) && elementCount(shape) > 0,
            "its K, N or block_size is not valid");
    const Shape grid{shape[0], divideRoundingUp(shape[1], size)};
    const auto perBlock = [&](const TensorInfo& part) {
      require(part.count() == elementCount(grid), "its scales or zero points do not fit its blocks");
      return spreadOverBlocks(viewedAs(part, grid, contiguousStrides(grid)), shape, 1, size);
    };
    const OpenPart zeros = !zeroPoints ? constantPart(static_cast<float>(1 << (bits - 1)), shape)
                           : zeroPoints->dtype == DType::U8
                               ? spreadOverBlocks(fieldsOf(*zeroPoints, grid, grid[1]), shape, 1, size)
                               : perBlock(*zeroPoints);
    finish([codes = fieldsOf(codes_, shape, grid[1] * size)] { return openTensor(codes); }, perBlock(scales),
           zeros, fmt::format("a scale for each block of {}", size));
  }

private:
  size_t axis() const {
    const int64_t rank = std::ssize(codes_.shape);
    require(scaling_.axis >= -rank && scaling_.axis < rank, "its axis is not one of its own");
    return (scaling_.axis + rank) % rank;
  }

  OpenPart spread(const TensorInfo& part) const {
    const Shape& shape = codes_.shape;
    if (part.count() == 1) return repeated(part, shape);
    Shape wanted{shape[axis()]};
    if (scaling_.blockSize > 0) {
      wanted = shape;
      wanted[axis()] = divideRoundingUp(shape[axis()], scaling_.blockSize);
    }
    require(part.shape == wanted, fmt::format("its scales or zero points have the shape {}, not {}",
                                              bracketed(part.shape), bracketed(wanted)));
    return scaling_.blockSize > 0 ? spreadOverBlocks(part, shape, axis(), scaling_.blockSize)
                                  : repeated(part, shape, axis());
  }

  /// The small integers in the bytes of a part, whose rows have room for `perRow` and end on a whole byte.
  TensorInfo fieldsOf(const TensorInfo& part, const Shape& shape, int64_t perRow) const {
    const int64_t perByte = 8 / scaling_.bits;
    const int64_t rowBytes = divideRoundingUp(perRow, perByte);
    require(part.dtype == DType::U8 && part.count() % shape[0] == 0 && part.count() / shape[0] == rowBytes,
            "its codes or zero points do not fit its K and N");
    TensorInfo fields = viewedAs(part, shape, {rowBytes * perByte, 1});
    fields.dtype = perByte == 1 ? DType::U8 : perByte == 2 ? DType::U4 : DType::U2;
    return fields;
  }

  void finish(const OpenPart& codes, const OpenPart& scales, const OpenPart& zeroPoints,
              std::string_view words) {
    weight_.recipe.description = fmt::format("{} with {}", weight_.recipe.typeName, words);
    weight_.recipe.open = [=] { return dequantised(codes(), scales(), zeroPoints()); };
  }

  const TensorInfo& codes_;
  const GraphUse::Scaling& scaling_;
  PackedWeight& weight_;
};

class OnnxWeightFinder {
public:
  explicit OnnxWeightFinder(const Checkpoint& stored) : stored_(stored), isTaken_(stored.tensors.size()) {
    for (const TensorId id : stored.allTensors()) ids_.try_emplace(stored.tensor(id).name, id);
  }

  PackedWeight weightOf(TensorId id, const GraphUse::Scaling& scaling) {
    const TensorInfo& codes = stored_.tensor(id);
    PackedWeight weight{.name = ids_.contains(scaling.weight) ? codes.name : scaling.weight};
    weight.recipe.typeName = scaling.bits > 0 ? fmt::format("NBits INT{}", scaling.bits)
                                              : fmt::format("QDQ {}", codes.dtypeName());
    weight.recipe.parts = {id};
    weight.obstacle = errorIn([&] {
      require(scaling.obstacle.empty(), scaling.obstacle);
      require(codes.count() > 0, "it has no values");
      const TensorInfo& scales = partNamed(scaling.scales, weight);
      const TensorInfo* zeroPoints =
          scaling.zeroPoints.empty() ? nullptr : &partNamed(scaling.zeroPoints, weight);
      OnnxWeight layout(codes, scaling, weight);
      if (scaling.bits > 0) return layout.takeBlocks(scales, zeroPoints);
      layout.takeLinear(scales, zeroPoints);
    });
    if (!weight.obstacle.empty()) weight.recipe.parts.resize(1);
    for (const TensorId part : weight.recipe.parts) isTaken_[part] = true;
    return weight;
  }

private:
  /// Weights may share a part, which then counts as the first one's.
  const TensorInfo& partNamed(const std::string& name, PackedWeight& weight) {
    const auto found = ids_.find(name);
    require(found != ids_.end(), "its scales or zero points are computed by the graph, or are absent");
    const TensorInfo& part = stored_.tensor(found->second);
    const bool isCodes = part.graphUse && part.graphUse->scaling;
    if (!isTaken_[found->second] && !isCodes && std::ranges::count(weight.recipe.parts, found->second) == 0)
      weight.recipe.parts.push_back(found->second);
    return part;
  }

  const Checkpoint& stored_;
  std::unordered_map<std::string_view, TensorId> ids_;
  PerTensor<bool> isTaken_;
};

}  // namespace

std::vector<PackedWeight> findOnnxWeights(const Checkpoint& stored) {
  OnnxWeightFinder finder(stored);
  std::vector<PackedWeight> weights;
  for (const TensorId id : stored.allTensors())
    if (const GraphUse* use = stored.tensor(id).graphUse.get(); use && use->scaling)
      weights.push_back(finder.weightOf(id, *use->scaling));
  return weights;
}

}  // namespace loupe
