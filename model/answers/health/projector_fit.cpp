#include <algorithm>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/text/text.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

struct ProjectorWidth {
  int64_t values = 0;
  const TensorInfo* tensor = nullptr;
};

/// Old converters state the vision model's own width as projection_dim, so a tensor must bear it out.
ProjectorWidth outputWidthOf(const Checkpoint& projector) {
  std::vector<const TensorInfo*> matrices;
  for (const TensorInfo& tensor : projector.tensors)
    if (tensor.shape.size() == 2 && (tensor.name.starts_with("mm.") || tensor.name.starts_with("resampler.")))
      matrices.push_back(&tensor);
  const auto isOfChain = [](const TensorInfo* tensor) {
    const SplitName name = splitAtLayer(tensor->name);
    return name.stack == "mm" && name.rest == "weight";
  };
  if (!matrices.empty() && std::ranges::all_of(matrices, isOfChain)) {
    const TensorInfo* last = std::ranges::max(matrices, naturalLess, &TensorInfo::name);
    return {last->shape.front(), last};
  }
  for (const char* key : {"clip.vision.projection_dim", "clip.audio.projection_dim"}) {
    const MetadataValue* stated = projector.findMetadata(key);
    const int64_t width = stated ? wholeNumber(*stated).value_or(0) : 0;
    for (const TensorInfo* tensor : matrices)
      if (std::ranges::count(tensor->shape, width) > 0) return {width, tensor};
  }
  return {};
}

}  // namespace

Finding fitProjector(const Checkpoint& projector, const Model& text) {
  const auto [width, tensor] = outputWidthOf(projector);
  const auto hidden = text.settings().size(Size::Hidden);
  if (isProjector(*text.stored()) || !hidden)
    return {codes::kProjectorUnchecked,
            "the projector was not checked: the base states no hidden size of a text model"};
  if (!tensor)
    return {codes::kProjectorUnchecked,
            "the projector was not checked: it is not known which of its tensors gives its output"};
  if (width == hidden->value)
    return {codes::kProjectorFits,
            fmt::format("it gives {} values for each token, as the text model takes; another model of that "
                        "width would fit too",
                        width),
            tensor->name};
  return {codes::kProjectorShape,
          fmt::format("it gives {} values for each token, but the text model takes {} ({}); it is for "
                      "another model, and llama.cpp refuses the pair",
                      width, hidden->value, hidden->source),
          tensor->name};
}

}  // namespace loupe
