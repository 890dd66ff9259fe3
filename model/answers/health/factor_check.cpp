#include <array>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

/// The name of a LoRA's other factor.
std::string partnerOf(std::string name) {
  constexpr auto kEndings = std::to_array<std::string_view>({"A", "B", "a", "b", "down", "up"});
  size_t start = name.rfind("lora") + std::string_view("lora").size();
  for (const std::string_view longer : {"_embedding", "_linear_layer", "1", "2"})
    if (name.compare(start, longer.size(), longer) == 0) start += longer.size();
  ++start;
  for (size_t i = 0; i < kEndings.size() && start < name.size(); ++i)
    if (name.compare(start, kEndings[i].size(), kEndings[i]) == 0)
      return name.replace(start, kEndings[i].size(), kEndings[i ^ 1]);
  return name;
}

}  // namespace

void checkFactors(Examination& examined, const Adapter& adapter) {
  for (const Adapter::Target& target : adapter.targets) {
    const TensorInfo& tensor = examined.tensor(target.anyFactor());
    if (!target.obstacle.empty())
      examined.findings.push_back(
          {codes::kAdapterUnchecked.because(target.obstacle),
           fmt::format("its {} not checked: {}",
                       target.isUnknownVariant ? "shape and update are" : "update is", target.obstacle),
           tensor.name});
    if (target.isUnknownVariant) continue;
    if (target.kind != Adapter::Kind::Lora || (target.down && target.up && !target.isPlainLora())) {
      if (target.shape.empty() && target.obstacle.empty() && !isIncomplete(*examined.checkpoint))
        examined.findings.push_back({codes::kAdapterShape,
                                     "one of its update's factors is absent, or they do not fit each other",
                                     tensor.name});
    } else if (!target.down || !target.up) {
      if (!isIncomplete(*examined.checkpoint))
        examined.findings.push_back({codes::kMissingTensor,
                                     "it is absent, though the update's other factor is there",
                                     partnerOf(tensor.name)});
    } else if (target.shape.empty()) {
      examined.findings.push_back(
          {codes::kAdapterShape,
           fmt::format("its shape is {} and the other factor's is {}, so their ranks differ",
                       bracketed(tensor.shape), bracketed(examined.tensor(*target.up).shape)),
           tensor.name});
    } else if (adapter.statedRank && adapter.statedRank != target.rank &&
               target.module.find("experts") == std::string::npos) {
      // PEFT stores the factors of stacked experts side by side, at a multiple of the rank.
      examined.findings.push_back({codes::kConfigMismatch,
                                   fmt::format("its rank is {}, but adapter_config.json gives {} (r)",
                                               target.rank, *adapter.statedRank),
                                   tensor.name});
    }
  }
}

}  // namespace loupe
