#include "model/base/text/text.h"
#include "model/meaning/packing/candidate.h"
#include "model/reading/decode/packed/layouts.h"
#include "model/reading/decode/small_floats.h"

namespace loupe {
namespace {

NibbleCodes fp4Codes(const Shape& shape, const TensorInfo& codes, const TensorInfo& scales,
                     int64_t blockSize) {
  return {shape, codes, scales, {kE2M1Values.begin(), kE2M1Values.begin() + 16}, false, blockSize};
}

enum class Nvfp4Maker : uint8_t { ModelOpt, CompressedTensors, ComfyUi };

void assembleNvfp4(Candidate& candidate, const TensorInfo& codes, Nvfp4Maker maker) {
  constexpr int64_t kBlock = 16;
  require(codes.dtype == DType::U8 && codes.shape.size() >= 2 && codes.shape.back() % (kBlock / 2) == 0,
          "its codes are not rows of whole blocks");
  const bool divides = maker == Nvfp4Maker::CompressedTensors;
  Shape shape = codes.shape;
  shape.back() *= 2;
  TensorInfo scales = candidate.need(".weight_scale");
  const TensorInfo& globalScale = candidate.need(divides ? ".weight_global_scale" : ".weight_scale_2");
  require(globalScale.count() == 1, "it has more than one global scale");
  requireShape(globalScale, globalScale.shape);

  const bool isTiled = maker == Nvfp4Maker::ComfyUi;
  Shape blocks = shape;
  blocks.back() /= kBlock;
  if (isTiled) {
    require(shape.size() == 2, "its codes are no matrix");
    blocks = {roundedUp(blocks[0], 128), roundedUp(blocks[1], 4)};
    if (scales.dtype == DType::U8) scales.dtype = DType::F8_E4M3;
  }
  requireShape(scales, blocks, DType::F8_E4M3);
  NibbleCodes layout = fp4Codes(shape, codes, scales, kBlock);
  layout.globalScale = {globalScale, divides};
  layout.highNibbleFirst = layout.tilesScales = isTiled;
  candidate.weight.recipe.coding = Coding::Nvfp4;
  candidate.weight.recipe.valuesPerScale = 16;
  candidate.finish(shape, "E2M1 codes with an E4M3 scale for each 16 values, and one for the tensor",
                   std::move(layout));
}

}  // namespace

void recogniseMicroscaled(Candidate& candidate, std::string_view separator) {
  const TensorInfo* blocks = candidate.find(fmt::format("{}blocks", separator));
  if (!blocks || blocks->dtype != DType::U8 || blocks->shape.size() < 2 || blocks->shape.back() != 16) return;
  candidate.claim("", "MXFP4", fmt::format("{}blocks", separator));
  candidate.weight.recipe.coding = Coding::Mxfp4;
  candidate.weight.recipe.valuesPerScale = 32;
  Shape shape(blocks->shape.begin(), blocks->shape.end() - 1);
  TensorInfo scales = candidate.need(fmt::format("{}scales", separator));
  requireShape(scales, shape, scales.dtype == DType::F8_E8M0 ? DType::F8_E8M0 : DType::U8);
  scales.dtype = DType::F8_E8M0;
  shape.back() *= 32;
  // These are transformers' names for gpt-oss's experts. OpenAI's own have dots, and keep one layout.
  candidate.weight.recipe.isTransposedWhenDense = separator == "_" && shape.size() == 3;
  candidate.finish(shape, "E2M1 codes with a power of two for each 32 values",
                   fp4Codes(shape, *blocks, scales, 32));
}

void recogniseNvfp4(Candidate& candidate) {
  const TensorInfo& codes = candidate.claim(".weight", "NVFP4", ".weight");
  if (const std::string format = candidate.takeComfyFormat(); !format.empty()) {
    require(format == "nvfp4", fmt::format("there is no decoder for the format {}", printable(format, 40)));
    return assembleNvfp4(candidate, codes, Nvfp4Maker::ComfyUi);
  }
  std::string algorithm = candidate.context.word("quant_algo");
  if (algorithm.empty())
    algorithm = lowerCase(
        candidate.context.files.settings("hf_quant_config.json")["quantization"]["quant_algo"].text());
  require(!algorithm.empty(),
          "no config.json beside it says who packed it, and makers differ in the order of the codes");
  require(isAmong(algorithm, "nvfp4 w4a16_nvfp4 mixed_precision"),
          fmt::format("there is no decoder for the algorithm {}", printable(algorithm, 40)));
  assembleNvfp4(candidate, codes, Nvfp4Maker::ModelOpt);
}

void recogniseCompressedNvfp4(Candidate& candidate) {
  const TensorInfo& codes = candidate.claim(".weight", "NVFP4", ".weight_packed");
  const std::string format = candidate.context.word("format");
  require(format.empty() || isAmong(format, "nvfp4-pack-quantized mixed-precision"),
          fmt::format("there is no decoder for the format {}", printable(format, 40)));
  assembleNvfp4(candidate, codes, Nvfp4Maker::CompressedTensors);
}

}  // namespace loupe
