// Small integers in 32-bit words: GPTQ, AWQ and compressed-tensors.
#include "model/decode/packed/layouts.h"
#include "model/packing/candidate.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

TensorInfo matrix(TensorInfo part) {
  require(part.shape.size() == 2, "one of its parts is no matrix");
  return part;
}

/// A model may mix widths, so each weight's follows from how many words hold its fields.
int bitsOf(int64_t fields, int64_t words) {
  std::vector<int> fitting;
  for (int bits = 1; bits <= 8; ++bits)
    if (divideRoundingUp(fields * bits, 32) == words) fitting.push_back(bits);
  require(fitting.size() == 1, "its shapes do not tell the width of its codes");
  require(fitting[0] > 1 && 32 % fitting[0] == 0,
          fmt::format("there is no decoder for codes of {}", plural(fitting[0], "bit")));
  return fitting[0];
}

int64_t statedGroupSize(const PackingContext& context, int64_t inputs, int64_t groups) {
  if (groups == 1) return inputs;
  const int64_t size = statedWhole((*context.settings)["group_size"].value).value_or(0);
  require(size > 0 && size < inputs && divideRoundingUp(inputs, size) == groups,
          "its scales do not fit the group_size in config.json");
  return size;
}

void assembleGptq(Candidate& candidate, IntegerCodes& layout) {
  std::string format = candidate.context.word("checkpoint_format");
  if (format.empty()) format = candidate.context.word("format");
  if (candidate.context.isSet("is_marlin_format")) format = "marlin";
  require(format.empty() || isAmong(format, "gptq gptq_v2"),
          fmt::format("there is no decoder for the format {}", printable(format, 40)));
  // The first format stores each zero point less one.
  layout.zeroOffset = format == "gptq_v2" ? 0 : 1;
  layout.codes.packsRows = true;
  const int64_t rows = layout.codes.words.shape[0];
  layout.shape = {rows * 32 / layout.codes.bits, layout.scales.shape[1]};
  requireShape(layout.codes.words, {rows, layout.shape[1]}, DType::I32);
  if (const TensorInfo* groups = candidate.takeIfThere(".g_idx")) {
    requireShape(*groups, {layout.shape[0]}, DType::I32);
    layout.groups = *groups;
  }
  require(layout.groups || !candidate.context.isSet("desc_act"),
          "its g_idx is absent, though desc_act is set");
}

void assembleAwq(const Candidate& candidate, IntegerCodes& layout, BitFields& zeroPoints) {
  const std::string version = candidate.context.word("version");
  require(version.empty() || version == "gemm",
          fmt::format("there is no decoder for the version {}", printable(version, 40)));
  require(layout.codes.bits == 4, "AutoAWQ defines only 4-bit codes");
  layout.codes.interleaves = zeroPoints.interleaves = true;
  layout.shape = {layout.codes.words.shape[0], layout.scales.shape[1]};
  requireShape(layout.codes.words, {layout.shape[0], zeroPoints.words.shape[1]}, DType::I32);
}

}  // namespace

void recogniseQWeight(Candidate& candidate) {
  const std::string& method = candidate.context.method;
  const bool isKnown = isAmong(method, "gptq awq");
  const std::string scheme = !isKnown ? "qweight" : method == "gptq" ? "GPTQ" : "AWQ";
  const TensorInfo codes = matrix(candidate.claim(".weight", scheme, ".qweight"));
  require(!method.empty(), "no config.json beside it says how it was packed");
  require(isKnown, fmt::format("there is no decoder for the method {}", printable(method, 40)));

  const TensorInfo scales = matrix(candidate.need(".scales"));
  const TensorInfo zeros = matrix(candidate.need(".qzeros"));
  const int64_t groups = scales.shape[0];
  requireShape(scales, scales.shape);
  requireShape(zeros, {groups, zeros.shape[1]}, DType::I32);
  const int bits = bitsOf(scales.shape[1], zeros.shape[1]);
  BitFields zeroPoints{zeros, bits};
  IntegerCodes layout{.inputsAreRows = true, .codes = {codes, bits}, .scales = scales};
  if (method == "gptq") assembleGptq(candidate, layout);
  if (method == "awq") assembleAwq(candidate, layout, zeroPoints);
  layout.zeroPoints = zeroPoints;
  if (!layout.groups) layout.groupSize = statedGroupSize(candidate.context, layout.shape[0], groups);

  candidate.weight.recipe.typeName = fmt::format("{} INT{}", scheme, bits);
  const Shape shape = reversed(layout.shape);
  candidate.finish(shape,
                   fmt::format("a scale and a zero point for each of {} in a row", plural(groups, "group")),
                   std::move(layout));
}

void recogniseCompressedIntegers(Candidate& candidate) {
  const TensorInfo codes = matrix(candidate.claim(".weight", "compressed-tensors", ".weight_packed"));
  const std::string format = candidate.context.word("format");
  require(codes.dtype == DType::I32 && (format.empty() || isAmong(format, "pack-quantized mixed-precision")),
          "there is no decoder for its format");
  const TensorInfo scales = matrix(candidate.need(".weight_scale"));
  const std::vector<float> sizes = floatsOf(candidate.need(".weight_shape"));
  // Up to here, a float holds a size exactly.
  require(sizes.size() == 2 && sizes[1] >= 1 && sizes[1] < 0x1p24F,
          "its weight_shape is not that of a matrix");
  require(!candidate.find(".weight_g_idx"), "there is no decoder for its reordered groups");

  const Shape shape{codes.shape[0], static_cast<int64_t>(sizes[1])};
  const int64_t groups = scales.shape[1];
  requireShape(scales, {shape[0], groups});
  require(shape[1] % groups == 0, "its rows are not a whole number of groups");
  const int bits = bitsOf(shape[1], codes.shape[1]);
  IntegerCodes layout{.shape = shape,
                      .codes = {codes, bits},
                      .scales = scales,
                      .zeroOffset = 1 << (bits - 1),
                      .groupSize = shape[1] / groups};
  if (const TensorInfo* zeros = candidate.takeIfThere(".weight_zero_point")) {
    requireShape(*zeros, {divideRoundingUp(shape[0] * bits, 32), groups}, DType::I32);
    layout.zeroPoints = {*zeros, bits, true};
    layout.zeroOffset = 0;
  }
  require(layout.zeroPoints || !candidate.context.hasAsymmetricWeights(), "its zero points are absent");
  candidate.weight.recipe.typeName = fmt::format("packed INT{}", bits);
  candidate.finish(shape,
                   fmt::format("compressed-tensors, with a scale for each {} values", shape[1] / groups),
                   std::move(layout));
}

}  // namespace loupe
