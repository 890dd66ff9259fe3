#include "model/meaning/packing/dense_form.h"

#include <algorithm>

#include "model/meaning/packing/candidate.h"

namespace loupe {
namespace {

/// "a.b" and "c" for "a.b.c".
std::pair<std::string_view, std::string_view> moduleAndMemberOf(std::string_view name) {
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return {"", name};
  return {name.substr(0, dot), name.substr(dot + 1)};
}

/// Those beside each packed weight.
void addActivationScales(const PackingContext& context, std::span<const PackedWeight> weights,
                         std::set<std::string>& names) {
  for (const PackedWeight& weight : weights) {
    // A stack of experts has no module of its own, so its scales are named like down_proj_input_scale.
    const auto [module, member] = moduleAndMemberOf(weight.name);
    const std::string start = member == "weight" ? std::string(module) + '.' : weight.name + '_';
    for (const std::string_view scale : split(kActivationScales, ' '))
      if (const std::string name = start + std::string(scale); context.ids.contains(name)) names.insert(name);
  }
}

/// They belong to the attention module, which has no weight of its own.
bool isScaleOfCache(const TensorInfo& tensor, const PackingContext& context) {
  const std::string_view member = moduleAndMemberOf(tensor.name).second;
  if (!isAmong(member, "q_scale k_scale v_scale kv_scale prob_scale q_zero_point k_zero_point v_zero_point"))
    return false;
  // Some architectures learn a vector of such a name.
  return !(*context.settings)["kv_cache_scheme"].items.empty() ||
         (!context.method.empty() && tensor.count() == 1);
}

/// PyTorch gives each quantised module a scale and a zero point for its output.
void addOutputScalesOfPyTorch(const PackingContext& context, std::set<std::string>& names) {
  constexpr std::string_view kZeroPoint = "zero_point";
  for (const TensorInfo& tensor : context.checkpoint.tensors) {
    if (moduleAndMemberOf(tensor.name).second != kZeroPoint || tensor.count() != 1) continue;
    const std::string scale = tensor.name.substr(0, tensor.name.size() - kZeroPoint.size()) + "scale";
    if (context.ids.contains(scale)) names.insert({tensor.name, scale});
  }
}

/// compressed-tensors merges some rotations into the weights, and applies others as the model runs.
bool rotatesActivations(const JsonTree& transforms) {
  for (const JsonTree& group : transforms["config_groups"].items)
    for (const JsonTree& use : group["apply"].items)
      if (!use["location"].text().starts_with("weight_")) return true;
  return false;
}

}  // namespace

bool hasQuantisedModulesOfPyTorch(const Checkpoint& stored) {
  // A module that is quantised to F16 keeps float weights, under the names of packed ones.
  return std::ranges::any_of(stored.tensors, [](const TensorInfo& tensor) {
    return tensor.affine || nameInFloatModule(tensor.name) != tensor.name;
  });
}

std::set<std::string> namesForQuantisedLoader(const Checkpoint& stored, std::span<const PackedWeight> weights,
                                              const SideFiles& files) {
  const bool isQuantisedByPyTorch = hasQuantisedModulesOfPyTorch(stored);
  std::set<std::string> names;
  if (weights.empty() && !isQuantisedByPyTorch) return names;
  const PackingContext context(stored, files);
  addActivationScales(context, weights, names);
  if (isQuantisedByPyTorch) addOutputScalesOfPyTorch(context, names);
  for (const TensorInfo& tensor : stored.tensors) {
    // By this empty tensor ComfyUI knows that each linear layer has a scale.
    const bool isComfyMarker = moduleAndMemberOf(tensor.name).second == "scaled_fp8";
    if (isComfyMarker || isScaleOfCache(tensor, context)) names.insert(tensor.name);
  }
  return names;
}

void requireDenseEquivalent(const Checkpoint& stored, const SideFiles& files) {
  const PackingContext context(stored, files);
  if (rotatesActivations((*context.settings)["transform_config"]))
    throw Error(
        "the model rotates its activations as it runs (transform_config), which a dense model does not");
  if (const std::string_view format = (*context.settings)["sparsity_config"]["format"].text();
      !format.empty() && format != "dense")
    throw Error("there is no decoder for its sparse weights, whose format is {}", printable(format, 40));
  for (const TensorInfo& tensor : stored.tensors) {
    const auto [module, member] = moduleAndMemberOf(tensor.name);
    if (tensor.name.find("_all_weight_values.") != std::string::npos)
      throw Error(
          "{} is of a quantised recurrent module, whose weights have no names for a float one to load",
          printable(tensor.name, 200));
    if (context.method == "awq" && member == "scales" &&
        !context.ids.contains(std::string(module) + ".qweight"))
      throw Error("AWQ divides an activation by {}, which a dense model does not",
                  printable(tensor.name, 200));
  }
}

std::string nameInFloatModule(const std::string& name) {
  constexpr auto kEndings = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"_packed_params._packed_params.0", "weight"},
       {"_packed_params._packed_params.1", "bias"},
       {"_packed_params._packed_weight", "weight"}});
  for (const auto& [quantised, plain] : kEndings)
    if (name.ends_with(quantised)) return name.substr(0, name.size() - quantised.size()).append(plain);
  return name;
}

}  // namespace loupe
