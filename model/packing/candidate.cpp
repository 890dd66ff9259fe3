#include "model/packing/candidate.h"

#include <algorithm>

#include "model/decode/stored_tensor.h"
#include "model/tensor/error.h"

namespace loupe {
namespace {

std::string shortNameOf(const TensorInfo& part) {
  return printable(part.name.substr(part.name.rfind('.') + 1), 60);
}

}  // namespace

PackingContext::PackingContext(const Checkpoint& stored, const SideFiles& files)
    : checkpoint(stored), settings(&files.settings("config.json")["quantization_config"]) {
  for (const TensorId id : stored.allTensors()) ids.try_emplace(stored.tensor(id).name, id);
  if (!settings->items.empty()) return;
  // AutoGPTQ wrote its settings to a file of their own.
  settings = &files.settings("quantize_config.json");
  method = word("quant_method");
  if (method.empty() && !settings->items.empty()) method = "gptq";
}

bool PackingContext::hasAsymmetricWeights() const {
  return std::ranges::any_of((*settings)["config_groups"].items, [](const JsonTree& group) {
    return statedFlag(group["weights"]["symmetric"].value) == false;
  });
}

const TensorInfo* Candidate::find(std::string_view ending) const {
  const auto found = context.ids.find(fmt::format("{}{}", stem_, ending));
  return found == context.ids.end() ? nullptr : &context.checkpoint.tensor(found->second);
}

const TensorInfo& Candidate::claim(std::string_view weightEnding, std::string scheme,
                                   std::string_view codesEnding) {
  weight.name = fmt::format("{}{}", stem_, weightEnding);
  weight.recipe.typeName = std::move(scheme);
  return need(codesEnding);
}

const TensorInfo& Candidate::need(std::string_view ending) {
  const TensorInfo* part = takeIfThere(ending);
  if (!part) throw Error("its {} is absent", ending.substr(1));
  return *part;
}

const TensorInfo* Candidate::takeIfThere(std::string_view ending) {
  const TensorInfo* part = find(ending);
  if (!part) return nullptr;
  weight.recipe.parts.push_back(TensorId(part - context.checkpoint.tensors.data()));
  const DTypeTraits& traits = traitsOf(part->dtype);
  const bool isPlain = part->count() > 0 && part->isContiguous() && !part->bigEndian && !part->negated &&
                       !part->affine && traits.kind != ValueKind::Opaque && !traits.hasBlocks();
  if (!isPlain) throw Error("its {} is not a plain run of numbers", shortNameOf(*part));
  return part;
}

void require(bool condition, std::string_view reason) {
  if (!condition) throw Error(std::string(reason));
}

void requireShape(const TensorInfo& part, const Shape& shape, std::optional<DType> dtype) {
  if (part.shape != shape)
    throw Error("its {} has the shape {}, not {}", shortNameOf(part), bracketed(part.shape),
                bracketed(shape));
  if (dtype ? part.dtype != dtype : traitsOf(part.dtype).kind != ValueKind::Float)
    throw Error("its {} has the unexpected dtype {}", shortNameOf(part), part.dtypeName());
}

std::vector<float> floatsOf(const TensorInfo& part) {
  constexpr int64_t kMostValues = 4096;
  if (part.count() > kMostValues) throw Error("its {} is too long to be settings", shortNameOf(part));
  std::vector<float> floats(part.count());
  std::ranges::transform(readExactly(*openTensor(part), wholeRegion(part.shape)), floats.begin(),
                         [](const Scalar& value) { return static_cast<float>(toDouble(value)); });
  return floats;
}

}  // namespace loupe
