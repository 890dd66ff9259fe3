#include "model/meaning/diffusion/parts.h"

#include <algorithm>

#include "model/base/text/text.h"
#include "model/meaning/families/map_file.h"

namespace loupe {
namespace {

void recognise(Part& part, const Checkpoint& checkpoint) {
  std::vector<NamedShape> tensors;
  tensors.reserve(part.tensors.size());
  for (const TensorId id : part.tensors) {
    const TensorInfo& tensor = checkpoint.tensor(id);
    // The shape of codes says nothing of their weight's.
    tensors.push_back({tensor.name, std::string(part.innerNameOf(tensor.name)),
                       tensor.caveat.empty() ? tensor.shape : Shape()});
  }
  // An EMA copy that keeps the denoiser's names is no second denoiser.
  if (part.slot != "ema") static_cast<Recognition&>(part) = recognisePart(tensors);
  if (!part.family) part.role = roleOfSlot(part.slot);
}

Place placeIn(const Checkpoint& checkpoint, const TensorInfo& tensor) {
  Place place = placeOf(tensor.name);
  if (checkpoint.pipeline) {
    place.prefix = tensor.name.substr(0, tensor.name.find('.') + 1);
    if (place.slot.empty() && !place.prefix.empty())
      place.slot = place.prefix.substr(0, place.prefix.size() - 1);
  }
  return place;
}

std::vector<Part> splitIntoParts(const Checkpoint& checkpoint) {
  std::map<std::string, Part> byPrefix;
  for (const TensorId id : checkpoint.allTensors()) {
    const Place place = placeIn(checkpoint, checkpoint.tensor(id));
    Part& part = byPrefix[place.prefix];
    part.prefix = place.prefix;
    part.slot = place.slot;
    part.tensors.push_back(id);
  }
  // A file that was pruned of its EMA copy often keeps the copy's two counters.
  TensorIds counters;
  std::erase_if(byPrefix, [&](const auto& each) {
    const TensorIds& tensors = each.second.tensors;
    if (each.second.slot != "ema" || tensors.size() > 2) return false;
    counters.insert(counters.end(), tensors.begin(), tensors.end());
    return true;
  });
  for (const TensorId id : counters) byPrefix[""].tensors.push_back(id);
  std::vector<Part> parts;
  for (auto& [prefix, part] : byPrefix) recognise(parts.emplace_back(std::move(part)), checkpoint);
  return parts;
}

bool makeADiffusionModel(const std::vector<Part>& parts, const Checkpoint& checkpoint) {
  return checkpoint.pipeline || std::ranges::any_of(parts, [&](const Part& part) {
           // Language models have that prefix too.
           if (!part.family) return part.isDenoiser() && !part.prefix.ends_with("transformer.");
           return part.isDenoiser() || 2 * part.tensors.size() > checkpoint.tensors.size();
         });
}

size_t rankOfRole(const Part& part) {
  constexpr auto kOrder =
      std::to_array<std::string_view>({kDenoiser, "controlnet", "vae", "embedding", kTextEncoder, "ema"});
  return part.role.empty() ? kOrder.size() + 1 : std::ranges::find(kOrder, part.role) - kOrder.begin();
}

}  // namespace

std::string_view Part::layout() const {
  if (!family || family->rules.empty()) return {};
  return isOriginal ? "original" : "diffusers";
}

bool Part::describesWhatItServes() const {
  return !lineage.matches.empty() && !isDenoiser() && role != kTextEncoder;
}

std::string Part::description() const {
  if (describesWhatItServes()) return "for " + lineage.title();
  if (!lineage.matches.empty()) return lineage.title();
  if (lineage.lookalikes.empty()) return {};
  return fmt::format("laid out like {}, at other sizes", listed(lineage.lookalikes, 8, "or"));
}

const Part* DiffusionModel::partOf(std::string_view name) const {
  const Part* found = nullptr;
  for (const Part& part : parts)
    if (name.starts_with(part.prefix) && (!found || part.prefix.size() > found->prefix.size())) found = &part;
  return found;
}

std::optional<DiffusionModel> readDiffusionModel(const Checkpoint& checkpoint) {
  if (checkpoint.tensors.empty() || (!checkpoint.pipeline && !hasDiffusionClue(checkpoint.tensors)))
    return std::nullopt;
  std::vector<Part> parts = splitIntoParts(checkpoint);
  if (parts.size() > 1 && !makeADiffusionModel(parts, checkpoint)) {
    // What looks like a prefix may be one of a lone part's own modules.
    parts.assign(1, {});
    parts.front().tensors = checkpoint.allTensors();
    recognise(parts.front(), checkpoint);
  }
  if (!makeADiffusionModel(parts, checkpoint)) return std::nullopt;
  std::ranges::stable_sort(parts, {}, rankOfRole);
  return DiffusionModel{std::move(parts)};
}

std::string layoutFaultOf(const Part& part, const DiffusionModel& model, const Checkpoint& checkpoint) {
  if (checkpoint.pipeline && part.isOriginal)
    return fmt::format("the {} has the original names, which diffusers does not load from a pipeline",
                       nounOfRole(part.role));
  // A denoiser alone may be in either layout.
  const bool isAllInOne = part.prefix.ends_with("model.diffusion_model.") &&
                          std::ranges::count(model.parts, "vae", &Part::role) > 0;
  return isAllInOne && part.layout() == "diffusers"
             ? "the denoiser has the names of diffusers, in a file that is otherwise in the original layout"
             : "";
}

std::vector<std::string> dtypesOf(const Part& part, const Checkpoint& checkpoint) {
  std::map<std::string, int64_t> bytes;
  for (const TensorId id : part.tensors)
    bytes[printable(checkpoint.tensor(id).dtypeName(), 40)] += checkpoint.tensor(id).bytes;
  std::vector<std::string> names;
  names.reserve(bytes.size());
  for (const auto& [name, size] : bytes) names.push_back(name);
  std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) { return bytes[name]; });
  return names;
}

Edits editsToExtract(const DiffusionModel& model, const Part& part) {
  if (!part.prefix.empty()) {
    // In a single file, a further wrapper lies around a text encoder.
    const bool isWrapped = part.role == kTextEncoder && part.prefix != part.slot + '.';
    return {{Edit::Kind::Keep, globFor(part.prefix) + '*'},
            {Edit::Kind::Rename, fmt::format(R"({}{}(.*)=\1)", literalPattern(part.prefix),
                                             isWrapped ? R"((?:transformer\.|model\.)?)" : "")}};
  }
  Edits edits;
  for (const Part& other : model.parts)
    if (&other != &part) edits.push_back(editsToDrop(other).front());
  return edits;
}

Edits editsToDrop(const Part& part) {
  return {{Edit::Kind::Drop, globFor(part.prefix) + '*'}};
}

}  // namespace loupe
