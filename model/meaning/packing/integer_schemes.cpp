#include <algorithm>

// Small integers in 32-bit words: GPTQ, AWQ, compressed-tensors and MLX.
#include "model/base/text/text.h"
#include "model/meaning/packing/candidate.h"
#include "model/reading/decode/packed/layouts.h"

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
  require(fitting[0] > 1, "there is no decoder for codes of 1 bit");
  return fitting[0];
}

int64_t statedGroupSize(Candidate& candidate, int64_t inputs, int64_t groups) {
  if (groups == 1) return inputs;
  const int64_t size = statedWhole((*candidate.context.settings)["group_size"].value).value_or(0);
  candidate.requireSetting(size > 0 && size < inputs && divideRoundingUp(inputs, size) == groups,
                           "group_size", "its scales do not fit the group_size in config.json");
  return size;
}

/// The shapes tell both, but a loader goes by the settings.
void checkStatedSizes(Candidate& candidate, int bits, int64_t inputs, int64_t groups) {
  const JsonTree& settings = *candidate.context.settings;
  const int64_t statedBits = statedWhole(settings["bits"].value).value_or(bits);
  candidate.checkSetting(
      statedBits == bits, "bits",
      fmt::format("its codes have {}, but the settings give {} (bits)", plural(bits, "bit"), statedBits));
  if (const std::optional<int64_t> size = statedWhole(settings["group_size"].value))
    candidate.checkSetting(groups == (*size > 0 ? divideRoundingUp(inputs, *size) : 1), "group_size",
                           fmt::format("its {} lie in {}, but the settings give a group_size of {}",
                                       plural(inputs, "input"), plural(groups, "group"), *size));
}

/// The first format stores each zero point less one, and its writers differ on what becomes of a 0.
void undoZeroPointShift(const PackingContext& context, IntegerCodes& layout, BitFields& zeroPoints) {
  constexpr std::string_view kMaker = "gptqmodel:";
  const std::string makers = lowerCase(summaryText((*context.settings)["meta"]["quantizer"].flat(), 200));
  const size_t named = makers.find(kMaker);
  layout.zeroOffset = 1;
  if (named == std::string::npos) return;
  const auto version =
      parseNumber<int>(split(std::string_view(makers).substr(named + kMaker.size()), '.').front());
  if (zeroPoints.bits == 3) {
    require(version.has_value(), "its zero points depend on GPTQModel's version, which is not stated");
    layout.wrapsZeroPoints = version >= 7;
    if (layout.wrapsZeroPoints) return;
    zeroPoints.wordAddends = {0x24924924, 0x92492492, 0x49249249};
  } else {
    zeroPoints.wordAddends.fill(UINT32_MAX / ((1U << zeroPoints.bits) - 1));
  }
  layout.zeroOffset = 0;
}

/// Widths that do not divide a word were once padded to whole words, so the shapes alone do not tell them.
void requireStatedWidth(Candidate& candidate, int bits, int64_t fields, int64_t words) {
  const std::vector<JsonTree>& groups = (*candidate.context.settings)["config_groups"].items;
  const auto hasIt = [&](const JsonTree& group) {
    return statedWhole(group["weights"]["num_bits"].value).value_or(bits) == bits;
  };
  const bool fits = groups.empty() ? 32 % bits == 0 : std::ranges::any_of(groups, hasIt);
  // A width that does not divide a word may have been padded, and then passes for another.
  const auto dividesAWord = [](const JsonTree& group) {
    return isAmong(summaryText(group["weights"]["num_bits"].value, 10), "2 4 8");
  };
  candidate.checkSetting(
      fits || groups.empty() || !std::ranges::all_of(groups, dividesAWord), "config_groups",
      fmt::format("its codes have {}, which is the num_bits of no group", plural(bits, "bit")));
  require(fits, "its shapes do not fit the num_bits in config.json");
  require(32 % bits == 0 || divideRoundingUp(fields, 32 / bits) != words,
          "its shapes do not tell whether its codes cross words");
}

void assembleGptq(Candidate& candidate, const TensorInfo& codes, IntegerCodes& layout,
                  BitFields& zeroPoints) {
  std::string format = candidate.context.word("checkpoint_format");
  if (format.empty()) format = candidate.context.word("format");
  if (candidate.context.isSet("is_marlin_format")) format = "marlin";
  require(format.empty() || isAmong(format, "gptq gptq_v2"),
          fmt::format("there is no decoder for the format {}", printable(format, 40)));
  const int bits = layout.codes.bits;
  require(bits <= 4 || bits == 8, fmt::format("there is no decoder for codes of {} bits", bits));
  if (format != "gptq_v2") undoZeroPointShift(candidate.context, layout, zeroPoints);
  layout.codes.packsRows = true;
  const int64_t rows = codes.shape[0];
  layout.shape = {rows * 32 / layout.codes.bits, layout.scales.shape[1]};
  requireShape(codes, {rows, layout.shape[1]}, DType::I32);
  if (const TensorInfo* groups = candidate.takeIfThere(".g_idx")) {
    requireShape(*groups, {layout.shape[0]}, DType::I32);
    layout.groups = *groups;
  }
  candidate.requireSetting(layout.groups || !candidate.context.isSet("desc_act"), "desc_act",
                           "its g_idx is absent, though desc_act is set");
}

void assembleAwq(const Candidate& candidate, const TensorInfo& codes, IntegerCodes& layout,
                 BitFields& zeroPoints) {
  const std::string version = candidate.context.word("version");
  require(version.empty() || version == "gemm",
          fmt::format("there is no decoder for the version {}", printable(version, 40)));
  require(layout.codes.bits == 4, "AutoAWQ defines only 4-bit codes");
  layout.codes.interleaves = zeroPoints.interleaves = true;
  layout.shape = {codes.shape[0], layout.scales.shape[1]};
  requireShape(codes, {layout.shape[0], zeroPoints.words.shape[1]}, DType::I32);
}

/// `setting` is the key within `quantization` that gives the bits.
void checkMlxWidth(Candidate& candidate, const TensorInfo& codes, int64_t bits, int64_t groupSize,
                   std::string_view setting) {
  const TensorInfo* scales = candidate.find(".scales");
  if (!scales || codes.dtype != DType::U32 || codes.shape.empty() || scales->shape.empty() ||
      scales->count() == 0)
    return;
  const double bitsOfGroup =
      32.0 * static_cast<double>(codes.shape.back()) / static_cast<double>(scales->shape.back());
  if (bitsOfGroup == static_cast<double>(bits) * static_cast<double>(groupSize)) return;
  candidate.weight.contradiction = {
      sideKey("config.json", fmt::format("quantization.{}", setting)),
      fmt::format("config.json gives it {} in groups of {}, but in such groups its codes have {} bits",
                  plural(bits, "bit"), groupSize, rounded(bitsOfGroup / static_cast<double>(groupSize), 3))};
}

}  // namespace

void recogniseQWeight(Candidate& candidate) {
  const std::string& method = candidate.context.method;
  const bool isKnown = isAmong(method, "gptq awq");
  const std::string scheme = !isKnown ? "qweight" : method == "gptq" ? "GPTQ" : "AWQ";
  const TensorInfo codes = matrix(candidate.claim(".weight", scheme, ".qweight"));
  require(!method.empty(), "no config.json beside it says how it was packed");
  candidate.checkSetting(
      !isAmong(method, "bitsandbytes fp8 compressed-tensors"), "quant_method",
      fmt::format("it is packed as by GPTQ or AWQ, but the settings name {}", printable(method, 40)));
  require(isKnown, fmt::format("there is no decoder for the method {}", printable(method, 40)));

  const TensorInfo scales = matrix(candidate.need(".scales"));
  const TensorInfo zeros = matrix(candidate.need(".qzeros"));
  const int64_t groups = scales.shape[0];
  requireShape(scales, scales.shape);
  requireShape(zeros, {groups, zeros.shape[1]}, DType::I32);
  const int bits = bitsOf(scales.shape[1], zeros.shape[1]);
  BitFields zeroPoints{zeros, bits};
  IntegerCodes layout{.inputsAreRows = true, .codes = {codes, bits}, .scales = scales};
  if (method == "gptq") assembleGptq(candidate, codes, layout, zeroPoints);
  if (method == "awq") assembleAwq(candidate, codes, layout, zeroPoints);
  layout.zeroPoints = zeroPoints;
  checkStatedSizes(candidate, bits, layout.shape[0], groups);
  if (!layout.groups) layout.groupSize = statedGroupSize(candidate, layout.shape[0], groups);

  candidate.weight.recipe.typeName = fmt::format("{} INT{}", scheme, bits);
  const Shape shape = reversed(layout.shape);
  candidate.finish(shape,
                   fmt::format("a scale and a zero point for each of {} in a row", plural(groups, "group")),
                   std::move(layout));
}

void recogniseMlx(Candidate& candidate) {
  const TensorInfo* codes = candidate.find(".weight");
  if (!codes || !isInteger(traitsOf(codes->dtype).kind)) return;
  candidate.claim(".weight", "MLX", ".weight");
  const JsonTree& common = candidate.context.files.settings("config.json")["quantization"];
  const JsonTree& settings = common[candidate.stem()].items.empty() ? common : common[candidate.stem()];
  const int64_t bits = statedWhole(settings["bits"].value).value_or(0);
  const int64_t groupSize = statedWhole(settings["group_size"].value).value_or(0);
  require(bits > 0 && groupSize > 0, "no config.json beside it gives its bits and group_size");
  const std::string mode = lowerCase(settings["mode"].text());
  require(mode.empty() || mode == "affine",
          fmt::format("there is no decoder for the mode {}", printable(mode, 40)));
  require(bits >= 2 && bits <= 8 && bits != 7,
          fmt::format("there is no decoder for codes of {}", plural(bits, "bit")));
  checkMlxWidth(candidate, *codes, bits, groupSize, &settings == &common ? "bits" : candidate.stem());
  require(codes->dtype == DType::U32 && codes->shape.size() >= 2 && codes->shape.back() * 32 % bits == 0 &&
              codes->shape.back() * 32 / bits % groupSize == 0,
          "its codes do not fit the bits and group_size in config.json");

  Shape shape = codes->shape;
  shape.back() = shape.back() * 32 / bits;
  Shape groups = shape;
  groups.back() /= groupSize;
  const TensorInfo& scales = candidate.need(".scales");
  const TensorInfo& biases = candidate.need(".biases");
  requireShape(scales, groups);
  requireShape(biases, groups);
  candidate.weight.recipe.typeName = fmt::format("MLX INT{}", bits);
  candidate.weight.recipe.coding = Coding::MinToMax;
  candidate.weight.recipe.bits = static_cast<int>(bits);
  candidate.weight.recipe.valuesPerScale = groupSize;
  candidate.finish(shape, fmt::format("a scale and a bias for each {} values", groupSize),
                   IntegerCodes{.shape = shape,
                                .codes = {*codes, static_cast<int>(bits)},
                                .scales = scales,
                                .groupSize = groupSize,
                                .biases = biases});
}

void recogniseCompressedIntegers(Candidate& candidate) {
  if (candidate.find(".weight_global_scale")) return recogniseCompressedNvfp4(candidate);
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
  requireStatedWidth(candidate, bits, shape[1], codes.shape[1]);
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
  const bool hasOneGroup = (*candidate.context.settings)["config_groups"].items.size() == 1;
  const bool lacksZeroPoints = !layout.zeroPoints && candidate.context.hasAsymmetricWeights();
  candidate.checkSetting(!lacksZeroPoints || !hasOneGroup, "config_groups",
                         "it has no zero points, though the settings say that it is not symmetric");
  require(!lacksZeroPoints, "its zero points are absent");
  candidate.weight.recipe.typeName = fmt::format("packed INT{}", bits);
  candidate.finish(shape,
                   fmt::format("compressed-tensors, with a scale for each {} values", shape[1] / groups),
                   std::move(layout));
}

}  // namespace loupe
