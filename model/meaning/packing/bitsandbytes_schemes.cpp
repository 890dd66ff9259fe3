
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/meaning/packing/candidate.h"
#include "model/reading/decode/packed/layouts.h"

namespace loupe {
namespace {

/// What the JSON in a weight's quant_state says.
struct QuantState {
  Shape shape;
  int64_t blockSize = 0;
  int64_t nestedBlockSize = 0;
  std::optional<double> nestedOffset;

  explicit QuantState(const TensorInfo& stored) {
    const JsonTree root = jsonIn(stored, "its quant_state");
    blockSize = statedWhole(root["blocksize"].value).value_or(0);
    nestedBlockSize = statedWhole(root["nested_blocksize"].value).value_or(0);
    nestedOffset = statedNumber(root["nested_offset"].value);
    for (const JsonTree& size : root["shape"].items) shape.push_back(statedWhole(size.value).value_or(0));
    limits::kRank.enforce(shape.size());
    require(blockSize > 0 && !shape.empty() && isSoundShape(shape),
            "its quant_state gives no usable shape and block size");
  }
};

std::vector<float> tableOf(const TensorInfo& part, int64_t size) {
  requireShape(part, {size});
  return floatsOf(part);
}

/// `otherFlag` is the one that asks for the other width.
void checkStatedWidth(Candidate& candidate, int bits, std::string_view otherFlag) {
  const std::string& method = candidate.context.method;
  candidate.checkSetting(
      method.empty() || method == "bitsandbytes", "quant_method",
      fmt::format("it is packed by bitsandbytes, but the settings name {}", printable(method, 40)));
  candidate.checkSetting(!candidate.context.isSet(otherFlag), otherFlag,
                         fmt::format("its codes have {} bits, but the settings say {}", bits, otherFlag));
}

}  // namespace

void recogniseBitsAndBytes4(Candidate& candidate) {
  const std::string_view kind = candidate.find(".quant_state.bitsandbytes__fp4") ? "fp4" : "nf4";
  const bool hasState = kind == "fp4" || candidate.find(".quant_state.bitsandbytes__nf4") != nullptr;
  if (!candidate.find("") || (!hasState && !candidate.find(".quant_map"))) return;
  const TensorInfo& codes = candidate.claim("", "bitsandbytes", "");
  checkStatedWidth(candidate, 4, "load_in_8bit");
  require(hasState, "its quant_state is absent");
  candidate.weight.recipe.typeName = kind == "fp4" ? "FP4" : "NF4";
  candidate.weight.recipe.coding = kind == "fp4" ? Coding::Fp4 : Coding::Nf4;
  const QuantState state(candidate.need(fmt::format(".quant_state.bitsandbytes__{}", kind)));
  const int64_t count = elementCount(state.shape);
  require(codes.bytes == divideRoundingUp(count, 2),
          fmt::format("its codes do not fill the shape {} of its quant_state", bracketed(state.shape)));

  const int64_t blocks = divideRoundingUp(count, state.blockSize);
  const TensorInfo& scales = candidate.need(".absmax");
  NibbleCodes layout{state.shape, codes,          scales, tableOf(candidate.need(".quant_map"), 16),
                     true,        state.blockSize};
  const TensorInfo* nested = candidate.takeIfThere(".nested_absmax");
  requireShape(scales, {blocks}, nested ? std::optional(DType::U8) : std::nullopt);
  if (nested) {
    require(state.nestedBlockSize > 0 && state.nestedOffset,
            "its quant_state lacks the settings of its nested scales");
    requireShape(*nested, {divideRoundingUp(blocks, state.nestedBlockSize)});
    layout.codedScales = {tableOf(candidate.need(".nested_quant_map"), 256), *nested, state.nestedBlockSize,
                          static_cast<float>(state.nestedOffset.value_or(0))};
  }
  candidate.weight.recipe.valuesPerScale = state.blockSize;
  candidate.finish(state.shape,
                   fmt::format("bitsandbytes, with a scale for each {} values{}", state.blockSize,
                               nested ? ", double quantised" : ""),
                   std::move(layout));
}

void recogniseBitsAndBytes8(Candidate& candidate) {
  const TensorInfo* codes = candidate.find(".weight");
  if (!codes || codes->dtype != DType::I8 || codes->shape.size() != 2) return;
  candidate.claim(".weight", "INT8", ".weight");
  checkStatedWidth(candidate, 8, "load_in_4bit");
  candidate.weight.recipe.coding = Coding::Int8;
  const TensorInfo& scales = candidate.need(".SCB");
  const TensorInfo* format = candidate.takeIfThere(".weight_format");
  require(!format || floatsOf(*format) == std::vector{0.0F}, "its codes are in a GPU's tiled order");
  requireShape(scales, {codes->shape[0]});
  candidate.weight.recipe.valuesPerScale = codes->shape[1];
  candidate.finish(codes->shape, "bitsandbytes, with a scale for each row",
                   ScaledCodes{*codes, scales, 1, codes->shape[1], 1 / 127.0F});
}

}  // namespace loupe
