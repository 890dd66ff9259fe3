// Codes with a scale for the tensor, each row or each block.

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/families/sizes.h"
#include "model/meaning/packing/candidate.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/packed/layouts.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

using BlockShape = std::array<int64_t, 2>;

std::optional<BlockShape> statedBlock(const PackingContext& context) {
  const auto blockIn = [](const JsonTree& sizes) {
    return sizes.items.size() == 2 ? std::optional(BlockShape{statedWhole(sizes.items[0].value).value_or(0),
                                                              statedWhole(sizes.items[1].value).value_or(0)})
                                   : std::nullopt;
  };
  if (const auto block = blockIn((*context.settings)["weight_block_size"])) return block;
  // compressed-tensors has it in each of its groups of settings, which must then agree.
  std::set<BlockShape> blocks;
  for (const JsonTree& group : (*context.settings)["config_groups"].items)
    if (const auto block = blockIn(group["weights"]["block_structure"])) blocks.insert(*block);
  return blocks.size() == 1 ? std::optional(*blocks.begin()) : std::nullopt;
}

/// The block that each scale covers, and the words for it.
std::pair<BlockShape, std::string> blockOf(const Shape& codes, const Shape& scales, Candidate& candidate) {
  const BlockShape matrix{codes.end()[-2], codes.back()};
  const Shape stack(codes.begin(), codes.end() - 2);
  const auto has = [&](const Shape& ofEachMatrix) {
    Shape wanted = stack;
    wanted.insert(wanted.end(), ofEachMatrix.begin(), ofEachMatrix.end());
    return scales == wanted;
  };
  if (elementCount(scales) == 1) return {matrix, "one scale"};
  if (has({}) || has({1}) || has({1, 1})) return {matrix, "a scale for each matrix"};
  if (has({matrix[0]}) || has({matrix[0], 1})) return {{1, matrix[1]}, "a scale for each row"};
  const BlockShape block = statedBlock(candidate.context).value_or(BlockShape{});
  require(block[0] > 0 && block[1] > 0, "no config.json beside it gives the size of its blocks");
  const BlockShape cut{std::min(block[0], matrix[0]), std::min(block[1], matrix[1])};
  const std::string size = fmt::format("{} × {}", block[0], block[1]);
  candidate.requireSetting(
      has({divideRoundingUp(matrix[0], cut[0]), divideRoundingUp(matrix[1], cut[1])}), "weight_block_size",
      fmt::format("its scales, of shape {}, do not fit blocks of {}", bracketed(scales), size));
  return {cut, fmt::format("a scale for each block of {}", size)};
}

}  // namespace

void recogniseScaled(Candidate& candidate, std::string_view weightEnding, std::string_view scaleEnding) {
  const TensorInfo* codes = candidate.find(weightEnding);
  if (!codes || codes->shape.size() < 2 || traitsOf(codes->dtype).blockBytes != 1 ||
      codes->dtype == DType::BOOL)
    return;
  // PyTorch's quantised tensors carry their own scales. The one beside them is for the module's output.
  if (codes->affine) return;
  const bool isFloat = isFp8(codes->dtype);
  candidate.claim(weightEnding, isFloat ? "FP8" : "scaled codes", weightEnding);
  const TensorInfo& scales = candidate.need(scaleEnding);
  // Elsewhere, bytes with a scale are pairs of FP4 values or BitNet's ternary ones.
  const bool isInt8 = codes->dtype == DType::I8 && candidate.context.method == "compressed-tensors";
  require(isFloat || isInt8, "there is no decoder for integer codes of this kind");
  require(!candidate.find(fmt::format("{}_zero_point", weightEnding)) &&
              !candidate.find(fmt::format("{}_g_idx", weightEnding)),
          "there is no decoder for its zero points or groups");
  require(isFloat || !candidate.context.hasAsymmetricWeights(), "its zero points are absent");
  const std::string& method = candidate.context.method;
  require(method.empty() || isAmong(method, "fp8 fbgemm_fp8 compressed-tensors modelopt quark"),
          fmt::format("there is no decoder for the method {}", printable(method, 40)));
  const std::string format = candidate.takeComfyFormat();
  require(format.empty() || format.starts_with("float8_"),
          fmt::format("there is no decoder for the format {}", printable(format, 40)));
  const std::string semantics = candidate.context.word("weight_scale_semantics");
  require(semantics.empty() || semantics == "inverse",
          fmt::format("it is not known how a scale that is '{}' applies", printable(semantics, 40)));
  requireShape(scales, scales.shape);
  if (isInt8) candidate.weight.recipe.typeName = "INT8";
  const bool isE5M2 = codes->dtype == DType::F8_E5M2 || codes->dtype == DType::F8_E5M2FNUZ;
  candidate.weight.recipe.coding = isInt8 ? Coding::Int8 : isE5M2 ? Coding::Fp8E5M2 : Coding::Fp8E4M3;
  const auto [block, words] = blockOf(codes->shape, scales.shape, candidate);
  candidate.weight.recipe.valuesPerScale = block[1];
  candidate.finish(codes->shape, fmt::format("{} with {}", codes->dtypeName(), words),
                   ScaledCodes{*codes, scales, block[0], block[1], 1, semantics == "inverse"});
}

void recogniseGgufScale(Candidate& candidate) {
  const TensorInfo* codes = candidate.find(".weight");
  const TensorInfo& stored = *candidate.find(".scale");
  if (!codes || codes->shape.size() < 2 || codes->count() == 0) return;
  const bool needsScale = codes->dtype == DType::NVFP4 || isFp8(codes->dtype);
  const bool fits =
      stored.count() == 1 || (codes->shape.size() == 3 && stored.shape == Shape{codes->shape[0]});
  const bool mayBeLearnt =
      facts("models", "have learnt scales").matches(architectureOf(candidate.context.checkpoint));
  if (!needsScale && (!fits || mayBeLearnt)) return;

  Recipe& recipe = candidate.weight.recipe;
  candidate.weight.name = codes->name;
  recipe.typeName = codes->dtypeName();
  recipe.parts = {candidate.context.ids.at(codes->name), candidate.context.ids.at(stored.name)};
  require(fits, fmt::format("its scale has the shape {}", bracketed(stored.shape)));
  requireShape(stored, stored.shape);
  if (needsScale) recipe.coding = codes->dtype == DType::NVFP4 ? Coding::Nvfp4 : Coding::Fp8E4M3;
  recipe.valuesPerScale = codes->dtype == DType::NVFP4 ? 16 : codes->shape.back();
  candidate.weight.shape = codes->shape;
  recipe.description = fmt::format("{} with {}", recipe.typeName,
                                   stored.count() == 1 ? "one scale" : "a scale for each expert");
  recipe.open = [weight = *codes, stored] {
    return scaledAlongFirstAxis(openTensor(weight), openTensor(stored));
  };
}

}  // namespace loupe
