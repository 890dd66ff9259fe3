#include <algorithm>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

/// The shapes of MLX's codes and scales allow several widths. The number of inputs that the family gives
/// the weight settles it.
Edits fixForMlx(const Examination& examined, const PackedWeight& weight, FamilyShapes& shapes) {
  const Checkpoint& stored = *examined.model->stored();
  const std::string module(withoutWeightEnding(weight.name));
  const auto scales = std::ranges::find(stored.tensors, module + ".scales", &TensorInfo::name);
  const auto role = shapes.knownRoleOf(weight.name);
  if (scales == stored.tensors.end() || scales->shape.empty() || !role || !role->shape) return {};
  const int64_t inputs = role->shape->back().size.value_or(0);
  const int64_t groups = scales->shape.back();
  const int64_t bitsOfRow = stored.tensor(weight.recipe.parts.front()).shape.back() * 32;
  if (inputs <= 0 || groups <= 0 || bitsOfRow % inputs != 0 || inputs % groups != 0) return {};

  Edits fix;
  const JsonTree& config = examined.model->sideFiles().settings("config.json");
  for (const char* object : {"quantization", "quantization_config"}) {
    if (config[object].items.empty()) continue;
    fix.push_back(
        Edit::set(sideKey("config.json", fmt::format("{}.{}", object, module)),
                  fmt::format(R"({{"group_size": {}, "bits": {}}})", inputs / groups, bitsOfRow / inputs)));
  }
  return fix;
}

}  // namespace

void checkPackedShapes(Examination& examined) {
  constexpr size_t kMostFixes = 2000;
  FamilyShapes shapes(examined.settings.family());
  size_t fixes = 0;
  for (const PackedWeight& weight : examined.model->packedWeights()) {
    if (!weight.contradiction) continue;
    const auto& [key, text] = *weight.contradiction;
    const bool isDecoded = weight.obstacle.empty();
    const bool isOfMlx = key.starts_with("config.json: quantization.");
    examined.findings.push_back(
        {.code = codes::kConfigMismatch.because(isOfMlx ? "MLX" : key),
         .message = text + ", so a loader refuses it or decodes it wrongly",
         .tensor =
             isDecoded ? weight.name : examined.model->stored()->tensor(weight.recipe.parts.front()).name,
         .key = key,
         .advice = "Use the settings that the quantiser wrote with these tensors.",
         .fix = isOfMlx && ++fixes <= kMostFixes ? fixForMlx(examined, weight, shapes) : Edits()});
  }
}

}  // namespace loupe
